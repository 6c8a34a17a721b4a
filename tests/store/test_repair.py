"""`foretype repair`, and what nodes serve before and after it."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from foretype import Index
from foretype.store import open_store
from foretype.store.backups import KEPT_OF_EACH, list_backups
from foretype.store.objects import StoreError
from foretype_builder.publishing.publish import start_empty
from foretype_builder.publishing.rollback import roll_back
from tests.store.shop import DAMAGES, flip_a_bit, largest_file, publish_editions, recall, served
from tests.support.processes import Node, wait_until
from tests.support.stores import block

RELEASED = Path(__file__).parents[1] / "released"
SAFE = ["red shoes 1"]


def open_shop(location):
    """The last block and the last recall each hide one of the three answers."""
    publish_editions(location, 1, 2)
    store = open_store(location)
    roll_back(store)
    store.put("rules", b"bury: blue hat")
    for term, recalled in ("scam", "blue cap"), ("socks", "red scarf"):
        block(location, term)
        recall(location, recalled)
    return store


def lose_backups(store, name, newest):
    backups = [backup for backup in list_backups(store.objects) if backup.name == name]
    store.objects.delete(backup.key for backup in backups[:newest])


def test_the_state_and_every_document_come_back_whole(location, run):
    store = open_shop(location)
    before = store.state()
    assert run("repair", store=location) == "Nothing needs repair.\n"
    for damage in DAMAGES[1:]:
        for key in "state.json", *(document.key for document in before.documents.values()):
            damage(store.objects, key)
        assert "foretype repair" in run("status", store=location, exit_code=1)
        assert "Restored state.json" in run("repair", store=location)
        after = store.state()
        assert vars(after) | {"serial": 0} == vars(before) | {"serial": 0}
        assert served(location) == SAFE
        run("status", store=location)


def test_a_node_serves_on_through_a_lost_state_and_its_repair(folder, run):
    open_shop(folder)
    with Node(folder) as node:
        Path(folder, "state.json").unlink()
        wait_until(lambda: "there is no store" in node.log)
        run("repair", store=folder)
        wait_until(lambda: "can be read now" in node.log)
        assert node.suggest("red") == SAFE
        block(folder, "shoes")
        wait_until(lambda: node.suggest("red") == [])


def test_without_the_recalls_nothing_starts_to_serve(folder, run, tmp_path):
    store = open_shop(folder)
    with Node(folder) as running:
        recall(folder, "red scarf", "green bag")
        flip_a_bit(store.objects, store.state().documents["changes"].key)
        with pytest.raises(StoreError, match="cannot read the changes"):
            served(folder)
        with Node(folder, "--cache-dir", tmp_path / "new", ready=False) as new:
            wait_until(lambda: b"cannot read the changes" in new.get("/readyz").body)
            assert new.get("/api/v1/autocomplete?q=red").status == 503
            assert running.suggest("red") == SAFE
            assert "Restored the changes, with nothing lost" in run("repair", store=folder)
            assert new.wait_for().suggest("red") == SAFE


@pytest.mark.parametrize(("name", "shown"), [("blocklist", "red socks"), ("changes", "red scarf")])
def test_going_back_to_an_earlier_copy_takes_force(folder, run, name, shown, monkeypatch):
    store = open_shop(folder)
    store.objects.delete([store.state().documents[name].key])
    lose_backups(store, name, newest=1)
    monkeypatch.setenv("FORETYPE_FORCE", "1")
    assert "--force goes back to" in run("repair", store=folder, exit_code=1)
    assert f"Went back to the {name}" in run("repair", "--force", store=folder)
    assert served(folder) == [*SAFE, shown]


def test_a_blocklist_with_no_copy_is_never_made_empty(folder, run):
    store = open_shop(folder)
    store.objects.delete(["state.json", store.state().documents["blocklist"].key])
    lose_backups(store, "blocklist", newest=KEPT_OF_EACH)
    assert "block replace" in run("repair", "--force", store=folder, exit_code=1)
    run("block", "replace", "--file", "-", stdin="socks", store=folder)
    assert served(folder) == SAFE


def test_a_state_restored_from_last_night_brings_no_recall_back(folder, run, tmp_path):
    publish_editions(folder, 1)
    shutil.copytree(folder, tmp_path / "last-night")
    block(folder, "socks")
    recall(folder, "red scarf")
    shutil.copytree(tmp_path / "last-night", folder, dirs_exist_ok=True)
    assert "older than its backups" in run("block", "add", "hat", store=folder, exit_code=1)
    run("repair", store=folder)
    assert served(folder) == SAFE


def test_a_worker_does_not_blank_a_store_whose_live_version_is_unknown(folder, run):
    publish_editions(folder, 1)
    shutil.rmtree(Path(folder, "backups"))
    Path(folder, "state.json").unlink()
    assert "no version is live" in run("repair", store=folder, exit_code=1)
    with pytest.raises(StoreError, match="none is live"):
        start_empty(open_store(folder))
    assert open_store(folder).state().live is None


def test_an_edit_that_was_never_made_is_not_restored(folder, run):
    store = open_shop(folder)
    store._write_document("blocklist", b'{"format": 1, "terms": [], "exact": [], "allowed": []}')
    store.objects.delete(["state.json"])
    run("repair", store=folder)
    assert served(folder) == SAFE


def test_changes_that_have_no_backup_are_found_in_the_store(folder, run, tmp_path):
    """As when the builder or the worker is still at 0.2.0."""
    publish_editions(folder, 1)
    block(folder, "scam")
    shutil.copytree(Path(folder, "backups"), tmp_path / "earlier")
    block(folder, "socks")
    recall(folder, "red scarf")
    (unknown,) = publish_editions(folder, 2)
    shutil.rmtree(Path(folder, "backups"))
    shutil.copytree(tmp_path / "earlier", Path(folder, "backups"))
    Path(folder, "state.json").unlink()
    assert f"Found version {unknown}" in run("repair", store=folder)
    assert served(folder) == SAFE


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_store_is_repaired_with_and_without_backups(folder, run, release):
    def answers():
        return [Index.open(folder).suggest(text) for text in ("red", "gi", "lamp", "ao")]

    shutil.copytree(RELEASED / release / "store", folder)
    expected, live = answers(), open_store(folder).live()
    Path(folder, "state.json").unlink()
    assert "no version is live" in run("repair", store=folder, exit_code=1)
    run("publish", live, store=folder)
    assert answers() == expected
    shutil.rmtree(Path(folder, "documents"))
    run("repair", store=folder)
    assert answers() == expected


def test_it_names_a_damaged_version_and_leaves_a_later_format_alone(folder, run, tmp_path):
    store = open_shop(folder)
    flip_a_bit(store.objects, largest_file(folder, store.live()))
    assert "Build again" in run("repair", store=folder, exit_code=1)
    later = json.dumps({"format": 9})
    store.put("blocklist", later.encode())
    assert "upgrade Foretype" in run("repair", "--force", store=folder, exit_code=1)
    Path(folder, "state.json").write_text(later)
    assert "upgrade Foretype" in run("repair", store=folder, exit_code=1)
    assert Path(folder, "state.json").read_text() == later
    assert "no store" in run("repair", store=str(tmp_path / "typo"), exit_code=1)


def test_backups_are_bounded_and_a_busy_document_pushes_out_no_other(folder):
    store = open_shop(folder)
    for number in range(3 * KEPT_OF_EACH):
        recall(folder, f"item {number}")
    counts = Counter(backup.name for backup in list_backups(store.objects))
    assert counts == {"state": 5, "changes": 5, "blocklist": 3, "rules": 1, "identity": 1}
