"""A shard's arrays, and how to read them. docs/format.md specifies them.

A phrase's number is its rank by weight. An *entry* is one word start in one key of one phrase,
packed as (later word?, phrase, offset in its record), so that of two entries the smaller is the
better.
"""

from typing import NamedTuple

from foretype.engine.views import Bytes, Int64s, UInt32s, UInt64s, unsigned

LINE_BREAK, SPACE = b"\n "
SPAN_SHIFT = 32


class Numbers(NamedTuple):
    """An array of 32 or of 64 bits. The other is empty, so that both are one type to compile."""

    narrow: UInt32s
    wide: Int64s


class Tables(NamedTuple):
    records: Bytes
    starts: Numbers
    entries: Numbers
    crowds: Numbers
    samples: UInt64s
    signatures: UInt32s
    accents: UInt64s
    early_accents: UInt64s
    as_key: Bytes
    crowd_spans: UInt64s
    """Sorted, each as `lo << SPAN_SHIFT | hi`."""
    crowd_of_span: Int64s
    entry_count: int
    phrase_bits: int
    offset_bits: int
    crowd_width: int


def number_at(numbers: Numbers, index: int) -> int:
    return numbers.wide[unsigned(index)] if len(numbers.wide) else numbers.narrow[unsigned(index)]


def phrase_of(shard: Tables, entry: int) -> int:
    return entry >> shard.offset_bits & (1 << shard.phrase_bits) - 1


def is_later_word(shard: Tables, entry: int) -> int:
    return entry >> shard.offset_bits + shard.phrase_bits


def position_mask(shard: Tables) -> int:
    """Leaves an entry's *position*: its phrase and offset, which is how accents are listed."""
    return (1 << shard.offset_bits + shard.phrase_bits) - 1


def place_of(shard: Tables, entry: int) -> int:
    """Where in the records its word starts."""
    return number_at(shard.starts, phrase_of(shard, entry)) + (entry & (1 << shard.offset_bits) - 1)


def key_byte(shard: Tables, place: int) -> int:
    return shard.as_key[shard.records[unsigned(place)]]


def shown_from(shard: Tables, phrase: int) -> int:
    """Where the last line of a phrase's record starts, which is the text that is shown."""
    start, place = number_at(shard.starts, phrase), number_at(shard.starts, phrase + 1) - 1
    while place > start and shard.records[place - 1] != LINE_BREAK:
        place -= 1
    return place


def is_visible(visible: Bytes, phrase: int) -> bool:
    """An empty bitmap hides nothing."""
    return len(visible) == 0 or visible[phrase >> 3] >> (phrase & 7) & 1 == 1
