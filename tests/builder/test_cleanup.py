import pytest


@pytest.mark.parametrize(
    ("rule", "counts", "joined"),
    [
        ("accents", {"ao thun": 900, "áo thun": 20}, {"áo thun": 920}),
        ("accents", {"cafe": 90, "café": 10}, {"café": 100}),
        ("accents", {"dau goi": 5, "dầu gội": 30, "đầu gối": 20}, {"dầu gội": 35, "đầu gối": 20}),
        ("misspellings", {"iphone": 1000, "iphnoe": 8}, {"iphone": 1008}),
        ("misspellings", {"samsung tv": 500, "samsng tv": 5}, {"samsung tv": 505}),
        ("misspellings", {"sofa": 9, "sofa'": 8, "sofa\\": 5}, {"sofa": 22}),
        ("misspellings", {"bank of america": 500, "bank ofamerica": 5}, {"bank of america": 505}),
        ("fragments", {"iphone": 1000, "iphon": 9, "ipho": 5}, {"iphone": 1014}),
        ("fragments", {"iphone case": 1000, "iphone ca": 9}, {"iphone case": 1009}),
    ],
)
def test_a_poor_spelling_joins_the_good_one_unless_the_rule_is_off(
    built, log, rule, counts, joined
):
    assert built(queries=log(counts)).weights == joined
    assert built(queries=log(counts), without=[rule, "duplicates"]).weights == counts


@pytest.mark.parametrize(
    "counts",
    [
        {"iphone 15": 5000, "iphone 14": 5, "iphone 1": 5, "iphone": 5},
        {"car": 5000, "cat": 5},
        {"iphone 14": 5000, "iphone 1 4": 5, "c": 5000, "c++": 5, "c#": 5},
        {"mapquest uk": 5000, "map quest uk": 5, "map quest": 9, "uk map quest": 9},
        {"walmart": 100, "wal mart": 30},
        {"symptoms": 5000, "symptome": 5},
        {"cardigan": 5000, "car": 5, "card": 5, "card games": 5},
        {"iphone": 5000, "phone": 5},
        {"iphone": 100, "iphnoe": 50},
        {"house": 5000, "horse": 5, "mouse": 5},
        {"planet": 5000, "plane": 5, "plane tickets": 5},
        {"trail": 5000, "trial": 5, "free trial": 5},
        {"vitamin cream": 5000, "vitamin c": 5},
        {"corona virus": 5000, "corona vírus": 60},
        {"má": 5000, "mà": 5, "mạ": 5},
    ],
)
def test_different_queries_stay_apart(built, log, counts):
    assert built(queries=log(counts), without=["duplicates"]).weights == counts


def test_a_far_rarer_word_that_no_dictionary_has_is_a_typo_of_any_kind(built, log):
    typos = dict.fromkeys(["ishwasher", "dishwaxher", "dshwasjer"], 5)
    others = {"phone case": 5, "dishwashers": 5, "iphone case": 9000}
    result = built(queries=log({"dishwasher": 9000} | typos | others), without=["duplicates"])
    assert result.weights == {"dishwasher": 9015} | others
    assert "ishwasher" in built(queries=log({"dishwasher": 900} | typos)).texts


def test_a_word_that_is_often_a_typo_is_always_one(built, log):
    good = {"samsung tv": 900, "samsung s24": 900, "samsung fold": 900, "samsung fan": 9}
    typos = {query.replace("samsung", "samsumg"): 5 for query in good}
    assert built(queries=log(good | typos)).weights == {query: n + 5 for query, n in good.items()}


def test_the_catalogue_gives_the_accents(built, write, log):
    catalog = write("name,category\nQuần Jean Nam Ống Rộng,Áo Thun\n")
    texts = built(queries=log({"ao thun": 90, "quan jean": 50}), catalog=catalog).texts
    assert texts == ["Áo Thun", "quần jean", "Quần Jean Nam Ống Rộng"]


def test_the_shop_s_own_words_are_no_typos(built, write, log):
    queries = log({"canyon": 5000, "canon": 9, "cano": 9, "pate": 9, "pâté": 9})
    result = built(queries=queries, phrases=write("Canon EOS\nCano\npate\n", "a.txt"))
    assert {"canon", "Cano", "pate", "pâté"} <= set(result.texts)


def test_an_analytics_placeholder_is_no_query(built, log):
    assert built(queries=log({"(not set)": 900, "lamp": 9})).texts == ["lamp"]


def test_queries_that_last_found_nothing_are_dropped(built, write):
    log = write(
        "query,count,results,date\n"
        "unicorn,50,0,2026-03-04\n"
        "sold out,50,3,2026-03-03\nsold out,5,0,2026-03-04\n"
        "restocked,50,0,2026-03-03\nrestocked,5,3,2026-03-04\n"
        "unknown,9,,2026-03-04\n"
    )
    assert built(queries=log).texts == ["restocked", "unknown"]
    assert len(built(queries=log, without=["no-results"]).texts) == 4
