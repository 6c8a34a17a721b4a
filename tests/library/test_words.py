"""Matching word by word: other forms, corrections, other keyboards and a word less."""

import random
from dataclasses import replace
from itertools import permutations

import pytest

from foretype import Index
from foretype.blocklist import Blocklist, Term
from foretype.rules import Rules
from foretype.search.coordinator import LARGE
from tests.support.snapshots import index_of, ranked_rows, snapshot_of

SHOP = """
    desk lamp, lamps, puppy food, kitchen knife, short dress, news desk, new desk, air fryer,
    Herrenwinterjacke blau, praktisch, Couchtisch, красное платье, Kelvo stick 64 GB, 3 drawers,
    Ventil 06A 115 561 B, kettle KT4820, socket 1/2 inch, jigsaw 1000, vitamin c serum, sofa arms,
    salt & pepper, walnut coffee table, bora island, iphone 15 case, điện thoại, bó hoa,
    nước hoa, 냉장고, 김치 냉장고, 苹果13手机壳, 藍牙耳機, カメラ, コーヒーカップ,
    ноутбук, headphones, necessary, cart wheel, dart board, airfryer liners
"""
PHRASES = [(text.strip(), 100 - place) for place, text in enumerate(SHOP.split(","))]


@pytest.fixture(scope="module", params=[1, 8])
def snapshot(request):
    return snapshot_of(PHRASES, shards=request.param, languages=["german"])


FOUND = [
    ("lamps", "desk lamp", "form", "lamp"),
    ("food puppies", "puppy food", "form", "puppy food"),
    ("knives", "kitchen knife", "form", "knife"),
    ("красные платья", "красное платье", "form", "красное платье"),
    ("jacken blau", "Herrenwinterjacke blau", "form", "Herrenwinterjacke blau"),
    ("tisch", "Couchtisch", "form", "Couchtisch"),
    ("airfryer", "air fryer", "form", "air fryer"),
    ("head phones", "headphones", "form", "headphones"),
    ("64gb kelvo", "Kelvo stick 64 GB", "form", "Kelvo 64 GB"),
    ("06a115561", "Ventil 06A 115 561 B", "form", "06A 115 561"),
    ("482", "kettle KT4820", "form", "KT4820"),
    ("jigsaw 1,000", "jigsaw 1000", "form", "jigsaw 1000"),
    ("salt and pep", "salt & pepper", "form", "salt & pep"),
    ("手机壳苹果", "苹果13手机壳", "form", "苹果 手机壳"),
    ("蓝牙", "藍牙耳機", "form", "藍牙"),
    ("tables wlanut", "walnut coffee table", "typo", "walnut table"),
    ("wlanut tabel ", "walnut coffee table", "typo", "walnut table"),
    ("nesesary", "necessary", "typo", "necessary"),
    ("yjen,er", "ноутбук", "layout", "ноутбук"),
    ("руфвзрщтуы", "headphones", "layout", "headphones"),
    ("sodwkdrh", "냉장고", "layout", "냉장고"),
    ("ㅗㄷㅁㅇ", "headphones", "layout", "head"),
    ("ㄱㅊㄴㅈㄱ", "김치 냉장고", "layout", "김치 냉장고"),
    ("d9ie6n5 thoai5", "điện thoại", "layout", "điện thoại"),
    ("nuwowcs hoa", "nước hoa", "layout", "nước hoa"),
    ("shou ji", "苹果13手机壳", "layout", "手机"),
    ("sjk", "苹果13手机壳", "layout", "手机壳"),
    ("ko-hi-kapp", "コーヒーカップ", "layout", "コーヒーカッ"),
    ("lovely walnut tables", "walnut coffee table", "partial", "walnut table"),
]


@pytest.mark.parametrize(("typed", "text", "match", "marked"), FOUND)
def test_what_is_found_and_highlighted(snapshot, typed, text, match, marked):
    [found] = [each for each in Index(snapshot).explain(typed) if each.text == text]
    assert found.match == match
    assert " ".join(text[start:end] for start, end in found.highlights) == marked


def test_the_blocklist_holds_through_every_way(snapshot):
    index = Index(snapshot, Blocklist(Term(text) for _, text, *_ in FOUND))
    for typed, text, *_ in FOUND:
        assert text not in index.suggest(typed), typed


