import pytest

from foretype import ForetypeError
from foretype.blocklist import Blocklist, Term
from foretype.rules import Rules
from tests.support.snapshots import index_of

SHOP = [
    ("television stand", 90, {"tags": ["room:lounge"]}),
    ("tv guide", 50),
    ("telescope", 40),
    ("Telephone", 10, {"tags": ["room:hall"]}),
    ("old telegraph", 99),
]


@pytest.fixture(params=[1, 8])
def shop(request):
    return lambda rules, *blocked: index_of(
        SHOP, Blocklist(map(Term, blocked)), Rules.parse(rules), shards=request.param
    )


def test_a_pin_leads_at_its_prefix_and_while_the_typing_matches_it(shop):
    index = shop("pin: {te: [telephone, Gift card]}")
    assert index.suggest("Te", 3) == ["Telephone", "Gift card", "television stand"]
    assert index.suggest("tele", 2) == ["Telephone", "television stand"]
    assert index.suggest("teles") == ["telescope"]
    assert index.explain("te")[0].match == "pinned"


def test_a_pin_must_pass_the_filter(shop):
    index = shop("pin: {te: [telephone, Gift card]}")
    assert index.suggest("te", filters=["room:lounge"]) == ["television stand"]


def test_a_boost_multiplies_a_score_and_a_buried_phrase_comes_last(shop):
    index = shop("boost: {telephone: 5, old telegraph: 10}\nbury: television stand")
    assert index.suggest("tel") == ["Telephone", "telescope", "old telegraph", "television stand"]


def test_synonyms_go_both_ways_or_one(shop):
    both, one = shop("synonyms: [[tv, television]]"), shop("synonyms: [tv: television]")
    found = [(each.text, each.match) for each in both.explain("tv")]
    assert found == [("tv guide", "start"), ("television stand", "synonym")]
    assert one.suggest("tv st") == ["television stand"]
    assert both.suggest("television g") == ["tv guide"]
    assert one.suggest("television") == ["television stand"]


def test_an_empty_box_shows_nothing_unless_asked(shop):
    assert shop("").suggest("") == []
    index = shop("empty: [telescope, Sale]")
    assert index.suggest("") == index.suggest("  ") == ["telescope", "Sale"]
    assert index.suggest("t") == []


def test_the_blocklist_wins_over_every_rule(shop):
    rules = "pin: {tv: Big television}\nboost: {television stand: 9}\nsynonyms: [[tv, television]]"
    index = shop(rules + "\nempty: television sale", "television")
    assert (index.suggest("tv"), index.suggest("")) == (["tv guide"], [])


def test_the_threshold_for_typos(shop):
    assert shop("").suggest("teles") == ["telescope"]
    assert shop("typos_below: 2").suggest("teles", 2) == ["telescope", "television stand"]
    assert shop("typos_below: 0").suggest("telscope") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pins: {a: b}", "line 1: unknown section 'pins'"),
        ("boost:\n  tv: much", "line 2: a boost is a number"),
        ("boost: {tv: 2}\nbury: tv", "line 2: 'tv' is already"),
        ("pin:\n  tv: a\n  tv: b", "line 3: 'tv' is given twice"),
        ("empty: ['?']", "a letter or digit"),
        ("pin: [", "not valid YAML"),
        ("pin:\n\tgi: gift cards", "line 2: not valid YAML"),
        ("empty: " + "[" * 5000, "not valid YAML"),
        ("a" * 200_001, "the most is 200,000"),
    ],
    ids=range(9),
)
def test_mistakes_are_named(text, message):
    with pytest.raises(ForetypeError, match=message):
        Rules.parse(text)


def test_a_pin_holds_for_every_way_to_type_its_prefix():
    index = index_of([("tshark", 5)], rules=Rules.parse("pin: {t-sh: summer tops}"))
    assert [index.suggest(typed)[0] for typed in ("t-sh", "t sh", "tsh")] == ["summer tops"] * 3


def test_a_phrase_cannot_be_boosted_in_one_spelling_and_buried_in_another():
    with pytest.raises(ForetypeError, match="line 2: 'Red Scarf' is already boosted or buried"):
        Rules.parse("boost: {red scarf: 2}\nbury: [Red Scarf]")


