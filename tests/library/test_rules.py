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
    assert found == [("television stand", "synonym"), ("tv guide", "start")]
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
