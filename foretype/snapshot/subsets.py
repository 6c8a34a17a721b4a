"""Makes a segment of some of another's phrases, with other weights.

The search relies on an order by weight, so phrases that a market or a boost weighs otherwise are
searched apart. The builder stores those of markets, and a node makes those of boosts.
"""

import numpy as np

from foretype.snapshot import accents, bitmaps, starts
from foretype.snapshot.hot_prefixes import best_entries
from foretype.snapshot.layout import HOT, RANGE_SHIFT, Integers, spans
from foretype.snapshot.segment import Segment
from foretype.text.characters import PLACE_SHIFT

_PIECE = 65_536


def subset(whole: Segment, phrases: Integers, weights: Integers, top: int) -> Segment:
    arrays, numbers = whole.arrays, whole.numbers_in_shard()[phrases]
    order = np.lexsort((numbers, -weights))
    phrases, weights = phrases[order].astype(np.int64), weights[order]
    firsts = starts.of(arrays, phrases)
    sizes = starts.of(arrays, phrases + 1) - firsts
    kept, entries = _renumbered(whole, arrays["entries"], whole.offset_bits, phrases)
    near = accents.around(arrays, phrases, whole.offset_bits)
    _, marks = _renumbered(whole, near, whole.offset_bits + PLACE_SHIFT, phrases)
    ends = np.flatnonzero(np.diff(weights, append=-np.inf)) + 1
    nothing = np.empty(0, np.uint64)
    own = best_entries(entries, whole.later_shift, _hot_ranges(whole, kept), top) | {
        "records": arrays["records"][spans(firsts, sizes)],
        **starts.packed(np.concatenate(([0], sizes.cumsum())).astype(arrays["start_blocks"].dtype)),
        "numbers": numbers[order],
        "entries": entries,
        "signatures": arrays["signatures"][phrases],
        **accents.packed(np.sort(marks), len(phrases), whole.offset_bits),
        "weights": weights[ends - 1],
        "weight_ends": ends.astype(np.uint32),
        "samples": nothing,
        **accents.packed_early(nothing),
    }
    return Segment(own, whole.later_shift - whole.offset_bits, whole.offset_bits)


def _renumbered(
    whole: Segment, packed: Integers, shift: int, phrases: Integers
) -> tuple[Integers, Integers]:
    """Finds the numbers that name these phrases: where they are, and each with its new phrase."""
    wanted, mask = bitmaps.of(phrases, whole.phrases), whole.phrase_mask
    # In pieces, as each pass holds the GIL while a node is serving.
    places = np.concatenate(
        [
            at + np.flatnonzero(bitmaps.have(wanted, (packed[at : at + _PIECE] >> shift) & mask))
            for at in range(0, len(packed) + 1, _PIECE)
        ]
    )
    kept = packed[places]
    old, order = (kept >> shift) & mask, phrases.argsort()
    new = order[phrases.searchsorted(old.astype(np.int64), sorter=order)].astype(kept.dtype)
    return places, kept ^ ((old ^ new) << shift)


def _hot_ranges(whole: Segment, kept: Integers) -> list[tuple[int, int]]:
    if len(kept) <= HOT:
        return []
    ranges = whole.arrays["hot_ranges"].astype(np.int64)
    los, his = (kept.searchsorted(ends) for ends in np.divmod(ranges, 1 << RANGE_SHIFT))
    is_hot = his - los > HOT
    return [*zip(los[is_hot].tolist(), his[is_hot].tolist(), strict=True)]
