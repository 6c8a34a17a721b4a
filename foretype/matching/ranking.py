"""The best phrases of one shard for some keys, as the engine's scores."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from typing import TypeAlias

from foretype.engine.best import TIER_SHIFT, VACANT
from foretype.engine.calls import loops, room_for, scratch
from foretype.engine.tiers import PENDING, START
from foretype.engine.utf8 import LONGEST_LETTER
from foretype.snapshot.bitmaps import Bitmap
from foretype.snapshot.layout import PLACE_SHIFT
from foretype.snapshot.shard import Shard
from foretype.text.keys import Key, without_pending_letters
from foretype.text.spelling import MAX_LENGTH

Scores: TypeAlias = "array[int]"

_LONGEST_LINE = LONGEST_LETTER * MAX_LENGTH + 1
_WEIGHT = array("d", [0])
_VACANCY = array("q", [VACANT])
_NO_ACCENTS = array("q")


def best_of(shard: Shard, keys: Sequence[Key], tier: int, limit: int, visible: Bitmap) -> Scores:
    """Of two keys that match a phrase equally well, the first counts."""
    best = _VACANCY * limit
    base = tier << TIER_SHIFT
    for key in keys:
        _match(shard, key, base, visible, best)
        base += 1
    return best if best[-1] != VACANT else best[: bisect_left(best, VACANT)]


def _match(shard: Shard, key: Key, base: int, visible: Bitmap, best: Scores) -> None:
    letters, accents = key
    packed = _NO_ACCENTS
    if accents:
        packed = array("q", sorted([end << PLACE_SHIFT | accent for end, accent in accents]))
    loops.match(shard.tables, letters, packed, base, visible, scratch.any_order, best)
    may_be_pending = not letters.isascii() and base >> TIER_SHIFT == START
    if may_be_pending and (settled := without_pending_letters(key)):
        _match(shard, settled, base + (PENDING << TIER_SHIFT), visible, best)


def texts_of(shard: Shard, scores: Scores) -> list[str]:
    if not scores:
        return []
    lines = scratch.lines
    if len(scores) * _LONGEST_LINE > len(lines):
        lines = room_for(len(scores) * _LONGEST_LINE)
    return str(lines[: loops.write_texts(shard.tables, scores, lines) - 1], "utf-8").split("\n")


def weights_of(shard: Shard, scores: Scores) -> Sequence[float]:
    weights = _WEIGHT * len(scores)
    loops.write_weights(shard.weights, shard.weight_ends, scores, weights)
    return weights
