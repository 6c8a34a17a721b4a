"""New versions and blocklists reach a running node."""

from dataclasses import replace
from time import monotonic

import psutil
import pytest

from foretype import Index
from foretype.overlay import CatalogChanges
from foretype_node.metrics import Tally
from foretype_node.settings import Settings
from foretype_node.swap import OVERLAY_WAIT_SECONDS, SwapCoordinator
from tests.support.processes import Node, Visitors, suggest_path, wait_until
from tests.support.snapshots import snapshot_of
from tests.support.stores import block, publish


def edition(number):
    return [(f"shoe {number}", 2), (f"shirt {number}", 1)]


@pytest.mark.parametrize("workers", [1, 2])
def test_no_request_fails_or_gets_another_versions_answer(tmp_path, workers):
    numbers = {publish(tmp_path, edition(0)): 0}
    with Node(tmp_path, "--workers", workers) as node, Visitors(node.port, ["sh"], 4) as visitors:
        visitors.wait_for_more()
        for number in range(1, 6):
            version = publish(tmp_path, edition(number))
            numbers[version] = number
            visitors.wait_for_version(version)
    assert not visitors.failures
    assert visitors.versions() == [list(numbers)] * 4
    for seen in {seen for connection in visitors.seen for seen in connection}:
        assert seen.suggestions == tuple(text for text, _ in edition(numbers[seen.version]))


def test_the_old_mapping_is_released(tmp_path):
    def mapped(version):
        return any(version in mapping.path for mapping in worker.memory_maps())

    old = publish(tmp_path, edition(0))
    with Node(tmp_path) as node:
        [worker] = psutil.Process(node.popen.pid).children()
        node.suggest("sh")
        node.get(suggest_path("sh", filter="no:such"))
        assert mapped(old)
        new = publish(tmp_path, edition(1))
        assert wait_until(lambda: mapped(new) and not mapped(old))


def test_a_block_changes_the_cached_answer_and_its_etag(tmp_path):
    publish(tmp_path, edition(0))
    with Node(tmp_path) as node:
        node.suggest("sh")
        held = {"If-None-Match": node.get(suggest_path("sh")).headers["etag"]}
        assert node.get(suggest_path("sh"), held).status == 304
        block(tmp_path, "shoe")
        wait_until(lambda: node.get(suggest_path("sh"), held).status == 200)
        assert node.suggest("sh") == ["shirt 0"]


def test_hot_answers_are_cached_again_before_the_swap(tmp_path):
    publish(tmp_path, edition(0))
    with Node(tmp_path) as node:
        assert node.suggest("sho") == node.suggest("sho") == ["shoe 0"]
        new = publish(tmp_path, edition(1))
        wait_until(lambda: node.get("/readyz").json["version"] == new)
        assert node.suggest("sho") == ["shoe 1"]
        assert node.metrics()["foretype_cache_hits_total"] == 2


def test_an_empty_store_is_waited_for(tmp_path):
    with Node(tmp_path / "store", ready=False) as node:
        assert node.get("/readyz").status == node.get(suggest_path("sh")).status == 503
        assert node.metrics()["foretype_ready"] == 0
        publish(tmp_path / "store", edition(0))
        assert node.wait_for("/readyz").suggest("sho") == ["shoe 0"]


def test_an_overlay_does_not_wait_out_a_new_builds_refill():
    coordinator = SwapCoordinator(Settings(store="unused"), Tally(), None, None)
    old, new = (snapshot_of([("red shoes", 1)]) for _ in range(2))
    new = replace(new, manifest=replace(new.manifest, version="newer"))
    coordinator.offer(Index(old), monotonic())
    for number in range(1000):
        coordinator.answers.answer(b"q=red&_=%d" % number)

    earlier = monotonic() - OVERLAY_WAIT_SECONDS
    coordinator.offer(Index(new), earlier)
    coordinator.advance(0)
    assert coordinator.answers.index.snapshot is old
    coordinator.offer(Index(new, changes=CatalogChanges()), earlier)
    coordinator.advance(0)
    assert coordinator.answers.index.snapshot is new
