import csv

import pytest

CASES = {
    "iphone case": 900,
    "iphone cases": 800,
    "case iphone": 700,
    "i phone case": 300,
    "iphone-case": 200,
    "iphonecase": 100,
    "case for iphone": 90,
}


def test_one_row_has_every_spelling_s_weight_and_each_finds_it(built, log, tmp_path):
    result = built(queries=log(CASES), report=tmp_path / "report.csv")
    assert result.weights == {"iphone case": sum(CASES.values())}
    shown = {spelling: result.suggest(spelling)[0] for spelling in CASES}
    assert shown == dict.fromkeys(CASES, "iphone case") | {"case iphone": "case iphone"}
    with (tmp_path / "report.csv").open(encoding="utf-8-sig") as report:
        merges = {row["query"]: (row["rule"], row["merged_into"]) for row in csv.DictReader(report)}
    assert merges == dict.fromkeys([*CASES][1:], ("duplicates", "iphone case"))


def test_the_rule_can_be_turned_off_and_lists_are_taken_as_they_are(built, log, write):
    assert built(queries=log(CASES), without=["duplicates"]).weights == CASES
    phrases = write([("text", "weight"), *CASES.items()])
    assert built(phrases=phrases).weights == CASES
    assert built(phrases=phrases, queries=log(CASES)).texts == [*CASES]


@pytest.mark.parametrize(
    ("counts", "languages"),
    [
        ({"batteries": 50, "battery": 49}, []),
        ({"men's shoes": 50, "mens shoes": 20, "shoes for men": 9}, []),
        ({"ốp lưng iphone": 50, "ốp lưng cho iphone": 20}, []),
        ({"zapatos de mujer": 50, "zapato mujer": 20, "zapatos para mujer": 9}, []),
        ({"rote lampen": 50, "rote lampe": 20}, ["german"]),
    ],
)
def test_the_commonest_spelling_shows(built, log, counts, languages):
    weights = built(queries=log(counts), languages=languages).weights
    assert weights == {next(iter(counts)): sum(counts.values())}


@pytest.mark.parametrize(
    "queries",
    [
        "glass, glasses, glass table, glass vase, glasses case",
        "milk chocolate, chocolate milk, milk chocolate bar, chocolate milk powder, "
        "dark milk chocolate, dark chocolate milk",
        "wine glass, glass of wine, coffee cup, cup of coffee",
        "paris to rome, rome to paris, paris from rome",
        "iphone 14, iphone 1 4, c, c++, 2 x 4, 4 x 2",
        "new, news, run, running, universe, university",
    ],
)
def test_different_wishes_stay_apart(built, log, queries):
    counts = {query: 100 - place for place, query in enumerate(queries.split(", "))}
    assert built(queries=log(counts)).weights == counts


@pytest.mark.parametrize(("searches", "rows"), [(80, 2), (20, 1)])
def test_rare_continuations_part_only_spellings_that_are_both_common(built, log, searches, rows):
    rare = ["black bird cage", "black bird song", "blackbird guitar", "blackbird lyrics"]
    counts = {"blackbird": 100, "black bird": searches} | dict.fromkeys(rare, 1)
    assert len(built(queries=log(counts)).texts) == rows


def test_products_tell_wishes_apart(built, log, write):
    counts = {"glass": 900, "glasses": 9, "milk chocolate": 50, "chocolate milk": 40}
    catalog = write(
        "name,category\nGlass Vase,Decor\nReading Glasses,Optics\n"
        "Milk Chocolate Bar,Food\nChocolate Milk Drink,Food\n"
    )
    assert counts.items() <= built(queries=log(counts), catalog=catalog).weights.items()


def test_a_category_s_or_brand_s_spelling_wins(built, log, write):
    catalog = write("name,brand,category\nOslo Desk Lamp,OtterBox,Desk Lamps\n")
    result = built(queries=log({"desk lamp": 900, "otter box": 500}), catalog=catalog)
    assert result.texts == ["Desk Lamps", "OtterBox", "Oslo Desk Lamp"]
    assert result.weights["Desk Lamps"] > 900
    assert result.suggest("otter b")[0] == "OtterBox"


def test_a_category_and_its_plural_are_one_row(built, write):
    catalog = write("name,category\nKeeper Lock,Lock\nPop Lock,Lock\nRope Locks,Locks\n")
    assert {"Lock", "Locks"} & {*built(catalog=catalog).texts} == {"Lock"}


def test_a_spelling_below_the_floor_or_refused_is_no_alias(built, log):
    counts = {"red hat": 90, "redhat": 4, "hat for red": 50}
    result = built(queries=log(counts), policy=lambda texts: ["for" not in text for text in texts])
    assert result.weights == {"red hat": 90}
    assert result.index.snapshot.shards[0].keys(0) == [b"red hat"]


def test_a_campaign_s_code_is_no_suggestion(built, log):
    counts = {"20110801_GOW3": 900, "spring_20240301": 90, "snake_case": 9, "20110801": 8}
    assert built(queries=log(counts)).texts == ["snake_case", "20110801"]