def test_a_form_of_a_phrase_does_not_get_it_blocked(snapshot):
    index = Index(snapshot, Blocklist([Term("jacke"), Term("4820"), Term("shouji")]))
    assert index.hidden(0)[0] == 0


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("shorts ", "short dress"),
        ("news ", "new desk"),
        ("tisch", "praktisch"),
        ("3d", "3 drawers"),
        ("socket 12", "socket 1/2 inch"),
        ("iphone 14 case", "iphone 15 case"),
        ("vitamin a serum", "vitamin c serum"),
        ("sofa without arms", "sofa arms"),
    ],
)
def test_what_is_no_form(snapshot, typed, text):
    assert (text, "form") not in [(e.text, e.match) for e in Index(snapshot).explain(typed)]


@pytest.mark.parametrize(
    "typed", ["bora bora", "iphone 14 case", "4821", "booj", "lovely red lamp"]
)
def test_what_finds_nothing(snapshot, typed):
    assert Index(snapshot).suggest(typed) == []


def test_the_likelier_correction_comes_first(snapshot):
    index = Index(snapshot)
    assert index.suggest("sart")[0] == "dart board"
    assert index.suggest("vart")[:2] == ["cart wheel", "dart board"]


def test_the_word_that_names_the_thing_is_left_out_last():
    index = index_of([("red leather jacket", 9), ("leather sofa", 1), ("red wine", 5)])
    assert index.suggest("red leather sofa") == ["leather sofa", "red leather jacket"]
    assert Index(index.snapshot, rules=Rules(typos_below=0)).suggest("red leather sofa") == []


def test_a_large_version_has_other_forms_wait(snapshot):
    index = Index(replace(snapshot, manifest=replace(snapshot.manifest, phrases=LARGE + 1)))
    assert index.suggest("air fryer") == ["air fryer", "airfryer liners"]
    assert index.suggest("air fryer", 1) == ["air fryer"]
    assert index.suggest("desk lamps") == ["desk lamp"]
    assert index.suggest("lamps") == ["lamps", "desk lamp"]


def test_synonyms_combine_with_forms_and_with_each_other():
    rules = Rules.parse("synonyms: [[couch, sofa], [grey, gray], [手提电话, 手机]]")
    index = index_of([("gray sofas", 2), ("sofabed", 9), ("苹果手机壳", 1)], rules=rules)
    assert index.suggest("couch") == index.suggest("couch grey") == ["gray sofas"]
    assert index.suggest("苹果手提电话壳") == ["苹果手机壳"]


def test_plurals_and_small_words_against_brute_force():
    chance = random.Random(1)
    plurals = {"lamp": "lamps", "box": "boxes", "puppy": "puppies", "shelf": "shelves"}
    other = plurals | {plural: singular for singular, plural in plurals.items()}
    words = [*other, "oak", "red", "for"]
    texts = (" ".join(chance.choices(words, k=chance.randint(1, 5))) for _ in range(1500))
    phrases = [(text, chance.randint(1, 30) * chance.choice([1, 1, 128])) for text in texts]
    rows = ranked_rows(phrases)
    indexes = [index_of(phrases, rules=Rules(typos_below=0), shards=n, top=40) for n in (1, 8)]

    def place(row, typed):
        own, text = row["text"].split(), " ".join(typed)
        needed = [word for word in typed if word != "for"]
        ways = [
            (1, f"{row['text']} ".startswith(f"{text} ")),
            (1 / 64, f" {text} " in f" {row['text']} "),
            (1 / 128, tuple(typed) in permutations(own, len(typed))),
            (
                1 / 128,
                any(
                    all(
                        mine in (word, other.get(word))
                        for mine, word in zip(some, needed, strict=True)
                    )
                    for some in permutations(own, len(needed))
                ),
            ),
        ]
        found = [(-row["weight"] * f, way) for way, (f, matches) in enumerate(ways) if matches]
        return min(found, default=None)

    for _ in range(60):
        typed = [*chance.choices(words, k=chance.randint(0, 2)), chance.choice([*other])]
        places = {row["text"]: found for row in rows if (found := place(row, typed))}
        expected = sorted(places, key=places.get)[:40]
        assert [each.suggest(" ".join(typed) + " ", 40) for each in indexes] == [expected] * 2, (
            typed
        )


def test_another_keyboard_reaches_other_forms_and_synonyms(snapshot):
    index = Index(snapshot, rules=Rules.parse("synonyms: [[лэптоп, ноутбук]]"))
    assert index.suggest("gkfnmz rhfcyst") == ["красное платье"]  # платья красные
    assert index.suggest("k'gnjg") == ["ноутбук"]  # лэптоп, which no phrase has
