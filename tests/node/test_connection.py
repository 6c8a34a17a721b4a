"""Clients that misbehave are cut off, and the others do not notice."""

import psutil
import pytest

from tests.support.clients import Nginx, curl_http2, java
from tests.support.processes import Node, Visitors, suggest_path, wait_until
from tests.support.wire import Wire, request

SHOE = suggest_path("shoe")


@pytest.fixture(scope="module")
def impatient(shop):
    with Node(shop, "--client-timeout=0.4", "--idle-timeout=1.5") as node:
        yield node


@pytest.fixture(autouse=True)
def others_are_served(impatient):
    with Visitors(impatient.port, ["shoe"], connections=1) as visitors:
        yield
        visitors.wait_for_more()
    assert not visitors.failures


@pytest.mark.parametrize(("size", "status"), [(16_384, 200), (16_385, 431), (40_000, 431)])
@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_the_head_is_limited(impatient, method, size, status):
    padding = size - len(request(SHOE, "Cookie: ", method=method))
    with Wire(impatient.port) as wire:
        assert wire.ask(request(SHOE, "Cookie: " + "x" * padding, method=method)).status == status


@pytest.mark.parametrize("start", [b"", request(SHOE)[:-2], request(SHOE) + b"GET /"])
def test_an_unfinished_request(impatient, start):
    with Wire(impatient.port) as wire:
        wire.socket.sendall(start)
        assert wire.rest().count(b"HTTP/1.1") == start.count(b"\r\n\r\n")


def test_trickling_buys_no_time(impatient):
    def trickle():
        try:
            wire.socket.sendall(b"a")
        except ConnectionError:
            return True

    with Wire(impatient.port) as wire:
        wire.socket.sendall(request(SHOE)[:-2])
        assert wait_until(trickle, timeout=5)


def test_a_client_that_never_reads(impatient):
    [worker] = psutil.Process(impatient.popen.pid).children()
    before = worker.memory_info().rss
    with Wire(impatient.port) as wire, pytest.raises(ConnectionError):
        wire.socket.sendall(request(SHOE) * 1_000_000)
    assert worker.memory_info().rss - before < 10_000_000


def test_an_idle_connection_outlasts_an_unfinished_one(impatient):
    with Wire(impatient.port) as idle:
        idle.ask(request(SHOE))
        with Wire(impatient.port) as unfinished:
            assert unfinished.rest() == b""
        assert idle.ask(request(SHOE)).status == 200
        assert idle.rest() == b""


@pytest.mark.parametrize("client", [curl_http2, java])
def test_clients_that_offer_http2(node, client):
    assert client(f"http://127.0.0.1:{node.port}{SHOE}") == f"200 {node.get(SHOE).body.decode()}"


def test_a_body_is_never_the_next_visitors_request(node, tmp_path):
    with Nginx(tmp_path, node.port) as nginx:
        assert nginx.answers_after_upgrades(SHOE, suggest_path("c++")) == {node.get(SHOE).body}


@pytest.mark.parametrize("method", ["GET", "POST", "CONNECT"])
def test_a_body_after_an_upgrade_header_gets_no_answer_however_it_is_split(node, method):
    body = request("/healthz")
    headers = "Connection: upgrade", "UPGRADE: h2c", f"Content-Length: {len(body)}"
    data = request(SHOE, *headers, method=method) + body
    with Wire(node.port) as other:
        for cut in range(1, len(data) - len(body)):
            with Wire(node.port) as wire:
                wire.socket.sendall(data[:cut])
                other.ask(request(SHOE))  # by its answer, the node has read the first part too
                assert wire.ask(data[cut:]).headers["connection"] == "close"
                assert wire.rest() == b""
