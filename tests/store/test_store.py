from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from foretype.errors import ForetypeError
from foretype.store import open_store
from foretype.store.objects import StoreError
from foretype.store.state import Document, State, Status
from tests.store.shop import (
    answer,
    flip_a_bit,
    publish_damaged,
    publish_editions,
    remove,
    served,
)
from tests.support.stores import block

FORMAT_1 = b"""{"format": 1, "served": ["a", "b"], "shelved": {"c": "rolled back", "d": "held"},
"held": true, "documents": {"later": {"key": "documents/x", "checksum": "00"}}, "changes": ["1"]}"""


def test_the_first_format_reads_and_survives_a_rewrite():
    state = State.from_bytes(FORMAT_1)
    assert (state.live, state.previous, state.held) == ("b", "a", True)
    assert state.shelved == {"c": Status.WITHDRAWN, "d": Status.HELD}
    assert state.documents == {"later": Document("documents/x", "00")}
    assert State.from_bytes(state.to_bytes()) == state


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (b"[]", "damaged"),
        (FORMAT_1[:-9], "damaged"),
        (FORMAT_1.replace(b'"a"', b'"../a"'), "not a version's name"),
        (FORMAT_1.replace(b": 1,", b": 2,"), "upgrade Foretype"),
    ],
)
def test_a_state_that_cannot_be_trusted_says_why(data, cause):
    with pytest.raises(StoreError, match=cause):
        State.from_bytes(data)


def test_reading_makes_no_store(folder):
    store = open_store(folder)
    assert store.state() == State()
    assert not store.blocklist().terms
    with pytest.raises(ForetypeError, match="there is no store"):
        served(folder)
    assert not Path(folder).exists()


def test_racing_edits_all_count(location):
    def append(number):
        open_store(location).edit("rules", lambda old: (old or b"") + b"%d " % number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(12)))
    store = open_store(location)
    assert sorted(map(int, store.document("rules").split())) == list(range(12))
    store.edit("rules", lambda old: None)
    assert store.document("rules") is None
    assert [e.key for e in store.objects.entries("documents/") if "rules" in e.key] == []


@pytest.mark.parametrize("damage", [flip_a_bit, remove])
def test_a_lost_blocklist_is_an_error_and_never_an_empty_list(location, damage):
    publish_editions(location, 1)
    block(location, "socks")
    store = open_store(location)
    damage(store.objects, store.state().documents["blocklist"].key)
    for action in served, lambda at: block(at, "scarf"), lambda at: publish_editions(at, 2):
        with pytest.raises(StoreError, match="cannot read the blocklist"):
            action(location)


def test_a_lost_state_is_not_started_afresh(location):
    block(location, "socks")
    open_store(location).objects.delete(["state.json"])
    with pytest.raises(StoreError, match="would lose the blocklist"):
        publish_editions(location, 1)


def test_the_library_falls_back_on_the_last_good_version(location, caplog):
    publish_editions(location, 1)
    damaged = publish_damaged(location, 2, flip_a_bit)
    assert served(location) == answer(1)
    assert f"version {damaged}" in caplog.text
