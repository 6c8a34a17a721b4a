"""Real nodes with visitors typing throughout, while the store goes through its worst days."""

import contextlib
import errno
import itertools
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from foretype.store import open_store
from tests.store.shop import (
    DAMAGES,
    answer,
    force_live,
    many,
    publish_damaged,
    publish_editions,
)
from tests.support.processes import FORETYPE, Node, Process, Server, Visitors, free_port, wait_until
from tests.support.stores import block, publish

CASES = Path(__file__).parents[1] / "cases/matching.jsonl"
# `foretype serve` as it is, but for the pause between polls, which would make this take minutes.
POLL_WITHOUT_PAUSE = """
from foretype import following
from foretype.store import folder
folder.FolderObjects.poll_seconds = following.POLL_SECONDS = 0.002
from foretype_cli.main import main
main()
"""


@contextlib.contextmanager
def busy_node(location, *options):
    with Node(location, *options) as node:
        with Visitors(node.port, ["red"]) as visitors:
            visitors.wait_for_more()
            yield node, visitors
            visitors.wait_for_more()
        assert visitors.failures == []


def history(visitors):
    """For each connection, the (version, answer) pairs that it saw, in order."""
    return [
        [pair for pair, _ in itertools.groupby((s.version, list(s.suggestions)) for s in seen)]
        for seen in visitors.seen
    ]


def wait_for_answer(visitors, expected):
    wait_until(lambda: all(list(seen[-1].suggestions) == expected for seen in visitors.seen))


def fail_from_call(first):
    """An `fsync` for a disk that fills up, which is where network file systems report it."""
    calls = itertools.count(1)

    def fsync(_):
        if next(calls) >= first:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return fsync


def workers(node):
    leader = psutil.Process(node.popen.pid)
    return [leader, *leader.children(recursive=True)]


def test_push_block_and_rollback_reach_every_worker_in_order(location, run):
    (first,) = publish_editions(location, 1)
    with busy_node(location, "--workers", 2) as (_, visitors):
        (second,) = publish_editions(location, 2)
        visitors.wait_for_version(second)
        run("block", "add", "socks", store=location)
        wait_for_answer(visitors, ["red shoes 2", "red scarf"])
        run("rollback", store=location)
        visitors.wait_for_version(first)
    expected = [
        (first, answer(1)),
        (second, answer(2)),
        (second, ["red shoes 2", "red scarf"]),
        (first, ["red shoes 1", "red scarf"]),
    ]
    assert history(visitors) == [expected, expected]


def test_a_builder_killed_at_each_step(location, tmp_path):
    store = open_store(location)
    editions = {publish_editions(location, 0)[0]: 0 for _ in range(5)}  # the next one prunes
    command = [sys.executable, "-m", "tests.store.dying_builder", location]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with (
        busy_node(location) as (node, visitors),
        subprocess.Popen(
            command, cwd=Path(__file__).parents[2], env=environment, **pipes
        ) as builder,
    ):
        announced = []
        for step in itertools.count(1):
            before = store.state()
            print(step, file=builder.stdin, flush=True)
            exit_code = int(builder.stdout.readline())
            assert exit_code in (0, -signal.SIGKILL)
            announced.append(store.state() != before)
            if announced[-1]:
                assert store.state().previous == before.live
                editions[store.live()] = step
                visitors.wait_for_version(store.live())
            if exit_code == 0:
                break
        assert "is missing" not in node.log
    assert announced == sorted(announced)
    assert announced.count(False) >= 4
    assert announced.count(True) >= 2
    expected = [(version, answer(number)) for version, number in editions.items()][4:]
    assert history(visitors) == [expected, expected]


def test_racing_builders_and_blocks_lose_nothing(location, tmp_path):
    (first,) = publish_editions(location, 0)
    commands = [("block", "add", "socks"), ("block", "add", "scarf")]
    for number in 1, 2:
        (tmp_path / f"{number}.txt").write_text("\n".join(answer(number)))
        commands.append(("build", "--phrases", tmp_path / f"{number}.txt"))
    with busy_node(location) as (_, visitors), contextlib.ExitStack() as stack:
        racers = [
            stack.enter_context(Process(FORETYPE, *command, "--store", location))
            for command in commands
        ]
        assert [racer.popen.wait(60) for racer in racers] == [0] * 4
        order = open_store(location).state().served
        visitors.wait_for_version(order[-1])
        wait_until(lambda: all(len(seen[-1].suggestions) == 1 for seen in visitors.seen))
    assert len(order) == 3
    assert {term.text for term in open_store(location).blocklist().terms} == {"socks", "scarf"}
    for versions in visitors.versions():
        assert versions in (order, [first, order[-1]])


def test_damaged_versions_are_never_served_and_are_reported_once(location):
    (first,) = publish_editions(location, 1)
    with busy_node(location, "--workers", 2) as (node, visitors):
        damaged = []
        for count, damage in enumerate(DAMAGES, start=1):
            damaged.append(publish_damaged(location, 2, damage))
            wait_until(lambda: damaged[-1] in node.log)
            wait_until(lambda n=count: node.metrics()["foretype_failed_loads_total"] == n)
        wait_until(lambda: damaged[-1] in node.get("/metrics").body.decode())
        (last,) = publish_editions(location, 3)
        visitors.wait_for_version(last)
        assert [node.log.count(f"version {version}:") for version in damaged] == [1, 1, 1]
    assert history(visitors) == [[(first, answer(1)), (last, answer(3))]] * 2


