import random
import time
from pathlib import Path

import pytest

from foretype import Index, Request
from foretype.blocklist import Blocklist, Term
from foretype.errors import SnapshotError
from foretype.overlay import CatalogChanges, Trends
from foretype.rules import Rules
from foretype.snapshot.reader import Snapshot, pack_snapshot
from tests.support.snapshots import index_of, snapshot_of, write_snapshot


def product(text, weight, number, *tags):
    return text, weight, {"kind": "product", "id": number, "url": f"/{number}", "tags": [*tags]}


SHOP = [
    *[(f"red thing {number}", 100 - number) for number in range(12)],
    product("Red Kettle", 5, "k", "room:kitchen"),
    product("Blue Lamp", 4, "l", "room:hall"),
]


def trends(*phrases, lasting=600):
    return Trends(snapshot_of(phrases), time.time() + lasting)


def changes(*added, ids=(), texts=()):
    return CatalogChanges(snapshot_of(added) if added else None, frozenset(ids), frozenset(texts))


@pytest.fixture(params=[1, 8])
def shop(request):
    return lambda **layers: index_of(SHOP, shards=request.param, **layers)


def test_trends_merge_by_score_and_take_at_most_three_rows(shop):
    rising = trends(("red a", 500), ("red b", 99.5), ("red c", 98.5), ("red d", 98.4))
    assert shop(trends=rising).suggest("red", 7) == [
        *["red a", "red thing 0", "red b", "red thing 1", "red c", "red thing 2", "red thing 3"]
    ]


def test_synonyms_do_not_widen_the_room_for_trends(shop):
    rising = trends(*[(f"{word} {n}", 500) for word in ("red", "ruby") for n in range(3)])
    answer = shop(trends=rising, rules=Rules.parse("synonyms: [[red, ruby]]")).suggest("red")
    assert sum("thing" not in text for text in answer) == 3


def test_a_lifted_phrase_shows_once_as_it_was_published(shop):
    first, *others = shop(trends=trends(("red kettle", 500))).explain("red")
    assert (first.text, first.kind, first.url, first.score) == ("Red Kettle", "product", "/k", 500)
    assert all("thing" in each.text for each in others)


def test_expired_blocked_buried_and_filtered_trends_do_not_lead(shop):
    rising, usual = trends(("red alert", 500)), shop().suggest("red")
    assert shop(trends=trends(("red alert", 500), lasting=-1)).suggest("red") == usual
    assert shop(trends=rising, blocklist=Blocklist([Term("alert")])).suggest("red") == usual
    assert shop(trends=rising, rules=Rules.parse("bury: red alert")).suggest("red") == usual
    assert shop(trends=rising).suggest("red", filters=["-room:hall"]) == usual


def test_a_new_product_is_found_in_every_way(shop):
    index = shop(changes=changes(product("Green Teapot", 1, "t", "size:big")))
    for text in "gre", "teap", "teapot gr", "gren teap":
        assert index.suggest(text) == ["Green Teapot"]
    assert index.products("tea", filters=["size:big"])[0].id == "t"
    assert index.suggest("tea", filters=["room:hall"]) == []


def test_a_removed_name_takes_its_queries_along_and_spares_a_namesake():
    phrases = [("kettle", 3), ("Keto", 2, {"kind": "brand"}), product("Kelp", 1, "twin")]
    index = index_of(phrases, changes=changes(ids=["other"], texts=["Kettle", "Keto", "Kelp"]))
    assert index.suggest("ke") == ["Keto", "Kelp"]


def test_a_removed_product_returns_by_no_trend_pin_or_typo(shop):
    rules = Rules.parse("pin: {ke: Red Kettle}\nempty: Red Kettle")
    index = shop(changes=changes(ids=["k"]), trends=trends(("red kettle", 500)), rules=rules)
    for text in "", "ke", "red k", "red", "red ketle":
        assert "Red Kettle" not in index.suggest(text)


def test_a_pin_does_not_bring_back_a_product_that_a_build_has_dropped():
    rules = Rules.parse("pin: {ke: Red Kettle}\nempty: Red Kettle")
    before = index_of([("lamp", 1)], rules=rules)
    index = Index(before.snapshot, rules=rules, changes=changes(texts=["red-kettle"]))
    assert (before.suggest("ke"), index.suggest("ke"), index.suggest("")) == (
        ["Red Kettle"],
        [],
        [],
    )
    assert index.changes_since(before) is None


def test_a_renamed_product_loses_its_old_name_and_an_unchanged_one_keeps_its_weight(shop):
    both = changes(product("Red Boiler", 1, "k"), product("blue lamp", 1, "l"), ids=["k", "l"])
    index = shop(changes=both)
    assert [each.text for each in index.products("red")] == ["Red Boiler"]
    assert [(each.text, each.score) for each in index.explain("blue")] == [("Blue Lamp", 4)]


def test_a_site_can_start_empty():
    assert index_of([]).suggest("red kettle sale") == []
    assert index_of([], trends=trends(("red alert", 5))).suggest("re") == ["red alert"]


def test_weight_of(shop):
    assert [*map(shop().weight_of, ["RED  kettle", "red", "?"])] == [5, None, None]


def test_every_answer_that_changes_is_reported_and_most_others_are_not():
    chance = random.Random(1)
    words = ["red", "ruby", "lamp", "kettle", "blue", "sofa", "áo", "カメラ", "t-shirt", "desk"]
    names = sorted({" ".join(chance.sample(words, 2)) for _ in range(60)})
    typed = [name[:cut] for name in names for cut in (2, 4, 7, 20)] + ["ketle", "sofa lmap", ""]
    snapshot = snapshot_of([product(name, 10, name) for name in names[::2]])
    rules, old, spared = Rules.parse("synonyms: [[red, ruby]]"), None, 0
    for _ in range(30):
        added, rising, gone = chance.sample(names, 3)
        catalog = changes(product(added, 1, added), ids=[gone])
        if old and chance.random() < 0.5:
            catalog = old.changes
        new = Index(snapshot, None, rules, trends((rising, 50)), catalog, previous=old)
        afresh = Index(snapshot, None, rules, new.trends, catalog)
        may_differ = old and new.changes_since(old)
        for text in typed if old else ():
            assert new.explain(text) == afresh.explain(text)
            assert new.suggest(text) == [each.text for each in new.explain(text)]
            if not may_differ(Request(text), old.search(Request(text)).tried_typos):
                assert new.explain(text) == old.explain(text)
                spared += 1
        old = new
    assert spared > 10 * len(typed)
    assert Index(snapshot, Blocklist([Term("red")]), rules).changes_since(old) is None


def test_a_packed_snapshot_opens_unless_it_is_damaged(tmp_path: Path):
    write_snapshot(tmp_path, SHOP)
    blob = pack_snapshot(tmp_path)
    assert Index(Snapshot.unpack(blob)).suggest("blu") == ["Blue Lamp"]
    for damaged in blob[:-1], blob[:900] + bytes([blob[900] ^ 1]) + blob[901:], b"":
        with pytest.raises(SnapshotError, match="damaged"):
            Snapshot.unpack(damaged)
