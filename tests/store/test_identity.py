"""A store's place that is emptied, as by a volume that is not mounted, and then filled anew."""

import re
import shutil
from pathlib import Path

import psutil
import pytest

from foretype.store import open_store
from foretype.store.objects import StoreError
from foretype_builder.publishing import new_version
from tests.live.site import TOKEN, Live, searches
from tests.store.shop import answer, edition, follow, publish_editions, recall
from tests.support.processes import FORETYPE, Node, Process, Visitors, free_port, wait_until
from tests.support.snapshots import write_snapshot
from tests.support.stores import block

RELEASED = Path(__file__).parents[1] / "released"
SAFE = ["red shoes 1"]


def open_shop(location):
    publish_editions(location, 1)
    block(location, "socks")
    recall(location, "red scarf")


def unmount(folder):
    volume = Path(folder).rename(f"{folder}-volume")
    Path(folder).mkdir()
    return volume


def mount(volume, folder):
    shutil.rmtree(folder)
    volume.rename(folder)


def test_a_node_keeps_to_its_store_until_it_is_back(folder, run):
    open_shop(folder)
    with Node(folder, "--workers", 2) as node:
        with Visitors(node.port, ["red"], pause=0.005) as visitors:
            volume = unmount(folder)
            publish_editions(folder, 2)
            wait_until(lambda: "another store" in node.log)
            status = "status", "--node", f"127.0.0.1:{node.port}"
            # The worker that answers may not be the one that noticed first.
            wait_until(lambda: "another store" in run(*status, store=folder, exit_code=1))
            visitors.wait_for_more()
        assert {seen.suggestions for each in visitors.seen for seen in each} == {(*SAFE,)}
        mount(volume, folder)
        block(folder, "shoes")
        wait_until(lambda: node.suggest("red") == [])


def test_a_replaced_worker_keeps_to_a_store_that_hides_nothing(folder):
    publish_editions(folder, 1)
    with Node(folder) as node:
        unmount(folder)
        publish_editions(folder, 2)
        wait_until(lambda: "another store" in node.log)
        for worker in psutil.Process(node.popen.pid).children():
            worker.kill()
        wait_until(lambda: node.log.count("another store") == 2)
        assert node.wait_for().suggest("red") == answer(1)
    follow(folder).until_answer(answer(2))  # a restart may move, as that unhides nothing


def test_a_restart_unhides_nothing_until_the_operator_says_so(folder, run):
    open_shop(folder)
    running = follow(folder)
    running.until_answer(SAFE)
    unmount(folder)
    publish_editions(folder, 2)
    with Node(folder, ready=False) as node:
        wait_until(lambda: b"another store" in node.get("/readyz").body)
        (old_id,) = set(re.findall(r"--replaces ([\w-]+)", node.log))
        assert "no store's id" in run("repair", "--replaces", "../x", store=folder, exit_code=1)
        run("repair", "--replaces", old_id, store=folder)
        assert node.wait_for().suggest("red") == answer(2)
    running.until_answer(answer(2))


def test_a_store_of_a_release_is_told_from_a_new_one_and_not_from_its_own_upgrade(folder):
    shutil.copytree(RELEASED / "0.2.0/store", folder)
    node = follow(folder)
    node.until_answer(["Red Kettle"])
    volume = unmount(folder)
    publish_editions(folder, 2)
    node.until_problem("identity")
    mount(volume, folder)
    store = open_store(folder)
    for name in "trends", "changes", "rules":
        store.put(name, None)
    for number in range(40):  # unseen by the node: no document or change is the same after this
        block(folder, f"term{number}")
    block(folder, "kettle")
    node.until(lambda: "Red Kettle" not in node.index.suggest("red"))
    assert node.follower.problems == {}


def test_a_build_does_not_start_a_store_where_its_own_has_gone(folder):
    def build():
        with new_version(open_store(folder)) as draft:
            write_snapshot(draft.directory, edition(2), version=draft.version)
            unmount(folder)

    open_shop(folder)
    with pytest.raises(StoreError, match="is its volume mounted"):
        build()
    assert not [*Path(folder).iterdir()]


def test_no_store_is_started_where_a_volume_should_be_mounted(tmp_path, monkeypatch):
    planned, mounted = tmp_path / "fstab", tmp_path / "mounts"
    planned.write_text(f"# nas:/old {tmp_path} nfs\nnas:/shop {tmp_path}/the\\040nas/ nfs rw 0 0\n")
    mounted.write_text("/dev/vda / ext4 rw 0 0\n")
    monkeypatch.setattr("foretype.store.folder.PLANNED_MOUNTS", planned)
    monkeypatch.setattr("foretype.store.folder.MOUNTS", mounted)
    (volume := tmp_path / "the nas").mkdir()
    for start in lambda at: publish_editions(at, 1), lambda at: block(at, "socks"):
        for location in volume, volume / "shop/store":
            with pytest.raises(StoreError, match="the nas that is not mounted"):
                start(location)
    assert not [*volume.iterdir()]
    publish_editions(tmp_path / "elsewhere", 1)
    mounted.write_text(f"nas:/shop {tmp_path}/the\\040nas nfs4 rw 0 0\n")
    publish_editions(volume, 1)
    assert open_store(volume).live()


def test_a_worker_takes_no_recall_and_starts_no_store_without_its_own(folder):
    publish_editions(folder, 1)
    with Live(folder) as worker:
        worker.post(searches("lamp"))
        wait_until(lambda: worker.metric("foretype_live_stored_total"))
        volume = unmount(folder)
        assert worker.post(None, "/api/v1/products/7", "DELETE").status == 503
        assert not Path(folder, "state.json").exists()
        command = FORETYPE, "live", "--store", folder, "--port", free_port()
        with Process(*command, env={"FORETYPE_TOKEN": TOKEN}) as second:
            assert (second.popen.wait(60), "is not mounted" in second.log) == (1, True)
        publish_editions(folder, 2)
        assert worker.post(None, "/api/v1/products/7", "DELETE").status == 503
        mount(volume, folder)
        assert worker.post(None, "/api/v1/products/7", "DELETE").status < 300
