"""`foretype live` and `foretype trends` as real processes, over HTTP."""

import signal
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest

from foretype import Index
from foretype.store import open_store
from foretype.store.state import Status
from foretype_builder.build import build
from foretype_builder.publishing.rollback import roll_back
from foretype_builder.settings import Settings
from tests.live.site import TOKEN, Live, counts_of, run, searches
from tests.support.clients import Nginx, curl_http2, java
from tests.support.processes import Node, wait_until
from tests.support.s3 import Minio


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("site") / "store"


@pytest.fixture(scope="module")
def live(store):
    with Live(store) as live:
        yield live
        assert live.stop() == 0
        assert "Traceback" not in live.log


@pytest.fixture
def catalog(tmp_path):
    path = tmp_path / "products.csv"
    path.write_text("id,name,brand\n1,Baby swing,Acme\n")
    return path


def test_a_site_starts_empty_and_a_node_suggests_what_it_learns(store, live):
    with Node(store) as node:
        assert node.suggest("ecl") == []
        assert live.post(searches("eclipse glasses")).status == 202
        assert live.post({"id": "a/1", "name": "Eclair"}, "/api/v1/products").status == 202
        wait_until(lambda: node.suggest("ecl") == ["eclipse glasses", "Eclair"], 30)
        assert "eclipse glasses" in run("trends", "--store", store).stdout
        assert counts_of(f"{store}-history")["eclipse glasses"] == 12
        assert run("trends", "clear", "--store", store).returncode == 0
        wait_until(lambda: node.suggest("ecl") == ["Eclair"])
        assert live.post(None, "/api/v1/products/a%2F1", "DELETE").status == 202
        wait_until(lambda: node.suggest("ecl") == [])


@pytest.mark.parametrize(
    ("method", "path"), [("POST", "events"), ("POST", "products"), ("DELETE", "products/1")]
)
def test_nothing_is_taken_without_the_token(live, method, path):
    assert live.post(b"{}", f"/api/v1/{path}", method, token="wröng").status == 401
    assert live.get(f"/api/v1/{path}", method=method).status == 401


@pytest.mark.parametrize(
    "body", [b"", b"{", b"\xff\xfe\xfd", b"[" * 100_000, b"7", b'{"query": "a"}'], ids=range(6)
)
def test_a_malformed_body_is_refused_with_its_cause(live, body):
    reply = live.post(body)
    assert reply.status == 400
    assert reply.json["error"]


@pytest.mark.parametrize("client", [curl_http2, java])
def test_events_from_clients_that_offer_http2(live, client):
    url, body = f"http://127.0.0.1:{live.port}/api/v1/events", '{"user_query": "desk"}'
    assert client(url, body, f"Bearer {TOKEN}") == '202 {"accepted":1,"skipped":{}}'


def test_a_body_is_never_the_next_visitors_request(live, tmp_path):
    with Nginx(tmp_path, live.port) as nginx:
        assert nginx.answers_after_upgrades("/healthz", "/metrics") == {live.get("/healthz").body}


def test_an_oversized_body_is_refused(live):
    assert live.post(b" " * ((16 << 20) + 1)).status == 413


def test_bad_events_are_skipped_and_counted_and_the_rest_are_taken(live):
    before = live.metric("foretype_live_skipped_total")
    reply = live.post([{"user_query": "half \ud83d"}, None, {"user_query": "ann@example.org"}])
    assert reply.status == 202
    assert reply.json == {"accepted": 1, "skipped": {"not a JSON object": 1, "personal data": 1}}
    assert live.metric("foretype_live_skipped_total") == before + 2


def test_events_that_cannot_be_stored_are_not_accepted(tmp_path):
    with Live(tmp_path / "store", "--history", tmp_path / "history") as live:
        (tmp_path / "history" / "_inbox").touch()
        assert live.post(searches("lamp")).status == 503
        (tmp_path / "history" / "_inbox").unlink()
        assert live.post(searches("lamp")).status == 202


def test_every_accepted_event_survives_a_kill_once(tmp_path):
    store, accepted = tmp_path / "store", []

    def send(live, sender):
        with pytest.raises((OSError, HTTPException)):  # noqa: PT012
            for number in range(10**6):
                if live.post({"user_query": f"{sender} {number}"}).status == 202:
                    accepted.append(f"{sender} {number}")

    with ThreadPoolExecutor(3) as pool, Live(store) as live:
        senders = [pool.submit(send, live, sender) for sender in "abc"]
        wait_until(lambda: live.metric("foretype_live_stored_total"))
        enough = len(accepted) + 20
        wait_until(lambda: len(accepted) > enough)
        live.signal_all(signal.SIGKILL)
    [sender.result() for sender in senders]
    with Live(store):
        wait_until(lambda: counts_of(f"{store}-history").keys() >= {*accepted})
    assert {*counts_of(f"{store}-history").values()} == {1}


def test_store_and_history_on_s3(tmp_path, monkeypatch):
    with Minio(tmp_path) as minio:
        minio.client.create_bucket(Bucket="shop")
        for name, value in minio.environment.items():
            monkeypatch.setenv(name, value)
        with Live("s3://shop/store", "--history", "s3://shop/history") as live:
            assert live.post(searches("eclipse")).status == 202
            wait_until(lambda: Index.open("s3://shop/store").suggest("ecl") == ["eclipse"], 30)
        summary = build(Settings(history="s3://shop/history"), "s3://shop/store")
        assert summary.manifest.phrases == 1


def test_it_rebuilds_from_history_and_inputs_and_respects_a_hold(tmp_path, catalog):
    store = open_store(tmp_path / "store")
    with Live(store.location, "--catalog", catalog, "--rebuild-every", "1s") as live:
        live.post(searches("baby monitor", 5))
        wait_until(lambda: Index.open(store.location).weight_of("baby monitor"), 120)
        assert "Baby swing" in Index.open(store.location).suggest("baby")
        _, held_at = roll_back(store)
        wait_until(lambda: store.state().with_status(Status.HELD), 120)
        assert store.live() == held_at


def test_it_refuses_to_rebuild_without_a_source_of_the_live_version(tmp_path, catalog):
    build(Settings(catalog=[catalog], tags=["brand"], min_searches=50), tmp_path / "store")
    refused = run("live", "--store", tmp_path / "store", "--rebuild-every", "1h")
    assert refused.returncode == 1
    assert "1 --catalog (given: 0), --tag for brand, --min-searches 50" in refused.stderr


def test_it_does_not_start_without_a_token(tmp_path):
    refused = run("live", "--store", tmp_path / "store", token=" ")
    assert refused.returncode == 1
    assert "FORETYPE_TOKEN" in refused.stderr
    assert not [*tmp_path.iterdir()]
