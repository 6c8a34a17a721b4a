import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foretype import Index
from foretype.blocklist import Blocklist, Term
from foretype.ranking import FORM, LAYOUT
from foretype.rules import Rules
from foretype.search.request import Request
from foretype.text.keys import query_keys
from tests.library import brute_force
from tests.support.snapshots import index_of, ranked_rows, snapshot_of

NO_TYPOS = Rules(typos_below=0)
VOCABULARY = """
    áo ao Ao thun thùng đầu dầu dau gội hoà hòa nước nuoc ướt Kühl kuehl Straße t-shirt tshirt
    men's l'eau c++ at&t 3.5mm 3 15 a ab abc abd the then İstanbul ёлка елка йод οδός カメラ かめ
    ガム 東京 東京都 京都 한국 한글 하 กรุงเทพ أحمد احمد 🎄 internationalisation internationally
"""
WORDS = VOCABULARY.split()


def shop(chance, words, count):
    """Few words, so that prefixes are crowded, and few weights, so that there are ties."""
    return [
        (
            chance.choice([" "] * 9 + ["", "-"]).join(
                chance.choices(words, k=chance.randint(1, 4))
            ),
            chance.randint(0, 30) * chance.choice([1, 1, 1, 64]),
            {"tags": [f"size:{chance.choice('sml')}", f"lot:{chance.randrange(300)}"]},
        )
        for _ in range(count)
    ]


def matches(index, *arguments):
    """The answer, less what another keyboard finds when nothing matches."""
    return [each.text for each in index.explain(*arguments) if each.match != "layout"]


def is_word_by_word(index, typed):
    return any(
        hit.way == FORM or hit.tier >= LAYOUT for hit in index.search(Request(typed)).suggestions
    )


def typing(chance, words):
    text = chance.choice("   -").join(chance.choices(words, k=chance.randint(1, 3)))
    return text[: chance.randint(1, len(text))] + chance.choice(["", "", "", " ", "k"])


@pytest.fixture(scope="module")
def crowded():
    phrases = shop(random.Random(1), WORDS, 4000)
    snapshots = [snapshot_of(phrases, shards=shards, batch_rows=1500) for shards in (1, 8)]
    return ranked_rows(phrases), snapshots


def test_every_way_of_matching_at_any_shard_count(crowded):
    rows, snapshots = crowded
    indexes, chance = [Index(each, rules=NO_TYPOS) for each in snapshots], random.Random(2)
    for _ in range(300):
        typed, limit = typing(chance, WORDS), chance.choice([1, 3, 10, 10])
        expected = brute_force.exact(rows, typed, indexes[0].snapshot.lexicon)[:limit]
        for index in indexes:
            assert matches(index, typed, limit) == expected, typed


@pytest.mark.parametrize("has_tags", [True, False])
def test_hot_prefixes_give_what_a_scan_does(crowded, has_tags):
    rows, snapshots = crowded
    if not has_tags:  # and so shorter lists
        phrases = [(row["text"], row["weight"]) for row in rows]
        rows, snapshots = ranked_rows(phrases), [snapshot_of(phrases, shards=n) for n in (1, 8)]
    typed = {row["text"][:cut] for row in rows[:25] for cut in range(2, 12)}
    blocklist = Blocklist([Term(rows[0]["text"]), Term("ao")])
    hidden = blocklist.hides_all([row["text"] for row in rows])
    left = [row for row, is_hidden in zip(rows, hidden, strict=True) if not is_hidden]
    for terms, shown in (None, rows), (blocklist, left):
        indexes = [Index(each, terms, NO_TYPOS) for each in snapshots]
        for text in sorted(typed)[::3]:
            expected = brute_force.exact(shown, text, indexes[0].snapshot.lexicon)[:7]
            assert [matches(index, text, 7) for index in indexes] == [expected] * 2, text


def test_very_common_words_give_what_a_scan_does(monkeypatch):
    """Each is in over a thousand phrases, so that they are intersected as bitmaps."""
    monkeypatch.setattr("foretype_builder.compiler.indexing._PILE", 500)  # as in a large shard
    chance, words = random.Random(5), ["áo", "ao", "thun", "to", "an", "cho"]
    texts = (" ".join(chance.choices(words, k=chance.randint(2, 7))) for _ in range(4500))
    phrases = [(text, chance.randint(1, 99), {"tags": [f"lot:{len(text)}"]}) for text in texts]
    rows, index = ranked_rows(phrases), index_of(phrases, rules=NO_TYPOS)
    for _ in range(40):
        typed = " ".join(chance.choices(words, k=chance.randint(2, 6)))
        typed = chance.choice([typed, f"{typed} t", f"{typed} a"])
        filters = chance.choice([[], [], ["lot:19"]])
        passing = [row for row in rows if {*filters} <= {*row["tags"]}]
        expected = brute_force.exact(passing, typed, index.snapshot.lexicon)[:10]
        assert matches(index, typed, 10, filters) == expected, typed
    assert index.snapshot.shards[0].segment.bitmaps


