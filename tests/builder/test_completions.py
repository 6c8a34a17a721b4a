"""Completions and markets, from a log to the answer."""

import random
from collections import defaultdict

import pytest

from foretype import ForetypeError, Index
from foretype.blocklist import Blocklist, Term
from foretype.overlay import CatalogChanges
from foretype.rules import Rules
from foretype.search.fanout import ShardsNeeded
from foretype.search.request import Request
from foretype.store import open_store
from foretype_builder.build import build
from foretype_builder.settings import Settings

SOCKS = "query,count\nred wool socks,90\nblue wool socks,60\ngreen scarf,40\nwalnut chair,9\n"


@pytest.fixture
def built(tmp_path):
    """Builds from the texts of files, given by the kind of input."""
    stores = (tmp_path / f"store-{number}" for number in range(99))

    def build_from(shards=1, **options):
        for kind in {"queries", "catalog", "phrases"} & options.keys():
            (tmp_path / f"{kind}.csv").write_text(options[kind])
            options[kind] = [tmp_path / f"{kind}.csv"]
        build(Settings(**options), store := next(stores), shards=shards)
        return Index(open_store(store).served_snapshot())

    return build_from


def completions(index, typed, **options):
    return [each.text for each in index.explain(typed, **options) if each.match == "completion"]


def runs_of(index):
    shard = index.snapshot.indexes["completions"][0]
    return {*shard.texts(range(shard.phrases))}


def test_typed_words_are_finished_from_other_queries(built):
    index = built(queries=SOCKS + "oak table,9\n")
    found, *others = index.explain("Green  wool so")
    assert {each.match for each in others} == {"partial"}
    assert (found.text, found.match, found.highlights) == (
        "green wool socks",
        "completion",
        [(0, 13)],
    )
    assert index.suggest("green wool ")[0] == "green wool socks"
    assert index.suggest("red wo")[0] == "red wool socks"
    assert "red wool" not in index.suggest("red wo"), "it always goes on in the same way"
    assert index.suggest("wlanut ta") == ["walnut table"]
    assert index.suggest("maria sc") == ["maria scarf"]
    assert index.suggest("maria wo") == index.suggest("maria ") == []


@pytest.mark.parametrize(
    "options", [{"phrases": SOCKS}, {"queries": SOCKS, "without": ["completions"]}]
)
def test_lists_make_none_and_they_can_be_turned_off(built, options):
    assert completions(built(**options), "green wool so") == []


def test_a_build_with_nothing_but_completions_succeeds(built):
    index = built(
        queries="query\n" + "".join(f"{c} kettle\n" for c in ["red", "blue", "tin", "old", "big"])
    )
    assert (index.snapshot.manifest.phrases, index.suggest("my ket")) == (0, ["my kettle"])


def test_a_stored_run_has_five_people_behind_it(built):
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfghklm", k=5)) for _ in range(60)]
    searches = [
        (" ".join(chance.choices(words, range(60), k=chance.randint(1, 4))), chance.randrange(12))
        for _ in range(400)
    ]
    searches += [(f"secret plan {word}", 1) for word in words] + [("echo " * 9, 2)] * 9
    people = defaultdict(set)
    for query, client in searches:
        typed = query.split()
        for first in range(len(typed)):
            for last in range(first, len(typed)):
                people[" ".join(typed[first : last + 1])].add(client)
    log = "query,client_id\n" + "".join(f"{query},c{client}\n" for query, client in searches)
    stored = runs_of(built(queries=log, without=["misspellings", "fragments"]))
    allowed = {run for run, clients in people.items() if len(clients) >= 5}
    assert stored <= allowed
    assert len(stored) > 0.8 * len(allowed) > 30


@pytest.mark.parametrize("taint", ["ann@example.org", "fuck", "<script>", "0912345678"])
def test_a_refused_query_teaches_nothing(built, taint):
    log = SOCKS + "".join(f"{word} zorblatt {taint},1\n" for word in "abcdefg")
    assert not any("zorblatt" in run for run in runs_of(built(queries=log)))


