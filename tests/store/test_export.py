import csv
import io
import time

import pytest

from foretype.store import open_store
from foretype.store.documents import RULES
from foretype_builder.live.trends import publish_trends
from tests.support.stores import block, publish


@pytest.mark.parametrize("shards", [1, 4])
def test_every_suggestion_that_visitors_can_get_is_exported_once(folder, run, shards):
    phrases = [("red desk lamp", 9), ("lamp oil", 8), ("bad lamp", 7), ("=cmd|lamp", 2), ("áo", 1)]
    publish(folder, phrases, shards)
    store = open_store(folder)
    block(folder, "bad")
    store.put(RULES, b"boost: {lamp oil: 2}\npin: {gi: [gift cards, lamp oil, bad gift]}")
    trends = [{"text": text, "weight": 5.0, "searches": 9} for text in ("eclipse", "Áo")]
    publish_trends(store, "history", 1, trends, 0, time.time())
    assert [*csv.reader(io.StringIO(run("export", store=folder).removeprefix("\ufeff")))] == [
        ["text", "score", "source", "kind"],
        ["lamp oil", "16.0", "phrases", "phrase"],
        ["red desk lamp", "9.0", "phrases", "phrase"],
        ["eclipse", "5.0", "trends", "query"],
        ["Áo", "5.0", "trends", "query"],
        ["'=cmd|lamp", "2.0", "phrases", "phrase"],
        ["gift cards", "0", "rules", "phrase"],
    ]


def test_each_product_is_exported_once_unless_it_is_blocked(folder, run, tmp_path):
    catalog = tmp_path / "products.csv"
    catalog.write_text("id,name\n1,Oak Desk Lamp Red\n2,Oak Desk Lamp Blue\n3,Secret Desk Lamp\n")
    run("build", "--catalog", catalog, store=folder)
    block(folder, "secret")
    rows = [*csv.DictReader(io.StringIO(run("export", store=folder).removeprefix("\ufeff")))]
    products = [row["text"] for row in rows if row["kind"] == "product"]
    assert sorted(products) == ["Oak Desk Lamp", "Oak Desk Lamp Blue", "Oak Desk Lamp Red"]
