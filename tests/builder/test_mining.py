import pytest

from foretype_builder.catalog import mining

MODELS = "Grip Case for Apple iPhone 6", "Slim Case for Apple iPhone 7", "Case for Apple iPhone 8"
CASES = [
    ("name", "brand"),
    *((f"{brand} - {model} - Black", brand) for brand in ("Speck", "Incipio") for model in MODELS),
    ("Apple - Watch", "Apple"),
]


@pytest.fixture
def titles(write):
    return lambda text: write([("name",), *((line.strip(),) for line in text.split("|"))])


def phrases(result):
    return {text for text in result.texts if text.islower()}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            """Oslo Coffee Table | Bergen Coffee Table, Oak | Malmo Coffee Table with Drawer |
            Wall Mounted Wine Rack | Wall Mounted Shelf | Wall Mounted Mirror |
            1pc Mini Fan | 1pc Mini Torch | 1pc Mini Comb""",
            {"coffee table"},
        ),
        (
            """Dép đi trong nhà Biti's | Dép đi mưa chống trượt | Dép đi biển nam |
            Máy giặt Toshiba 9kg - Hàng chính hãng | Máy giặt Electrolux - Hàng chính hãng |
            [HOT] Máy giặt cửa trước - Hàng chính hãng""",
            {"máy giặt"},
        ),
        (
            """Mesa de centro Oslo, roble | Mesa de centro con cajón | Mesa de centro para salón |
            Lámpara de pie con mando""",
            {"mesa", "mesa de centro"},
        ),
    ],
)
def test_phrases_come_from_anywhere_in_titles_and_never_stop_halfway(built, titles, text, found):
    assert phrases(built(catalog=titles(text))) == found
    assert phrases(built(catalog=titles(text), without=["leads"])) == set()


def test_a_type_joins_its_brand_colour_and_purpose(built, write):
    assert {"speck case", "black case", "iphone case"} <= phrases(built(catalog=write(CASES)))


def test_a_tagged_attribute_joins_the_type(built, write):
    rows = [("Oslo Sofa", "Velvet"), ("Bergen Sofa", "Velvet"), ("Malmo Sofa", "Linen")]
    result = built(catalog=write([("name", "material"), *rows]), tags=["material"])
    assert phrases(result) == {"sofa", "velvet sofa"}


def test_no_brand_takes_over_a_common_word(built, write):
    shelves = [(f"Case-Mate - Item {n}", "Case-Mate", f"Shelf {n}") for n in range(12)]
    cases = [(f"Model{n} Case for iPhone", f"Maker{n}", "Covers") for n in range(400)]
    found = built(catalog=write([("name", "brand", "category"), *shelves, *cases])).suggest("case")
    assert found[:2] == ["case", "Case-Mate"]
    assert "iphone case" in found[:4]


def test_brands_pair_with_categories_unless_there_is_one_brand(built, write):
    rows = "name,brand,category\nBrass Bell,Crane,Bells\n"
    assert "Crane Bells" not in built(catalog=write(rows)).texts
    texts = built(catalog=write(rows + "Wrench,Park Tool,Tools\n")).texts
    assert "Crane Bells" in texts
    assert "Park Tool Tools" not in texts


def test_whole_titles_keep_their_order_far_below_every_other_phrase(built, write, log):
    catalog = write("name,category,sales\nOslo Sofa,Seats,5\nBergen Bed,Beds,9000\nRug,,\n")
    weights = built(catalog=catalog, queries=log({"sofa": 5, "unicorn": 5})).weights
    assert list(weights)[-3:] == ["Bergen Bed", "Oslo Sofa", "Rug"]
    assert weights["Bergen Bed"] * 1024 < list(weights.values())[-4]


@pytest.mark.parametrize(
    ("shared", "endings"),
    [
        ("Trail Runner", [" - Black", " - Dark Blue", " - Pink/Mint"]),
        ("Cotton Tee", [", Red, XL", " Blue M", " (Small)"]),
        ("Pixel 9", [" 128GB - Black (Verizon)", " 256GB - White (Sprint)"]),
        ("Áo thun nam", [" màu đen size L", " - Trắng"]),
    ],
)
def test_colours_and_sizes_are_one_row_that_leads_to_the_best_seller(built, write, shared, endings):
    rows = [(shared + ending, f"id{n}", 9 - n) for n, ending in enumerate(endings)]
    result = built(catalog=write([("name", "id", "sales"), *rows]))
    assert result.texts == [shared]
    assert result.index.explain(shared)[0].id == "id0"
    assert result.suggest(shared + endings[-1])[0] == shared


def test_different_products_keep_their_rows(built, titles):
    text = "Green Tea | Black Tea | Penguin Classics - White Fang | Penguin Classics - Black Beauty"
    assert set(built(catalog=titles(text)).texts) == set(text.split(" | "))


def test_a_large_catalogue_is_mined_from_a_sample(built, write, monkeypatch):
    monkeypatch.setattr(mining, "MOST_TITLES", 100)
    rows = [(f"Model{n} {'Desk Lamp' if n % 4 else 'Wool Rug'}", "Home") for n in range(1000)]
    weights = built(catalog=write([("name", "category"), *rows])).weights
    assert weights["desk lamp"] / weights["Home"] == pytest.approx(0.75, abs=0.25)
    assert weights["wool rug"] < weights["desk lamp"]
