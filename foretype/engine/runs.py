"""Going through many entries: those of a span, or those of it that are listed with an accent."""

from typing import NamedTuple

from foretype.engine.tables import Tables, number_at
from foretype.engine.views import Int64s, first_at_least
from foretype.snapshot.layout import ACCENT_SHIFT, EARLY_BYTES, EARLY_SHIFT, PLACE_SHIFT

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


def next_below(shard: Tables, run: Run, index: int, mask: int, bound: int) -> int:
    """From `index` on, the first whose masked entry is below the bound, or the run's end.

    Most entries of a long run are passed over here, so each kind has its own tight loop.
    """
    if run.is_listed:
        while index < run.past and entry_in(shard, run, index) & mask >= bound:
            index += 1
    elif len(shard.entries.wide):
        for wide in shard.entries.wide[index : run.past]:
            if wide & mask < bound:
                break
            index += 1
    else:
        for narrow in shard.entries.narrow[index : run.past]:
            if narrow & mask < bound:
                break
            index += 1
    return index
