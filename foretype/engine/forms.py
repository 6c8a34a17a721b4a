"""The phrase holds each typed word in one form or another, in any order.

A *reading* of the typed text lists what else each stretch of it may stand for: a plural for a word,
one word for two, a correction, a synonym, or nothing at all. A phrase matches if forms that it
holds cover the text from end to end.
"""

from collections.abc import Sequence
from typing import Any, final

from foretype.engine.any_order import (
    FEW,
    RARE,
    SMALL_BATCH,
    find_about,
    gather,
    keep_marked,
    signature_for,
    starts_anywhere,
    times_in,
    word_at,
)
from foretype.engine.collector import Collector
from foretype.ranking import OTHER_ACCENTS
from foretype.snapshot.layout import HOT
from foretype.snapshot.segment import Postings, Segment
from foretype.text.keys import Key
from foretype.text.routing import has_route, shard_of

_ALL_BITS = -1
_NOT_LOCATED = -1


@final
class Form:
    def __init__(self, start: int, end: int, key: Key) -> None:
        self.start: int = start
        self.end: int = end
        """The typed characters that it stands for, with the space after them."""
        self.key: Key = key
        """It ends in a space if the word must end there. An empty one leaves the words out."""
        self.anywhere: bool = starts_anywhere(key)
        self._lo: int = 0
        self._hi: int = 0
        """Its entries in the segment at hand."""


@final
class Reading:
    """It belongs to one call, as matching keeps notes in its forms."""

    def __init__(self, key: Key, others: list[Form], tier: int, way: int, factor: float) -> None:
        self.key: Key = key
        self.others: list[Form] = others
        """The forms beside the typed words. Without any of them, a match would be `any_order`'s."""
        self.tier: int = tier
        self.way: int = way
        self.factor: float = factor
        self._typed: list[Form] = []

    def typed(self) -> list[Form]:
        if not self._typed:
            text, start = self.key.text, 0
            while start < len(text):
                end: int = text.find(" ", start) + 1 or len(text)
                self._typed.append(Form(start, end, word_at(self.key, start, end)))
                start = end
        return self._typed

    def needs(self) -> list[list[Form]]:
        """Lists of forms, of each of which a match has at least one."""
        return _needs(self.typed() + self.others)

    def owners(self, shards: int) -> set[int]:
        """Shards that between them hold every match."""
        fewest: set[int] = {*range(shards)}
        for forms in self.needs():
            if all([has_route(form.key.text) for form in forms]):  # noqa: C419
                owners = {shard_of(form.key.text, shards) for form in forms}
                fewest = owners if len(owners) < len(fewest) else fewest
        return fewest

    def found_in(self, segment: Segment, phrase: int) -> str:
        """The words by which a phrase matches, if it does."""
        forms = _in_order(self.typed() + self.others)
        reached: list[Form | None] = [None] * (len(self.key.text) + 1)
        last = _cover(segment, phrase, forms, reached, False)
        words: list[str] = []
        while last is not None:
            if last.key.text:
                words.append(last.key.text.rstrip(" ") if words else last.key.text)
            last = reached[last.start]
        return " ".join(words[::-1])

    def to_wire(self) -> tuple[Any, ...]:
        others = [(each.start, each.end, each.key.text, each.key.accents) for each in self.others]
        return self.key.text, self.key.accents, others, self.tier, self.way, self.factor


def reading_from_wire(fields: Sequence[Any]) -> Reading:
    text, accents, others, tier, way, factor = fields
    forms = [Form(start, end, Key(word, [*marks])) for start, end, word, marks in others]
    return Reading(Key(text, [*accents]), forms, tier, way, factor)


def match_reading(segment: Segment, reading: Reading, tier: int, best: Collector) -> None:
    """With the typed accents, and then without. `tier` adds to that of the reading."""
    has_accents = len(reading.key.accents) > 0
    for form in reading.others:
        has_accents |= len(form.key.accents) > 0
    for accents in range(2 if has_accents else 1):
        best.aim(tier + reading.tier + accents, "", reading.factor)
        if best.begin(segment, reading.way):
            if _may_match(segment, reading.others):
                _collect(segment, reading, accents != OTHER_ACCENTS, best)
            best.end(segment, reading.way)


def _may_match(segment: Segment, others: list[Form]) -> bool:
    """Most texts have just one other form, and it is mostly two words that no phrase joins."""
    if len(others) > 1 or not others[0].key.text:
        return True
    lo, hi = segment.find(others[0].key.letters)
    return lo < hi


