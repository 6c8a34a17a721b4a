"""Groups 1 and 2: the phrase, or a later word of it, starts with the typed text."""

from foretype.engine.collector import Collector
from foretype.native import bit
from foretype.snapshot.segment import Postings, Segment, is_visible
from foretype.text.keys import Key
from foretype.tiers import LATER_WORD, START

_WHOLE_ENTRY = -1


def match_prefix(segment: Segment, key: Key, lo: int, hi: int, best: Collector) -> None:
    """Adds the best of the key's range, from `lo` to `hi`, that carry its accents."""
    bound = _bound_of(segment, best)
    if lo == hi or not bound:
        return
    first, past = segment.find_hot(lo, hi)
    if not key.accents and _add_hot(segment, key, first, past, best):
        return
    postings = Postings(segment, lo, hi)
    if key.accents:
        postings.narrow_to(key)
        is_common = postings.size() > 4 * (past - first)
        if is_common and _add_hot(segment, key, first, past, best):
            return
    bound = _bound_of(segment, best)
    while (entry := postings.next_below(_WHOLE_ENTRY, bound, best.visible)) >= 0:
        if _add(segment, key, entry, best):
            bound = _bound_of(segment, best)


def _add_hot(segment: Segment, key: Key, first: int, past: int, best: Collector) -> bool:
    """Adds entries that were ranked ahead of time, and says whether all others can be skipped."""
    bound = _bound_of(segment, best)
    for index in range(first, past):
        entry = segment.hot_entries.at(index)
        if entry >= bound:
            return True
        if is_visible(best.visible, segment.phrase_of(entry)) and _add(segment, key, entry, best):
            bound = _bound_of(segment, best)
    return False


def _add(segment: Segment, key: Key, entry: int, best: Collector) -> bool:
    if key.accents and not segment.carries(entry & (bit(segment.later_shift) - 1), key):
        return False
    best.add(LATER_WORD if entry >> segment.later_shift else START, segment.phrase_of(entry))
    return True


def _bound_of(segment: Segment, best: Collector) -> int:
    """The entries below it would get into the list."""
    every = segment.phrase_mask + 1
    phrases = min(best.bound(START), every) + min(best.bound(LATER_WORD), every)
    return phrases << segment.offset_bits
