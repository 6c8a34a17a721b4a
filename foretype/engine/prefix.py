"""Groups 1 and 2: the phrase, or a later word of it, starts with the typed text."""

from foretype.engine.accents import carries
from foretype.engine.best import Wanted, add, phrases_beating, score_of
from foretype.engine.runs import entry_in, next_below, run_carrying
from foretype.engine.spans import Span
from foretype.engine.tables import (
    SPAN_SHIFT,
    Tables,
    is_later_word,
    is_visible,
    number_at,
    phrase_of,
    position_mask,
)
from foretype.engine.tiers import LATER_WORD, START
from foretype.engine.views import Int64s, first_at_least, unsigned
from foretype.snapshot.layout import CROWD_COLUMNS, CROWDED

_WHOLE = -1


def match_prefix(shard: Tables, wanted: Wanted, span: Span, best: Int64s) -> None:
    if not len(wanted.accents) and _is_settled_by_a_crowd(shard, wanted, span, best):
        return
    run = run_carrying(shard, span[0], span[1], wanted.accents, 0)
    # A run that is listed under the only accent needs no further check.
    unchecked = wanted.accents[:0] if run.is_listed and len(wanted.accents) == 1 else wanted.accents
    index, bound = run.first, _bound_of(shard, wanted, best[-1])
    while index < run.past:
        entry = entry_in(shard, run, index)
        if entry >= bound:
            index = next_below(shard, run, index, _WHOLE, bound)
            continue
        index += 1
        if is_visible(wanted.visible, phrase_of(shard, entry)) and carries(
            shard, entry & position_mask(shard), unchecked
        ):
            add(best, _score_of(shard, wanted, entry))
            bound = _bound_of(shard, wanted, best[-1])


def _bound_of(shard: Tables, wanted: Wanted, worst: int) -> int:
    """The entries below it would beat the worst match."""
    every = 1 << shard.phrase_bits
    at_the_start = min(phrases_beating(wanted, START, worst), every)
    at_a_later_word = min(phrases_beating(wanted, LATER_WORD, worst), every)
    return at_the_start + at_a_later_word << shard.offset_bits


def _is_settled_by_a_crowd(shard: Tables, wanted: Wanted, span: Span, best: Int64s) -> bool:
    """Adds the best that are stored for this span, and says whether its others can be skipped."""
    (lo, hi), spans = span, shard.crowd_spans
    if hi - lo <= CROWDED:
        return False
    number = first_at_least(spans, lo << SPAN_SHIFT | hi, 0, len(spans))
    if number == len(spans) or spans[number] != unsigned(lo << SPAN_SHIFT | hi):
        return False
    row = shard.crowd_of_span[number] * shard.crowd_width
    for index in range(row + CROWD_COLUMNS, row + shard.crowd_width):
        entry = number_at(shard.crowds, index)
        score = _score_of(shard, wanted, entry)
        if score >= best[-1]:
            return True
        if is_visible(wanted.visible, phrase_of(shard, entry)):
            add(best, score)
    return False


def _score_of(shard: Tables, wanted: Wanted, entry: int) -> int:
    return score_of(wanted, LATER_WORD * is_later_word(shard, entry), phrase_of(shard, entry))
