import pytest

from foretype import Index
from foretype.blocklist import Blocklist, Term
from foretype.errors import FilterError
from foretype.rules import Rules
from tests.support.snapshots import index_of, snapshot_of


@pytest.mark.parametrize(
    ("text", "typed", "marked", "match"),
    [
        ("Áo thun nam", "ao th", "[Áo th]un nam", "start"),
        ("Men's T-Shirt", "tshi", "Men's [T-Shi]rt", "word"),
        ("Kühlschrank", "kuehl", "[Kühl]schrank", "start"),
        ("Straße", "strass", "[Straß]e", "start"),
        ("red wool socks", "socks re", "[re]d wool [socks]", "any-order"),
        ("🎄 tree lights", "ligths", "🎄 tree [lights]", "typo"),
        ("scarf car", "car", "scarf [car]", "word"),
        ("carpet car", "car ", "carpet [car]", "word"),
        ("carpet car red", "red car ", "carpet [car] [red]", "any-order"),
        ("デジタルカメラ", "かめr", "デジタル[カメ]ラ", "word"),
        ("한국어", "한구", "[한국]어", "start"),
    ],
)
def test_highlights_are_code_points_of_the_shown_text(text, typed, marked, match):
    [found] = index_of([(text, 1)]).explain(typed)
    for start, end in reversed(found.highlights):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    assert (text, found.match) == (marked, match)


def test_limits_are_clamped_to_the_top_that_was_built():
    index = index_of([(f"item {number}", number) for number in range(300)], top=20)
    assert [len(index.suggest("it", limit)) for limit in (-1, 0, 15, 99)] == [1, 1, 15, 20]


def test_a_filter_finds_one_phrase_in_a_hundred_thousand():
    phrases = [(f"item {number}", 2) for number in range(100_000)]
    index = index_of([*phrases, ("item rare", 1, {"tags": ["Stock:Yes"]})])
    for typed in "it", "item ", "rare ite", "itme":
        assert index.suggest(typed, filters=["stock:yes"]) == ["item rare"]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        (["color:red"], "known tags: size, kind"),
        (["size"], "tag:value"),
        (["size:s"] * 33, "most is 32"),
    ],
)
def test_bad_filters(filters, message):
    with pytest.raises(FilterError, match=message):
        index_of([("sock", 1, {"tags": ["size:s"]})]).suggest("so", filters=filters)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("haedphones", ["headphones"]),
        ("xeadph", ["headphones"]),
        ("hex", []),
        ("hxxdphon", []),
        ("hxxdphone", ["headphones"]),
        ("iphone 14", []),
        ("ipohne 15", ["iphone 15"]),
    ],
)
def test_when_typos_are_corrected(typed, expected):
    assert index_of([("headphones", 1), ("iphone 15", 1)]).suggest(typed) == expected


@pytest.mark.parametrize(
    ("term", "hidden"),
    [
        (Term("buoi"), ["buoi ngon", "bưởi ngon", "buổi sáng", "buoi sáng", "Bưởi"]),
        (Term("bưởi"), ["buoi ngon", "bưởi ngon", "Bưởi"]),
        (Term("buoi", exact=True), ["Bưởi"]),
        (Term("京都"), ["東京都庁"]),
    ],
)
def test_what_a_term_hides(term, hidden):
    texts = ["buoi ngon", "bưởi ngon", "buổi sáng", "buoi sáng", "Bưởi", "buoin", "東京都庁"]
    index = index_of([(text, 9 - rank) for rank, text in enumerate(texts)], Blocklist([term]))
    assert index.hidden(9) == (len(hidden), hidden)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("scheiße", "SCHEISSE FÜR ALLE"),
        ("kılıç", "KILIÇ ÖZEL"),
        ("أحمق", "أَحْمَق"),
        ("أحمق", "شكراً احمق"),
        ("scam", "big s\u20d2cam\ufe20"),
        ("usbc", "usb-c-ケース-men's"),
        ('ארה"ב', "טיסות ארה״ב"),
    ],
)
def test_no_other_way_to_write_a_term_gets_past_it(term, text):
    blocklist = Blocklist([Term(term)])
    assert blocklist.hides_all([text]) == [True]
    assert index_of([(text, 1)], blocklist).suggest(text) == []


def test_an_accent_on_a_pending_letter_goes_with_it():
    assert index_of([("カメラ sony", 1)]).suggest("sony かめń", 1) == ["カメラ sony"]


def test_a_lone_thai_letter_is_no_word_at_any_shard_count():
    phrases = [(f"ก{letter}า ลุง", 1) for letter in "รลวขคงจ"]
    for shards in 1, 8:
        index = index_of(phrases, rules=Rules(typos_below=0), shards=shards)
        assert (index.suggest("ก ลุง"), index.suggest("กร ลุง")) == ([], ["กรา ลุง"])


def test_a_blocklist_that_grows_and_shrinks():
    snapshot, index = snapshot_of([("red a", 3), ("red b", 2), ("red c", 1)]), None
    for terms, left in ("a", "bc"), ("ab", "c"), ("b", "ac"), ("", "abc"), ("abwxyz", "c"):
        index = Index(snapshot, Blocklist(map(Term, terms)), previous=index)
        assert index.suggest("red") == [f"red {letter}" for letter in left]


def test_entries_widen_when_32_bits_run_out():
    long = "ﷺ" * 200 + " bưởi-19 men's chocolate"
    snapshot = snapshot_of([(long, 0), *((f"x{number}", 1) for number in range(2**17))])
    assert snapshot.shards[0].segment.entries.is_wide
    for typed in "bưởi 19", "19 bưởi m", "buio 19 m", "mens chxxolate":
        assert Index(snapshot).suggest(typed) == [long]
