"""Trends and catalogue changes reach a running node, and cost it only the answers they change."""

import shutil
import time

import pytest

from foretype import Index
from foretype.snapshot.reader import pack_snapshot
from foretype.store import open_store
from foretype.store.documents import CHANGES, TRENDS, pack_overlay
from tests.node.clusters import SHOP, TEXTS, Nodes, text_of
from tests.support.processes import Node, Visitors, suggest_path, wait_until
from tests.support.snapshots import write_snapshot
from tests.support.stores import block, changes_document, publish

TYPED = [*TEXTS, "xettle", "red ke", "red xettle", "parasok"]


class Overlays:
    def __init__(self, folder, shards=1, phrases=SHOP):
        self.store = folder / "store"
        self._scratch = (folder / f"overlay-{number}" for number in range(1000))
        publish(self.store, phrases, shards=shards)

    def trends(self, *phrases, lasting=600):
        document = pack_overlay(snapshot=self._packed(phrases), expires=time.time() + lasting)
        open_store(self.store).put(TRENDS, document)

    def changes(self, *added, removed=(), names=()):
        document = changes_document(self._packed(added), removed, names)
        open_store(self.store).put(CHANGES, document)

    def wait_until_served_by(self, node):
        expected = [*map(Index.open(self.store).suggest, TYPED)]
        wait_until(lambda: [*map(node.suggest, TYPED)] == expected)
        return dict(zip(TYPED, expected, strict=True))

    def _packed(self, phrases):
        write_snapshot(directory := next(self._scratch), phrases)
        return pack_snapshot(directory) if phrases else None


def test_a_trend_evicts_only_what_it_changes_and_is_not_logged(tmp_path):
    overlays = Overlays(tmp_path)
    with Node(overlays.store) as node:
        overlays.wait_until_served_by(node)
        overlays.trends(("sofa bed", 500))
        assert overlays.wait_until_served_by(node)["sof"][0] == "sofa bed"
        metrics = node.metrics()
        misses = (
            metrics['foretype_requests_total{status="200"}'] - metrics["foretype_cache_hits_total"]
        )
        assert misses == len(TYPED) + 1
        expected = {
            "foretype_overlay_evictions_total": 1,
            "foretype_overlay_updates_total": 1,
            'foretype_overlay_size{part="trends"}': 1,
            "foretype_swaps_total": 1,
        }
        assert {name: metrics[name] for name in expected} == expected

        overlays.trends(("sofa bed", 500), lasting=0.5)
        wait_until(lambda: "sofa bed" not in node.suggest("sof"))
        assert wait_until(lambda: not node.metrics()['foretype_overlay_size{part="trends"}'])
        assert node.log.count("Serving") == 1


def test_no_stale_answer_outlives_a_burst_of_changes_under_load(tmp_path):
    overlays = Overlays(tmp_path)
    with Node(overlays.store) as node, Visitors(node.port, TYPED, pause=0.001) as visitors:
        for number, text in enumerate(TEXTS):
            overlays.trends((f"{text} news", 500), ("sofa bed", 400))
            overlays.changes(removed=[str(number)])
            visitors.wait_for_more(10)
            if number == 5:
                block(overlays.store, "bed")
        assert "sofa bed" not in overlays.wait_until_served_by(node)["sof"]
    assert not visitors.failures


@pytest.mark.parametrize("shards", [1, 2])
def test_products_come_and_go_in_cached_and_forwarded_answers(tmp_path, shards):
    overlays = Overlays(tmp_path, shards)
    parasol = "parasol", 1, {"kind": "product", "id": "new"}
    with Nodes(overlays.store, tmp_path / "shards.yaml", shards, 1) as nodes:
        for node in nodes.start().running():
            assert "blue kettle" in overlays.wait_until_served_by(node)["xettle"]
        overlays.changes(parasol, removed=["8"])
        overlays.trends(("Red Lamp", 500))
        for node in nodes.running():
            answers = overlays.wait_until_served_by(node)
            assert "blue kettle" not in answers["xettle"] + answers["ket"] + answers["blu"]
            assert (answers["parasok"], answers["red"][0]) == (["parasol"], "red lamp")
            metrics = node.metrics()
            sizes = [f'foretype_overlay_size{{part="{p}_products"}}' for p in ("added", "removed")]
            assert [metrics[size] for size in sizes] == [1, 1]

        # Once the nodes are in step again, forwarded answers are cached again.
        def forwarded_in_a_round():
            before = nodes.total("forwarded_requests")
            for node in nodes.running():
                overlays.wait_until_served_by(node)
            return nodes.total("forwarded_requests") - before

        assert wait_until(lambda: forwarded_in_a_round() == 0)


def test_a_lagging_shard_brings_back_no_spelling_of_a_removed_product(tmp_path):
    word = text_of(1)
    phrases = [
        (f"{word} Café-Set", 9, {"kind": "product", "id": "1"}),
        (f"{word} cafe set", 8, {"kind": "query"}),
        (f"{word} cafeset", 7, {"kind": "query"}),
        (f"{word} Acme", 6, {"kind": "brand"}),
        (f"{word} Twin", 5, {"kind": "product", "id": "2"}),
        (f"{word} T shirt", 4, {"kind": "product", "id": "3"}),
        (f"{word} mug", 3, {"kind": "query"}),
    ]
    overlays = Overlays(tmp_path, 2, phrases)
    stuck = shutil.copytree(overlays.store, tmp_path / "stuck")
    renamed = f"{word} T-shirt", 4, {"kind": "product", "id": "3"}
    names = [f"{word} {name}" for name in ("Café-Set", "Acme", "Twin", "T shirt")]
    overlays.changes(renamed, removed=["1", "3"], names=names)
    expected = [f"{word} {name}" for name in ("Acme", "Twin", "T-shirt", "mug")]
    assert Index.open(overlays.store).suggest(word) == expected

    with Nodes(overlays.store, tmp_path / "shards.yaml", 2, 1) as nodes:
        asker = nodes.start((1, 0), store=stuck).start((0, 0))[0, 0]
        assert asker.suggest(word) == expected
        detailed = asker.get(suggest_path(word, detail="true")).json["suggestions"]
        assert [row["text"] for row in detailed] == expected
