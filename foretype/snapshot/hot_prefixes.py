"""Ranks ahead of time the ranges that are too long to scan at every keystroke."""

from collections.abc import Iterable, Mapping

import numpy as np

from foretype.snapshot.layout import HOT, RANGE_SHIFT, EntryRange, Integers

SPARE_ENTRIES = 6
SHARE = 32
"""A long range keeps this part of its entries too, to refill a list under a filter."""
_UNFILTERED_SHARE = 256
_UNFILTERED_HOT = 3 * HOT
"""A shard with no tags has less to refill, and a short range takes it a microsecond to scan."""


def key_table(ranges: Mapping[int, EntryRange]) -> Integers:
    """The hash table for `Segment.find_at_once`. Of keys that share a slot, the hottest gets it."""
    table = np.zeros(((len(ranges) * 3 // 2) | 1, 2), np.uint64)
    for head, (lo, hi) in sorted(ranges.items(), key=lambda item: (item[1][1] - item[1][0], item)):
        table[head % len(table)] = head, (lo << RANGE_SHIFT) | hi
    return table.ravel()


def best_entries(
    entries: Integers,
    later_shift: int,
    ranges: Iterable[EntryRange],
    top: int,
    has_tags: bool = True,
) -> dict[str, Integers]:
    """The arrays that hold each range's best first words and its best later words, in order.

    A list that has them all ends with an entry of no phrase, which is above every bound.
    """
    share, shortest = (SHARE, HOT) if has_tags else (_UNFILTERED_SHARE, _UNFILTERED_HOT)
    distinct, lists = sorted({(lo, hi) for lo, hi in ranges if hi - lo > shortest}), []
    later, end = entries.dtype.type(1 << later_shift), np.array([-1]).astype(entries.dtype)
    for lo, hi in distinct:
        ranked = np.sort(entries[lo:hi])
        firsts = int(ranked.searchsorted(later))
        # Later words seldom get into a list that first words can fill, and a short scan is cheap.
        wanted = top + SPARE_ENTRIES
        later_least = max(wanted - firsts, min(wanted, 2 + (hi - lo) // HOT))
        for part, least in (ranked[:firsts], wanted), (ranked[firsts:], later_least):
            size = least + len(part) // share
            lists.append(part[:size].copy() if size <= len(part) else np.concatenate((part, end)))
    return {
        "hot_ranges": np.array([(lo << RANGE_SHIFT) | hi for lo, hi in distinct], np.uint64),
        "hot_starts": np.cumsum([0, *map(len, lists)], dtype=np.uint32),
        "hot_entries": np.concatenate([entries[:0], *lists]),
    }
