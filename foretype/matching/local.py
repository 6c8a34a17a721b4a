"""Answers questions from a shard that is mapped here, with the blocklist and the rules applied."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Self

import numpy as np

from foretype.engine.best import KEY_MASK, PHRASE_SHIFT, TIER_SHIFT, phrase_in
from foretype.engine.tables import is_visible
from foretype.engine.tiers import BURIED, HIDDEN, START, TYPO
from foretype.matching import filters
from foretype.matching.corrections import corrections
from foretype.matching.hiding import Hiding
from foretype.matching.questions import SPELLED_RIGHT, WHOLE_PHRASE, Hit, Question
from foretype.matching.ranking import Scores, best_of, texts_of, weights_of
from foretype.matching.whole import whole_phrase
from foretype.rules import BURY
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
        self._rules = factors
        self._reweighed: _Reweighed | None = None
        if previous and previous._rules == factors:
            self._reweighed = previous._reweighed
        elif factors:
            self._reweighed = _Reweighed(shard, factors)
        # The same few pins and trends are asked for again and again.
        self._whole_phrase = lru_cache(1024)(partial(whole_phrase, shard))
        self._visible_by_filters: dict[tuple[str, ...], Bitmap | None] = {}

    def ask(self, question: Question) -> list[Hit]:
        text, edits, limit, conditions, detail = question
        shard, keys = self.shard, read(text)
        visible = self._visible_with(conditions) if conditions else self.hiding.visible
        if edits == SPELLED_RIGHT:
            return [_HIDDEN] if len(shard.starting_with(keys[0][0])) else []
        if edits == WHOLE_PHRASE:
            if (phrase := self._whole_phrase(text)) is None:
                return []
            if visible is None or not is_visible(visible, phrase):
                return [_HIDDEN]
            return self._hits(array("q", [phrase << PHRASE_SHIFT]), [(b"", ())], detail)

        if visible is None or not keys:
            return []
        if edits:
            keys = [*corrections(shard, keys[0], edits)]
        elif shard.of_shards > 1:
            keys = [k for k in keys if shard_of(k[0].decode(), shard.of_shards) == shard.number]
        tier = TYPO if edits else START
        scores = best_of(shard, keys, tier, limit, visible)
        if scores and (reweighed := self._reweighed):
            moved = best_of(reweighed.shard, keys, tier, len(reweighed.factors) + 1, visible)
            if moved:
                # Those that were buried or lowered leave their places to others.
                room = limit
                while len(scores) == room and reweighed.count_unlowered(scores) < limit:
                    scores = best_of(shard, keys, tier, room := 2 * room, visible)
                return sorted(self._hits(array("q", {*scores, *moved}), keys, detail))[:limit]
        return self._hits(scores, keys, detail)

    def _hits(self, scores: Scores, keys: Sequence[Key], detail: bool) -> list[Hit]:
        shard, hits = self.shard, []
        factors = self._reweighed.factors if self._reweighed else None
        texts, weights = texts_of(shard, scores), weights_of(shard, scores)
        for score, text, weight in zip(scores, texts, weights, strict=True):
            tier = score >> TIER_SHIFT
            if factors and (factor := factors.get(phrase_in(score))) is not None:
                tier, weight = (
                    (tier + BURIED, weight) if factor == BURY else (tier, weight * factor)
                )
            details = shard.details(phrase_in(score)) if detail else None
            hits.append(_hit((tier, -weight, text, keys[score & KEY_MASK][0], details)))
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


class _Reweighed:
    """A boost breaks the order by weight, so those few phrases are searched apart."""

    def __init__(self, shard: Shard, factors: dict[str, float]) -> None:
        phrases = {whole_phrase(shard, text): factor for text, factor in factors.items()}
        self.factors = {phrase: factor for phrase, factor in phrases.items() if phrase is not None}
        self.shard = shard.only(np.array([*self.factors], np.int64))

    def count_unlowered(self, scores: Scores) -> int:
        return sum(self.factors.get(phrase_in(score), 1) >= 1 for score in scores)
