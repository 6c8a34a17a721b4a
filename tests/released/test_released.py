"""Each folder here is a store and a history of a made-up shop, as a release wrote them.

They never change. The last release also has its wheel here, for the test of an upgrade.
A new format gets a folder of its own, and the old ones must still open.
"""

import shutil
from pathlib import Path

import pytest

from foretype import Index
from foretype.store import open_store
from foretype.store.documents import decode_trends
from foretype_builder.build import build
from foretype_builder.live.changes import publish_changes
from foretype_builder.live.offers import retire_offers
from foretype_builder.live.products import Change
from foretype_builder.settings import Settings

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/store"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("ao", ["ao so mi", "Áo thun nam"]),
        ("áo", ["Áo thun nam", "ao so mi"]),
        ("item", [f"item {number}" for number in range(139, 129, -1)]),
        ("かめ", ["デジタルカメラ"]),
        ("한구", ["한국어 사전"]),
        ("kuehl", ["Kühlschrank"]),
        ("socks wo", ["wool socks"]),
        ("stand te", ["television stand"]),
        ("xelevison st", ["television stand"]),
        ("red", ["Red Kettle"]),
        ("gi", ["gift cards"]),
        ("tv", ["television stand"]),
        ("lamp", ["Solar Lamp"]),
    ],
)
def test_the_version_blocklist_rules_and_catalogue_changes(release, typed, expected):
    assert Index.open(release / "store").suggest(typed) == expected


def test_products_and_tags(release):
    [kettle] = Index.open(release / "store").products("ket", filters=["category:kitchen"])
    assert (kettle.id, kettle.url, kettle.kind) == ("1", "/p/1", "product")


def test_trends(release):
    trends = decode_trends(open_store(release / "store").document("trends"))
    assert Index(trends.snapshot).suggest("ecl") == ["eclipse glasses"]


def test_a_new_version_builds_from_the_history(release):
    build(Settings(history=release / "history"), release / "store")
    assert Index.open(release / "store").suggest("ecl") == ["eclipse glasses"]


def test_a_price_that_was_sent_outlasts_the_first_export_with_prices(release):
    location, catalog = release / "store", release / "products.csv"
    store, sale = open_store(location), Change("1", on_sale=True, offer={"price": 17.5})
    publish_changes(store, Index.open(location), [sale])
    for exported, shown in (80, 17.5), (80, 17.5), (70, 70):
        catalog.write_text(f"id,name,price\n1,Red Kettle,{exported}\n")
        build(Settings(catalog=[catalog]), location)
        retire_offers(store, lambda: Index.open(location).snapshot, ())
        assert [each.price for each in Index.open(location).products("kettle")] == [shown]
