"""The phrase holds each typed word in one form or another, in any order.

A *reading* of the typed text lists what else each stretch of it may stand for: a plural for a word,
one word for two, a correction, a synonym, or nothing at all. A phrase matches if forms that it
holds cover the text from end to end.
"""

from collections.abc import Sequence
from typing import Any, final

from foretype.engine.any_order import word_at
from foretype.engine.candidates import MANY, NO_MORE, RARE, Candidates, Word, rarest_of, size_of
from foretype.engine.collector import Collector
from foretype.ranking import OTHER_ACCENTS
from foretype.snapshot.segment import Segment
from foretype.text.keys import Key, is_unspaced
from foretype.text.routing import has_route, shard_of


@final
class Form:
    def __init__(self, start: int, end: int, key: Key) -> None:
        self.start: int = start
        self.end: int = end
        """The typed characters that it stands for, with the space after them."""
        self.key: Key = key
        """It ends in a space if the word must end there. An empty one leaves the words out."""
        self.anywhere: bool = is_unspaced(key.text)
        self._is_optional: bool = False
        """Whether it is a typed word that may be left out, and so takes no word from others."""
        self._word: Word | None = None
        self._bare_word: Word | None = None

    def word(self, accents: bool) -> Word:
        """What to look for, with the form's accents or without."""
        if accents and self.key.accents:
            if self._word is None:
                self._word = Word(self.key)
            return self._word
        if self._bare_word is None:
            self._bare_word = Word(Key(self.key.text, []) if self.key.accents else self.key)
        return self._bare_word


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
        # Each segment asks for these again.
        self._forms: list[Form] = []
        self._words_needed: dict[bool, list[list[Word]]] = {}

    def typed(self) -> list[Form]:
        if not self._typed:
            text, start = self.key.text, 0
            while start < len(text):
                end: int = text.find(" ", start) + 1 or len(text)
                form = Form(start, end, word_at(self.key, start, end))
                for other in self.others:
                    form._is_optional |= other.start == start and not other.key.text
                self._typed.append(form)
                start = end
        return self._typed

    def forms(self) -> list[Form]:
        """The typed words and the others, by their starts."""
        if not self._forms:
            self._forms = _in_order(self.typed() + self.others)
        return self._forms

    def needs(self) -> list[list[Form]]:
        """Lists of forms, of each of which a match has at least one."""
        return _needs(self.forms())

    def words_needed(self, accents: bool) -> list[list[Word]]:
        """The `needs` of a match that is not one of the typed words alone."""
        needs: list[list[Word]] | None = self._words_needed.get(accents)
        if needs is None:
            needs = [_words_of(need, accents) for need in self.needs()]
            if _is_needed(self.others):  # the likeliest to be rare comes first
                first = len(self._typed) < 3
                needs.insert(0 if first else len(needs), _words_of(self.others, accents))
            self._words_needed[accents] = needs
        return needs

    def with_only(self, others: list[Form]) -> Reading:
        narrowed = Reading(self.key, others, self.tier, self.way, self.factor)
        narrowed._typed = self.typed()
        return narrowed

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
        reached: list[Form | None] = [None] * (len(self.key.text) + 1)
        last = _cover(segment, phrase, self.forms(), reached, False)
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
            _collect(segment, reading, accents != OTHER_ACCENTS, best)
            best.end(segment, reading.way)


def _collect(segment: Segment, reading: Reading, accents: bool, best: Collector) -> None:
    others: list[Form] = reading.others
    # Most texts have just one other form, and it is mostly two words that no phrase joins.
    if len(others) == 1 and not _stored(segment, others):
        return
    needs: list[list[Word]] = reading.words_needed(accents)
    rarest: list[Word] = rarest_of(segment, needs)
    if len(others) > 1 and size_of(segment, rarest) > RARE:
        stored: list[Form] = _stored(segment, others)
        if not stored:
            return
        if len(stored) < len(others):
            reading = reading.with_only(stored)
            needs = reading.words_needed(accents)
            rarest = rarest_of(segment, needs)
    forms: list[Form] = reading.forms()
    most_match = len(needs) == 1 or len(reading.typed()) == 1
    if size_of(segment, rarest) > MANY:
        needs = needs + _needed_twice(reading.needs())
    reached: list[Form | None] = [None] * (len(reading.key.text) + 1)
    for word in rarest:
        if word.postings(segment).size() == 0:
            continue
        candidates = Candidates(segment, word, needs, most_match)
        while (count := candidates.next_batch(best)) != NO_MORE:
            for index in range(count):
                segment.fetch(best.candidates[index])
            for index in range(count):
                phrase = best.candidates[index]
                if phrase < best.bound and _cover(segment, phrase, forms, reached, accents):
                    best.add(phrase)


def _stored(segment: Segment, forms: list[Form]) -> list[Form]:
    """Less those that no phrase has, which would be sought in every candidate."""
    kept: list[Form] = []
    for form in forms:
        if not form.key.text or segment.count(form.key.letters):
            kept.append(form)
    return kept


def _needed_twice(needs: list[list[Form]]) -> list[list[Word]]:
    """Where two needs vie for a word, a phrase must have two of all their words.

    Or a word that is typed twice would have every phrase read that has it once.
    """
    twice: list[list[Word]] = []
    for later in range(len(needs)):
        for earlier in range(later):
            if _vie(needs[earlier], needs[later]):
                words: list[Word] = []
                last: str = "\n"
                for text in sorted([form.key.text for form in needs[earlier] + needs[later]]):
                    if not text.startswith(last):
                        words.append(Word(Key(text, [])))
                        last = text
                words[0].times = 2
                twice.append(words)
                break
    return twice


def _vie(earlier: list[Form], later: list[Form]) -> bool:
    """Whether a word may meet either need, and `_has_own_word` never lets one meet both."""
    shares = False
    for first in earlier:
        for second in later:
            if first is second or second.anywhere:
                return False
            if first.key.text.startswith(second.key.text):
                shares = True
            elif second.key.text.startswith(first.key.text):
                return False
    return shares


def _words_of(forms: list[Form], accents: bool) -> list[Word]:
    return [form.word(accents) for form in forms]


def _cover(
    segment: Segment, phrase: int, forms: list[Form], reached: list[Form | None], accents: bool
) -> Form | None:
    """Covers the text with forms that the phrase holds, and returns the last of them.

    `reached` gets, for each place in the text, the form that ends there.
    """
    for form in forms:
        if reached[form.end] is not None:
            reached[form.end] = None
    for form in forms:
        if reached[form.end] is not None or (form.start and reached[form.start] is None):
            continue
        if not form.key.text or (
            segment.has_word(phrase, form.word(accents).key, form.anywhere)
            and _has_own_word(segment, phrase, form, reached)
        ):
            reached[form.end] = form
    return reached[-1]


def _has_own_word(segment: Segment, phrase: int, form: Form, reached: list[Form | None]) -> bool:
    """Whether the phrase has a word for the form beside those that the forms before it took."""
    times: int = 1
    before: Form | None = reached[form.start]
    while before is not None:
        taken: str = "" if before._is_optional else before.key.text
        times += taken.count(form.key.text) if form.anywhere else taken.startswith(form.key.text)
        before = reached[before.start]
    return times == 1 or segment.count_word(phrase, form.key, form.anywhere) >= times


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
