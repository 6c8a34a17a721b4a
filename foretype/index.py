"""The lookup engine: one snapshot, seen through a blocklist, an editor's rules and overlays."""

import time
from collections.abc import Callable, Sequence
from os import PathLike

from foretype.blocklist import Blocklist
from foretype.engine.calls import compile_loops
from foretype.engine.tiers import START
from foretype.errors import ForetypeError
from foretype.matching.filters import checked
from foretype.matching.hiding import Hiding
from foretype.matching.layers import Layers
from foretype.matching.local import LocalShard
from foretype.matching.plan import Plan, Ranking, plan
from foretype.matching.questions import Hit, Question
from foretype.matching.ranking import best_of, texts_of
from foretype.matching.whole import whole_phrase
from foretype.overlay import CatalogChanges, Trends
from foretype.rules import Rules
from foretype.snapshot import bitmaps
from foretype.snapshot.layout import PRODUCT_TAG
from foretype.snapshot.reader import Snapshot
from foretype.store import open_store
from foretype.suggestion import Suggestion
from foretype.text.folding import fold
from foretype.text.keys import Key, read
from foretype.text.routing import shard_of
from foretype.text.spelling import tidy_all


class Index:
    """Never changes and caches no answers, so threads can share it."""

    def __init__(
        self,
        snapshot: Snapshot,
        blocklist: Blocklist | None = None,
        rules: Rules | None = None,
        trends: Trends | None = None,
        changes: CatalogChanges | None = None,
        previous: "Index | None" = None,
    ) -> None:
        """With the `previous` index at hand, only what differs from it is worked out again."""
        self.snapshot = snapshot
        self.version = snapshot.manifest.version
        self.blocklist = blocklist or Blocklist()
        self.rules = rules or Rules()
        self.trends = trends if trends and trends.expires > time.time() else None
        self.changes = (changes or CatalogChanges()).for_version(self.version)
        added = self.changes.added
        self.tags = sorted({*snapshot.manifest.tags, *(added.manifest.tags if added else ())})
        """The names that filters can use."""
        self._top = snapshot.manifest.top
        self._shard_count = len(snapshot.manifest.shards)
        layers = previous._layers if previous else None
        self._layers: Layers = Layers(self.blocklist, self.rules, self.trends, self.changes, layers)
        before = previous._shards if previous and previous.snapshot is snapshot else {}
        self._shards: dict[int, LocalShard] = {}
        for number, shard in snapshot.shards.items():
            old = before.get(number)
            hiding = Hiding(shard, self.blocklist, self.changes, old.hiding if old else None)
            self._shards[number] = LocalShard(shard, hiding, self.rules.factors, old)
        self._lone_shard = self._shards.get(0) if self._shard_count == 1 else None

    @staticmethod
    def open(store: str | PathLike[str]) -> "Index":
        """The store's live version, with its blocklist, rules and overlays as they are now."""
        compile_loops()
        opened = open_store(store)
        index = Index(opened.served_snapshot(), **opened.documents())
        index.snapshot.warm()
        return index

    def suggest(self, text: str, limit: int = 10, filters: Sequence[str] = ()) -> list[str]:
        texts = None if filters else self.direct(text, limit)
        if texts:
            return texts
        steps = self.plan(text, limit, filters, no_exact_match=texts is not None)
        return [hit.text for hit in self.run(steps).hits]

    def explain(self, text: str, limit: int = 10, filters: Sequence[str] = ()) -> list[Suggestion]:
        """What `suggest` gives, with each suggestion's kind, score and way of matching."""
        return Suggestion.all_of(self.run(self.plan(text, limit, filters, detail=True)))

    def products(self, text: str, limit: int = 3, filters: Sequence[str] = ()) -> list[Suggestion]:
        """`explain` among products alone."""
        ranking = self.run(self.plan(text, limit, filters, detail=True, products=True))
        return Suggestion.all_of(ranking)

    def direct(self, text: str, limit: int) -> list[str] | None:
        """The answer where one mapped shard settles it, as it nearly always does.

        An empty list says only that groups 1 to 3 have nothing, and None that it takes a plan.
        """
        keys, layers = read(text), self._layers
        local = self._lone_shard or self._owner_of(keys)
        if not keys or local is None:
            return None
        if not 0 < limit <= self._top:
            limit = self._clamp(limit)
        shard, rival = local.shard, layers.rival(keys) if layers.exist else None
        letters, accents = keys[0]
        if not accents and len(keys) == 1:
            texts = shard.answer(letters, local.hiding.spoiled, rival)
            if texts and len(texts) >= limit:
                return texts[:limit]
        if rival is not None:
            return None
        texts = texts_of(shard, best_of(shard, keys, START, limit, local.hiding.visible))
        return None if 0 < len(texts) < layers.rules.typos_below else texts

    def plan(
        self,
        text: str,
        limit: int = 10,
        filters: Sequence[str] = (),
        *,
        detail: bool = False,
        products: bool = False,
        no_exact_match: bool = False,
    ) -> Plan:
        """Any lookup, as steps for `run`, or for a node that has to ask others."""
        conditions = checked(filters, self.tags) if filters else ()
        if products:
            conditions += (PRODUCT_TAG,)
        question = Question(text, 0, self._clamp(limit), conditions, detail)
        return plan(question, self._shard_count, self._layers, no_exact_match)

    def run(self, steps: Plan) -> Ranking:
        try:
            asks = next(steps)
            while True:
                asks = steps.send([self.ask(shard, question) for shard, question in asks])
        except StopIteration as finished:
            ranking: Ranking = finished.value
            return ranking

    def ask(self, shard: int, question: Question) -> list[Hit]:
        return self._local(shard).ask(question)

    def is_unaltered(self, text: str) -> bool:
        """Whether no rule or overlay can touch the exact matches of this typed text."""
        return self._layers.rival(read(text)) is None

    def weight_of(self, text: str) -> float | None:
        """The weight that the build gave the phrase spelled so, if the snapshot has it."""
        if not (key := fold(text)):
            return None
        shard = self._local(shard_of(key, self._shard_count)).shard
        phrase = whole_phrase(shard, *tidy_all([text]))
        return None if phrase is None else shard.weight(phrase)

    def hidden(self, limit: int) -> tuple[int, list[str]]:
        """How many phrases the blocklist hides, and the heaviest of them."""
        weights: dict[str, float] = {}
        for local in self._shards.values():
            shard, phrases = local.shard, bitmaps.members(local.hiding.blocked).tolist()
            weights.update(zip(shard.texts(phrases), map(shard.weight, phrases), strict=True))
        return len(weights), sorted(weights, key=lambda text: (-weights[text], text))[:limit]

    def is_edited_like(self, other: "Index") -> bool:
        """Whether both have the same blocklist and rules."""
        return self._layers.is_edited_like(other._layers)

    def changes_since(self, old: "Index") -> Callable[[str, bool], bool] | None:
        """If only overlays changed, a test of whether an answer of `old` may now be different.

        It takes the typed text, and whether that answer tried typos or asked another node.
        """
        if self.snapshot is not old.snapshot or self.tags != old.tags:
            return None
        toggled = [
            text
            for number, local in self._shards.items()
            for text in local.shard.texts(local.hiding.removed ^ old._shards[number].hiding.removed)
        ]
        return self._layers.changes_since(old._layers, toggled)

    def _owner_of(self, keys: Sequence[Key]) -> LocalShard | None:
        owners = {shard_of(letters.decode(), self._shard_count) for letters, _ in keys}
        return self._shards.get(owners.pop()) if len(owners) == 1 else None

    def _local(self, shard: int) -> LocalShard:
        if shard not in self._shards:
            raise ForetypeError(f"shard {shard} of version {self.version} is not open here")
        return self._shards[shard]

    def _clamp(self, limit: int) -> int:
        return max(1, min(limit, self._top))
