"""One key through groups 1 to 3, in the order of their tiers."""

from foretype.engine.any_order import Room, match_any_order
from foretype.engine.best import TIER_SHIFT, Wanted
from foretype.engine.prefix import match_prefix
from foretype.engine.spans import span_of
from foretype.engine.tables import Tables
from foretype.engine.tiers import OTHER_ACCENTS, TYPO
from foretype.engine.views import Bytes, Int64s


def match(
    shard: Tables,
    letters: Bytes,
    accents: Int64s,
    base: int,
    visible: Bytes,
    room: Room,
    best: Int64s,
) -> None:
    typed = Wanted(letters, accents, base, visible)
    plain = Wanted(letters, accents[:0], base + (OTHER_ACCENTS << TIER_SHIFT), visible)
    span = span_of(shard, letters)
    match_prefix(shard, typed, span, best)
    if len(accents):
        match_prefix(shard, plain, span, best)
    if base >> TIER_SHIFT < TYPO:  # a typo and another word order are not combined
        match_any_order(shard, typed, room, best)
        if len(accents):
            match_any_order(shard, plain, room, best)
