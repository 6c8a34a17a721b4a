"""What stands between a stranger and the store."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from starlette.routing import Route

from foretype_builder.publishing.journal import read_record, record_ids
from foretype_console.app import create_app
from foretype_console.settings import Settings
from tests.console.shop import PASSWORD, Console
from tests.support.processes import FORETYPE

FIELDS = {"text": "lamp", "rule": "bury", "password": PASSWORD}


@pytest.fixture(scope="module")
def routes(shop):
    found = [r for r in create_app(Settings(shop / "store", PASSWORD)).routes if type(r) is Route]
    assert len(found) > 25
    return {kind: [r.path for r in found if kind in r.methods] for kind in ("GET", "POST")}


def test_every_route_refuses_a_stranger(console, routes, store):
    before = store.state()
    for headers in {}, {"cookie": "foretype_console=guess"}:
        for path in {*routes["GET"], "/static/console.js", "/no-such-page"} - {"/login"}:
            reply = console.get(path, headers)
            assert (reply.status, reply.body) == (303, b"")
            assert reply.headers["location"].startswith("/login?")
        for path in {*routes["POST"]} - {"/login"}:
            assert console.post(path, headers, **FIELDS).status == 401
    assert store.state() == before


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"origin": None},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_every_route_refuses_a_form_from_elsewhere(console, routes, store, headers):
    before, session = store.state(), console.sign_in()
    for path in routes["POST"]:
        assert console.post(path, session | headers, **FIELDS).status == 403
    assert store.state() == before


def test_a_link_changes_nothing_and_odd_input_gets_a_message(console, routes, store):
    before, session = store.state(), console.sign_in()
    for path in {*routes["GET"], *routes["POST"]}:
        assert console.get(f"{path}?text=lamp&rule=bury", session).status in (200, 405, 409)
    names = "q", "why", "text", "value", "kind", "list", "page", "market", "from", "version", "id"
    for odd in "", "%00%ff..%2F", "9" * 300:
        for name in names:
            for path in routes["GET"]:
                assert console.get(f"{path}?rule=pin&{name}={odd}", session).status < 500
    for path in {*routes["POST"]} - {"/login", "/logout", "/trends/clear", "/rules/file"}:
        assert console.post(path, session, version="../x", id="../state.json").status < 500
    assert store.state() == before


def test_a_session_is_out_of_reach_of_scripts_and_ends_with_signing_out(console):
    reply = console.post("/login", password=PASSWORD, back="//other.example")
    assert {"HttpOnly", "SameSite=strict"} <= {*reply.headers["set-cookie"].split("; ")}
    assert reply.headers["location"] == "/"
    proxied = {"origin": "https://console.example", "sec-fetch-site": "same-origin"}
    assert "Secure" in console.post("/login", proxied, password=PASSWORD).headers["set-cookie"]
    session = console.sign_in()
    assert "default-src 'none'" in console.get("/", session).headers["content-security-policy"]
    console.post("/logout", session)
    assert console.get("/", session).status == 303
    assert console.post("/login", password="x" * 9000).status == 413


def test_a_proxy_names_the_editor_and_wrong_passwords_are_limited(store):
    env = {"FORETYPE_HOST": "127.0.0.2"}  # meant for a node
    with Console(store.location, "--editor-header", "X-User", env=env) as console:
        sockets = psutil.Process(console.popen.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        named = {"x-user": "Zoë".encode()}
        assert console.get("/", named).status == 303
        console.post("/blocklist/new", console.sign_in() | named, text="lamp")
        assert read_record(store, record_ids(store)[0]).who == "Zoë"

        def guess(number):
            return console.post("/login", {"x-forwarded-for": f"10.0.0.{number}"}).status

        with ThreadPoolExecutor(8) as pool:
            assert sorted(pool.map(guess, range(8))) == [401] * 5 + [429] * 3
        assert console.post("/login", password=PASSWORD).status == 429


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({}, "needs a password"),
        ({"FORETYPE_CONSOLE_PASSWORD": PASSWORD, "FORETYPE_TOKEN": PASSWORD}, "its own"),
    ],
)
def test_it_does_not_start_without_a_password_of_its_own(store, env, reason):
    command = FORETYPE, "console", "--store", store.location, "--port", "0"
    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, reason in ended.stderr) == (1, True)
