import os
import time
from dataclasses import replace
from pathlib import Path

import pytest

from foretype.errors import SnapshotError
from foretype.snapshot.manifest import MANIFEST_NAME
from foretype.store import open_store
from foretype.store.state import new_name
from foretype.store.versions import version_key
from foretype_builder.publishing import HeldError, RefusedError, new_version
from tests.store.shop import (
    DAMAGES,
    answer,
    edition,
    flip_a_bit,
    largest_file,
    many,
    publish_editions,
    served,
    stored_versions,
)
from tests.support.snapshots import write_snapshot
from tests.support.stores import block, publish


def publish_sources(location, sources):
    with new_version(open_store(location)) as draft:
        manifest = write_snapshot(draft.directory, many("shoe", 1000), version=draft.version)
        (draft.directory / MANIFEST_NAME).write_bytes(replace(manifest, sources=sources).to_bytes())
    return draft.version


def test_a_build_that_fails_makes_no_store(folder):
    with pytest.raises(KeyboardInterrupt), new_version(open_store(folder)):
        raise KeyboardInterrupt
    assert not Path(folder).exists()


def test_a_damaged_draft_is_not_stored(folder):
    (first,) = publish_editions(folder, 1)

    def build():
        with new_version(open_store(folder), force=True) as draft:
            manifest = write_snapshot(draft.directory, edition(2), version=draft.version)
            (draft.directory / next(iter(manifest.files()))).write_bytes(b"x")

    with pytest.raises(SnapshotError, match="damaged"):
        build()
    assert stored_versions(folder) == {first}


def test_the_gate_refuses_the_loss_of_over_half_of_a_source(location, run):
    publish_sources(location, {"queries": 800, "catalog": 200})
    live = publish_sources(location, {"queries": 900, "catalog": 100})
    with pytest.raises(RefusedError, match=r"catalog: 100 phrases fell to 49, a loss of 51\.0%"):
        publish_sources(location, {"queries": 951, "catalog": 49})
    state = open_store(location).state()
    (refused,) = state.shelved
    assert state.live == live
    assert "refused" in run("publish", refused, store=location, exit_code=3)
    run("publish", refused, "--force", store=location)
    assert open_store(location).live() == refused


def test_the_gate_refuses_the_loss_of_the_popular_answers(folder):
    shoes = many("shoe", 1200)
    publish(folder, shoes)
    with pytest.raises(RefusedError, match="the 100 most popular answers: 49 are left"):
        publish(folder, shoes[51:])
    kept_half = publish(folder, shoes[50:])
    assert open_store(folder).live() == kept_half


def test_blocked_answers_are_no_loss(folder):
    popular = [(text, weight + 5000) for text, weight in many("vape", 90)]
    publish(folder, popular + many("shoe", 1000))
    block(folder, "vape")
    assert publish(folder, many("shoe", 1000)) == open_store(folder).live()


def test_a_small_or_damaged_live_version_holds_nothing_up(folder):
    publish(folder, many("shoe", 999))
    live = publish(folder, many("sock", 1000))
    flip_a_bit(open_store(folder).objects, largest_file(folder, live))
    assert publish(folder, many("hat", 1000)) == open_store(folder).live()


def test_a_stored_version_is_served_once_it_is_published(location, run):
    publish_editions(location, 1)
    (stored,) = publish_editions(location, 2, publish=False)
    assert served(location) == answer(1)
    assert f"{stored} is live" in run("publish", stored, store=location)
    assert served(location) == answer(2)
    assert "has no version nope" in run("publish", "nope", store=location, exit_code=1)


@pytest.mark.parametrize("damage", DAMAGES)
def test_force_does_not_publish_a_damaged_version(location, run, damage):
    publish_editions(location, 1)
    (stored,) = publish_editions(location, 2, publish=False)
    key = largest_file(location, stored)
    damage(open_store(location).objects, key)
    assert Path(key).name in run("publish", stored, "--force", store=location, exit_code=1)
    assert served(location) == answer(1)


def test_a_version_moves_between_stores_and_meets_the_blocklist_there(folder, s3, tmp_path, run):
    (version,) = publish_editions(folder, 1)
    block(s3, "socks")
    run("publish", version, "--from", folder, store=s3)
    assert served(s3) == ["red shoes 1", "red scarf"]
    other = str(tmp_path / "other")
    publish(other, many("shoe", 1000))
    run("publish", version, "--from", s3, store=other, exit_code=3)
    run("publish", version, "--from", s3, "--force", store=other)
    assert served(other) == answer(1)


def test_rollback_walks_back_and_holds_until_resume(location, run):
    first, second, third = publish_editions(location, 1, 2, 3)
    assert f"{second} is live, in place of {third}" in run("rollback", store=location)
    run("rollback", store=location)
    assert "no earlier" in run("rollback", store=location, exit_code=1)
    for number in 4, 5:
        with pytest.raises(HeldError, match=f"holds the store at {first}"):
            publish_editions(location, number, force=True)
    assert served(location) == answer(1)
    assert "built during the hold, is live" in run("resume", store=location)
    assert served(location) == answer(5)
    run("rollback", store=location)
    assert f"{first} stays live" in run("resume", store=location)


