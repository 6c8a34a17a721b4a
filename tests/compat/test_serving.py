"""Both protocols share the node's short cut, cache, swaps and cluster."""

import asyncio
import gzip
import json
import signal

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.routing import Mount

from foretype.errors import FilterError
from foretype.index import Index
from foretype_node.app import create_app
from foretype_node.compat.answers import call_for, key_for, key_start
from foretype_node.compat.calls import CompatError
from foretype_node.query import QueryError
from tests.compat.shop import (
    BOTH,
    QUERIES,
    SEARCH,
    algolia_body,
    from_algolia,
    from_opensearch,
    opensearch_body,
    post,
)
from tests.node.clusters import SHOP, Balancer, Nodes, text_of
from tests.node.test_shortcut import comparable
from tests.store.shop import answer, edition, recall
from tests.support.processes import Node, suggest_path, wait_until
from tests.support.stores import block, publish
from tests.support.wire import Wire, request


def posting(path, body, *headers):
    data = json.dumps(body).encode()
    return request(path, f"Content-Length: {len(data)}", *headers, method="POST") + data


CALLS = [
    posting(QUERIES, algolia_body("ta", hitsPerPage=1)),
    request(suggest_path("tap"), "If-None-Match: *"),
    posting("/1/indexes/%2A/queries?x-algolia-agent=a%20b", algolia_body("áo"), "Origin: http://a"),
    posting(SEARCH, opensearch_body("tap"), "If-None-Match: *"),
]


def test_the_short_cut_answers_as_the_app_does_and_keeps_the_connection(store, node):
    expected = []
    with Node(store, *BOTH, "--allow-origin=*", "--log-requests") as app_only:
        for call in CALLS:
            with Wire(app_only.port) as wire:
                reply = wire.ask(call)
                del reply.headers["connection"]
                expected.append(comparable(reply))
    with Wire(node.port) as wire, Wire(node.port) as other:
        assert [comparable(wire.ask(call)) for call in CALLS * 2] == expected * 2
        wire.socket.sendall(b"".join(CALLS * 30))
        assert [comparable(wire.read()) for _ in CALLS * 30] == expected * 30
        for cut in range(CALLS[0].index(b"{"), len(CALLS[0])):
            wire.socket.sendall(CALLS[0][:cut])
            other.ask(CALLS[0])  # by its answer, the node has read the first part too
            wire.socket.sendall(CALLS[0][cut:] + CALLS[3])
            assert [comparable(wire.read()) for _ in range(2)] == [expected[0], expected[3]]


def test_unusual_framing_goes_to_the_app(node):
    body = json.dumps(algolia_body("tap")).encode()
    chunked = request(QUERIES, "Transfer-Encoding: chunked", method="POST")
    with Wire(node.port) as wire:
        assert b"tape" in wire.ask(chunked + b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)).body
    with Wire(node.port) as wire:
        head = request(
            QUERIES, f"Content-Length: {len(body)}", "Expect: 100-continue", method="POST"
        )
        assert wire.ask(head).status == 100
        assert b"tape" in wire.ask(body).body
    for second in "Content-Length: 2", "Transfer-Encoding: chunked":
        with Wire(node.port) as wire:
            assert wire.ask(posting(QUERIES, algolia_body("tap"), second)).status == 400


def test_bodies_are_bounded(node):
    with Wire(node.port) as wire:
        assert wire.ask(request(SEARCH, "Content-Length: 99999999", method="POST")).status == 413
    with Wire(node.port) as wire:
        head = request(SEARCH, "Transfer-Encoding: chunked", method="POST")
        assert wire.ask(head + b"2001\r\n" + b" " * 0x2001 + b"\r\n").status == 413
    packed = {"Content-Encoding": "gzip"}
    assert node.get(SEARCH, packed, "POST", gzip.compress(b" " * 5_000_000)).status == 413
    assert node.get(SEARCH, packed, "POST", b"{}").status == 400


def test_a_body_that_never_comes_is_cut_off(store):
    with Node(store, "--compat=algolia", "--client-timeout=0.2") as node, Wire(node.port) as wire:
        wire.socket.sendall(CALLS[0][:-1])
        assert wire.rest() == b""
        assert post(node, SEARCH, opensearch_body("ta")).status == 404
        described = node.get("/openapi.json").json["paths"]
        assert (QUERIES in described, SEARCH in described) == (True, False)


