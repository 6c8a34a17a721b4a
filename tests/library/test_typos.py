"""Typos in the scripts and settings for which brute force has no rule of its own."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from foretype import Index
from foretype.blocklist import Blocklist, Term
from foretype.rules import BURY, Rules
from tests.library import brute_force
from tests.library.test_against_brute_force import shop
from tests.support.snapshots import index_of, ranked_rows, snapshot_of

TOP = 25
LETTERS = {
    "digits": "ab12.",
    "accents": "aáâeếđdü",
    "han": "東京都𠀀山川海空雨雪花鳥風月",
    "kana": "かがカめーらすと",
    "hangul": "한국하닭",
    "thai": "กรุงเท้",
    "emoji": "abcdef🎄",
    "mixed": "abcбвг東1",
}


def mistyped(chance, text, letters):
    text = text[: chance.randint(4, 24)]
    for _ in range(chance.choice([1, 1, 2])):
        at, new = chance.randrange(len(text) or 1), chance.choice(letters + " ")
        one, two, rest = text[at : at + 1], text[at + 1 : at + 2], text[at + 2 :]
        text = text[:at] + chance.choice([new + one + two, new + two, two, two + one]) + rest
    return text


def shop_and_slips(letters, slips):
    """Half of the phrases share their first three words, so that long prefixes are crowded."""
    chance = random.Random(letters)
    words = ["".join(chance.choices(letters, k=chance.randint(2, 6))) for _ in range(30)]
    stem = " ".join(words[:3])
    phrases = shop(chance, words, 300)
    phrases += [(f"{stem} {text}", *others) for text, *others in shop(chance, words, 300)]
    texts = [mistyped(chance, text, letters) for text, *_ in chance.sample(phrases, slips)]
    return words, phrases, texts


@pytest.mark.parametrize("script", LETTERS)
def test_shard_counts_agree_under_blocks_boosts_and_filters(script):
    words, phrases, texts = shop_and_slips(LETTERS[script], 80)
    factors = {text: (BURY, 0.5, 4.0)[weight % 3] for text, weight, _ in phrases[::10]}
    edited = Blocklist([Term(words[-1])]), Rules(factors=factors, typos_below=5)

    def answers(snapshot, texts):
        plain, ruled = Index(snapshot), Index(snapshot, *edited)
        return [(plain.explain(text, TOP), ruled.explain(text, TOP, ["size:s"])) for text in texts]

    one, many = (snapshot_of(phrases, top=TOP, shards=shards) for shards in (1, 5))
    expected = answers(one, texts)
    assert sum(any(each.match == "typo" for each in plain) for plain, _ in expected) > 15
    assert answers(many, texts) == expected


@pytest.mark.parametrize("letters", [LETTERS["han"], "かがめーらすと", "กรงเทมนล"])
def test_scripts_without_spaces_against_brute_force(letters):
    _, phrases, texts = shop_and_slips(letters, 30)
    rows, index = ranked_rows(phrases), index_of(phrases, top=TOP)
    corrected = 0
    for text in (text.replace(" ", "").replace("-", "") for text in texts):
        found = index.explain(text, TOP)
        if all(each.match != "form" for each in found):
            expected = brute_force.exact(rows, text) or brute_force.corrected(rows, text)
            assert [each.text for each in found] == expected[:TOP], text
            corrected += any(each.match == "typo" for each in found)
    assert corrected > 3


def test_the_longest_key_among_empty_shards():
    longest = "ﷺ" * 256
    index = index_of([(longest, 1)], shards=16)
    assert any(not shard.phrases for shard in index.snapshot.shards.values())
    for text in longest, longest[:70] + "ب", longest[:35] + "ب" + longest[:35]:
        assert index.suggest(text) == [longest]
    assert index.suggest(longest[:-1] + "ب") == []  # it folds to too many letters to correct


def test_threads_share_an_index():
    _, phrases, texts = shop_and_slips("abcd", 200)
    index, interval = index_of(phrases), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            answers = [*pool.map(index.explain, texts)]
    finally:
        sys.setswitchinterval(interval)
    assert answers == [*map(index.explain, texts)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("iphone 5d", "iphone 5s"),
        ("galaxy s21 5f", "galaxy s21 5g"),
        ("item7", "item 79"),
        ("boook", "book"),
        ("cofffeee mug", "coffee mug"),
    ],
)
def test_slips_beside_digits_and_in_doubled_letters(typed, meant):
    assert index_of([(meant, 1)]).suggest(typed) == [meant]


def test_among_many_phrases_a_word_that_sounds_alike_joins_those_one_edit_away():
    phrases = [(f"item {number}", 1) for number in range(10_000)]
    phrases += [("satellite map", 900), ("satelite tv", 9)]
    snapshot = snapshot_of(phrases, shards=3)
    found = Index(snapshot).explain("sattelite")
    assert [(each.text, each.match) for each in found] == [
        ("satellite map", "typo"),
        ("satelite tv", "typo"),
    ]
    assert found[0].highlights == [(0, 9)]
    assert Index(snapshot, Blocklist([Term("map")])).suggest("sattelite") == ["satelite tv"]


def test_every_two_slips_before_words_that_are_typed_right():
    meant, rest = "walnut", " coffee table"
    index = index_of([(meant + rest, 1), *((f"{n} oak" + rest, 9) for n in range(40))])

    def slips(word):
        for at in range(len(word)):
            before, letter, after = word[:at], word[at], word[at + 1 :]
            yield from (before + new + after for new in ("", "z", "z" + letter))
            yield before + after[:1] + letter + after[1:]

    # One in each part, so that no letter is edited twice.
    twice = {a + b for cut in range(1, 6) for a in slips(meant[:cut]) for b in slips(meant[cut:])}
    assert len(twice) > 150
    assert [word for word in twice if meant + rest not in index.suggest(word + rest)] == []
