"""The few things that compiled code needs and Python has no words for.

The modules that pyproject.toml lists are compiled when the package is built, with the types that
their annotations give. There, these names stand for C arrays and single instructions.
"""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

IS_COMPILED = Path(__file__).with_name(f"_cython{EXTENSION_SUFFIXES[0]}").exists()
UNCOMPILED = (
    "uncompiled, and so many times slower: install Foretype again where there is a C compiler and "
    "Python's headers"
)

type UInt64 = int
"""Any other `int` of compiled code has a sign, and so 63 bits."""
type Bytes = memoryview
type UInt16s = memoryview
type UInt32s = memoryview
type UInt64s = memoryview
type Int64s = memoryview
type Floats = memoryview[float]
type ByteBuffer = memoryview
type Int64Buffer = memoryview
type FloatBuffer = memoryview[float]
"""Only the buffers can be written to."""


def prefetch(item: object) -> None:
    """Asks the processor for an array's item that will soon be read, without waiting for it.

    One read from main memory takes as long as fifteen that are under way together.
    """


def bit(number: int) -> int:
    return 1 << number


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def code_at(text: str, at: int) -> int:
    """`ord(text[at])`, which Cython makes a call of."""
    return ord(text[at])


def eight_bytes(view: Bytes, start: int) -> UInt64:
    """Those from `start` on, the first lowest. Past the end they are zeros."""
    return int.from_bytes(view[start : start + 8], "little")


def scratch(size: int) -> bytearray:
    """Bytes to write to, which may hold anything until then."""
    return bytearray(size)


def decode(view: Bytes, start: int, end: int) -> str:
    return str(view[start:end], "utf-8")


def next_byte(view: Bytes, byte: int, start: int, end: int) -> int:
    """Where the byte first is from `start` on, or else `end`."""
    place = bytes(view[start:end]).find(byte)
    return end if place < 0 else start + place
