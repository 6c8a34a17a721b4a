"""What a build takes from the live worker: its history, and its catalogue changes."""

import time

import pytest

from foretype import Index
from foretype.snapshot.reader import pack_snapshot
from foretype.store import open_store
from foretype.store.documents import CHANGES
from foretype_builder.live.history import History
from tests.support.snapshots import write_snapshot
from tests.support.stores import changes_document

DAY = 86_400


@pytest.fixture
def history(tmp_path):
    """Stores (query, client, age in days) and gives the location."""

    def history(searches):
        kept, now = History(tmp_path / "history", "secret", 30), int(time.time())
        kept.receive([(query, client, now - age * DAY, None) for query, client, age in searches])
        kept.commit()
        return tmp_path / "history"

    return history


def test_a_history_is_scored_like_any_log(built, history):
    searches = [(q, client, age) for q, age in [("lamp", 7), ("sofa", 0)] for client in range(6)]
    searches += [("planted", 2**64 - 1, age) for age in range(9)]
    assert built(history=history(searches)).weights == {"sofa": 6, "lamp": 3}


def test_events_with_no_client_lift_a_query_and_never_add_one(built, history, write):
    location = history([("planted", None, 0), ("lamp", None, 0)] * 50)
    log = write("query,visits,results\nlamp,5,0\n")
    options = {"columns": ["count=visits", "results="], "date_format": "%d/%m"}
    assert built(history=location, queries=log, **options).weights == {"lamp": 10}


@pytest.mark.parametrize("client", [1, None])
def test_one_sender_cannot_choose_how_a_query_is_spelled(built, history, client):
    searches = [("lamp", each, 0) for each in range(12)] + [("ＬaＭp", client, 0)] * 500
    assert built(history=history(searches)).texts == ["lamp"]


def test_a_site_may_start_with_no_history_and_nothing_else(built, tmp_path):
    result = built(history=tmp_path / "not yet")
    assert (result.texts, result.suggest("la")) == ([], [])
    assert result.summary.manifest.notes["inputs"]["history"] == 1


def test_catalogue_changes_outlast_an_older_export(built, write, log, tmp_path):
    store = open_store(tmp_path / "store")
    store.create()
    now = [("Oak Desk", 1, {"kind": "product", "id": "2"}), ("Rug", 1, {"id": "3"})]
    write_snapshot(tmp_path / "added", now)
    names = ["Toy Car", "Mug", "Heater", "Áo thun", "Men's T-Shirt"]
    changes = {"removed_ids": ["1", "2", "3", "4"], "removed_texts": names}
    store.put(CHANGES, changes_document(pack_snapshot(tmp_path / "added"), **changes))
    export = write(
        "id,name,brand\n1,Toy Car,Leadco\n2,Pine Desk,\n3,RUG,\n4,Mug,\n5,Mug,\n6,Fan,Heater\n"
    )
    queries = log({"toy car": 9, "toys": 9, "ao thun": 9, "mens tshirt": 9})
    result = built(catalog=export, queries=queries, store=store.location)
    assert set(result.texts) == {"toys", "RUG", "Mug", "Fan", "Heater"}
    assert Index.open(store.location).explain("mug")[0].id == "5"
    assert "skipped 3 (50.0%): not published (deleted or renamed since)" in str(result.summary)
