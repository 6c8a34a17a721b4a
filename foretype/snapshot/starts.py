"""Packs where each record starts into 16 bits, counted from the start of a block of records."""

from collections.abc import Mapping

import numpy as np

from foretype.snapshot.layout import Integers

_SHIFTS = range(7)


def packed(starts: Integers) -> dict[str, Integers]:
    """Blocks have 64 records, or fewer where the records are too long for that."""
    for shift in reversed(_SHIFTS):
        blocks = starts[:: 1 << shift].copy()
        offsets = starts - blocks.repeat(1 << shift)[: len(starts)]
        if offsets.max() < 1 << 16:
            break
    return {"starts": offsets.astype(np.uint16), "start_blocks": blocks}


def block_shift(arrays: Mapping[str, Integers]) -> int:
    """How many low bits of a phrase's number are not its block's."""
    phrases, blocks = len(arrays["starts"]) - 1, len(arrays["start_blocks"])
    return next(shift for shift in _SHIFTS if phrases >> shift < blocks)


def of(arrays: Mapping[str, Integers], phrases: Integers) -> Integers:
    """Where these phrases' records start."""
    blocks = arrays["start_blocks"][phrases >> block_shift(arrays)]
    starts: Integers = blocks.astype(np.int64) + arrays["starts"][phrases]
    return starts