def _collect(segment: Segment, reading: Reading, accents: bool, best: Collector) -> None:
    """The phrases of the need that fewest meet are the candidates."""
    typed: list[Form] = reading.typed()
    forms: list[Form] = _in_order(typed + reading.others)
    every_need: list[list[Form]] = _needs(forms)
    signature: int = 0
    for need in every_need:
        signature |= _shared_signature(need)
    if _is_needed(reading.others):
        every_need.insert(0 if len(typed) < 3 else len(every_need), reading.others)
    for form in forms:
        form._lo = _NOT_LOCATED
    needs: list[list[Form]] = []
    rarest: list[Form] = []
    fewest: int = 0
    for need in every_need:
        needs.append(need)
        size = _locate(segment, need)
        if not rarest or size < fewest:
            rarest, fewest = need, size
        if fewest <= RARE:
            break

    reached: list[Form | None] = [None] * (len(reading.key.text) + 1)
    do_most_match = len(every_need) == 1 or len(typed) == 1
    for form in rarest:
        if do_most_match and _add_hot(segment, form, forms, reached, accents, best):
            continue
        postings = _postings_of(segment, form, accents)
        batch: int = SMALL_BATCH
        while postings.size():
            bound = best.bound
            count = gather(segment, postings, signature, batch, best)
            for need in needs:
                if need is not rarest and count > FEW:
                    count = keep_marked(_all_postings(segment, need, accents), count, best)
            for index in range(count):
                segment.fetch(best.candidates[index])
            for index in range(count):
                phrase = best.candidates[index]
                if phrase < best.bound and _cover(segment, phrase, forms, reached, accents):
                    best.add(phrase)
            batch = SMALL_BATCH if best.bound < bound else len(best.candidates)


def _add_hot(
    segment: Segment,
    form: Form,
    forms: list[Form],
    reached: list[Form | None],
    accents: bool,
    best: Collector,
) -> bool:
    """Tries the entries that were ranked ahead of time, and says whether they are enough."""
    if form._hi - form._lo <= HOT:
        return False
    lo, hi = segment.find(form.key.letters)
    worst: int = segment.phrase_mask
    for later in range(2):
        first, past = segment.find_hot(lo, hi, later == 1)
        phrase: int = 0
        for index in range(first, past):
            phrase = segment.phrase_of(segment.hot_entries.at(index))
            if phrase >= best.bound:
                break
            if segment.shows(best.visible, phrase) and _cover(
                segment, phrase, forms, reached, accents
            ):
                best.add(phrase)
        worst = min(worst, phrase)
    return worst >= best.bound


def _cover(
    segment: Segment, phrase: int, forms: list[Form], reached: list[Form | None], accents: bool
) -> Form | None:
    """Covers the text with forms that the phrase holds, and returns the last of them.

    `reached` gets, for each place in the text, the form that ends there.
    """
    for place in range(len(reached)):
        reached[place] = None
    for form in forms:
        if reached[form.end] is not None or (form.start and reached[form.start] is None):
            continue
        key = form.key if accents or not form.key.accents else Key(form.key.text, [])
        if not key.text or (
            segment.has_word(phrase, key, form.anywhere)
            and _has_own_word(segment, phrase, form, reached)
        ):
            reached[form.end] = form
    return reached[-1]


def _has_own_word(segment: Segment, phrase: int, form: Form, reached: list[Form | None]) -> bool:
    """Whether the phrase has a word for the form beside those that the forms before it took."""
    times: int = 1
    before: Form | None = reached[form.start]
    while before is not None:
        taken: str = before.key.text
        times += taken.count(form.key.text) if form.anywhere else taken.startswith(form.key.text)
        before = reached[before.start]
    return times == 1 or times_in(segment, phrase, form.key) >= times


def _in_order(forms: list[Form]) -> list[Form]:
    """Sorts them by their starts. Of two for the same words, the earlier stays so."""
    for number in range(1, len(forms)):
        form, place = forms[number], number
        while place and forms[place - 1].start > form.start:
            forms[place] = forms[place - 1]
            place -= 1
        forms[place] = form
    return forms


def _needs(forms: list[Form]) -> list[list[Form]]:
    """For each place where a form starts, all that cover it, unless it can be left out."""
    needs: list[list[Form]] = []
    places: list[int] = []
    for first in forms:
        if first.start not in places:
            places.append(first.start)
            covering: list[Form] = []
            for form in forms:
                if form.start <= first.start < form.end:
                    covering.append(form)
            if _is_needed(covering):
                needs.append(covering)
    return needs


def _is_needed(forms: list[Form]) -> bool:
    for form in forms:  # noqa: SIM110  (a generator would not be compiled in line)
        if not form.key.text:
            return False
    return True


def _locate(segment: Segment, forms: list[Form]) -> int:
    """Finds the entries of each, and counts them."""
    size: int = 0
    for form in forms:
        if form._lo == _NOT_LOCATED:
            lo, hi = find_about(segment, form.key.letters)
            form._lo, form._hi = lo, hi
        size += form._hi - form._lo
    return size


def _shared_signature(forms: list[Form]) -> int:
    signature: int = _ALL_BITS
    for form in forms:
        signature &= signature_for(form.key)
    return signature


def _postings_of(segment: Segment, form: Form, accents: bool) -> Postings:
    postings = Postings(segment, form._lo, form._hi)
    if accents:
        postings.narrow_to(form.key)
    return postings


def _all_postings(segment: Segment, forms: list[Form], accents: bool) -> list[Postings]:
    return [_postings_of(segment, form, accents) for form in forms]
