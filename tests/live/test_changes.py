from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from foretype import Index
from foretype_builder.build import build
from foretype_builder.live import changes
from foretype_builder.live.changes import publish_changes
from foretype_builder.live.events import SkippedError
from foretype_builder.live.ledger import Position
from foretype_builder.live.products import Change, ProductReader
from foretype_builder.live.trends import clear_trends, read_trends
from foretype_builder.publishing.rollback import resume, roll_back
from foretype_builder.settings import Settings
from tests.live.site import Site, searches
from tests.support.stores import publish

NAMES = {"1": "Baby swing", "2": "Baby bottle", "3": "Baby café chair"}


@pytest.fixture
def shop(site):
    products = [(name, 10 / int(id), {"kind": "product", "id": id}) for id, name in NAMES.items()]
    publish(site.location, products, shards=2)
    return site


def test_a_new_product_starts_last_and_has_its_link(shop):
    shop.change({"id": 9, "title": "Baby  monitor &amp; lamp", "link": "/p/9"})
    *_, last = Index.open(shop.location).explain("baby")
    assert (last.text, last.kind, last.id, last.url) == (
        "Baby monitor & lamp",
        "product",
        "9",
        "/p/9",
    )


def test_a_renamed_product_keeps_its_place_and_can_be_named_back(shop):
    for name in "Baby rocker", "Baby cradle", "Baby swing":
        shop.change({"id": "1", "name": name})
        assert shop.suggest("baby") == [name, "Baby bottle", "Baby café chair"]


@pytest.mark.parametrize("fields", [{"deleted": True}, {"status": "draft"}, {"active": False}])
def test_a_product_off_sale_is_gone_until_it_is_sent_again(shop, fields):
    shop.change({"id": "1", **fields})
    assert shop.suggest("baby") == ["Baby bottle", "Baby café chair"]
    shop.change({"id": "1", "name": "Baby swing", "deleted": False})
    assert shop.suggest("baby") == [*NAMES.values()]


def test_an_update_that_changes_no_suggestion_writes_nothing(shop):
    before = shop.store.state()
    shop.change({"id": "1", "name": "Baby swing", "cost": 12})
    assert shop.store.state() == before


def test_a_recalled_product_cannot_come_back_as_a_trend(shop):
    shop.change({"id": "3", "deleted": True})
    shop.send(*map(searches, ["baby café chair", "baby cafe chair", "baby-café-chair"]))
    assert read_trends(shop.store).shares == {}
    assert shop.suggest("baby") == ["Baby swing", "Baby bottle"]


def test_a_recalled_product_takes_along_the_queries_that_type_its_name(site):
    names = "Zentro™ Men's T-Shirt", "Đầu gối"
    queries = "zentro mens tshirt", "zentro men's t shirt", "dau goi", "dầu gội"
    products = [(name, 2, {"kind": "product", "id": name}) for name in names]
    publish(site.location, [*products, *((query, 1) for query in queries)], shards=8)
    site.change(*({"id": name, "deleted": True} for name in names))
    assert (site.suggest("zen"), site.suggest("dau")) == ([], ["dầu gội"])


@pytest.mark.parametrize(
    ("name", "gone", "kept"),
    [
        (
            "Zentro Baby Swing",
            "zentro baby swings, baby swing zentro, zentro swing for babies, zentro babyswings",
            "zentro baby, zentro baby swing cover, zentro baby sling",
        ),
        ("Zentro Nightlight", "zentro night light, nightlights zentro", "zentro night"),
        ("Zentro Knife for Bread", "zentro bread knives", "zentro knife"),
        ("Zentro", "zentros", "zentro lamp"),
        ("Zentro Gartentisch", "zentro gartentische", "zentro garten"),
    ],
)
@pytest.mark.parametrize("shards", [1, 4])
def test_a_recalled_name_is_gone_however_it_is_worded(site, tmp_path, shards, name, gone, kept):
    gone, kept = gone.split(", "), kept.split(", ")
    export, log = tmp_path / "export.csv", tmp_path / "log.csv"
    export.write_text(f"id,name\n1,{name}\n")
    log.write_text("query,count\n" + "".join(f"{query},9\n" for query in gone + kept))
    settings = Settings(catalog=[export], queries=[log], languages=["english", "german"])

    def shown():
        index = Index.open(site.location)
        typed = [query[:-cut] for query in gone + kept for cut in (1, 2, 3)]
        return {text.lower() for each in typed for text in index.suggest(each)}

    for without in ["duplicates"], []:
        site.change({"id": "1", "name": name})
        build(replace(settings, without=without), site.location, shards=shards, force=True)
        assert shown() >= {*kept, *(gone if without else ())}
        site.change({"id": "1", "deleted": True})
        assert shown() >= {*kept}
        assert shown().isdisjoint(gone)
    site.send(*map(searches, gone))
    assert read_trends(site.store).shares == {}
    build(settings, site.location, force=True)
    assert not any(map(Index.open(site.location).weight_of, gone))