def test_resume_never_returns_to_the_version_rolled_back_from(folder, run):
    first, second = publish_editions(folder, 1, 2)
    run("rollback", store=folder)
    run("publish", second, store=folder, exit_code=4)
    assert f"{first} stays live" in run("resume", store=folder)
    assert "no hold" in run("resume", store=folder)
    publish_editions(folder, 3)
    run("rollback", store=folder)
    assert served(folder) == answer(1)


def test_rollback_to_a_named_version(folder, run):
    first, _, third = publish_editions(folder, 1, 2, 3)
    (stored,) = publish_editions(folder, 4, publish=False)
    assert "never been live" in run("rollback", stored, store=folder, exit_code=1)
    run("rollback", first, store=folder)
    assert served(folder) == answer(1)
    run("rollback", third, store=folder)
    assert served(folder) == answer(3)


def test_rollback_passes_over_a_damaged_version_and_never_unblocks(folder, run):
    _, second, _ = publish_editions(folder, 1, 2, 3)
    block(folder, "socks")
    flip_a_bit(open_store(folder).objects, largest_file(folder, second))
    assert "damaged" in run("rollback", second, store=folder, exit_code=1)
    run("rollback", store=folder)
    assert served(folder) == ["red shoes 1", "red scarf"]


def test_pruning_counts_served_versions(location):
    live = publish_editions(location, *range(7))
    stored = publish_editions(location, *range(6), publish=False)
    assert stored_versions(location) == {*live[-5:], *stored[-3:]}
    assert open_store(location).state().served == live[-5:]


def test_pruning_spares_a_version_being_written(folder):
    publish_editions(folder, 1)
    objects = open_store(folder).objects
    being_written, abandoned = new_name(), new_name()
    for name in f"{being_written}/old", f"{being_written}/new", f"{abandoned}/old":
        objects.write(f"versions/{name}", b"")
    long_ago = time.time() - 25 * 3600
    for path in Path(folder).rglob("*"):
        if path.name != "new":
            os.utime(path, (long_ago, long_ago))
    publish_editions(folder, 2)
    assert stored_versions(folder) == {being_written, *open_store(folder).state().served}
    assert not Path(folder, "versions", abandoned).exists()
    assert served(folder) == answer(2)


def test_pruning_leaves_what_is_not_ours(folder):
    publish_editions(folder, 1)
    objects, stray = open_store(folder).objects, f"documents/rules-{new_name()}"
    foreign = ["versions/v1/app.tar", "versions/notes.txt", "documents/tax.pdf", f"{stray}.bak"]
    foreign += ["backups/2026.sql", f"versions/{new_name()}-copy/manifest.msgpack"]
    for key in *foreign, stray:
        objects.write(key, b"precious")
        os.utime(Path(folder, key), (0, 0))
    publish_editions(folder, *range(7))
    assert [key for key in (*foreign, stray) if not Path(folder, key).exists()] == [stray]


def test_a_builder_whose_clock_is_ahead_spares_a_version_being_written(folder, monkeypatch):
    publish_editions(folder, 1)
    open_store(folder).objects.write(key := version_key(new_name(), "shard-0/first"), b"")
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 40 * 86400)
    publish_editions(folder, 2)
    assert Path(folder, key).exists()


def test_versions_lists_each_with_its_standing(location, run):
    first, second, third = publish_editions(location, 1, 2, 3)
    run("rollback", store=location)
    open_store(location).objects.delete([f"versions/{first}/{MANIFEST_NAME}"])
    _, *rows, note = run("versions", store=location).splitlines()
    assert [row.split()[:2] for row in rows] == [
        [third, "rolled"],
        [second, "live"],
        [first, "previous"],
    ]
    assert time.strftime("%Y-", time.gmtime()) in rows[0]
    assert " 3 " in rows[0]
    assert "unreadable" in rows[2]
    assert "foretype resume" in note


def test_diff_shows_what_visitors_would_see(location, run):
    first, _ = publish_editions(location, 1, 2)
    assert "- red shoes 1\n  + red shoes 2 (row 1)" in run("diff", store=location)
    publish(location, [("red shoes 2", 3), ("red scarf", 9), ("red socks", 2)], publish=False)
    assert "red scarf (row 3 to 1)" in run("diff", store=location)
    assert "+ red shoes 1" in run("diff", first, "--prefix", "red sh", store=location)
    block(location, "shoes")
    assert ", 0 get another list" in run("diff", first, store=location)


def test_diff_is_not_stopped_by_a_damaged_version_that_it_does_not_compare(folder, run):
    first, _, _ = publish_editions(folder, 1, 2, 3)
    flip_a_bit(open_store(folder).objects, version_key(first, MANIFEST_NAME))
    assert "- red shoes 2\n  + red shoes 3 (row 1)" in run("diff", store=folder)
