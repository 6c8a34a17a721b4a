"""One snapshot, seen through a blocklist, an editor's rules and overlays."""

import math
import time
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError
from foretype.offers import Offers, OfferTable
from foretype.overlay import CatalogChanges, Trends
from foretype.rules import Rules
from foretype.search.completions import Completer
from foretype.search.coordinator import Coordinator
from foretype.search.fanout import Replies
from foretype.search.invalidation import MayDiffer, changes_between
from foretype.search.layers import Layers
from foretype.search.request import Hit, Request, Result, ShardQuery
from foretype.search.searcher import ShardSearcher
from foretype.snapshot import bitmaps
from foretype.snapshot.reader import Snapshot
from foretype.store import open_store
from foretype.suggestion import Suggestion
from foretype.text.folding import fold
from foretype.text.routing import shard_of
from foretype.text.spelling import tidy_all

if TYPE_CHECKING:
    from foretype.following.following_index import FollowingIndex


class Index:
    """Answers searches. It never changes and caches no answers, so threads can share it."""

    def __init__(
        self,
        snapshot: Snapshot,
        blocklist: Blocklist | None = None,
        rules: Rules | None = None,
        trends: Trends | None = None,
        changes: CatalogChanges | None = None,
        previous: Index | None = None,
        offers: OfferTable | None = None,
        updates: OfferTable | None = None,
    ) -> None:
        """With the `previous` index at hand, only what differs from it is worked out again."""
        manifest = snapshot.manifest
        self.snapshot = snapshot
        self.version = manifest.version
        self.blocklist = blocklist or Blocklist()
        if previous:
            self.blocklist.build_on(previous.blocklist)
        now, rules = time.time(), rules or Rules()
        self.rules = rules.at(now)
        self.trends = trends if trends and trends.expires > now else None
        self.expires = min(rules.next_change(now), self.trends.expires if self.trends else math.inf)
        """When its trends run out, or a scheduled rule starts or ends."""
        self.changes = (changes or CatalogChanges()).for_version(self.version)
        self.offers = Offers(offers, updates)
        added = self.changes.added
        self.tags = tuple(sorted({*manifest.tags, *(added.manifest.tags if added else ())}))
        """The names that filters can use."""
        layers = previous.layers if previous else None
        self.layers: Layers = Layers(
            self.blocklist, self.rules, self.trends, self.changes, self.offers, layers
        )
        before = previous._searchers if previous and previous.snapshot is snapshot else {}
        self._searchers: dict[int, ShardSearcher] = {}
        for number, shard in snapshot.shards.items():
            products, old = snapshot.products.get(number), before.get(number)
            self._searchers[number] = ShardSearcher(
                shard, products, self.blocklist, self.rules, self.changes, self.offers, old
            )
        by_number = [*map(self._searchers.get, range(len(manifest.shards)))]
        earlier = previous._completer if previous and previous.snapshot is snapshot else None
        self._completer: Completer | None = None
        if manifest.completions:
            self._completer = Completer(snapshot, self.layers, earlier)
        self._coordinator = Coordinator(
            by_number, self.layers, self.tags, manifest, snapshot.lexicon, self._completer
        )

    @staticmethod
    def open(store: str | PathLike[str]) -> Index:
        """The store's live version, with its blocklist, rules and overlays as they are now."""
        opened = open_store(store)
        index = Index(opened.served_snapshot(), **opened.documents())
        index.snapshot.warm()
        return index

    @staticmethod
    def follow(
        store: str | PathLike[str], *, cache_dir: str | PathLike[str] | None = None
    ) -> FollowingIndex:
        """Like `open`, but what it returns keeps up with the store, also after a fork."""
        from foretype.following.following_index import FollowingIndex  # which imports this module

        return FollowingIndex(store, None if cache_dir is None else Path(cache_dir))

    def search(self, request: Request, heard: Iterable[Replies] | None = None) -> Result:
        """Answers any call. It raises ShardsNeeded where a shard is not open here.

        A node then asks the shards, and calls again with all that it has `heard` from them.
        """
        return self._coordinator.search(request, None if heard is None else iter(heard))

    def suggest(
        self, text: str, limit: int = 10, filters: Sequence[str] = (), market: str | None = None
    ) -> list[str]:
        return self.search(Request(text, limit, filters, False, None, market)).texts()

    def explain(
        self, text: str, limit: int = 10, filters: Sequence[str] = (), market: str | None = None
    ) -> list[Suggestion]:
        """What `suggest` gives, with each suggestion's kind, score and way of matching."""
        result = self.search(Request(text, limit, filters, detail=True, market=market))
        return [Suggestion.of(hit, result) for hit in result.suggestions]

    def products(
        self, text: str, limit: int = 3, filters: Sequence[str] = (), market: str | None = None
    ) -> list[Suggestion]:
        """`explain` among products alone."""
        result = self.search(Request(text, None, filters, products=max(limit, 1), market=market))
        return [Suggestion.of(hit, result) for hit in result.products]

    def ask(self, shard: int, query: ShardQuery) -> list[Hit]:
        """One shard's share of a search."""
        return self._searcher(shard).ask(query)

    def weight_of(self, text: str) -> float | None:
        """The weight that the build gave the phrase spelled so, if the snapshot has it."""
        if not (key := fold(text)):
            return None
        shard = self._searcher(shard_of(key, len(self.snapshot.manifest.shards))).shard
        phrase = shard.phrase_spelled(tidy_all([text])[0])
        return None if phrase is None else shard.weight(phrase)

    def hidden(self, limit: int) -> tuple[int, list[str]]:
        """How many phrases and titles the blocklist hides, and the heaviest of them."""
        hidden, weights = set[str](), dict[str, float]()
        for searcher in self.searchers():
            shard, phrases = searcher.shard, bitmaps.members(searcher.hiding.blocked).tolist()
            hidden.update(texts := shard.texts(phrases))
            weights.update(zip(texts, map(shard.weight, phrases[:limit]), strict=False))
        return len(hidden), sorted(weights, key=lambda text: (-weights[text], text))[:limit]

    def searchers(self) -> list[ShardSearcher]:
        """One for each shard that is open here: of the phrases, and then of the products."""
        own = self._searchers.values()
        return [*own, *(each.products for each in own if each.products is not None)]

    def is_edited_like(self, other: Index) -> bool:
        """Whether both have the same blocklist and rules."""
        return self.layers.is_edited_like(other.layers)

    def changes_since(self, old: Index) -> MayDiffer | None:
        """If only overlays changed, a test of whether an answer of `old` may now be different."""
        if self.snapshot is not old.snapshot or self.tags != old.tags:
            return None
        searchers = [(new, old._searchers[number]) for number, new in self._searchers.items()]
        return changes_between(old.layers, self.layers, searchers, self.snapshot.lexicon)

    def _searcher(self, shard: int) -> ShardSearcher:
        if shard not in self._searchers:
            raise ForetypeError(f"shard {shard} of version {self.version} is not open here")
        return self._searchers[shard]
