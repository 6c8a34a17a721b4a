"""Packs a segment's two sorted lists of accents into 32 bits each. docs/format.md specifies them.

The upper bits that neighbours share are kept once, in a directory.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from foretype.snapshot.layout import EARLY_SHIFT, Integers, spans
from foretype.text.characters import PLACE_SHIFT

_PER_BLOCK = 8
_MOST_BLOCKS = 1 << 18


def block_shift(accents: int, phrases: int, offset_bits: int) -> int:
    """How many low bits of an accent are not its block's number."""
    blocks = min(accents // _PER_BLOCK + 1, _MOST_BLOCKS)
    return min(PLACE_SHIFT + offset_bits + (phrases // blocks).bit_length(), 32)


class Packer:
    """Takes the accents in pieces, so that a builder need not hold them all."""

    def __init__(self, accents: int, phrases: int, offset_bits: int) -> None:
        self._shift = block_shift(accents, phrases, offset_bits)
        blocks = ((phrases << (offset_bits + PLACE_SHIFT)) >> self._shift) + 1 if accents else 0
        self._counts = np.zeros(blocks + 1, np.uint32)

    def packed(self, pieces: Iterable[Integers]) -> Iterator[Integers]:
        for piece in pieces:
            blocks, counts = np.unique(piece >> self._shift, return_counts=True)
            self._counts[blocks + 1] += counts.astype(np.uint32)
            yield piece.astype(np.uint32)

    def blocks(self) -> Integers:
        return self._counts.cumsum(dtype=np.uint32)


def packed(accents: Integers, phrases: int, offset_bits: int) -> dict[str, Integers]:
    packer = Packer(len(accents), phrases, offset_bits)
    (low,) = packer.packed([accents])
    return {"accents": low, "accent_blocks": packer.blocks()}


def around(arrays: Mapping[str, Integers], phrases: Integers, offset_bits: int) -> Integers:
    """The whole numbers of the accents in all blocks that these phrases reach into."""
    low, starts = arrays["accents"], arrays["accent_blocks"].astype(np.int64)
    if not len(low):
        return np.empty(0, np.uint64)
    shift = block_shift(len(low), len(arrays["starts"]) - 1, offset_bits)
    firsts = (phrases << (offset_bits + PLACE_SHIFT)) >> shift
    each = 1 << max(offset_bits + PLACE_SHIFT - shift, 0)
    blocks = np.unique(firsts[:, None] + np.arange(each))
    sizes = starts[blocks + 1] - starts[blocks]
    upper = (blocks.astype(np.uint64) << shift).repeat(sizes)
    whole: Integers = upper | low[spans(starts[blocks], sizes)]
    return whole


def packed_early(early: Integers) -> dict[str, Integers]:
    """Each group has one accent at one distance, and the last is above them all and empty."""
    groups, start = [], 0
    while start < len(early):
        group = int(early[start]) >> EARLY_SHIFT << EARLY_SHIFT
        groups.append(group | start)
        start = int(early.searchsorted(np.uint64(group + (1 << EARLY_SHIFT))))
    groups.append((1 << 64) - (1 << EARLY_SHIFT) + start)
    return {"early_accents": early.astype(np.uint32), "early_groups": np.array(groups, np.uint64)}
