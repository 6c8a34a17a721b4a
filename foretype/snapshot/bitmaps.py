"""Sets of small numbers, a bit each: visible phrases, phrases with a tag, spoiled answers."""

import numpy as np
from numpy.typing import NDArray

from foretype.snapshot.layout import Integers

Bitmap = memoryview
"""Number `n` is in it if `bitmap[n >> 3] >> (n & 7) & 1`."""
UNSET = memoryview(b"")
"""In the place of a bitmap that would rule nothing out."""
Bits = NDArray[np.uint8]

_BIT = np.uint8(1) << np.arange(8, dtype=np.uint8)


def size_for(count: int) -> int:
    """Bytes for the numbers below `count`, in whole 32-bit words."""
    return (count + 31) // 32 * 4


def empty(count: int) -> Bits:
    return np.zeros(size_for(count), np.uint8)


def of(numbers: Integers, count: int) -> Bits:
    bits = empty(count)
    np.bitwise_or.at(bits, numbers >> 3, _BIT[numbers & 7])
    return bits


def have(bitmap: Bitmap, numbers: Integers) -> NDArray[np.bool_]:
    places = numbers.astype(np.intp, copy=False)
    found: NDArray[np.bool_] = np.asarray(bitmap).take(places >> 3) & _BIT.take(places & 7) != 0
    return found


def members(bits: Bits) -> Integers:
    return np.flatnonzero(np.unpackbits(bits, bitorder="little").view(np.bool_))
