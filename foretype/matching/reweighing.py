"""The phrases of one shard that the rules boost or bury.

That breaks the order by weight, on which the search relies, so those few are searched apart.
"""

from collections.abc import Sequence

import numpy as np

from foretype.engine.best import TIER_SHIFT, phrase_in
from foretype.engine.tiers import BURIED
from foretype.matching.ranking import Scores, best_of
from foretype.matching.whole import whole_phrase
from foretype.rules import BURY
from foretype.snapshot.bitmaps import Bitmap
from foretype.snapshot.shard import Shard
from foretype.text.keys import Key


class Reweighing:
    def __init__(self, shard: Shard, factors: dict[str, float]) -> None:
        self.factors = factors
        self.changes: dict[int, tuple[int, float, str]] = {}
        """By phrase: what its tier gains, its negative weight and its text, which order it."""
        self._lowered: set[int] = set()
        for text, factor in factors.items():
            if (phrase := whole_phrase(shard, text)) is not None:
                gain, weight = (BURIED, 1) if factor == BURY else (0, factor)
                [shown] = shard.texts([phrase])
                self.changes[phrase] = gain, -weight * shard.weight(phrase), shown
                if factor < 1:
                    self._lowered.add(phrase)
        self._shard = shard
        self._changed = shard.only(np.array([*self.changes], np.int64))

    def contenders(self, keys: Sequence[Key], tier: int, limit: int, visible: Bitmap) -> Scores:
        """Matches in no order, among which are the best `limit` by their new weights."""
        scores = best_of(self._shard, keys, tier, limit, visible)
        changed = scores and best_of(self._changed, keys, tier, len(self.changes) + 1, visible)
        if not changed:
            return scores
        # Those that were buried or lowered leave their places to others.
        room = limit
        while len(scores) == room and len({*map(phrase_in, scores)} - self._lowered) < limit:
            scores = best_of(self._shard, keys, tier, room := 2 * room, visible)
        scores.extend({*sorted(changed, key=self._place)[:limit]} - {*scores})
        return scores

    def _place(self, score: int) -> tuple[int, float, str]:
        gain, negative_weight, text = self.changes[phrase_in(score)]
        return (score >> TIER_SHIFT) + gain, negative_weight, text
