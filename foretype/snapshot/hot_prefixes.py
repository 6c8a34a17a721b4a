"""Ranks ahead of time the ranges that are too long to scan at every keystroke."""

from collections.abc import Iterable

import numpy as np

from foretype.snapshot.layout import RANGE_SHIFT, EntryRange, Integers

SPARE_ENTRIES = 6
SHARE = 32
"""A long range keeps this part of its entries too, to refill a list under a filter."""


def best_entries(entries: Integers, ranges: Iterable[EntryRange], top: int) -> dict[str, Integers]:
    """The arrays that hold the smallest entries of each range, in order."""
    distinct = sorted({*ranges})
    lists = [
        np.sort(entries[lo:hi])[: top + SPARE_ENTRIES + (hi - lo) // SHARE].copy()
        for lo, hi in distinct
    ]
    return {
        "hot_ranges": np.array([(lo << RANGE_SHIFT) | hi for lo, hi in distinct], np.uint64),
        "hot_starts": np.cumsum([0, *map(len, lists)], dtype=np.uint64),
        "hot_entries": np.concatenate([entries[:0], *lists]),
    }