def test_visitors_share_cached_replies_whatever_their_tokens(node):
    def call(token):
        flat = {"indexName": "suggestions", "query": "walnut b", "userToken": token}
        encoded = {"indexName": "products", "params": f"query=nova&userToken={token}"}
        body = json.dumps({"requests": [flat, encoded]}, separators=(",", ":"))
        return node.get(QUERIES, {}, "POST", body).body

    first, before = call("anonymous-1"), node.metrics()
    assert call("anonymous-2") == first
    assert not from_algolia(node, "qqq")
    assert not from_algolia(node, "qqq")
    grown = {name: value - before[name] for name, value in node.metrics().items()}
    assert grown["foretype_cache_hits_total"] == grown["foretype_empty_answers_total"] == 2
    assert grown['foretype_requests_total{status="200"}'] == 3


def test_cached_replies_follow_versions_blocks_and_catalogue_changes(tmp_path):
    publish(tmp_path, edition(1))
    with Node(tmp_path, *BOTH) as node:

        def wait_for(rows):
            wait_until(lambda: from_algolia(node, "red") == from_opensearch(node, "red") == rows)

        wait_for(answer(1))
        publish(tmp_path, edition(2))
        wait_for(answer(2))
        block(tmp_path, "socks")
        wait_for(["red shoes 2", "red scarf"])
        recall(tmp_path, "red scarf")
        wait_for(["red shoes 2"])
        assert "Traceback" not in node.log


def test_a_mounted_app_answers_too(store):
    app = Starlette(routes=[Mount("/search", create_app(store, compat="algolia"))])
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test")
    reply = asyncio.run(client.post(f"/search{QUERIES}", json=algolia_body("tap")))
    assert reply.json()["results"][0]["hits"][0]["query"] == "tape"


def test_a_cluster_behind_haproxy_answers_as_one_node_does(tmp_path):
    publish(tmp_path / "store", SHOP, shards=2)
    nodes = Nodes(tmp_path / "store", tmp_path / "shards.yaml", replicas=1)
    with nodes, Balancer(nodes.start(options=BOTH)) as balancer:
        index = Index.open(tmp_path / "store")
        for text in "red", "Blu", "ket", "sofa", "Áo t", "Küh", "抹茶ラ", "운동화":
            assert from_algolia(balancer, text) == index.suggest(text) != []
            assert from_opensearch(balancer, text) == index.suggest(text)
        assert (
            post(balancer, QUERIES, algolia_body(None, params="query=%C4%91%E1%BB%8F%20l")).status
            == 200
        )
        assert nodes.total("forwarded_requests") == 0
        for text in "xettle", "100%", "":
            assert (
                from_algolia(balancer, text)
                == from_opensearch(balancer, text)
                == index.suggest(text)
            )

        both = [{"indexName": "products", "query": text_of(shard)} for shard in (1, 0)]
        results = post(nodes[0, 0], QUERIES, {"requests": both}).json["results"]
        for asked, result in zip(both, results, strict=True):
            expected = [product.text for product in index.products(asked["query"], 10)]
            assert [hit["name"] for hit in result["hits"]] == expected
        both[1]["facetFilters"] = ["size:M"]
        assert post(nodes[0, 0], QUERIES, {"requests": both}).status == 400

        nodes[1, 0].signal_all(signal.SIGKILL)
        reply = post(balancer, SEARCH, opensearch_body(text_of(1), size=7))
        assert (reply.headers["foretype-degraded"], reply.json["_shards"]["failed"]) == ("1", 1)


VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, -1, 2**63, 1.5, "", "*", "a:b", "brand:Acme", "%", "7"]),
    lambda each: (
        st.lists(each, max_size=2)
        | st.dictionaries(
            st.sampled_from(["context", "boost", "brand", "fuzziness", "includes"]), each
        )
    ),
    max_leaves=4,
)
NAMES = """query params hitsPerPage filters facetFilters typoTolerance page attributesToSnippet
attributesToRetrieve attributesToHighlight highlightPreTag indexName field size fuzzy contexts
_source filter_path typed_keys suggest"""


@pytest.fixture(scope="module")
def index(store):
    return Index.open(store)


@pytest.mark.parametrize("name", NAMES.split())
@given(value=VALUES)
def test_any_value_is_answered_or_refused(index, name, value):
    for path, body in [
        (QUERIES, algolia_body("tbalet", **{name: value})),
        (SEARCH, opensearch_body("tbalet", **{name: value})),
        (SEARCH, opensearch_body("ta") | {name: value}),
    ]:
        key = key_for(
            key_start(path.encode(), ["algolia", "opensearch"]), json.dumps(body).encode()
        )
        try:
            call = call_for(key)
            outcome = json.loads(call.body([*map(index.search, call.requests)], False))
        except (CompatError, FilterError, QueryError) as error:
            outcome = str(error)
        assert outcome or name == "filter_path"
