"""Prices, stock and links that are sent to the live worker."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from foretype import Index
from foretype.search.request import Request
from foretype_builder.build import build
from foretype_builder.live import offers
from foretype_builder.live.changes import publish_changes
from foretype_builder.live.ledger import Position
from foretype_builder.live.products import ProductReader
from foretype_builder.publishing.rollback import resume, roll_back
from foretype_builder.settings import Settings
from foretype_builder.status.store import read_store
from tests.live.site import Live, Site
from tests.support.processes import Node, wait_until
from tests.support.stores import publish


def export(site, *prices, shards=1):
    """Publishes the products `Lamp 0`, `Lamp 1` and so on, in that order."""
    lamp = {"kind": "product", "in_stock": True, "brand": "Acme"}
    rows = [
        (f"Lamp {n}", 100 - n, lamp | {"id": str(n), "url": f"/p/{n}", "price": price})
        for n, price in enumerate(prices)
    ]
    publish(site.location, rows, shards, force=True)


def products(site, text="lamp"):
    return Index.open(site.location).products(text, 10)


def prices(site):
    return [product.price for product in products(site)]


def message(offset, product):
    position = Position("products/0", offset, 1000 + offset, 0, lambda mark: True)
    return position, [ProductReader(Settings()).read(product)]


@pytest.mark.parametrize("shards", [1, 3])
def test_only_what_is_sent_changes_and_what_is_sold_out_comes_last(site, shards):
    export(site, 10, 20, shards=shards)
    site.change({"id": 0, "stock": 0}, {"id": 1, "name": "Lamp 1", "price": "19,90 €"})
    site.change({"id": 0, "link": "/new"})
    assert [(p.id, p.price, p.currency, p.in_stock, p.url) for p in products(site)] == [
        ("1", 19.9, "EUR", True, "/p/1"),
        ("0", 10, None, False, "/new"),
    ]
    assert Index.open(site.location).explain("lamp 0")[0].url == "/new"
    site.change({"id": 0, "availability": "in_stock"})
    assert [product.id for product in products(site)] == ["0", "1"]


@pytest.mark.parametrize(
    ("sent", "price"),
    [
        ({"price": 1.299}, 1.299),
        ({"price": "1.299", "stock": 1}, 10),
        ({"price": "B9A=", "stock": 1}, 10),
        ({"price": None}, None),
        ({"price": 9, "sale_price": 7}, 7),
        ({"price": 9, "sale_price": 0}, 9),
        ({"price": 9, "sale_price": 7, "sale_end": "2020-01-01"}, 9),
    ],
)
def test_prices_are_read_as_in_a_catalogue(site, sent, price):
    export(site, 10)
    site.change({"id": 0, **sent})
    assert prices(site) == [price]


def test_a_price_stands_while_the_export_is_behind(site):
    export(site, 10, 10, 10, 10)
    site.change(*({"id": n, "price": price} for price in (12, 15) for n in range(4)))
    export(site, 10, 12, 15, 99)
    assert prices(site) == [15, 15, 15, 99]
    export(site, 10, 12, 10, 10)
    assert prices(site) == [15, 15, 10, 10]


def test_a_price_outlasts_a_rollback_and_is_forgotten_in_the_end(site):
    export(site, 10, 10)
    site.change({"id": 0, "price": 12}, {"id": "never listed", "price": 1})
    export(site, 12, 10)
    roll_back(site.store)
    assert prices(site) == [12, 10]
    resume(site.store)
    export(site, 12, 10)
    assert not Index.open(site.location).offers


def test_a_new_or_renamed_product_has_its_details(tmp_path):
    site = Site(tmp_path, fields=["size"], url_template="/item/{id}")
    export(site, 10)
    new = {"id": "a/b", "name": "Torch", "brand": "Lumo", "sku": "TX-9", "price": 5, "size": "S"}
    site.change(new | {"cost": 1}, {"id": 0, "name": "Lantern"})
    for typed in "lumo tor", "tx9":
        [torch] = products(site, typed)
        assert (torch.url, torch.price, torch.fields) == ("/item/a%2Fb", 5, {"size": "S"})
    [lantern] = products(site, "lantern")
    assert (lantern.brand, lantern.price, lantern.in_stock) == ("Acme", 10, True)
    export(site, 11)
    assert [each.price for each in products(site, "acme lantern")] == [11]


def test_the_shops_currency_is_for_prices_that_name_none(tmp_path):
    catalog = tmp_path / "products.csv"
    catalog.write_text("id,name,price\n0,Lamp 0,10\n1,Lamp 1,20 €\n2,Lamp 2,\n")
    site = Site(tmp_path, catalog=[catalog], currency="USD")
    assert "no currency: 1 price." in str(build(Settings(catalog=[catalog]), site.location))
    assert "no currency" not in str(build(site.settings, site.location))
    site.change(
        {"id": 1, "price": 21}, {"id": 2, "price": 3}, {"id": 3, "name": "Lamp 3", "price": 4}
    )
    found = {p.id: (p.price, p.currency) for p in products(site)}
    assert found == {"0": (10, "USD"), "1": (21, "EUR"), "2": (3, "USD"), "3": (4, "USD")}


def test_status_counts_what_was_sent(site):
    export(site, 10, 20, 30)
    site.change({"id": 0, "price": 1}, {"id": 1, "deleted": True}, {"id": 9, "name": "Torch"})
    export(site, 10, 20, 30)
    site.change({"id": 0, "price": 2}, {"id": 2, "stock": 0})
    rows = dict(read_store(site.store).rows)
    assert rows["Live products"] == "1 new or renamed, 1 removed"
    assert rows["Live prices and stock"] == "2 products"


def test_a_row_of_shopify_has_its_link_and_stock(site):
    row = {"Handle": "red-cap", "Title": "Red Cap", "Variant Price": "8.00"}
    site.change(row | {"Variant Inventory Qty": 0})
    [cap] = products(site, "red")
    assert (cap.id, cap.url, cap.price, cap.in_stock) == ("red-cap", "/products/red-cap", 8, False)


def test_a_variation_does_not_become_a_product(site):
    export(site, 10)
    site.change({"id": "0-red", "title": "Lamp 0 Red", "item_group_id": 0, "price": 11})
    assert [product.id for product in products(site)] == ["0"]


def test_deleting_a_product_spares_its_twin(site, tmp_path):
    (tmp_path / "twins.csv").write_text("id,name,url\n1,Trail Shoe,/1\n2,Trail Shoe,/2\n")
    build(Settings(catalog=[tmp_path / "twins.csv"]), site.location)
    site.change({"id": 1, "deleted": True})
    assert [product.url for product in products(site, "trail")] == ["/2"]
    assert site.suggest("trail s") == ["Trail Shoe"]
    site.change({"id": 2, "deleted": True})
    assert products(site, "trail") == site.suggest("trail s") == []


def test_a_price_leaves_the_catalogue_changes_as_they_are(site):
    site.change({"id": 1, "name": "Lamp", "price": 1})
    before = site.store.state().documents["changes"]
    site.change({"id": 1, "name": "Lamp", "price": 2, "url": "/new"})
    sent = message(0, {"id": 1, "name": "Lamp", "price": 3})
    publish_changes(site.store, site.live.index(), messages=[sent])
    assert site.store.state().documents["changes"] == before
    assert prices(site) == [3]


def test_a_replayed_price_does_not_undo_a_later_one(site):
    export(site, 10)
    sent = message(0, {"id": 0, "price": 11})
    publish_changes(site.store, site.live.index(), messages=[sent])
    site.change({"id": 0, "price": 12})
    publish_changes(site.store, site.live.index(), messages=[sent])
    assert prices(site) == [12]


def test_workers_lose_nothing_while_the_updates_are_moved(site, monkeypatch):
    monkeypatch.setattr(offers, "MOST_UPDATES", 2)
    export(site, *[0] * 8)

    def raise_price(id):
        for step in range(1, 5):
            site.change({"id": id, "price": 10 * id + step})

    with ThreadPoolExecutor(4) as pool:
        [*pool.map(raise_price, range(8))]
    assert prices(site) == [10 * id + 4 for id in range(8)]


def test_against_a_dictionary_and_no_cached_answer_goes_stale(site, monkeypatch):
    monkeypatch.setattr(offers, "MOST_UPDATES", 4)
    chance, known = random.Random(3), {n: {"price": 1, "in_stock": True} for n in range(9)}
    export(site, *[1] * 9, shards=2)
    old, spared = Index.open(site.location), 0
    for _ in range(40):
        id = chance.randrange(9)
        sent = chance.choice([{"price": chance.randrange(4)}, {"in_stock": chance.random() < 0.5}])
        site.change({"id": id, **sent})
        known[id] |= sent
        documents = site.store.documents()
        table = documents["offers"]
        if table and table.serial == old.offers.older.serial:  # a node decodes each copy once
            documents["offers"] = old.offers.older
        new = Index(old.snapshot, **documents, previous=old)
        expected = sorted(known, key=lambda n: (not known[n]["in_stock"], n))
        found = [(int(p.id), p.price, p.in_stock) for p in new.products("lamp", 10)]
        assert found == [(n, *known[n].values()) for n in expected]
        may_differ = new.changes_since(old)
        for text in "lamp", *map(str, known):
            if not may_differ(Request(text, products=10), False):
                assert new.products(text, 10) == old.products(text, 10)
                spared += 1
            assert not may_differ(Request(text), False)
        old = new
    assert spared > 100


def test_a_node_shows_a_price_that_was_posted(site):
    export(site, 10, 20)

    def served():
        rows = node.get("/api/v1/autocomplete?q=lamp&products=2").json["products"]
        return [(row["price"], row["in_stock"]) for row in rows]

    with Node(site.location) as node, Live(site.location) as live:
        assert served() == [(10, True), (20, True)]
        assert live.post({"id": 0, "price": 8, "stock": 0}, "/api/v1/products").status == 202
        wait_until(lambda: served() == [(20, True), (8, False)])