def test_what_is_hidden_is_hidden_with_the_typed_words(built):
    snapshot = built(queries=SOCKS).snapshot
    terms = [Term("scam"), Term("pink wool socks"), Term("scarf"), Term("cá độ")]
    recalled = CatalogChanges(removed_texts=frozenset(["Acme Wool Socks"]))
    index = Index(snapshot, Blocklist(terms), Rules.parse("bury: Old Socks"), changes=recalled)
    for typed in (
        *("scam so", "SCAM! so", "s c a m so", "sсam so", "cá độ so", "pink wool so", "red sc"),
        *("fuck so", "f u c k so", "acme wool so", "my acme-wool so", "old so"),
    ):
        assert completions(index, typed) == [], typed
    assert completions(index, "pink so") == ["pink socks"]
    assert completions(index, "cá đỏ so") == ["cá đỏ socks"]


def test_the_policy_judges_runs_and_never_sees_a_rare_query(built):
    asked = []

    def policy(queries):
        asked.extend(queries)
        return [query not in ("green socks", "chair") for query in queries]

    index = built(queries=SOCKS + "green socks,7\nprivate socks,1\n", policy=policy)
    assert {*asked} >= runs_of(index)
    assert "private socks" not in asked
    assert completions(index, "green so") == completions(index, "big green so") == []
    assert completions(index, "red ch") == completions(index, "chair so") == []


def test_a_hidden_product_is_never_spelled_out(built):
    catalog = "name,status\nNova Kettle,draft\nSteel Kettle,active\nNova Toaster,active\n"
    index = built(catalog=catalog)
    assert completions(index, "nova ke") == []
    assert completions(index, "steel to") == ["steel toaster"]


def test_nor_is_it_with_a_for_more_or_less(built):
    drafts = ["Nova Kettle,draft", "Lid for Toaster,draft"]
    active = ["Steel Kettle,active", "Nova Toaster,active", "Lid for Pan,active"]
    index = built(catalog="\n".join(["name,status", *drafts, *active]))
    for typed in "kettle for no", "nova for ke", "toaster li":
        assert completions(index, typed) == [], typed
    assert completions(index, "toaster for st") == ["toaster for steel"]


def test_those_that_find_a_product_come_first_and_pass_filters(built):
    rows = [f"Blue Cable {n} m,cables" for n in range(9)] + ["Black Leather Case,cases"]
    index = built(
        catalog="\n".join(["name,category", *rows, "Red Cable,cables"]), tags=["category"]
    )
    assert completions(index, "black ca")[:2] == ["black case", "black cable"]
    assert completions(index, "black ca", filters=["category:cases"]) == ["black case"]
    assert completions(index, "black ca", filters=["category:cables"]) == []


def test_a_completion_does_not_stop_mid_phrase(built):
    log = "query,count\nhotels in san diego,9\nhotels in san jose,9\nhotels in san juan,9\n"
    assert "hotels in san" not in built(queries=log).suggest("hotels in s")


def test_a_word_that_is_well_begun_is_finished_before_it_is_corrected(built):
    index = built(queries="query,count\nlamp quartz,90\noak guard,9\n")
    assert index.suggest("lamp guar") == ["lamp guard", "lamp quartz"]


def test_a_vietnamese_word_is_not_split(built):
    names = ["Ghế Cao Cấp", "Bàn Cao Cấp Chống Rung", "Tủ Cao Cấp Chống Rung", "Cáp Sạc Anker"]
    names += ["[Mới] Cáp Sạc Baseus", "Đồng Hồ Casio", "Đồng Hồ Seiko Hồng"]
    index = built(catalog="\n".join(["name", *names]))
    assert completions(index, "cap") == ["cáp sạc"]
    assert completions(index, "dong h") == ["đồng hồ"]
    assert completions(index, "ghế cao cấp ch") == ["ghế cao cấp chống rung"]
    assert completions(index, "dong ho se") == ["đồng hồ seiko"]
    assert completions(index, "tu ch") == []


