"""Trends and catalogue changes, as a follower, the gate and `diff` meet them."""

import itertools
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from foretype import Index
from foretype.snapshot.reader import pack_snapshot
from foretype.store import open_store
from foretype.store.documents import BLOCKLIST, CHANGES, TRENDS, pack_overlay
from foretype_builder.publishing.publish import start_empty
from foretype_builder.publishing.rollback import roll_back
from tests.store.shop import (
    answer,
    flip_a_bit,
    follow,
    many,
    publish_editions,
    remove,
    removing,
    served,
)
from tests.support.snapshots import write_snapshot
from tests.support.stores import block, publish


def trending(text, seconds=3600):
    with TemporaryDirectory() as directory:
        write_snapshot(directory, [(text, 100)])
        blob = pack_snapshot(Path(directory))
    return pack_overlay(snapshot=blob, expires=time.time() + seconds)


def test_trends_expire_while_the_store_is_down(folder, monkeypatch):
    publish_editions(folder, 1)
    open_store(folder).put(TRENDS, trending("red hat"))
    node = follow(folder)
    node.until_answer(["red hat", *answer(1)])
    Path(folder, "state.json").write_text("{")
    node.until_problem("store")
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 3600)
    node.until_answer(answer(1))
    assert [node.follower.poll(), node.follower.poll()] == [None, None]


def test_trends_that_arrive_expired_are_reported(folder):
    publish_editions(folder, 1)
    store = open_store(folder)
    store.put(TRENDS, trending("red hat", seconds=-600))
    node = follow(folder)
    node.until_answer(answer(1))
    assert node.follower.problems == {}  # the worker may have stopped long ago
    store.put(TRENDS, trending("red cap", seconds=-60))
    assert "after they expire" in node.until_problem("clock")
    store.put(TRENDS, trending("red bag"))
    node.until_answer(["red bag", *answer(1)])
    assert node.follower.problems == {}


def test_new_trends_cost_one_download_and_leave_the_blocklist_alone(s3, relay, relayed, cache_dir):
    publish_editions(s3, 1)
    block(s3, "socks")
    store, workers = open_store(s3), [relayed(), relayed()]
    blocklists = [worker.index.blocklist for worker in workers]
    (shared,) = cache_dir.glob("node-*/documents/*")
    written = shared.stat().st_mtime_ns
    relay.requests.clear()
    for text in "red hat", "red cap":
        store.put(TRENDS, trending(text))
        for worker in workers:
            worker.until_answer([text, "red shoes 1", "red scarf"])
    assert all(w.index.blocklist is old for w, old in zip(workers, blocklists, strict=True))
    assert not [head for head in relay.requests if BLOCKLIST in head]
    assert shared.stat().st_mtime_ns == written
    assert len([*shared.parent.iterdir()]) == 2


def test_a_hung_overlay_does_not_delay_a_block(s3, relay, relayed):
    publish_editions(s3, 1)
    node = relayed()
    relay.stall = lambda head: "/trends-" in head
    open_store(s3).put(TRENDS, trending("red hat"))
    node.until(lambda: any("/trends-" in head for head in relay.requests))
    block(s3, "socks")
    node.until_answer(["red shoes 1", "red scarf"])
    assert node.follower.problems == {}


def test_operators_get_their_turn_while_trends_are_written_without_a_pause(location):
    (first,) = publish_editions(location, 1)
    documents, done = [trending("red hat"), trending("red cap")], threading.Event()

    def write():
        store = open_store(location)
        for data in itertools.takewhile(lambda _: not done.is_set(), itertools.cycle(documents)):
            store.put(TRENDS, data)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        publish_editions(location, 2)
        block(location, "hat", "cap")
        roll_back(open_store(location))
        assert (open_store(location).live(), served(location)) == (first, answer(1))
    finally:
        done.set()
        writer.join()


def garble(objects, key):
    """A checksum that is right, over something that no decoder expects."""
    open_store(objects.location).put(TRENDS, pack_overlay(snapshot=7))


@pytest.mark.parametrize("damage", [flip_a_bit, remove, garble])
def test_a_damaged_overlay_stops_nothing(folder, run, damage, caplog):
    publish_editions(folder, 1)
    store = open_store(folder)
    store.put(TRENDS, trending("red hat"))
    damage(store.objects, store.state().documents[TRENDS].key)
    node = follow(folder)
    node.until_answer(answer(1))
    node.until_problem(TRENDS)
    assert served(folder) == answer(1)
    assert "going on without the trends" in caplog.text
    assert "Live" in run("status", store=folder, exit_code=1)

    publish_editions(folder, 2)
    block(folder, "socks")
    node.until_answer(["red shoes 2", "red scarf"])
    assert node.follower.failed_loads == 1
    store.put(TRENDS, trending("red cap"))
    node.until_answer(["red cap", "red shoes 2", "red scarf"])
    assert node.follower.problems == {}


def test_a_restart_in_an_outage_does_without_a_torn_copy_of_an_overlay(folder, cache_dir):
    publish_editions(folder, 1)
    store = open_store(folder)
    store.put(TRENDS, trending("red hat"))
    follow(folder).until_answer(["red hat", *answer(1)])
    (copy,) = cache_dir.glob(f"node-*/documents/{store.state().documents[TRENDS].checksum}")
    copy.write_bytes(b"torn")
    Path(folder, "state.json").write_text("{")
    follow(folder).until_answer(answer(1))


def test_an_empty_start_serves_trends_and_displaces_no_build(location):
    store = open_store(location)
    start_empty(store, shards=2)
    store.put(TRENDS, trending("red hat"))
    follow(location, shard_count=2).until_answer(["red hat"])
    (built,) = publish_editions(location, 1)
    start_empty(store)
    assert store.live() == built


def test_products_that_were_already_removed_are_no_loss_to_the_gate(folder):
    phrases = many("shoe", 1200)
    publish(folder, phrases)
    open_store(folder).put(CHANGES, removing([text for text, _ in phrases[:80]]))
    assert publish(folder, phrases[80:]) == Index.open(folder).version


def test_diff_shows_a_loss_that_a_trend_covers_and_none_that_visitors_have_had(folder, run):
    publish_editions(folder, 1)
    store = open_store(folder)
    store.put(TRENDS, trending("red socks"))
    store.put(CHANGES, removing(["red scarf"]))
    publish(folder, [("red shoes 1", 1)], publish=False)
    said = run("diff", store=folder)
    assert "- red socks" in said
    assert "scarf" not in said
