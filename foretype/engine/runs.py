"""Going through many entries: those of a span, or those of it that are listed with an accent."""

from typing import NamedTuple

from foretype.engine.tables import Tables, number_at
from foretype.engine.views import Int64s, first_at_least
from foretype.snapshot.layout import ACCENT_SHIFT, EARLY_BYTES, EARLY_SHIFT, PLACE_SHIFT

BLOCK = 64
"""So many entries are skipped at once, if even their least could not get into the answer."""
_FEW = 16


class Run(NamedTuple):
    first: int
    past: int
    is_listed: bool
    """Whether the two count along `early_accents`, and not along the entries."""


def size_of(run: Run) -> int:
    return run.past - run.first


def run_carrying(shard: Tables, lo: int, hi: int, accents: Int64s, start: int) -> Run:
    """A short run that has all those of a span that carry the accents of the word at `start`.

    The widest spans are those of short keys, and for them the builder has listed the accents.
    """
    run, early = Run(lo, hi, False), shard.early_accents
    for accent in accents:
        distance = (accent >> PLACE_SHIFT) - start
        if len(early) and size_of(run) > _FEW and distance <= EARLY_BYTES:
            listed = (accent & (1 << PLACE_SHIFT) - 1) << ACCENT_SHIFT | distance << EARLY_SHIFT
            first = first_at_least(early, listed + lo, 0, len(early))
            past = first_at_least(early, listed + hi, first, min(first + hi - lo, len(early)))
            if past - first < size_of(run):
                run = Run(first, past, True)
    return run


def entry_in(shard: Tables, run: Run, index: int) -> int:
    if run.is_listed:
        index = shard.early_accents[index] & (1 << EARLY_SHIFT) - 1
    return number_at(shard.entries, index)


def least_in_block(shard: Tables, run: Run, first: int, mask: int) -> int:
    """The least of the masked entries. The processor compares many at once."""
    past, least = min(first + BLOCK, run.past), mask
    if run.is_listed:
        for index in range(first, past):
            least = min(least, entry_in(shard, run, index) & mask)
    elif len(shard.entries.wide):
        for wide in shard.entries.wide[first:past]:
            least = min(least, wide & mask)
    else:
        for narrow in shard.entries.narrow[first:past]:
            least = min(least, narrow & mask)
    return least
