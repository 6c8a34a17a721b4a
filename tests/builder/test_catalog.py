import pytest

from foretype.errors import ForetypeError

SHOPIFY = """\
Handle,Title,Vendor,Type,Published,Status,Option1 Value,Image Src
bell,Brass Bell,Crane,Bells,true,active,Small,https://example.org/bell.jpg
bell,,,,,,Large,
lock,Chain Lock &amp; Key,OEM,Locks,TRUE,active,,
lamp,Secret Lamp,Hush,Lamps,false,active,,
pump,Draft Pump,Hush,Pumps,true,draft,,
"""


def test_a_shop_with_no_log_starts_well(built, write):
    result = built(catalog=write(SHOPIFY))
    assert set(result.texts) == {
        *("Brass Bell", "Chain Lock & Key"),
        *("Crane", "Bells", "Locks"),
    }
    assert "merged 1 (20.0%): variant rows" in str(result.summary)
    assert "skipped 1 (20.0%): not published (Status is draft)" in str(result.summary)


def test_products_carry_their_id_and_image(built, write):
    (bell,) = built(catalog=write(SHOPIFY)).index.explain("brass")
    assert (bell.kind, bell.source) == ("product", "catalog")
    assert (bell.id, bell.image) == ("bell", "https://example.org/bell.jpg")


def test_markup_in_a_name_goes_and_other_angle_brackets_stay(built, write):
    catalog = write("name\n<b>Brass</b> Bell<br>XL\nCable <2m>\n")
    assert built(catalog=catalog).texts == ["Brass Bell XL", "Cable <2m>"]


def test_each_level_of_a_path_is_a_tag(built, write):
    result = built(catalog=write("name,category\nBoot,Men > Shoes\nBow,Men\n"), tags=["category"])
    assert result.suggest("bo", filters=["category:shoes"]) == ["Boot"]
    assert result.suggest("bo", filters=["category:men"]) == ["Boot", "Bow"]


def test_an_unpublished_product_does_not_come_back_through_the_log(built, write, log):
    result = built(catalog=write(SHOPIFY), queries=log({"secret lamp": 90, "lamp": 9}))
    assert result.suggest("lamp") == ["lamp"]


def test_an_unknown_status_hides_until_it_is_named(built, write):
    catalog = write("name,status,blocked\nLamp,Aktiv,no\nSofa,Aktiv,yes\n")
    with pytest.raises(ForetypeError, match=r"--live-status(.|\n)*status is aktiv"):
        built(catalog=catalog)
    assert built(catalog=catalog, live_statuses=["Aktiv"]).texts == ["Lamp"]


@pytest.mark.parametrize(
    ("column", "shown", "hidden"),
    [
        ("Visibility in catalog", "visible", "hidden"),
        ("visibility", "Catalog, Search", "Not Visible Individually"),
        ("product_online", "1", "2"),
        ("Product Visible?", "Y", "N"),
        ("deleted_at", "\\N", "2026-03-04 10:00"),
    ],
)
def test_other_platforms_hidden_products_never_show(built, write, column, shown, hidden):
    catalog = write([("name", column), ("Lamp", shown), ("Secret", hidden)])
    assert built(catalog=catalog).texts == ["Lamp"]


@pytest.mark.parametrize(
    ("cell", "categories"),
    [
        ("Men, Men > Tops, Men > Sale", {"Men", "Tops", "Sale"}),
        ("Default Category/Men/Tops,Default Category/Sale", {"Men", "Tops", "Sale"}),
        ("Food, Drink & Tobacco > Tea", {"Food, Drink & Tobacco", "Tea"}),
        ("Kitchen > Kettles, Presents", {"Kitchen", "Kettles", "Presents"}),
        ('["Men > Tops", "Hats, Caps"]', {"Men", "Tops", "Hats, Caps"}),
    ],
)
def test_a_cell_may_list_several_paths(built, write, cell, categories):
    catalog = write([("name", "categories"), ("Gift", cell)])
    assert set(built(catalog=catalog).texts) == {"Gift", *categories}


