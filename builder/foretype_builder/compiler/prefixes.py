"""Walks sorted word starts a letter at a time, as down a trie that is never built."""

from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from foretype.snapshot.layout import (
    HOT,
    HOT_BYTES,
    LOOKAHEAD,
    REACH,
    SAMPLE_BYTES,
    EntryRange,
    Integers,
)
from foretype.snapshot.prefix_filter import FACTORS, pack
from foretype.text.routing import has_route
from foretype_builder.compiler.suffixes import Utf8

# The level at the filter's reach is asked first, and each chance pass there costs more questions.
_BITS_BY_LEVEL = *[6] * (REACH - 1), 12, 6


@dataclass
class Prefixes:
    hot: set[EntryRange] = field(default_factory=set)
    initials: dict[int, EntryRange] = field(default_factory=dict)
    """By first letter. What starts with one may lie in several piles, so these are joined."""
    hot_keys: dict[int, EntryRange] = field(default_factory=dict)
    """The short ones, by their bytes as a sample has them."""
    hashes: list[list[Integers]] = field(default_factory=lambda: [[] for _ in _BITS_BY_LEVEL])
    """Of all that belong in the prefix filter, by level."""
    letters: set[int] = field(default_factory=set)

    def add(self, other: Self) -> None:
        self.hot |= other.hot
        for letter, (lo, hi) in other.initials.items():
            first, past = self.initials.get(letter, (lo, hi))
            self.initials[letter] = min(first, lo), max(past, hi)
        self.hot_keys |= other.hot_keys
        self.letters |= other.letters
        for level, more in zip(self.hashes, other.hashes, strict=True):
            level += more

    def hot_ranges(self) -> set[EntryRange]:
        return self.hot | {(lo, hi) for lo, hi in self.initials.values() if hi - lo > HOT}

    def filter_arrays(self) -> dict[str, Integers]:
        levels = [*map(pack, self.hashes, _BITS_BY_LEVEL, strict=True)]
        bounds = [*pairwise(accumulate(map(len, levels), initial=0))]
        return {"prefix_filter": np.concatenate(levels), "filter_levels": np.ravel(bounds)}


def walk(text: Utf8, places: Integers, numbers: Integers, is_sharded: bool) -> Prefixes:
    """At each depth, neighbours with the same prefix form a run. `numbers` are their entries'."""
    found = Prefixes()
    runs = np.zeros(len(places), np.intp)
    # For each run: its prefix's hash and size in bytes, and the depth to follow it to.
    hashes, sizes, reach = np.zeros(1, np.int64), np.zeros(1, np.int32), np.full(1, REACH)
    depth = 0
    while len(places):
        depth += 1
        letters, widths = text.letters(places)
        goes_on = letters != ord("\n")
        np.maximum(letters, ord(" "), out=letters)
        is_first = np.concatenate(([True], (runs[1:] != runs[:-1]) | (letters[1:] != letters[:-1])))
        firsts = np.flatnonzero(is_first)
        parents, letters = runs[firsts], letters[firsts]
        places = places + widths
        counts = np.diff(firsts, append=len(places))
        hashes = hashes[parents] + letters * FACTORS[depth - 1]
        sizes = sizes[parents] + widths[firsts]
        reach = reach[parents]
        reach[counts > HOT] = max(REACH, depth + LOOKAHEAD)

        found.hashes[min(depth, len(found.hashes)) - 1].append(hashes)
        found.letters.update(np.flatnonzero(np.bincount(letters)).tolist())
        is_hot = ((counts > HOT) | (depth == 1)) & (sizes <= HOT_BYTES)
        # A lone letter that does not settle the route has entries of other shards among its own.
        if is_sharded and depth == 1:
            is_hot &= np.array([bool(has_route(chr(each))) for each in letters.tolist()])
        starts = numbers[firsts[is_hot]]
        ranges = [*zip(starts.tolist(), (starts + counts[is_hot]).tolist(), strict=True)]
        if depth == 1:
            found.initials = dict(zip(letters[is_hot].tolist(), ranges, strict=True))
        else:
            found.hot.update(ranges)
        found.hot_keys |= _by_key(text, places[firsts[is_hot]], sizes[is_hot], ranges)

        runs = np.arange(len(firsts)).repeat(counts)
        goes_on &= (reach > depth).repeat(counts)
        places, numbers, runs = places[goes_on], numbers[goes_on], runs[goes_on]
    return found


def _by_key(
    text: Utf8, ends: Integers, sizes: Integers, ranges: list[EntryRange]
) -> dict[int, EntryRange]:
    """The ranges of the short prefixes among those that end at these places."""
    found = {}
    heads = text.heads(ends - sizes, sizes).tolist()
    for head, size, (lo, hi) in zip(heads, sizes.tolist(), ranges, strict=True):
        if 1 < size <= SAMPLE_BYTES and hi - lo > HOT:  # one byte may start several piles
            found[int.from_bytes(head.to_bytes(SAMPLE_BYTES).replace(b"\n", b" "))] = lo, hi
    return found