def test_answers_are_the_same_at_one_shard_and_at_eight(built):
    chance = random.Random(2)
    words = ["".join(chance.choices("abcdehklmo", k=5)) for _ in range(25)]
    queries = [" ".join(chance.sample(words, chance.randint(1, 3))) for _ in range(300)]
    log = "query,count\n" + "".join(f"{query},{chance.randint(1, 9)}\n" for query in queries)
    typed = [" ".join(chance.sample(words, 3))[: chance.randint(2, 17)] for _ in range(300)]
    one, eight = ([*map(built(shards, queries=log).explain, typed)] for shards in (1, 8))
    assert one == eight
    assert sum(each.match == "completion" for found in one for each in found) > 100


MARKETS = """query,count,Country
football boots,1000,UK
football boots,5,US
football helmet,500, us
Football Helmets',1,US
football helmet,5,UK
football secret,900,UK
football secret,1,US
football secret,4,Tuvalu
"""


@pytest.mark.parametrize("shards", [1, 8])
def test_each_market_has_its_own_order(built, shards):
    index = built(queries=MARKETS, market="country", shards=shards)
    overall = ["football boots", "football secret", "football helmet"]
    assert index.snapshot.manifest.markets.keys() == {"uk", "us"}
    assert index.suggest("foot", 3) == index.suggest("foot", 3, market="Tuvalu") == overall
    assert index.suggest("foot", 3, market="US") == [overall[2], *overall[:2]]
    blocked = Index(index.snapshot, Blocklist([Term("helmet")]))
    assert blocked.suggest("foot", 2, market="us") == overall[:2]


@pytest.mark.parametrize(
    ("column", "message"), [("land", "--market land: no input"), ("user_id", "never published")]
)
def test_a_wrong_market_column_is_named(built, column, message):
    with pytest.raises(ForetypeError, match=message):
        built(queries=MARKETS, market=column)


def test_a_new_block_reaches_the_completions_of_the_next_index(built):
    before = built(queries=SOCKS)
    after = Index(before.snapshot, Blocklist([Term("socks")]), previous=before)
    assert (before.suggest("old so"), after.suggest("old so")) == (["old socks"], [])


def test_a_merged_spelling_does_not_come_back_as_a_completion(built):
    index = built(queries="query,count\niphone case,90\ncase iphone,5\ncase for iphone,70\n")
    assert index.suggest("case iph") == index.suggest("case for iph") == ["iphone case"]


ORDERS = "query,count\nflu china,900\nchina flu,300\nchina tea,400\nchina map,100\n"


@pytest.mark.parametrize("shards", [1, 8])
def test_a_common_order_of_words_is_shown_to_whoever_types_it(built, shards):
    index = built(shards, queries=ORDERS)
    found = [(each.text, each.match, each.score) for each in index.explain("chi")]
    assert found[:3] == [
        ("china tea", "start", 400),
        ("china flu", "start", 300),
        ("china map", "start", 100),
    ]
    assert "flu china" not in index.suggest("chi")
    assert index.explain("china f")[0].highlights == [(0, 7)]
    assert (index.suggest("flu c"), index.weight_of("flu china")) == (["flu china"], 1200)


def test_an_order_holds_in_a_search_that_is_run_again_for_each_round(built):
    log = "query,count\nflu china,900\nchina flu,300\nchina map,100\n"
    index, heard = built(queries=log, catalog="name\nTeapot\n"), []
    while True:
        try:
            result = index.search(Request("chi", products=4), heard)
            break
        except ShardsNeeded as needed:
            heard.append([index.ask(shard, query) for shard, query in needed.queries])
    assert len(heard) > 1
    assert result.texts() == index.suggest("chi")
    assert result.texts()[:2] == ["china flu", "china map"]


