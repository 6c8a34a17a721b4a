"""Only the cluster's own nodes may use the shard protocol, and any other peer costs no wait."""

import shutil
import signal

import msgpack
import pytest

from foretype.store import open_store
from foretype_builder.publishing.publish import start_empty
from foretype_node.cluster.handshake import PROTOCOL
from tests.node.clusters import SHOP, text_of
from tests.support.processes import Node, suggest_path, wait_until
from tests.support.stores import publish
from tests.support.wire import Wire

PING = msgpack.packb(None)


def greeting(protocol, *tokens):
    return b"\0" + msgpack.packb([protocol, tokens])


def missing_shards(node):
    return node.get(suggest_path(text_of(1))).headers["foretype-degraded"]


def test_a_caller_without_a_token_gets_a_refusal_at_most(nodes):
    node = nodes.start((0, 0), options=["--client-timeout=0.5"])[0, 0]
    stranger = msgpack.packb("it has no version of the same store")
    other_protocol = msgpack.packb(f"it speaks only shard protocol {PROTOCOL}")
    for data, reply in [
        (greeting(PROTOCOL) + PING, stranger),
        (greeting(PROTOCOL, b"", bytes(32), node.version().encode()) + PING, stranger),
        (greeting(PROTOCOL + 1) + PING, other_protocol),
        (b"\0foretype 1\n" + PING, other_protocol),  # a node of 0.2.0
        (greeting(PROTOCOL, "text") + PING, b""),
        (greeting(PROTOCOL, bytes(10_000))[:-1], b""),
        (greeting(PROTOCOL)[:-1], b""),
        (b"", b""),
    ]:
        with Wire(node.port) as wire:
            wire.socket.sendall(data)
            assert wire.rest() == reply
    assert node.suggest(text_of(0))
    assert "Traceback" not in node.log


def test_a_node_of_another_store_is_not_admitted(nodes, tmp_path):
    publish(tmp_path / "other", SHOP, shards=2)
    nodes.start((1, 0), store=tmp_path / "other")
    asker = nodes.start((0, 0))[0, 0]
    assert [missing_shards(asker) for _ in range(3)] == ["1"] * 3
    assert asker.log.count("it has no version of the same store") == 1


def test_a_peer_that_speaks_only_http_is_passed_over_until_it_is_upgraded(nodes):
    """To the greeting, a node with no shard replies as one of 0.2.0 does."""
    with Node(nodes.store, port=nodes.ports[1, 0]) as old:
        asker = nodes.start((0, 0), options=["--cache-mb=0", "--shard-timeout=600"])[0, 0]
        assert [missing_shards(asker) for _ in range(3)] == ["1"] * 3
        assert asker.log.count("it runs an older release") == 1
        nodes.start((1, 1))
        assert [missing_shards(asker) for _ in range(4)] == [None] * 4
        nodes[1, 1].signal_all(signal.SIGKILL)
        old.stop()
    nodes.start((1, 0))
    assert wait_until(lambda: asker.suggest(text_of(1)))


@pytest.mark.parametrize("lagging", [0, 1])
def test_nodes_that_started_on_different_versions_admit_each_other(nodes, tmp_path, lagging):
    stuck = shutil.copytree(nodes.store, tmp_path / "stuck")
    publish(nodes.store, SHOP, shards=2)
    nodes.start((lagging, 0), store=stuck).start((1 - lagging, 0))
    assert nodes[0, 0].suggest(text_of(1))


def test_even_an_empty_version_has_a_manifest_that_cannot_be_guessed(tmp_path):
    stores = [open_store(tmp_path / name) for name in "ab"]
    for store in stores:
        start_empty(store)
    assert len({store.live_manifest().notes["nonce"] for store in stores}) == 2
