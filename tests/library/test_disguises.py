import random
from itertools import compress

import pytest

from foretype import Index
from foretype.blocklist import Blocklist, Term
from foretype.text.disguises import suspects
from tests.support.snapshots import index_of

DISGUISED = [
    ("scam", "kettle sсam"),  # Cyrillic
    ("scam", "kettle scαm"),  # Greek
    ("scam", "SСАМ kettle"),
    ("scam", "ѕсам"),  # no Latin letter is left
    ("scam", "чайник ѕсам"),
    ("scam", "sϲam™"),
    ("scam", "ꜱᴄᴀᴍ"),
    ("scam", "🅢🅒🅐🅜 kettle"),
    ("scam", "ᏚᏟᎪᎷ"),
    ("scam", "s\u200bс\u200bam"),
    ("scam", "anti-ｓсám"),
    ("poison", "pօisօn"),  # Armenian
    ("cop", "bad сор"),
    ("hate", "i ΗΑΤΕ kettles"),
    ("обман", "oбмaн чайник"),
    ("обман", "ΟБΜΑΗ"),
    ("сука", "вот cyka"),
    ("хуй", "xyй"),
    ("απάτη", "aπáτη"),
    ("bad word", "bаd wоrd"),
    ("lừa đảo", "lừа đảо"),
    *(("scam", "kettle " + gap.join("scam")) for gap in [*" .-_*/+,|·❤", ". ", " - ", " ."]),
    ("scam", "s.c a-m"),
    ("scam", "S C A M's"),
    ("scam", "it's a s c a m"),
    ("scam", "b i g s c a m s h o p"),
    ("scam", "s с а m"),
    ("scam", "ⓢ ⓒ ⓐ ⓜ"),
    ("scam", "🅢 🅒 🅐 🅜"),
    ("rat", "b.i.g r.a.t"),
    ("bad word", "bad w o r d"),
    ("a bad word", "a b a d w o r d"),
    ("lừa đảo", "l ừ a đ ả o"),
    ("обман", "о б м а н"),
    ("احتيال", "ا ح ت ي ا ل"),
    ("사기꾼", "사 기 꾼"),
    ("赌博", "在线赌❤博网站"),
]
INNOCENT = [
    ("cop", "сор"),
    ("cop", "вынести сор"),
    ("cop", "ведро iris сор"),
    ("pot", "lego рот"),
    ("hot", "samsung нот"),
    ("cyka", "сука"),
    ("сор", "cop car"),
    ("kai", "και"),
    ("to", "ΤΟ ΝΕΟ ΣΠΙΤΙ apple"),
    ("scam", "sсampi"),
    ("scam", "s c a m p i"),
    ("ass", "c l a s s"),
    ("ass", "a s s e m b l y"),
    ("sam", "it's a m"),
    ("us", "u s"),
    ("cá độ", "c á đ ỏ"),
]


@pytest.mark.parametrize(("term", "text"), DISGUISED)
def test_a_disguised_term_is_hidden(term, text):
    assert Blocklist([Term(term)]).hides_all([text, "kettle"]) == [True, False]
    assert suspects([text]) == [True]


def test_stored_phrases_in_disguise_are_hidden():
    phrases = [(text, 1) for _, text in DISGUISED]
    index = index_of([*phrases, ("kettle", 1)], Blocklist([Term(term) for term, _ in DISGUISED]))
    assert index.hidden(0)[0] == index.snapshot.manifest.phrases - 1


def test_each_change_finds_the_disguises_that_reading_every_phrase_finds():
    texts = sorted({text for _, text in DISGUISED + INNOCENT})
    index = index_of([(text, 1) for text in texts])
    for term in sorted({term for term, _ in DISGUISED + INNOCENT}):
        for allowed in (), [term], ():
            listed = [Term(term), Term("kettle", exact=True)], allowed
            index = Index(index.snapshot, Blocklist(*listed), previous=index)
            stored = [text for text, _ in index.snapshot.popular(len(texts))]
            expected = {*compress(stored, Blocklist(*listed).hides_all(stored))}
            assert {*index.hidden(len(texts))[1]} == expected, listed


@pytest.mark.parametrize(("term", "text"), INNOCENT)
def test_an_innocent_word_stays(term, text):
    assert Blocklist([Term(term)]).hides_all([text]) == [False]


def test_exact_terms_and_allowed_text_hold_under_a_disguise():
    exact = Blocklist([Term("scam", exact=True)])
    assert exact.hides_all(["s c a m", "sсam", "sсam alert"]) == [True, True, False]
    allowing = Blocklist([Term("dick")], allowed=["moby dick"])
    texts = ["moby diсk", "moby d i c k", "m o b y d i c k", "big diсk"]
    assert allowing.hides_all(texts) == [False, False, False, True]


def test_ordinary_phrases_are_no_suspects():
    texts = [
        *("t-shirt", "men's t shirt", "sardines à l'huile", "4 x 4 x 2", "áo thun", "чехол iphone"),
        *("θήκη για iphone", "я и ты", "हिन्दी किताब", "กรุงเทพ ที่พัก", "東京 の 本", "", "🎄"),
    ]
    assert suspects(texts) == [False] * len(texts)


def test_any_mix_of_disguises_is_seen_through():
    chance = random.Random(1)
    twins = dict(zip("acepoxsi", ["аα", "сϲ", "е", "рρ", "оο", "х", "ѕ", "іι"], strict=True))
    for _ in range(300):
        word = "t" + "".join(chance.choices("acepoxsidl", k=chance.randint(2, 7)))
        letters = [chance.choice(letter + twins.get(letter, "")) for letter in word]
        text = f"big {chance.choice(['', ' ', '.', ' * ']).join(letters)} sale"
        assert Blocklist([Term(word)]).hides_all([text]) == [True], text
        assert Blocklist([Term(word + "q")]).hides_all([text]) == [False], text
        assert word in text or suspects([text]) == [True]


def test_a_list_that_builds_on_an_earlier_one_hides_the_same():
    texts = ["bad", "bad word", "b a d w o r d", "so bad word list", "badword", "đá", "da", "fine"]
    terms = [Term("bad", exact=True), Term("bad word"), Term("đá"), Term("bad"), Term("badword")]
    lists = [terms[:count] for count in (1, 2, 3, 5, 2)]
    before = Blocklist()
    for listed in lists:
        built, fresh = Blocklist(listed), Blocklist(listed)
        built.build_on(before)
        assert built.hides_all(texts) == fresh.hides_all(texts)
        assert built.openings >= fresh.openings
        before = built