def test_a_market_has_the_general_rules_and_its_own(shop):
    index = shop(
        """
        pin: {te: gift card}
        bury: telescope
        empty: sale
        markets:
          DE: {pin: {te: teekanne}, boost: {Telescope: 9}, synonyms: [[fernseher, tv]]}
          fr: {empty: soldes}
        """
    )
    assert index.suggest("te", 3, market="de") == ["teekanne", "gift card", "telescope"]
    assert index.suggest("fernseher", market="De") == ["tv guide"]
    assert index.suggest("te", market="fr")[::4] == index.suggest("te")[::4]
    assert index.suggest("te")[::4] == ["gift card", "telescope"]
    assert [index.suggest("", market=m) for m in ("de", "fr", None)] == [
        ["sale"],
        ["soldes"],
        ["sale"],
    ]


def test_a_whole_tag_is_boosted_on_top_of_a_phrases_own_factor(shop):
    index = shop("boost_all:\n  Room:Hall: 3\n  room:lounge: 0.1\nboost: {telephone: 2}")
    scores = [(row.text, row.score) for row in index.explain("tele", 3)]
    assert scores == [("Telephone", 60), ("telescope", 40), ("television stand", 9)]
    index = shop("markets: {de: {boost_all: {'room:hall': 99}}}\npin: {tv: telephone}")
    assert index.suggest("tele", 1, market="de") == ["Telephone"]
    assert index.explain("tv", market="de")[0].score == 990
    assert index.suggest("tele", 1) == ["television stand"]
    buried = shop("boost_all: {'room:hall': 99}\nbury: telephone")
    assert buried.suggest("tele")[-1] == "Telephone"


def test_a_redirect_is_a_suggestion_with_a_link(shop):
    rules = "redirect: {Returns: /help/returns, tv guide: 'https://example.org/tv?a=1'}"
    index = shop(rules)
    for typed in "retu", "returns":
        assert [(row.text, row.url) for row in index.explain(typed)] == [
            ("Returns", "/help/returns")
        ]
    assert index.explain("gui")[0].url == "https://example.org/tv?a=1"
    assert shop(rules, "returns").suggest("retu") == []


def test_scheduled_rules_hold_from_their_first_day_through_their_last():
    rules = Rules.parse("""
        boost: {lamp: 2}
        markets: {de: {pin: {la: lampe}}}
        scheduled:
          - from: 1970-01-02
            until: 1970-01-03
            boost: {Lamp: 9}
            markets: {de: {pin: {la: laterne}}}
          - {until: 1970-01-01T02:00+01:00, pin: {la: lava}}
    """)
    day = 86400
    assert [rules.next_change(now) for now in (0, 3600, day)] == [3600, day, 3 * day]
    assert rules.at(3599).pins == {"la": ["lava"]}
    for now in 3600, day - 1, 3 * day:
        assert rules.at(now) == Rules.parse("boost: {lamp: 2}\nmarkets: {de: {pin: {la: lampe}}}")
    for now in day, 3 * day - 1:
        german = rules.at(now).by_market()["de"]
        assert (german.factors, german.pins) == ({"Lamp": 9}, {"la": ["laterne", "lampe"]})


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("redirect: {a: 'javascript:alert(1)'}", "a redirect leads to"),
        ("redirect: {a: //elsewhere.example}", "a redirect leads to"),
        ("redirect: {a: [/b]}", "a redirect leads to"),
        ("boost_all: {acme: 2}", "a tag and its value"),
        ("scheduled: [{pin: {ab: c}}]", "need `from`"),
        ("scheduled: [{from: 26/11/2027}]", "expected a date"),
        ("scheduled: [{from: 2027-11-26, until: 2027-11-25}]", "end before"),
        ("scheduled: [{from: 2027-11-26, typos_below: 2}]", "unknown section"),
    ],
)
def test_a_faulty_redirect_tag_or_date_is_refused(text, reason):
    with pytest.raises(ForetypeError, match=f"line 1: .*{reason}"):
        Rules.parse(text)
