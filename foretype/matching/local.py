"""Answers questions from a shard that is mapped here, with the blocklist and the rules applied."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Self

from foretype.engine.best import KEY_MASK, PHRASE_SHIFT, TIER_SHIFT, phrase_in
from foretype.engine.tables import is_visible
from foretype.engine.tiers import HIDDEN, START, TYPO
from foretype.matching import filters
from foretype.matching.corrections import corrections
from foretype.matching.hiding import Hiding
from foretype.matching.questions import SPELLED_RIGHT, WHOLE_PHRASE, Hit, Question
from foretype.matching.ranking import Scores, best_of, texts_of, weights_of
from foretype.matching.reweighing import Reweighing
from foretype.matching.whole import whole_phrase
from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bitmap
from foretype.snapshot.shard import Shard
from foretype.text.keys import Key, read
from foretype.text.routing import shard_of

_FILTER_BYTES = 8 << 20
_HIDDEN = Hit(HIDDEN, 0, "", b"", None)
_hit = partial(tuple.__new__, Hit)  # three times quicker than calling Hit


class LocalShard:
    def __init__(
        self, shard: Shard, hiding: Hiding, factors: dict[str, float], previous: Self | None = None
    ) -> None:
        self.shard = shard
        self.hiding = hiding
        self._reweighing: Reweighing | None = previous._reweighing if previous else None
        if not (self._reweighing and self._reweighing.factors == factors):
            self._reweighing = Reweighing(shard, factors) if factors else None
        # The same few pins and trends are asked for again and again.
        self._whole_phrase = lru_cache(1024)(partial(whole_phrase, shard))
        self._visible_by_filters: dict[tuple[str, ...], Bitmap | None] = {}

    def ask(self, question: Question) -> list[Hit]:
        text, edits, limit, conditions, detail = question
        shard = self.shard
        visible = self._visible_with(conditions) if conditions else self.hiding.visible
        if edits == WHOLE_PHRASE:
            if (phrase := self._whole_phrase(text)) is None:
                return []
            if visible is None or not is_visible(visible, phrase):
                return [_HIDDEN]
            return self._hits(array("q", [phrase << PHRASE_SHIFT]), [(b"", ())], detail)

        keys = read(text)
        if edits == SPELLED_RIGHT:
            return [_HIDDEN] if len(shard.starting_with(keys[0][0])) else []
        if visible is None or not keys:
            return []
        if edits:
            keys = [*corrections(shard, keys[0], edits)]
        elif shard.of_shards > 1:
            keys = [k for k in keys if shard_of(k[0].decode(), shard.of_shards) == shard.number]
        tier = TYPO if edits else START
        if self._reweighing:
            scores = self._reweighing.contenders(keys, tier, limit, visible)
            return sorted(self._hits(scores, keys, detail))[:limit]
        return self._hits(best_of(shard, keys, tier, limit, visible), keys, detail)

    def _hits(self, scores: Scores, keys: Sequence[Key], detail: bool) -> list[Hit]:
        shard, hits = self.shard, []
        changes = self._reweighing.changes if self._reweighing else None
        texts, weights = texts_of(shard, scores), weights_of(shard, scores)
        for score, text, weight in zip(scores, texts, weights, strict=True):
            tier, negative_weight = score >> TIER_SHIFT, -weight
            if changes and (change := changes.get(phrase_in(score))):
                tier, negative_weight = tier + change[0], change[1]
            details = shard.details(phrase_in(score)) if detail else None
            hits.append(_hit((tier, negative_weight, text, keys[score & KEY_MASK][0], details)))
        return hits

    def _visible_with(self, conditions: tuple[str, ...]) -> Bitmap | None:
        """None if nothing passes."""
        known = self._visible_by_filters
        with suppress(KeyError):
            return known[conditions]
        passed = filters.passing(self.shard, conditions) & ~self.hiding.hidden
        size = max(bitmaps.size_for(self.shard.phrases), 1 << 15)
        if len(known) * size * self.shard.of_shards >= _FILTER_BYTES:
            known.clear()
        visible = known[conditions] = passed.data if passed.any() else None
        return visible