@pytest.mark.parametrize("log", ["query,count\nchocolate milk,9\n", "query,count\ntea,9\n"])
def test_a_product_on_sale_keeps_a_name_that_rewords_a_recalled_one(site, tmp_path, log):
    export, queries = tmp_path / "export.csv", tmp_path / "log.csv"
    export.write_text("name\nMilk Chocolate\nChocolate Milk\n")
    queries.write_text(log)
    settings = Settings(catalog=[export], queries=[queries], without=["completions"])
    build(settings, site.location)
    site.change({"id": "1", "name": "Milk Chocolate", "deleted": True})
    for _ in range(2):
        assert [text.lower() for text in site.suggest("choc")] == ["chocolate milk"]
        build(settings, site.location, force=True)


def test_changes_outlast_a_clear_a_rollback_and_a_rebuild_from_an_older_export(site, tmp_path):
    export = tmp_path / "export.csv"
    export.write_text("id,name\n1,Baby swing\n2,Pram cover\n")
    settings = Settings(catalog=[export], history=site.history_location)
    build(settings, site.location)
    build(settings, site.location)
    site.send(searches("baby swing"))
    site.change({"id": "1", "deleted": True}, {"id": "2", "name": "Pram hood"})
    for step in clear_trends, roll_back, resume, lambda _: build(settings, site.location):
        step(site.store)
        assert (site.suggest("baby"), site.suggest("pram")) == ([], ["Pram hood"])


def test_a_new_product_can_be_filtered_by_its_tags(tmp_path):
    site = Site(tmp_path, tags=["brand"])
    site.change({"id": "1", "name": "Kettle", "vendor": "Acme"}, {"id": "2", "name": "Kettlebell"})
    assert site.suggest("kett", filters=["brand:Acme"]) == ["Kettle"]


def test_a_replayed_message_does_not_undo_a_later_deletion(shop):
    message = (
        Position("products/0", 0, 1000, 0, lambda mark: True),
        [Change("1", "Baby swing", True)],
    )
    publish_changes(shop.store, shop.live.index(), messages=[message])
    shop.change({"id": "1", "deleted": True})
    publish_changes(shop.store, shop.live.index(), messages=[message])
    assert "Baby swing" not in shop.suggest("baby")


def test_workers_keep_each_other_s_changes(site):
    with ThreadPoolExecutor(4) as pool:
        [*pool.map(site.change, [{"id": n, "name": f"Lamp {n}"} for n in range(8)])]
    assert site.suggest("lamp") == [f"Lamp {n}" for n in range(8)]


def test_past_the_limit_only_the_oldest_new_products_are_forgotten(shop, monkeypatch):
    monkeypatch.setattr(changes, "MOST_NEW", 2)
    shop.change({"id": "1", "deleted": True}, {"id": "2", "name": "Baby cup"})
    shop.change(*({"id": f"n{n}", "name": f"Lamp {n}"} for n in range(4)))
    assert shop.suggest("lamp") == ["Lamp 2", "Lamp 3"]
    assert shop.suggest("baby") == ["Baby cup", "Baby café chair"]


@pytest.mark.parametrize(
    ("product", "reason"),
    [
        ([], "not a JSON object"),
        ({"name": "Lamp"}, "id is missing"),
        ({"id": "1", "cost": 3}, "name is missing"),
        ({"id": "1", "name": "x" * 5000}, "over 4096"),
        ({"id": "1", "name": "Lamp", "url": "x" * 5000}, "over 4096"),
    ],
)
def test_a_skipped_product_names_its_fault(product, reason):
    with pytest.raises(SkippedError, match=reason):
        ProductReader(Settings()).read(product)