def test_popularity_orders_and_a_product_listed_twice_counts_once(built, write):
    catalog = write("name,brand,sales\nDesk,Acme,60\nDESK,Acme,60\nSofa,Bolt,100\nRug,,\n")
    texts = [text.lower() for text in built(catalog=catalog).texts]
    assert texts == ["bolt", "acme", "sofa", "desk", "rug"]


def test_paths_placeholders_and_named_columns(built, write):
    catalog = write(
        [
            ("title", "brand", "category", "authors"),
            ("Dune", "No brand", "Root > Books > Novels", "Ann Lee, Bo Chan"),
            ("Emma", "Ace", "Root", "Austen, Jane"),
        ]
    )
    assert set(built(catalog=catalog, suggest_columns=["authors"]).texts) == {
        *("Dune", "Emma", "Ace", "Books", "Novels", "Ann Lee", "Bo Chan", "Austen, Jane")
    }


@pytest.mark.parametrize(("sales", "searches"), [(10**7, 10), (1, 10**7)])
def test_neither_sales_nor_a_log_drowns_the_other(built, write, log, sales, searches):
    catalog = write(
        [
            ("name", "category", "sales"),
            *((f"Item {n}", f"sofa{n}", sales * n) for n in range(1, 21)),
        ]
    )
    queries = log({f"socks {n}": searches * n for n in range(1, 21)})
    found = built(catalog=catalog, queries=queries, without=["no-results"]).suggest("so")
    assert 4 <= sum(text.startswith("sofa") for text in found) <= 6


def test_without_popularity_products_start_below_the_log(built, write, log):
    catalog = write("name,brand\nSoap Socks,Soho\n")
    result = built(catalog=catalog, queries=log({"socks": 5, "soap": 90}))
    assert result.suggest("so")[:3] == ["soap", "socks", "Soho"]


def test_tags_are_the_union_of_what_merged(built, write):
    queries = write("query,count,Country\nbrass bell,9,DE\nBrass Bell,9,FR\nbrake,9,DE\n")
    tags = ["country", "category", "size=Option1 Value"]
    result = built(catalog=write(SHOPIFY), queries=queries, tags=tags)
    assert result.summary.manifest.tags == ["category", "country", "size"]
    assert result.suggest("br", filters=["country:de"]) == ["Brass Bell", "brake"]
    assert result.suggest("br", filters=["country:fr", "size:large"]) == ["Brass Bell"]
    assert result.suggest("cr", filters=["category:bells"]) == ["Crane"]
    assert result.suggest("cr", filters=["category:locks"]) == []


def test_a_hidden_product_s_name_is_dropped_in_any_order_and_in_the_plural(built, write, log):
    rows = "name,status\nZephyr Phone Case,draft\nLeather Sofa,draft\nOslo Leather Sofa,active\n"
    hidden = (
        "phone case zephyr",
        "case for zephyr phones",
        "zephyr-case phone",
        "zephyr phone cases",
    )
    queries = log(dict.fromkeys([*hidden, "sofas leather", "phone case"], 9))
    result = built(catalog=write(rows), queries=queries)
    assert not [text for text in result.texts if "zephyr" in text]
    assert {"sofas leather", "phone case"} <= {*result.texts}
    for typed in "phone case ze", "phone cases ze", "zephyr case ph", "case for zephyr ph":
        assert not [text for text in result.suggest(typed) if len(text.split()) > 2]


@pytest.mark.parametrize(("english", "pair"), [(4, "Bolt Laptop"), (1, "Laptop Bolt")])
def test_a_category_goes_before_its_brand_only_in_a_language_that_does_so(
    built, write, english, pair
):
    rows = [("Tủ lạnh lớn", "Aqua", "Tủ lạnh"), ("Tủ lạnh nhỏ", "Casper", "Tủ lạnh")]
    rows += [(f"Notebook {number}", "Bolt", "Laptop") for number in range(english)]
    texts = built(catalog=write([("name", "brand", "category"), *rows])).texts
    assert {"Tủ lạnh Aqua", pair} <= {*texts}


def test_a_menu_s_link_to_all_of_a_category_is_no_second_row(built, write):
    catalog = write("name,category\nOslo,Lamps > All Lamps\nRoma,All Weather Tyres\n")
    assert {*built(catalog=catalog).texts} == {"Oslo", "Roma", "Lamps", "All Weather Tyres"}
