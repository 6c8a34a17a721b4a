import json
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

from foretype.following.loader import SLOW_FROM_TERMS
from foretype.snapshot.manifest import MANIFEST_NAME
from foretype.store import open_store
from foretype.store.objects import StoreError
from foretype.store.s3 import S3Objects
from foretype_builder.publishing.rollback import roll_back
from tests.store.shop import (
    answer,
    edition,
    follow,
    force_live,
    largest_file,
    publish_damaged,
    publish_editions,
    remove,
    truncate,
)
from tests.support.processes import wait_until
from tests.support.stores import block, publish


def cached(cache_dir):
    return {path.parent.name for path in cache_dir.glob(f"node-*/versions/*/{MANIFEST_NAME}")}


def test_it_waits_on_an_empty_store_and_reports_only_changes(location):
    node = follow(location)
    assert "there is no store" in node.until_problem("store")
    assert node.index is None
    publish_editions(location, 1)
    node.until_answer(answer(1))
    index = node.index
    node.until_read_again()
    assert node.index is index
    assert (node.follower.problems, node.follower.failed_loads) == ({}, 0)


def test_workers_share_one_conditional_request_and_one_download(s3, relay, relayed):
    publish_editions(s3, 1)
    workers = [relayed() for _ in range(4)]

    def until(condition):
        workers[0].until(lambda: [worker.poll() for worker in workers] and condition())

    relay.requests.clear()
    started = time.monotonic()
    until(lambda: len(relay.requests) >= 5)
    assert len(relay.requests) <= (time.monotonic() - started) / S3Objects.poll_seconds + 2
    assert all("state.json" in head and "If-None-Match" in head for head in relay.requests)

    (second,) = publish_editions(s3, 2)
    until(lambda: all(worker.index.version == second for worker in workers))
    downloads = [head.split()[1] for head in relay.requests if head.startswith("GET /")]
    downloads = [path for path in downloads if second in path]
    assert len(downloads) == len(open_store(s3).manifest(second).files()) + 1


def test_only_its_own_shard_is_downloaded(s3, relay, relayed):
    version = publish(s3, edition(1), shards=4)
    relayed([2], shard_count=4)
    paths = {head.split()[1].partition(f"{version}/")[2] for head in relay.requests}
    assert paths == {"", MANIFEST_NAME, *open_store(s3).manifest(version).files([2])}


def test_another_shard_count_is_refused_with_the_reason(folder):
    first = publish(folder, edition(1), shards=2)
    node = follow(folder, [0], shard_count=2)
    node.until(lambda: node.index)
    for _ in range(6):
        publish(folder, edition(2), shards=3)
    assert "shard count of 3, and this node's cluster has 2" in node.until_problem("version")
    assert node.index.version == first
    restarted = follow(folder, [0], shard_count=2)
    assert restarted.until(lambda: restarted.index).version == first


def test_a_hung_request_or_download_does_not_delay_a_block(s3, relay, relayed):
    publish_editions(s3, 1)
    node = relayed()
    hung = iter([True])
    relay.stall = lambda head: "/versions/" in head or next(hung, False)
    publish_editions(s3, 2)
    node.until(lambda: any("/versions/" in head for head in relay.requests[-1:]))
    block(s3, "socks")
    node.until_answer(["red shoes 1", "red scarf"])
    assert node.follower.problems == {}


def test_a_late_joiner_has_the_previous_version_at_hand(s3, relay, relayed, cache_dir):
    first, second = publish_editions(s3, 1, 2)
    node = relayed()
    node.until(lambda: cached(cache_dir) == {first, second})
    relay.stall = lambda head: "/versions/" in head
    roll_back(open_store(s3))
    node.until_answer(answer(1))


def test_the_cache_is_bounded(folder, cache_dir):
    node = follow(folder)
    for number in range(8):
        publish_editions(folder, number)
        node.until_answer(answer(number))
        assert len(cached(cache_dir)) <= 3


def test_caches_of_stores_long_unused_are_removed(folder, tmp_path, cache_dir):
    publish_editions(tmp_path / "old", 1)
    follow(tmp_path / "old").until_answer(answer(1))
    (cache_dir / "not-ours").mkdir()
    for path in cache_dir.rglob("*"):
        os.utime(path, (0, 0))
    (version,) = publish_editions(folder, 2)
    follow(folder).until(lambda: cached(cache_dir) == {version})
    assert (cache_dir / "not-ours").exists()


def test_a_too_new_version_is_refused_once(folder, caplog):
    publish_editions(folder, 1)
    node = follow(folder)
    node.until_answer(answer(1))
    (second,) = publish_editions(folder, 2, publish=False)
    store = open_store(folder)
    too_new = replace(store.manifest(second), format=99)
    store.objects.write(f"versions/{second}/{MANIFEST_NAME}", too_new.to_bytes())
    force_live(folder, second)
    assert "upgrade Foretype" in node.until_problem("version")
    node.until_read_again(8)
    assert node.follower.failed_loads == caplog.text.count("upgrade Foretype") == 1
    assert (node.follower.wanted, node.index.suggest("red")) == (second, answer(1))