def test_the_live_files_being_emptied_in_place_harms_no_node(folder):
    (first,) = publish_editions(folder, 1)
    with busy_node(folder, "--cache-mb", 0) as (_, visitors):
        for path in Path(folder).rglob("*"):
            if path.is_file():
                path.write_bytes(b"")
    assert history(visitors) == [[(first, answer(1))]] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_node_that_cannot_write_still_blocks_and_catches_up_later(s3):
    (first,) = publish_editions(s3, 1)
    with busy_node(s3, "--workers", 2) as (node, visitors):

        def limit_files(size):
            for process in workers(node):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        limit_files(0)
        (second,) = publish_editions(s3, 2)
        block(s3, "socks")
        wait_for_answer(visitors, ["red shoes 1", "red scarf"])
        wait_until(lambda: b"cannot write to the cache" in node.get("/metrics").body)
        limit_files(resource.RLIM_INFINITY)
        visitors.wait_for_version(second)
    assert visitors.versions() == [[first, second]] * 2


def test_a_store_that_cannot_take_a_version_stays_as_it_was(folder, tmp_path, run):
    (first,) = publish_editions(folder, 1)
    large = publish(tmp_path / "other", many("shoe", 2000))
    before = sorted(Path(folder).rglob("*"))
    with busy_node(folder) as (_, visitors), pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", fail_from_call(8))
        said = run("publish", large, "--from", tmp_path / "other", store=folder, exit_code=1)
    assert "No space left on device" in said
    assert sorted(Path(folder).rglob("*")) == before
    assert history(visitors) == [[(first, answer(1))]] * 2


def test_s3_stopped_and_restarted(s3, minio):
    (first,) = publish_editions(s3, 1)
    block(s3, "socks")
    with busy_node(s3) as (node, visitors):
        minio.stop()
        try:
            wait_until(lambda: "state.json" in node.log)
            with Node(s3) as restarted:
                assert restarted.suggest("red") == ["red shoes 1", "red scarf"]
            assert node.get("/readyz").status == 200
        finally:
            minio.start()
        (second,) = publish_editions(s3, 2)
        visitors.wait_for_version(second)
        assert node.log.count("WARNING") == 1
    expected = [(first, ["red shoes 1", "red scarf"]), (second, ["red shoes 2", "red scarf"])]
    assert history(visitors) == [expected, expected]


def test_a_node_starts_and_stops_while_s3_hangs(s3, minio):
    publish_editions(s3, 1)
    with Node(s3):
        pass
    with minio.frozen(), Node(s3) as node:
        assert node.suggest("red") == answer(1)
        assert node.stop() == 0


def test_a_thousand_swaps_leave_memory_and_descriptors_flat(folder):
    versions = publish_editions(folder, 0, 1, 2, 3, 4)

    def swap(times):
        for version in itertools.islice(itertools.cycle(versions), times):
            force_live(folder, version)
            visitors.wait_for_version(version)

    def usage():
        processes = workers(node)
        return (
            sum(process.memory_full_info().uss for process in processes),
            sum(process.num_fds() for process in processes),
            sum(len(process.memory_maps(grouped=False)) for process in processes),
        )

    port = free_port()
    command = sys.executable, "-c", POLL_WITHOUT_PAUSE, "serve", "--store", folder, "--port", port
    with Server(*command, port=port) as node, Visitors(node.wait_for().port, ["red"]) as visitors:
        visitors.wait_for_more()
        swap(50)
        before = usage()
        swap(1000)
        memory, descriptors, mappings = (b - a for a, b in zip(before, usage(), strict=True))
    print(f"grew by {memory:,} bytes, {descriptors} descriptors and {mappings} mappings")
    assert visitors.failures == []
    assert memory < 5_000_000
    assert descriptors < 10
    assert mappings < 30
    expected = [(versions[number % 5], answer(number % 5)) for number in range(4, 1055)]
    assert history(visitors) == [expected, expected]


def blocklist_cases():
    cases = map(json.loads, CASES.read_bytes().splitlines())
    return [case for case in cases if case["needs"] == "blocklist"]


def test_every_blocklist_case_through_a_running_node(folder, run):
    publish_editions(folder, 1)
    with busy_node(folder) as (node, visitors):
        for case in blocklist_cases():
            visitors.wait_for_version(publish(folder, case["phrases"]))
            unblocked = node.suggest(case["q"])  # which also puts it in the response cache
            run("block", "add", *case["blocked"], store=folder)
            wait_until(lambda: node.suggest(case["q"]) != unblocked)  # noqa: B023
            found = node.suggest(case["q"])
            if case["mode"] == "excludes":
                assert not {*found} & {*case["expect"]}, case["name"]
            else:
                assert found == case["expect"], case["name"]
            run("block", "remove", *case["blocked"], store=folder)
            wait_until(lambda: node.suggest(case["q"]) == unblocked)  # noqa: B023
