"""The best matches so far: a short sorted list of scores, in which a phrase shows once.

A score is (tier, phrase, the number of the key that matched) in one number, so the smaller is the
better. Every way of matching adds to the same list, and skips what could not get into it.
"""

from typing import NamedTuple

from foretype.engine.tables import LINE_BREAK, Tables, number_at, shown_from
from foretype.engine.utf8 import put_text
from foretype.engine.views import Bytes, Floats, Int64s, UInt32s, first_at_least, prefetch

TIER_SHIFT = 56
PHRASE_SHIFT = 24
PHRASE_MASK = (1 << TIER_SHIFT - PHRASE_SHIFT) - 1
KEY_MASK = (1 << PHRASE_SHIFT) - 1
VACANT = (1 << 63) - 1


class Wanted(NamedTuple):
    """One key to match."""

    letters: Bytes
    accents: Int64s
    """Those that a match must carry, each as `end << PLACE_SHIFT | accent`."""
    base: int
    """Is added to each score: the key's number, and a tier."""
    visible: Bytes


def score_of(wanted: Wanted, tier: int, phrase: int) -> int:
    return wanted.base + (tier << TIER_SHIFT) + (phrase << PHRASE_SHIFT)


def phrases_beating(wanted: Wanted, tier: int, score: int) -> int:
    """The phrases below this number would have a better score in that tier."""
    return max(score - score_of(wanted, tier, 0) - 1 >> PHRASE_SHIFT, -1) + 1


def add(best: Int64s, score: int) -> None:
    """For a score that is better than the last."""
    free = 0
    while free < len(best) - 1 and best[free] != VACANT:
        if phrase_in(best[free]) == phrase_in(score):
            break
        free += 1
    if score < best[free]:
        while free and best[free - 1] > score:
            best[free] = best[free - 1]
            free -= 1
        best[free] = score


def phrase_in(score: int) -> int:
    return score >> PHRASE_SHIFT & PHRASE_MASK


def write_texts(shard: Tables, scores: Int64s, lines: Bytes) -> int:
    """Each phrase as it is shown, and a line break. Returns the bytes written."""
    for score in scores:
        prefetch(shard.records, number_at(shard.starts, phrase_in(score) + 1) - 1)
    size = 0
    for score in scores:
        start = shown_from(shard, phrase_in(score))
        end = number_at(shard.starts, phrase_in(score) + 1)
        size = put_text(lines, size, shard.records[start:end])
        lines[size - 1] = LINE_BREAK
    return size


def write_weights(weights: Floats, ends: UInt32s, scores: Int64s, written: Floats) -> None:
    """`ends` has, for each distinct weight, the phrase after the last that has it."""
    for index, score in enumerate(scores):
        written[index] = weights[first_at_least(ends, phrase_in(score) + 1, 0, len(ends))]