def test_a_version_is_taken_once_its_missing_file_arrives(folder):
    publish_editions(folder, 1)
    (second,) = publish_editions(folder, 2)
    path = Path(folder, largest_file(folder, second))
    aside = path.rename(path.with_name("aside"))
    node = follow(folder)
    node.until_answer(answer(1))
    aside.rename(path)
    node.until_answer(answer(2))
    assert node.follower.problems == {}


def test_a_restart_on_damaged_versions_serves_the_last_good_one(location):
    publish_editions(location, 1, 2)
    publish_damaged(location, 3, truncate)
    publish_damaged(location, 4, remove)
    node = follow(location)
    node.until_answer(answer(2))
    assert "is missing" in node.follower.problems["version"]


def test_a_damaged_copy_in_the_cache_is_fetched_again(folder, cache_dir):
    (version,) = publish_editions(folder, 1)
    follow(folder).until_answer(answer(1))
    (copy,) = cache_dir.glob(f"node-*/{largest_file(folder, version)}")
    copy.unlink()
    copy.write_bytes(b"torn")
    next(cache_dir.glob("node-*/view-*")).write_bytes(b"torn")
    follow(folder).until_answer(answer(1))


def test_without_the_blocklist_it_keeps_its_copy_or_else_serves_nothing(location, tmp_path):
    publish_editions(location, 1)
    block(location, "socks")
    node = follow(location)
    node.until_answer(["red shoes 1", "red scarf"])
    publish_editions(location, 2)
    store = open_store(location)
    lost = replace(store.state().documents["blocklist"], key="documents/lost")
    store.update(lambda state: state.documents.update(blocklist=lost))
    assert "is missing" in node.until_problem("blocklist")
    node.until_answer(["red shoes 2", "red scarf"])
    follow(location).until_answer(["red shoes 2", "red scarf"])
    newcomer = follow(location, cache_dir=tmp_path / "empty")
    newcomer.until_problem("blocklist")
    newcomer.until_read_again()
    assert newcomer.index is None


def test_a_damaged_state_changes_nothing(folder):
    publish_editions(folder, 1)
    node = follow(folder)
    node.until_answer(answer(1))
    Path(folder, "state.json").write_text("{")
    assert "damaged" in node.until_problem("store")
    follow(folder).until_answer(answer(1))


def test_the_cache_does_not_bring_back_a_store_that_was_emptied(folder):
    publish_editions(folder, 1)
    follow(folder).until_answer(answer(1))
    shutil.rmtree(folder)
    node = follow(folder)
    node.until_problem("store")
    assert (node.index, node.follower.wanted) == (None, None)
    publish_editions(folder, 2)
    node.until_answer(answer(2))


def test_a_folder_is_served_in_place_if_there_can_be_no_cache(folder, tmp_path):
    (tmp_path / "file").touch()
    publish_editions(folder, 1)
    node = follow(folder, cache_dir=tmp_path / "file" / "cache")
    node.until_answer(answer(1))
    block(folder, "socks")
    node.until_answer(["red shoes 1", "red scarf"])


def test_credentials_that_can_only_get_objects_are_enough(s3, minio, monkeypatch):
    publish_editions(s3, 1)
    statement = {"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::*"]}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    for name, value in minio.limited_to(policy).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(StoreError, match="AccessDenied"):
        block(s3, "socks")
    follow(s3).until_answer(answer(1))


def test_under_a_long_blocklist_a_rollback_needs_no_files(folder, cache_dir):
    block(folder, *(f"term{number}" for number in range(SLOW_FROM_TERMS)))
    node = follow(folder)
    for number in 1, 2:
        publish_editions(folder, number)
        node.until_answer(answer(number))
    block(folder, "socks")
    node.until_answer(["red shoes 2", "red scarf"])
    roll_back(open_store(folder))
    for versions in Path(folder, "versions"), *cache_dir.glob("node-*/versions"):
        shutil.rmtree(versions)
    assert wait_until(node.follower.poll).suggest("red") == ["red shoes 1", "red scarf"]


def test_rules_arrive_by_the_same_poll_and_bad_ones_change_nothing(location):
    publish_editions(location, 1)
    node, store = follow(location), open_store(location)
    store.edit("rules", lambda _: b"bury: red shoes 1")
    buried = ["red socks", "red scarf", "red shoes 1"]
    node.until_answer(buried)
    store.edit("rules", lambda _: b"unknown: section")
    assert "unknown section" in node.until_problem("rules")
    assert node.index.suggest("red") == buried
    store.edit("rules", lambda _: None)
    node.until_answer(answer(1))
