"""Memoryviews by what they hold, which is what the loops are compiled for."""

from typing import Annotated

Bytes = Annotated[memoryview, "uint8"]
UInt32s = Annotated[memoryview, "uint32"]
UInt64s = Annotated[memoryview, "uint64"]
Int64s = Annotated[memoryview, "int64"]
Floats = Annotated[memoryview, "float64"]


def prefetch(view: memoryview, index: int) -> None:
    """Compiled, it asks the processor for an item that will soon be read.

    A read from main memory takes as long as fifteen that are under way together.
    """


def unsigned(number: int) -> int:
    """Compiled numbers are 64 bits with a sign. This one has none.

    So it compares rightly with those of `UInt64s`, and as an index it needs one test fewer.
    """
    return number


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def first_at_least(ordered: UInt64s, wanted: int, lo: int, hi: int) -> int:
    """`bisect_left`, with no branch for the processor to guess."""
    count = hi - lo
    while count > 1:
        half = count >> 1
        prefetch(ordered, lo + (half >> 1))
        prefetch(ordered, lo + half + (half >> 1))
        lo += half if ordered[lo + half - 1] < unsigned(wanted) else 0
        count -= half
    return lo + 1 if count and ordered[lo] < unsigned(wanted) else lo
