# cython: wraparound=False
"""The phrase, or a later word of it, starts with the typed text."""

from foretype.engine.collector import Collector
from foretype.native import bit
from foretype.ranking import LATER_WORD, START
from foretype.snapshot.postings import Postings
from foretype.snapshot.segment import Segment
from foretype.text.keys import Key


def match_prefix(segment: Segment, key: Key, lo: int, hi: int, best: Collector) -> None:
    """Adds the best of the key's range, from `lo` to `hi`, that carry its accents."""
    if lo < hi:
        match_way(segment, key, lo, hi, START, best)
        match_way(segment, key, lo, hi, LATER_WORD, best)


def match_way(segment: Segment, key: Key, lo: int, hi: int, way: int, best: Collector) -> None:
    """`match_prefix` at the phrases' starts alone, or at their later words."""
    if best.begin(segment, way):
        _collect(segment, key, lo, hi, way == LATER_WORD, best)
        best.end(segment, way)


def _collect(segment: Segment, key: Key, lo: int, hi: int, later: bool, best: Collector) -> None:
    first, past = segment.find_hot(lo, hi, later)
    if not key.accents and _add_hot(segment, key, first, past, best):
        return
    postings = Postings(segment, lo, hi)
    if key.accents:
        postings.narrow_to(key)
        is_common = postings.size() > 4 * (past - first)
        if is_common and _add_hot(segment, key, first, past, best):
            return
    while (entry := postings.next_below(later, best.bound, best.visible)) >= 0:
        _add(segment, key, entry, best)


def _add_hot(segment: Segment, key: Key, first: int, past: int, best: Collector) -> bool:
    """Adds entries that were ranked ahead of time, and says whether all others can be skipped."""
    for index in range(first, past):
        entry = segment.hot_entries.at(index)
        phrase = segment.phrase_of(entry)
        if phrase >= best.bound:
            return True
        if segment.shows(best.visible, phrase):
            _add(segment, key, entry, best)
    return False


def _add(segment: Segment, key: Key, entry: int, best: Collector) -> None:
    if not key.accents or segment.carries(entry & (bit(segment.later_shift) - 1), key):
        best.add(segment.phrase_of(entry))