def test_what_is_said_of_a_row_holds_in_each_of_its_orders(built):
    snapshot = built(queries=ORDERS).snapshot

    def shown(*terms, rules=""):
        index = Index(snapshot, Blocklist([*map(Term, terms)]), Rules.parse(rules or "{}"))
        return [(each.text, each.url) for each in index.explain("china f") if "flu" in each.text]

    assert shown("flu china") == shown("china flu") == shown("flu") == []
    assert shown(rules="bury: china flu") == [("flu china", None)]
    assert shown(rules="pin: {china f: flu china}") == [("flu china", None)]
    assert shown(rules="redirect: {flu china: /flu}") == [("china flu", "/flu")]


def test_an_order_below_the_floor_is_not_stored_and_a_category_keeps_its_own(built):
    index = built(
        queries="query,count\nflu china,9\nchina flu,4\ndesk lamp,90\nlamp desk,70\n",
        catalog="name,category\nOslo,Desk Lamp\n",
    )
    assert "orders" not in index.snapshot.indexes
    assert index.suggest("lamp d")[0] == "Desk Lamp"


def test_a_real_word_or_a_name_is_not_taken_for_a_typo(built):
    index = built(queries="query,count\ncoach bag,9\ntennis bag,9\nred cover,9\nblack tea,9\n")
    assert completions(index, "couch cov") == ["couch cover"]
    assert completions(index, "dennis cov") == ["dennis cover"]
    assert completions(index, "blsck cov") == completions(index, "balck cov") == ["black cover"]


def test_few_guesses_show_and_no_size_beside_a_product(built):
    log = "".join(f"big {word},9\n" for word in ["tea", "toy", "tin", "tap", "top", "tub"])
    assert len(completions(built(queries=f"query,count\n{log}old map,9\n"), "old t")) == 3
    index = built(catalog="name\nPower Bank 10000mAh Slim\nGaming Mouse 10000dpi\n")
    assert completions(index, "power bank 100") == ["power bank 10000mah"]


def test_a_completion_repeats_neither_a_typed_word_nor_the_typed_text(built):
    index = built(catalog="name\nSlim Blue Case\nBlue Case with Battery\nRed Case\n")
    assert completions(index, "blue case b") == ["blue case battery"]
    assert "how" not in built(queries="query,count\nhow to fix,9\nknow how,9\n").suggest("how ")


def test_spellings_that_the_build_told_apart_are_completed_apart(built):
    ways = ["blackbird", "blackbird guitar", "blackbird lyrics", "old piano"]
    ways += ["black bird", "black bird cage", "black bird song"]
    index = built(queries="query,count\n" + "".join(f"{way},9\n" for way in ways))
    assert {"old blackbird", "old black bird"} <= {*completions(index, "old bla")}


def test_a_vietnamese_tone_stays_where_it_was_written(built):
    index = built(queries="query,count\nloài người,9\nhoàng tử,9\n")
    assert index.suggest("Hoàng loa")[0] == "hoàng loài người"


def test_a_rare_order_of_words_does_not_lift_the_usual_one(built):
    index = built(queries="query,count\niphone case,900\ncase iphone,9\ncable,90\n")
    assert index.suggest("ca", 2) == ["cable", "iphone case"]


def test_no_guess_shows_beside_a_query_that_starts_so_or_for_a_whole_small_word(built):
    queries = ["used cars", "old cards", "big inn", "weather"]
    index = built(queries="query,count\n" + "".join(f"{query},9\n" for query in queries))
    assert index.suggest("used ca") == ["used cars"]
    assert index.suggest("weather in") == ["weather"]
    assert completions(index, "big ca") == ["big cards", "big cars"]


def test_a_completion_ends_in_neither_half_a_name_nor_a_lone_letter(built):
    names = [f"Model {n} Cell {noun}" for n in range(5) for noun in ("Phone", "Phones")]
    names += ["Pink Dry Cell", "Bàn Phím Type C"]
    index = built(catalog="\n".join(["name", *names]))
    assert "pink cell" not in index.suggest("pink ce")
    assert "bàn phím c" not in index.suggest("ban phim c")
