"""The short cut and the app must be impossible to tell apart."""

import pytest

from tests.support.processes import Node, suggest_path
from tests.support.wire import Wire, request

SHOE = suggest_path("shoe", limit=2)
CALLS = [
    (SHOE,),
    (suggest_path("áo"),),
    ("/api/v1/autocomplete?q=áo",),
    (suggest_path("nothing here"),),
    (SHOE, "Origin: https://shop.example", "Connection: keep-alive"),
    (SHOE, "ORIGIN:https://shop.example  "),
    (SHOE, "Origin: https://shop.example", "Origin: https://other.example"),
    (SHOE, "If-None-Match: *", "Origin: https://shop.example"),
    (SHOE, 'If-None-Match: "other"'),
    (SHOE, "Cookie: é", "Content-Length: 0"),
    (SHOE + "#fragment",),
    ("/api/v1/autocomplete?limit=2",),
    ("/healthz",),
]


@pytest.fixture(scope="module")
def app_only(shop):
    """Logging requests turns the short cut off."""
    with Node(shop, "--allow-origin=https://shop.example", "--log-requests") as node:
        yield node


def comparable(reply):
    assert reply.headers["date"]
    return reply.status, [item for item in reply.headers.items() if item[0] != "date"], reply.body


def one_by_one(node, requests):
    with Wire(node.port) as wire:
        return [comparable(wire.ask(data)) for data in requests]


def test_one_by_one(node, app_only):
    requests = [request(*call) for call in CALLS for _ in ("looked up", "cached")]
    assert one_by_one(node, requests) == one_by_one(app_only, requests)
    assert app_only.log.count(SHOE) >= 2


def test_pipelined(node, app_only):
    requests = [request(*call) for call in CALLS] * 40
    with Wire(node.port) as wire:
        wire.socket.sendall(b"".join(requests))
        assert [comparable(wire.read()) for _ in requests] == one_by_one(app_only, requests)


def test_split_at_every_byte(node, app_only):
    requests = [request(SHOE), request("/api/v1/autocomplete?q=áo")]
    expected, both = one_by_one(app_only, requests), b"".join(requests)
    with Wire(node.port) as wire, Wire(node.port) as other:
        for cut in range(1, len(both)):
            wire.socket.sendall(both[:cut])
            other.ask(requests[0])  # by its answer, the node has read the first part too
            wire.socket.sendall(both[cut:])
            assert [comparable(wire.read()) for _ in requests] == expected


def test_a_connection_goes_on_after_a_pipelined_call_that_missed_the_cache(node):
    with Wire(node.port) as wire:
        for number in range(3):
            wire.socket.sendall(request(SHOE) + request(suggest_path(f"never asked {number}")))
            assert [wire.read().status for _ in range(2)] == [200, 200]


@pytest.mark.parametrize(
    ("data", "has_body", "closes"),
    [
        (request(SHOE, method="HEAD"), False, False),
        (request(SHOE, version="1.0"), True, True),
        (request(SHOE, "Connection: keep-alive", version="1.0"), True, True),
        (request(SHOE, "Connection: close"), True, True),
        (request(SHOE, "Connection: Close") + request(SHOE), True, True),
        (request(SHOE, "Connection: Upgrade", "Upgrade: h2c"), True, False),
    ],
)
def test_head_and_other_ways_of_asking(node, app_only, data, has_body, closes):
    [(status, headers, body)] = one_by_one(node, [request(SHOE)])
    for either in node, app_only:
        with Wire(either.port) as wire:
            closing = [("connection", "close")] * closes
            assert comparable(wire.ask(data)) == (status, headers + closing, body * has_body)
            assert wire.rest() == b"" if closes else wire.ask(request(SHOE)).body == body


@pytest.mark.parametrize("framing", ["Content-Length: 99", "Transfer-Encoding: chunked"])
def test_a_body_is_never_taken_for_a_request(node, framing):
    with Wire(node.port) as wire:
        assert wire.ask(request(SHOE, framing)).headers["connection"] == "close"
        assert wire.rest() == b""


@pytest.mark.parametrize("header", ["A: b\nContent-Length: 5", "A : b", "A: \0", " folded"])
def test_malformed_headers_are_refused(node, header):
    with Wire(node.port) as wire:
        assert wire.ask(request(SHOE, header)).status == 400


def test_a_client_that_has_finished_sending_still_gets_every_answer(node):
    with Wire(node.port) as wire:
        wire.socket.sendall((request(SHOE) + request("/healthz")) * 20)
        wire.socket.shutdown(1)
        assert wire.rest().count(b"HTTP/1.1 200") == 40
