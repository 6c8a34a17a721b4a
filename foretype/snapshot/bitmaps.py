"""Sets of phrases, a bit each: the visible ones, or those with a tag."""

import numpy as np
from numpy.typing import NDArray

from foretype.native import ByteBuffer, Int64s, bit
from foretype.snapshot.layout import Integers

Bits = NDArray[np.uint8]
"""Number `n` is in it if `(bits[n >> 3] >> (n & 7)) & 1`."""


def size_for(count: int) -> int:
    """Bytes for the numbers below `count`, in whole 32-bit words."""
    return (count + 31) // 32 * 4


def empty(count: int) -> Bits:
    return np.zeros(size_for(count), np.uint8)


def of(numbers: Integers, count: int) -> Bits:
    bits = empty(count)
    _set_all(bits.data, np.ascontiguousarray(numbers, np.int64).data)
    return bits


def _set_all(bits: ByteBuffer, numbers: Int64s) -> None:
    for index in range(len(numbers)):
        number = numbers[index]
        bits[number >> 3] |= bit(number & 7)


def stored(numbers: Integers, count: int) -> Integers:
    """A set as a shard keeps it: 32-bit numbers or, if that is no larger, a bitmap."""
    if 4 * len(numbers) < size_for(count):
        return numbers.astype(np.uint32)
    return of(numbers, count).view(np.uint32)


def from_stored(words: Integers, count: int) -> Bits:
    return words.view(np.uint8) if words.nbytes == size_for(count) else of(words, count)


def have(bits: Bits, numbers: Integers) -> NDArray[np.bool_]:
    places = numbers.astype(np.intp, copy=False)
    found: NDArray[np.bool_] = ((bits.take(places >> 3) >> (places & 7).astype(np.uint8)) & 1) != 0
    return found


def members(bits: Bits) -> Integers:
    return np.flatnonzero(np.unpackbits(bits, bitorder="little").view(np.bool_))
