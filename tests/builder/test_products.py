"""A product as a record of its own: what finds it, and what it shows."""

import pytest

from foretype import Index
from foretype.errors import ForetypeError
from foretype.overlay import CatalogChanges
from foretype.store import open_store
from foretype.store.documents import RULES
from foretype_builder.build import build
from foretype_builder.publishing.export import export
from foretype_builder.settings import Settings
from tests.live.site import bytes_under
from tests.support.stores import block

SHOP = """\
id,name,brand,category,sku,gtin,mpn,price,stock,sales,Colour,cost,url
1,Air Zoom Pegasus,Nike,Sport > Trainers,NK-100,4006381333931,DH4071,120 €,3,9,Blue,secret,/1
2,Trail Shoe,Acme,Sport > Trainers,AC-1,,,50 €,0,8,Red,secret,/2
3,Trail Shoe,Bolt,Sport > Boots,BO-1,,,60 €,5,1,,secret,/3
4,Trail Map,,Books,,,,,,2,,secret,
"""


@pytest.fixture(scope="module", params=[1, 4], ids="{} shards".format)
def store(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop.csv").write_text(SHOP)
    settings = Settings(catalog=[folder / "shop.csv"], tags=["brand"], fields=["colour", "no=sku"])
    build(settings, folder / "store", shards=request.param)
    return folder / "store"


def ids(index, text, **options):
    return [product.id for product in index.products(text, 10, **options)]


@pytest.mark.parametrize(
    "typed",
    ["air zo", "nike peg", "zoom nik", "nike train", "nk-100", "nk100", "40063813", "dh40", "nkie"],
)
def test_what_finds_a_product(store, typed):
    assert ids(Index.open(store), typed) == ["1"]


def test_it_has_its_details_and_no_other_column_is_published(store):
    [found] = Index.open(store).products("pegasus")
    assert (found.brand, found.price, found.currency, found.in_stock) == ("Nike", 120, "EUR", True)
    assert found.fields == {"colour": "Blue", "no": "NK-100"}
    assert b"secret" not in bytes_under(store)


def test_what_is_sold_out_comes_last_and_what_is_unknown_does_not(store):
    index = Index.open(store)
    assert ids(index, "trail") == ["4", "3", "2"]
    assert [each.id for each in index.products("trail", 2)] == ["4", "3"]


def test_a_sold_out_title_comes_last_among_the_suggestions(built, write):
    rows = "id,name,stock,sales\n1,Quill Pen,0,9000\n2,Ink for any Quill,4,0\n"
    found = built(catalog=write(rows)).index.explain("quil")
    assert [each.id for each in found if each.id] == ["2", "1"]


def test_twins_keep_their_own_link_and_tags_and_their_title_is_a_search(store):
    index = Index.open(store)
    for brand, url in ("acme", "/2"), ("bolt", "/3"):
        filters = [f"brand:{brand}"]
        assert [each.url for each in index.products("trail", filters=filters)] == [url]
        titles = [each for each in index.explain("trail sh", filters=filters) if each.url]
        assert titles == []


def test_a_folded_title_opens_no_product_that_a_filter_excludes(built, write):
    rows = "id,name,colour,url\n1,Wool Scarf - Red,red,/1\n2,Wool Scarf - Blue,blue,/2\n"
    index = built(catalog=write(rows), tags=["colour"]).index
    found = index.explain("wool", filters=["colour:red"])
    assert found
    assert "/2" not in [each.url for each in found]


def test_without_ids_the_link_tells_twins_apart(built, write):
    index = built(catalog=write("name,url\nMug,/a\nMug,/b\nMug,/a\n")).index
    assert [each.url for each in index.products("mug")] == ["/a", "/b"]


def test_a_block_hides_by_title_or_brand_and_not_by_category(built, write):
    shop = built(catalog=write(SHOP))
    block(shop.store, "bolt", "map", "trainers")
    assert ids(Index.open(shop.store), "trail") == ["2"]
    assert ids(built(shop.store, catalog=write(SHOP)).index, "trail") == ["2"]


def test_a_blocked_term_shows_in_no_category_or_field(built, write):
    shop = built(catalog=write(SHOP), fields=["colour", "no=sku"])
    assert shop.index.explain("nike")[0].categories == ["Trainers"]
    block(shop.store, "trainers", "blue")
    index = Index.open(shop.store)
    assert [(row.text, row.categories) for row in index.explain("nike", 1)] == [("Nike", [])]
    assert index.explain("bolt")[0].categories == ["Boots"]
    assert index.products("pegasus")[0].fields == {"no": "NK-100"}


def links(index, *typed):
    return {row.url for text in typed for row in index.explain(text) if row.kind == "product"}


@pytest.mark.parametrize("shards", [1, 4])
def test_a_blocked_brand_s_title_is_no_suggestion(write, tmp_path, shards):
    settings, store = Settings(catalog=[write(SHOP)]), tmp_path / "store"
    build(settings, store, shards=shards)
    before = Index.open(store)
    block(store, "nike", "bolt")
    blocked = Index(before.snapshot, Index.open(store).blocklist, previous=before)
    lifted = Index(before.snapshot, previous=blocked)
    build(settings, store)
    for index in blocked, Index.open(store):
        assert links(index, "air", "zoom", "pegasus") == set()
        assert "Trail Shoe" in index.suggest("trail")  # Acme has one too
        assert b"Pegasus" not in b"".join(export(index))
    assert links(lifted, "air") == links(before, "air") == {"/1"}


SCARVES = """\
id,name,colour,sales,url
1,Wool Scarf - Scam Red,red,9,/1
2,Wool Scarf - Blue,blue,2,/2
3,Wool Scarf - Green,green,1,/3
"""


def test_a_build_keeps_the_other_colours_of_a_blocked_title(built, write):
    store = built(catalog=write(SCARVES)).store
    block(store, "scam")
    assert "/1" not in links(Index.open(store), "wool")
    assert links(built(store, catalog=write(SCARVES)).index, "wool") == {"/2"}


def test_a_folded_title_opens_no_product_that_was_recalled_by_name(built, write):
    snapshot = built(catalog=write(SCARVES.replace("id,", "row,"))).index.snapshot
    for name, left in ("Wool Scarf - Scam Red", set()), ("Wool Scarf - Blue", {"/1"}):
        changes = CatalogChanges(removed_texts=frozenset([name]))
        assert links(Index(snapshot, changes=changes), "wool") == left


def test_a_folded_title_with_no_link_goes_with_the_last_of_its_products(built, write):
    index = built(catalog=write(SCARVES), tags=["colour"], without=["leads"]).index
    for recalled, left in ("12", {None}), ("123", set()), ("3", {None}):
        changes = CatalogChanges(removed_ids=frozenset(recalled))
        index = Index(index.snapshot, changes=changes, previous=index)
        assert links(index, "wool") == left


def test_rules_reach_every_product_of_a_title(built, write):
    shop = built(catalog=write(SHOP.replace("€,0", "€,1")))
    assert ids(shop.index, "trail") == ["2", "4", "3"]
    open_store(shop.store).put(RULES, b"bury: [Trail Shoe]")
    assert ids(Index.open(shop.store), "trail") == ["4", "2", "3"]


@pytest.mark.parametrize(
    ("template", "link"),
    [
        ("https://shop.example/p/{id}?c={colour}", "https://shop.example/p/7?c=R%26B%20%2F%20x"),
        ("https://shop.example/{+path}", "https://shop.example/mugs/big%20one"),
        ("https://shop.example{url}", "https://shop.example/old?a=1"),
        ("/p/{empty}", "/old?a=1"),
    ],
)
def test_links_from_a_template(built, write, template, link):
    rows = "Product ID,name,Colour,path,link,empty\n7.0,Mug,R&B / x,mugs/big one,/old?a=1,\n"
    index = built(catalog=write(rows), url_template=template).index
    assert index.products("mug")[0].url == link


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"url_template": "/p/{slg}"}, "--url-template {slg}: no input .* has that column"),
        ({"url_template": "/p/"}, "expected a column between braces"),
        ({"url_template": "/p/{id}/{"}, "expected a column between braces"),
        ({"fields": ["size"]}, "--field size: no input .* has that column"),
    ],
)
def test_a_wrong_option_is_named(built, write, options, cause):
    with pytest.raises(ForetypeError, match=cause):
        built(catalog=write(SHOP), **options)


def test_the_summary_says_when_products_have_no_link(built, write):
    assert "no link: 1 of 4 products" in str(built(catalog=write(SHOP)).summary)
    assert "no link" not in str(built(catalog=write(SHOP), url_template="/p/{id}").summary)