def test_lists_refill_after_blocking_and_filters(crowded):
    rows, snapshots = crowded
    chance = random.Random(3)
    terms = [Term("thun"), Term("dầu"), Term("京"), Term("abc the"), Term("ao", exact=True)]
    blocklist = Blocklist(terms, allowed=["東京都", "áo thun"])
    hidden = blocklist.hides_all([row["text"] for row in rows])
    rows = [row for row, is_hidden in zip(rows, hidden, strict=True) if not is_hidden]
    indexes = [Index(each, blocklist, NO_TYPOS) for each in snapshots]
    assert indexes[1].hidden(0)[0] == sum(hidden)
    conditions = {
        (): lambda tags: True,
        ("lot:7",): lambda tags: "lot:7" in tags,
        ("size:s", "Size: M"): lambda tags: "size:l" not in tags,
        ("size:s", "-lot:1"): lambda tags: "size:s" in tags and "lot:1" not in tags,
    }
    for filters, passes in conditions.items():
        passing = [row for row in rows if passes(row["tags"])]
        for typed in (typing(chance, WORDS) for _ in range(60)):
            expected = brute_force.exact(passing, typed, indexes[0].snapshot.lexicon)[:10]
            assert [matches(index, typed, 10, filters) for index in indexes] == [expected] * 2, (
                typed
            )


def test_a_blocklist_that_grows_and_shrinks_hides_what_a_fresh_one_does(crowded):
    _, (_, snapshot) = crowded
    chance, index = random.Random(6), None
    pool = [Term(word, exact) for word in WORDS for exact in (False, True)]
    terms = {*chance.sample(pool, 8)}
    for _ in range(8):
        terms ^= {chance.choice(sorted(terms)), chance.choice(pool)}
        allowed = ["áo thun", *chance.sample(WORDS, chance.randrange(3))]
        index = Index(snapshot, Blocklist(terms, allowed), previous=index)
        assert index.hidden(4000) == Index(snapshot, Blocklist(terms, allowed)).hidden(4000)


def test_boosts_are_the_same_as_other_weights(crowded):
    rows, snapshots = crowded
    chance = random.Random(4)
    factors = {row["text"]: chance.choice([0.5, 4.0]) for row in chance.sample(rows, 200)}
    rows = [row | {"score": row["weight"] * factors.get(row["text"], 1)} for row in rows]
    indexes = [Index(each, rules=Rules(factors=factors, typos_below=0)) for each in snapshots]
    for typed in (typing(chance, WORDS) for _ in range(100)):
        expected = brute_force.exact(rows, typed, indexes[0].snapshot.lexicon)[:10]
        assert [matches(index, typed) for index in indexes] == [expected] * 2, typed


def test_markets_and_aliases_are_the_same_as_other_weights_and_keys():
    chance = random.Random(8)
    rows = ranked_rows(shop(chance, WORDS, 3000))
    for row in rows:
        own = chance.sample(["de", "fr", "us"], chance.choice([0, 1, 1, 2]))
        row["markets"] = [
            {"market": m, "weight": row["weight"] + chance.randint(1, 99)} for m in own
        ]
        row["aliases"] = [text for text, *_ in shop(chance, WORDS, chance.choice([0, 0, 1]))]
    boosts = {row["text"]: chance.choice([0.5, 4.0]) for row in chance.sample(rows, 200)}
    french = {row["text"]: 8.0 for row in chance.sample(rows, 200)}
    rules = Rules(factors=boosts, typos_below=0, markets={"fr": Rules(factors=french)})
    phrases = [(row["text"], row["weight"], row | {"weight": 0}) for row in rows]
    indexes = [index_of(phrases, rules=rules, shards=shards) for shards in (1, 8)]
    for market, factors in ("DE", boosts), ("fr", boosts | french), ("nowhere", boosts):
        for row in rows:
            own = [each["weight"] for each in row["markets"] if each["market"] == market.lower()]
            row["score"] = max([row["weight"], *own]) * factors.get(row["text"], 1)
        passing = [row for row in rows if "size:s" in row["tags"]]
        for typed in (typing(chance, WORDS) for _ in range(30)):
            for filters, shown in ((), rows), (["size:s"], passing):
                expected = brute_force.exact(shown, typed, indexes[0].snapshot.lexicon)[:10]
                assert [matches(i, typed, 10, filters, market) for i in indexes] == [expected] * 2


@pytest.mark.parametrize("letters", ["abcde", "абвгд"])
def test_typos_at_any_shard_count(letters):
    chance = random.Random(5)
    words = ["".join(chance.choices(letters, k=chance.randint(1, 9))) for _ in range(25)]
    phrases = shop(chance, [*words, *words[:3] * 12], 1500)
    rows, indexes = ranked_rows(phrases), [index_of(phrases, shards=shards) for shards in (1, 8)]
    corrected = 0
    for row in chance.sample(rows, 120):
        typed = row["text"][: chance.randint(4, 24)].replace("-", " ")
        for _ in range(chance.randint(1, 3)):
            at, new = chance.randrange(len(typed)), chance.choice(letters + " ")
            slips = new, new + typed[at], typed[at - 1 : at], typed[at] * 2
            typed = typed[:at] + chance.choice(slips) + typed[at + 1 :]
        if query_keys(typed) and not brute_force.exact(rows, typed, indexes[0].snapshot.lexicon):
            one, many = (index.explain(typed) for index in indexes)
            assert one == many, typed
            if not is_word_by_word(indexes[0], typed):
                expected = brute_force.corrected(rows, typed)[:10]
                assert [each.text for each in one] == expected, typed
                corrected += bool(expected)
    assert corrected > 40


@settings(max_examples=60)
@given(st.lists(st.text(max_size=12), min_size=1, max_size=6), st.text(max_size=6))
def test_any_unicode(texts, other):
    phrases = [(text, len(text)) for text in texts]
    rows, index = ranked_rows(phrases), index_of(phrases, rules=NO_TYPOS, shards=2)
    with_typos = Index(index.snapshot)
    for typed in other, *(text[:cut] for text in texts for cut in range(len(text) + 1)):
        expected = brute_force.exact(rows, typed, index.snapshot.lexicon)
        assert matches(index, typed) == expected
        assert [each.text for each in with_typos.explain(typed)][: len(expected)] == expected
