"""Which entries carry the accents that were typed. They may have more: a tone often comes last."""

from foretype.engine.tables import Tables
from foretype.engine.views import Int64s, first_at_least, unsigned
from foretype.snapshot.layout import PLACE_SHIFT


def carries(shard: Tables, position: int, accents: Int64s) -> bool:
    """Whether each accent is there, when the typed text is laid over a record from `position`."""
    listed, index, here = shard.accents, 0, position << PLACE_SHIFT
    for number, accent in enumerate(accents):
        if number == 0:
            index = first_at_least(listed, here + accent, 0, len(listed))
        while index < len(listed) and listed[index] < unsigned(here + accent):
            index += 1
        if index == len(listed) or listed[index] != unsigned(here + accent):
            return False
    return True
