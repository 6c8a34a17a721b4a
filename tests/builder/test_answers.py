import random

import pyarrow as pa
import pytest

from foretype_builder import build as building
from foretype_builder.catalog import answers

SHOP = """\
name,brand,category,sku,sales
Linen Lamp Shade,Norvik,Home > Lighting,LS100,9
Paper Lamp Shade,Norvik,Home > Lighting,LS200,5
Shade for Garden Lamps,Solo,Garden,GS100,6
Leather Sofa,Solo,Seating,SF100,1
Men's T-Shirt,Solo,Clothes,TS100,1
Áo Thun,Solo,Clothes,AT100,1
"""


@pytest.fixture
def ranked(monkeypatch):
    """The rows that the compiler was last given, by text."""
    rows, compile_snapshot = {}, building.compile_snapshot

    def record(path, *arguments, **options):
        rows.update({row["text"]: row for row in pa.ipc.open_file(path).read_all().to_pylist()})
        return compile_snapshot(path, *arguments, **options)

    monkeypatch.setattr(building, "compile_snapshot", record)
    return rows


def test_a_query_that_no_product_answers_to_sinks(built, write, log):
    answered = [
        "lamp shades",
        "norvik lamp",
        "shade for the garden",
        "ls100",
        "mens tshirt",
        "thun ao",
    ]
    queries = log(dict.fromkeys([*answered, "leather lamp", "unicorn"], 500))
    weights = built(catalog=write(SHOP), queries=queries, without=["duplicates"]).weights
    assert [weights[query] for query in answered] == [500] * len(answered)
    assert weights["leather lamp"] == weights["unicorn"] == 5
    kept = built(catalog=write(SHOP), queries=queries, without=["no-results"])
    assert kept.weights["unicorn"] == 500


def test_a_query_that_the_shop_s_search_answered_does_not_sink(built, write):
    queries = write("query,count,results\ncouch,500,3\n")
    assert built(catalog=write(SHOP), queries=queries).weights["couch"] == 500


def test_a_query_stays_a_search_and_has_its_kind_as_a_tag(built, write, log):
    result = built(catalog=write(SHOP), queries=log({"leather sofa": 50, "lamp shade": 9}))
    found = result.index.explain("leather")[0]
    assert (found.text, found.kind, found.id) == ("Leather Sofa", "query", None)
    assert result.suggest("lamp", filters=["kind:query"]) == ["lamp shade"]
    assert result.suggest("li", filters=["kind:category"])[0] == "Lighting"
    assert "lamp shade" not in result.suggest("lamp", filters=["-kind:query"])


def test_a_shop_s_own_tag_may_be_called_kind(built, write):
    result = built(phrases=write("text,kind\nsofa,seat\nsoap,phrase\nsock,\n"), tags=["kind"])
    assert result.suggest("so", filters=["kind:seat"]) == ["sofa"]


def test_a_suggestion_has_its_main_categories_best_first(built, write, log, ranked):
    built(catalog=write(SHOP), queries=log({"lamp shade": 50, "unicorn": 9}))
    assert ranked["lamp shade"]["categories"] == ["Lighting", "Garden"]
    assert ranked["Norvik"]["categories"] == ["Lighting"]
    assert ranked["Leather Sofa"]["categories"] == ["Seating"]
    assert ranked["unicorn"]["categories"] is None


def test_a_category_that_a_suggestion_names_is_not_offered(built, write, log, ranked):
    rows = "name,brand,category\nAero Helmet,Giro,Helmets\nHelmet Bag,Giro,Bags\nBell,Oi,Bells\n"
    built(catalog=write(rows), queries=log({"giro helmet": 50, "aero helmet": 9, "aero": 9}))
    assert ranked["aero"]["categories"] == ["Helmets"]
    assert ranked["giro helmet"]["categories"] == ["Bags"]
    for text in "Aero Helmet", "Helmet Bag", "Oi Bells":
        assert ranked[text]["categories"] is None


@pytest.mark.parametrize("is_sampled", [False, True])
def test_tags_and_sinking_equal_brute_force(built, write, log, ranked, monkeypatch, is_sampled):
    if is_sampled:
        monkeypatch.setattr(answers, "COMPARISONS", 0)
        monkeypatch.setattr(answers, "FEWEST_COMPARED", 5)
    chance, words = random.Random(5), [f"w{n}" for n in range(25)]
    products = [(" ".join(chance.sample(words, 5)), f"shelf{n % 9}") for n in range(90)]
    queries = {" ".join(sorted(chance.sample(words, 3))): 100 for _ in range(80)}
    catalog = write([("name", "shelf"), *products])
    built(catalog=catalog, queries=log(queries), tags=["shelf"], without=["leads"])
    for query in queries:
        tags = {f"shelf:{tag}" for name, tag in products if {*query.split()} <= {*name.split()}}
        found = set(ranked[query]["tags"] or ()), ranked[query]["weight"]
        if is_sampled:  # a sample may miss a tag, but never invents one or sinks a good query
            assert found[0] <= tags
            assert found[1] == 100 or not tags
        else:
            assert found == (tags, 100 if tags else 1)
