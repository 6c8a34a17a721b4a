"""The one search that every way of matching is made of.

Entries are sorted by the text that follows them, so those that start with a key are a *span*. The
end of a phrase counts as a space.
"""

from foretype.engine.tables import LINE_BREAK, SPACE, Tables, key_byte, number_at, place_of
from foretype.engine.views import Bytes, first_at_least, prefetch, unsigned
from foretype.snapshot.layout import SAMPLE_BYTES, SAMPLE_STRIDE

Span = tuple[int, int]


def span_of(shard: Tables, key: Bytes) -> Span:
    return span_within(shard, key, 0, 0, shard.entry_count)


def span_within(shard: Tables, key: Bytes, shared: int, lo: int, hi: int) -> Span:
    """The span lies from `lo` to `hi`, where all entries have the key's first `shared` bytes."""
    if hi - lo > 4 * SAMPLE_STRIDE:
        around_lo, around_hi = span_around(shard, key)
        lo, hi = max(lo, around_lo), min(hi, around_hi)
        if hi - lo <= 2 * SAMPLE_STRIDE:
            _fetch(shard, lo, hi)
    # Both ends are sought together until an entry matches.
    while lo < hi:
        middle = lo + hi >> 1
        order = _order_of(shard, middle, key, shared)
        if order == 0:
            first = span_from(shard, key, shared, lo, middle)
            return first, _first_above(shard, key, shared, 0, middle + 1, hi)
        lo, hi = (middle + 1, hi) if order < 0 else (lo, middle)
    return lo, lo


def span_from(shard: Tables, key: Bytes, shared: int, lo: int, hi: int) -> int:
    """Where the key's span starts, or would."""
    return _first_above(shard, key, shared, -1, lo, hi)


def span_around(shard: Tables, key: Bytes) -> Span:
    """A span that holds the key's, from the samples alone."""
    lowest = highest = 0
    for at in range(SAMPLE_BYTES):
        may_end = at == len(key) - 1 and key[at] == SPACE
        lowest = lowest << 8 | (0 if at >= len(key) else LINE_BREAK if may_end else key[at])
        highest = highest << 8 | (0xFF if at >= len(key) else key[at])
    samples, count = shard.samples, len(shard.samples)
    first, step = first_at_least(samples, lowest, 0, count), 1
    while first + step < count and samples[first + step - 1] <= unsigned(highest):
        step *= 4
    past = first_at_least(samples, highest + 1, first, min(first + step, count))
    return max((first - 1) * SAMPLE_STRIDE + 1, 0), min(past * SAMPLE_STRIDE, shard.entry_count)


def order_at(shard: Tables, place: int, key: Bytes) -> int:
    """0 if the records go on with the key from there. Otherwise its sign is how they sort."""
    for at in range(len(key)):
        byte = key_byte(shard, place + at)
        if byte != key[at]:
            if byte == LINE_BREAK and key[at] == SPACE and at == len(key) - 1:
                return 0
            return -1 if byte < key[at] else 1
    return 0


def _order_of(shard: Tables, number: int, key: Bytes, shared: int) -> int:
    return order_at(shard, place_of(shard, number_at(shard.entries, number)) + shared, key[shared:])


def _first_above(shard: Tables, key: Bytes, shared: int, order: int, lo: int, hi: int) -> int:
    while lo < hi:
        middle = lo + hi >> 1
        is_above = _order_of(shard, middle, key, shared) > order
        lo, hi = (lo, middle) if is_above else (middle + 1, hi)
    return lo


def _fetch(shard: Tables, lo: int, hi: int) -> None:
    for number in range(lo, hi):
        prefetch(shard.records, place_of(shard, number_at(shard.entries, number)))
