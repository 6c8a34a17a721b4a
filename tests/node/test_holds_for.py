"""The node's promise that an answer holds for longer texts, checked by asking for each."""

import random
import time

import orjson
import pytest

from foretype import Request
from foretype.overlay import CatalogChanges, Trends
from foretype.rules import Rules
from foretype_node.bodies import body_for
from tests.support.snapshots import index_of, snapshot_of

SANDALS = [(f"Sandals red {number:02}", 100 - number) for number in range(12)]


def answer(index, text, limit=10, products=None, **options):
    request = Request(text, limit, detail=True, products=products)
    return orjson.loads(body_for(request, index.search(request), index.layers, **options))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("", "sandals red 0"),
        ("pin: {sanda: sun hat}", "sand"),
        ("synonyms: [[red, ruby]]", "sandals re"),
        ("pin: {boots: sun hat}", "sandals red 0"),
    ],
)
def test_it_holds_until_a_rule_begins(rules, expected):
    assert answer(index_of(SANDALS, rules=Rules.parse(rules)), "Sa")["holds_for"] == expected


def test_a_short_or_degraded_list_promises_nothing():
    assert "holds_for" not in answer(index_of(SANDALS[:9]), "sa")
    assert "holds_for" not in answer(index_of(SANDALS), "sa", products=1)
    assert "holds_for" not in answer(index_of(SANDALS), "sa", degraded=True)


def test_the_promise_is_kept_under_random_rules_and_overlays():
    words = ["san", "Sand", "sandal", "sándal", "SANDALS", "red", "re-d", "r3.5", "q̣", "s'a", "c++"]
    promises = 0
    for seed in range(40):
        chance = random.Random(seed)

        def phrases(count, chance=chance):
            texts = (" ".join(chance.choices(words, k=chance.randint(1, 3))) for _ in range(count))
            product = {"kind": "product"}
            return [(text, chance.randint(1, 99), chance.choice([{}, product])) for text in texts]

        main = phrases(80)
        some = [text for text, *_ in chance.sample(main, 3)]
        rule = [
            f'pin: {{"{some[0][:5]}": "{some[1]}"}}',
            f'boost: {{"{some[0]}": 9}}',
            f'bury: ["{some[0]}"]',
            "synonyms: [[sand, red]]",
            "typos_below: 5",
        ][seed % 5]
        index = index_of(
            main,
            rules=Rules.parse(rule),
            trends=Trends(snapshot_of(phrases(5)), time.time() + 600) if seed % 3 == 0 else None,
            changes=CatalogChanges(snapshot_of(phrases(1)) if seed % 4 == 0 else None),
        )
        sizes = chance.randint(1, 3), chance.choice([None, 1])
        for text in {text[:length] for text, *_ in main for length in (2, 4, 7, 9)}:
            first = answer(index, text, *sizes)
            for length in range(len(text) + 1, len(first.get("holds_for", "")) + 1):
                longer = first["holds_for"][:length]
                marks = {"highlights": [[0, len(longer.rstrip())]]}
                for name in "suggestions", "products":
                    expected = [row | marks for row in first.get(name, [])]
                    assert answer(index, longer, *sizes).get(name, []) == expected
                promises += 1
    assert promises > 200
