"""An event's market, click, order and pick: in the history, and in the next build."""

import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from foretype import Index
from foretype.snapshot.manifest import seal
from foretype.store.state import new_name
from foretype_builder.build import build
from foretype_builder.live.events import SearchReader
from foretype_builder.live.upkeep import compact
from foretype_builder.settings import Settings
from tests.live.site import Site, counts_of, rows_of, searches

RELEASED = Path(__file__).parents[1] / "released/0.2.0/history"
PICK = {"foretype_typed": "la", "foretype_position": "2", "foretype_match": "any-order"}


def search_with(**fields):
    return SearchReader(b"key", 30).read({"user_query": "lamp", **fields})


def built(site, **settings):
    build(Settings(history=site.history_location, **settings), site.location)
    return Index.open(site.location)


def test_a_pick_keeps_how_much_was_typed_and_not_what():
    assert search_with(**PICK)[-3:] == (2, 2, "any-order")
    assert search_with(foretype_typed="lamp", foretype_position="")[-3:] == (4, None, None)


@pytest.mark.parametrize("odd", [-1, 10**30, "9" * 9999, "ann@example.org", [1], {"a": 1}, None])
def test_an_odd_value_from_a_form_loses_no_search(odd, tmp_path):
    site = Site(tmp_path)
    names = *PICK, "market", "clicks", "orders", "action_name"
    site.send(searches("lamp", 1, **dict.fromkeys(names, odd)))
    [row] = rows_of(site.history_location)
    assert (row["query"], row["pick_position"], row["pick_match"]) == ("lamp", None, None)
    assert "@" not in str(row)


@pytest.mark.parametrize("outcome", [{"orders": 1}, {"clicks": True}, {"action_name": "purchase"}])
def test_a_click_or_an_order_raises_a_query_in_the_next_build(outcome, tmp_path):
    site = Site(tmp_path)
    site.send(searches("lamp shade", 9), searches("lamp oil", 6))
    assert built(site).suggest("lamp", 2) == ["lamp shade", "lamp oil"]
    site.send(searches("lamp oil", 6, **outcome))
    assert built(site).suggest("lamp", 2) == ["lamp oil", "lamp shade"]


@pytest.mark.parametrize("column", ["market", "country"])
def test_an_events_market_ranks_in_the_next_build(column, tmp_path):
    site, log = Site(tmp_path), tmp_path / "log.csv"
    log.write_text(f"query,count,{column}\nsofa,9,fr\n")
    site.send(searches("lamp shade", 9, market="FR"), searches("lamp oil", 6, market="DE"))
    index = built(site, queries=[log], market=column)
    assert index.suggest("lamp", 2) == ["lamp shade", "lamp oil"]
    assert index.suggest("lamp", 2, market="de") == ["lamp oil", "lamp shade"]


def test_files_and_an_inbox_of_an_earlier_release_merge_with_new_ones(tmp_path):
    site, now = Site(tmp_path), int(time.time())
    site.send(searches("lamp oil", 3))
    [old] = site.history_location.glob("days/*/*.parquet")
    [released] = RELEASED.glob("days/*/*.parquet")
    pq.write_table(pq.read_table(old).select(pq.read_schema(released).names), old)
    inbox = seal({"format": 1, "searches": [("sofa", 1, now, None)]})
    site.history.objects.write(f"_inbox/{new_name()}", inbox)
    site.send(searches("lamp oil", range(3, 5), orders=1, market="de", **PICK))
    # Five people in all, so old and new ids must be counted together.
    assert built(site, market="market").weight_of("lamp oil")

    assert compact(site.history, now + 86400)
    assert counts_of(site.history_location) == {"lamp oil": 5, "sofa": 1}
    rows = rows_of(site.history_location)
    assert sum(row["count"] for row in rows if row["orders"] and row["pick_position"] == 2) == 2
