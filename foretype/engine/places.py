"""Walking along a text, letter by letter, for as long as some key may start as it does."""

from typing import NamedTuple

from foretype.engine.prefix_filter import LOOKAHEAD, PrefixFilter, level_of, may_hold
from foretype.engine.spans import span_within
from foretype.engine.tables import Tables
from foretype.engine.utf8 import letter_at, width_of
from foretype.engine.views import Bytes, Int64s
from foretype.snapshot.layout import CROWDED

SMALL_ALPHABET = 200


class Terrain(NamedTuple):
    shard: Tables
    prefixes: PrefixFilter
    alphabet: Int64s
    """The letters that a slip may have lost or replaced."""


class Place(NamedTuple):
    """A place in a text, and what is known of the letters before it."""

    at: int
    depth: int
    hashed: int
    reach: int
    """The prefix filter knows this many letters of whatever starts so."""
    lo: int
    hi: int
    """A span that holds all that starts so. It is empty if nothing does."""


def is_counted(terrain: Terrain, depth: int) -> bool:
    """Whether a place so deep has its own span. Until then, trying a small alphabet costs less."""
    is_small = len(terrain.alphabet) < SMALL_ALPHABET
    return depth >= (terrain.prefixes.reach - 1 if is_small else 1)


def counted(terrain: Terrain, text: Bytes, place: Place) -> Place:
    at, depth, hashed, reach, lo, hi = place
    if lo < hi and is_counted(terrain, depth):
        lo, hi = span_within(terrain.shard, text[:at], lo, hi)
        if hi - lo > CROWDED:
            reach = max(reach, depth + LOOKAHEAD)
    return Place(at, depth, hashed, reach, lo, hi)


def past_letter(prefixes: PrefixFilter, place: Place, letter: int, width: int) -> Place:
    at, depth, hashed, reach, lo, hi = place
    hashed, depth = hashed + letter * prefixes.factors[depth], depth + 1
    if depth <= reach and not may_hold(prefixes, level_of(prefixes, depth), hashed):
        hi = lo
    return Place(at + width, depth, hashed, reach, lo, hi)


def next_place(terrain: Terrain, text: Bytes, place: Place) -> Place:
    letter, width = letter_at(text, place.at), width_of(text[place.at])
    return counted(terrain, text, past_letter(terrain.prefixes, place, letter, width))


def can_wait(terrain: Terrain, place: Place, following: Place) -> bool:
    """Where every key goes on as typed, an edit can as well be made later."""
    return is_counted(terrain, place.depth) and following.hi - following.lo == place.hi - place.lo
