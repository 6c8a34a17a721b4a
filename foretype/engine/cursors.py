"""Walking along a text, letter by letter, for as long as some key may start as it does."""

from typing import NamedTuple

from foretype.engine.prefix_filter import LOOKAHEAD, PrefixFilter, level_of, may_hold
from foretype.engine.spans import span_within
from foretype.engine.tables import Tables
from foretype.engine.utf8 import letter_at, width_of
from foretype.engine.views import Bytes, Int64s
from foretype.snapshot.layout import CROWDED

SMALL_ALPHABET = 200


class Search(NamedTuple):
    shard: Tables
    prefixes: PrefixFilter
    alphabet: Int64s
    """The letters that a slip may have lost or replaced."""


class Cursor(NamedTuple):
    """A place in a text, and what is known of the letters before it."""

    at: int
    depth: int
    hashed: int
    reach: int
    """The prefix filter knows this many letters of whatever starts so."""
    lo: int
    hi: int
    """A span that holds all that starts so. It is empty if nothing does."""


def has_own_span(search: Search, depth: int) -> bool:
    """Whether a cursor so deep has its exact span. Before, trying a small alphabet costs less."""
    is_small = len(search.alphabet) < SMALL_ALPHABET
    return depth >= (search.prefixes.reach - 1 if is_small else 1)


def with_span(search: Search, text: Bytes, shared: int, cursor: Cursor) -> Cursor:
    at, depth, hashed, reach, lo, hi = cursor
    if lo < hi and has_own_span(search, depth):
        lo, hi = span_within(search.shard, text[:at], shared, lo, hi)
        if hi - lo > CROWDED:
            reach = max(reach, depth + LOOKAHEAD)
    return Cursor(at, depth, hashed, reach, lo, hi)


def past_letter(prefixes: PrefixFilter, cursor: Cursor, letter: int, width: int) -> Cursor:
    at, depth, hashed, reach, lo, hi = cursor
    hashed, depth = hashed + letter * prefixes.factors[depth], depth + 1
    if depth <= reach and not may_hold(prefixes, level_of(prefixes, depth), hashed):
        hi = lo
    return Cursor(at + width, depth, hashed, reach, lo, hi)


def next_cursor(search: Search, text: Bytes, cursor: Cursor) -> Cursor:
    letter, width = letter_at(text, cursor.at), width_of(text[cursor.at])
    following = past_letter(search.prefixes, cursor, letter, width)
    return with_span(search, text, shared_bytes(search, cursor), following)


def shared_bytes(search: Search, cursor: Cursor) -> int:
    """All in its span have these. Not so the last byte, which may stand for the end of a key."""
    return cursor.at - 1 if has_own_span(search, cursor.depth) else 0


def can_wait(search: Search, cursor: Cursor, following: Cursor) -> bool:
    """Where every key goes on as typed, an edit can as well be made later."""
    is_as_wide = following.hi - following.lo == cursor.hi - cursor.lo
    return is_as_wide and has_own_span(search, cursor.depth)
