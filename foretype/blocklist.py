"""What must never be suggested. `search/hiding.py` finds the phrases of a shard that it hides."""

import re
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, compress
from typing import NamedTuple, Self

from xxhash import xxh3_64_intdigest

from foretype.snapshot.shard import Details
from foretype.text.characters import ACCENTS, IS_ACCENT, STROKE, UNSPACED, has_any
from foretype.text.disguises import readings, suspects
from foretype.text.folding import ACCENT
from foretype.text.keys import is_unspaced
from foretype.text.term_table import BATCH, Spelling, TermTable, fold_terms, spell_terms

_REMEMBERED = 8192


class Term(NamedTuple):
    text: str
    exact: bool = False
    """Hide only a phrase that is this term and nothing more."""


class Difference(NamedTuple):
    added: Blocklist
    removed: Blocklist


@dataclass(init=False, unsafe_hash=True)
class Blocklist:
    """A term hides each phrase that holds it as whole words, outside any allowed text.

    A term without accents hides every accented form. One with accents hides that spelling, and the
    plain one only in phrases with no accent at all: in Vietnamese, other accents are other words.
    A term also hides its disguises, which only the phrases that `suspects` names can hold.

    A list never changes once it is made.
    """

    words: frozenset[str]
    """The terms that are not exact."""
    exact: frozenset[str]
    allowed: frozenset[str]

    def __init__(self, terms: Iterable[Term] = (), allowed: Iterable[str] = ()) -> None:
        terms = [*terms]
        self.words = frozenset(text for text, exact in terms if not exact)
        self.exact = frozenset(text for text, exact in terms if exact)
        self.allowed = frozenset(allowed)
        self._last_difference: tuple[weakref.ref[Blocklist], Difference] | None = None
        self._verdicts: dict[tuple[str, bool], bool] = {}

    @classmethod
    def of(cls, words: Iterable[str], exact: Iterable[str], allowed: Iterable[str]) -> Self:
        made = cls((), allowed)
        made.words, made.exact = frozenset(words), frozenset(exact)
        return made

    @property
    def parts(self) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
        return self.words, self.exact, self.allowed

    @cached_property
    def terms(self) -> frozenset[Term]:
        return frozenset([*map(Term, self.words), *(Term(text, True) for text in self.exact)])

    @cached_property
    def term_count(self) -> int:
        return len(self.words) + len(self.exact)

    @cached_property
    def checksum(self) -> int:
        """The same in every process, though sets come in another order in each."""
        sums = [sum(map(xxh3_64_intdigest, map(str.encode, texts))) for texts in self.parts]
        return xxh3_64_intdigest(repr(sums).encode())

    @property
    def openings(self) -> set[str]:
        """The first two words of each term, or its one. A text with none of them holds no term."""
        return self._table.openings

    @cached_property
    def spellings(self) -> list[Spelling]:
        return _spelled(self.words, is_exact=False) + _spelled(self.exact, is_exact=True)

    @cached_property
    def allowed_spellings(self) -> list[Spelling]:
        return _spelled(self.allowed, is_exact=False)

    def hides_all(self, texts: Sequence[str], *, with_exact: bool = True) -> list[bool]:
        if not self.term_count:
            return [False] * len(texts)
        verdicts = self._hides_as_written(texts, with_exact)
        for number, is_suspect in enumerate(suspects(texts)):
            if is_suspect and not verdicts[number]:
                unmasked = readings(texts[number], self._table.spacings)
                verdicts[number] = any(self._hides_as_written(unmasked, with_exact))
        return verdicts

    def hides_products(self, titles: Sequence[str], brands: Sequence[str | None]) -> list[bool]:
        """A product goes by its brand too, though not for an exact term."""
        distinct = [*{brand for brand in brands if brand}]
        hidden = {*compress(distinct, self.hides_all(distinct, with_exact=False))}
        verdicts = zip(self.hides_all(titles), brands, strict=True)
        return [is_hidden or brand in hidden for is_hidden, brand in verdicts]

    def censored(self, details: Details) -> Details:
        """Leaves out a row's blocked categories, and its fields that hold an inexact term."""
        if categories := details.categories:
            kept = [category for category in categories if self._shows(category, True)]
            details = details if kept == categories else details._replace(categories=kept)
        if fields := details.fields:
            left = {name: cell for name, cell in fields.items() if self._shows(cell, False)}
            details = details if left == fields else details._replace(fields=left)
        return details

    def since(self, before: Blocklist) -> Difference:
        """Returns what has changed. The last answer is kept, as each shard asks for the same."""
        if not any(before.parts):
            return Difference(self, before)
        if (last := self._last_difference) and last[0]() is before:
            return last[1]
        added, removed = [], []
        for new, old in zip(self.parts, before.parts, strict=True):
            added.append(gained := new - old)
            removed.append(old - new if len(old) + len(gained) > len(new) else frozenset[str]())
        difference = Difference(Blocklist.of(*added), Blocklist.of(*removed))
        self._last_difference = weakref.ref(before), difference
        return difference

    def build_on(self, before: Blocklist) -> None:
        """Takes over the table that `before` has made, so that only what differs is folded."""
        if "_table" not in vars(self) and "_table" in vars(before):
            added, removed = self.since(before)
            if removed.term_count <= self.term_count:
                self._table = _changed(before._table.copy(), added.spellings, removed.spellings)

    def _hides_as_written(self, texts: Sequence[str], with_exact: bool) -> list[bool]:
        verdicts = self._hold_terms([*texts], with_exact)
        # Capitals have no ı or ß, so a phrase in them is read both ways.
        for capital, small in ("I", "ı"), ("SS", "ß"):
            unsure = [n for n, text in enumerate(texts) if not text.isascii() and capital in text]
            lowered = [texts[number].replace(capital, small) for number in unsure]
            for number, verdict in zip(unsure, self._hold_terms(lowered, with_exact), strict=True):
                verdicts[number] |= verdict
        return verdicts

    def _hold_terms(self, texts: list[str], with_exact: bool) -> list[bool]:
        verdicts = []
        for folded in fold_terms(texts):
            left = self._allowed_text.sub(" \0 ", folded) if self.allowed else folded
            verdicts.append(self._table.is_in(left, not has_any(folded, IS_ACCENT), with_exact))
        return verdicts

    def _shows(self, text: str, with_exact: bool) -> bool:
        """Remembers its verdicts, as answers bring the same categories again and again."""
        if (is_hidden := self._verdicts.get((text, with_exact))) is None:
            if len(self._verdicts) >= _REMEMBERED:
                self._verdicts.clear()
            [is_hidden] = self.hides_all([text], with_exact=with_exact)
            self._verdicts[text, with_exact] = is_hidden
        return not is_hidden

    @cached_property
    def _table(self) -> TermTable:
        return _changed(TermTable(), self.spellings)

    @cached_property
    def _allowed_text(self) -> re.Pattern[str]:
        """Matches any allowed text as whole words, in folded text."""
        edge = f" '{UNSPACED}-"
        patterns = []
        for folded in sorted(filter(None, fold_terms([*self.allowed])), key=len, reverse=True):
            any_accents = f"{STROKE}?" if ACCENT.search(folded) else f"[{ACCENTS}]*"
            parts = ["[ -]" if part in " -" else re.escape(part) + any_accents for part in folded]
            before = "" if is_unspaced(folded) else f"(?<![^{edge}])"
            after = "" if is_unspaced(folded[-1]) else f"(?![^{edge}])"
            patterns.append(before + "".join(parts) + after)
        return re.compile("|".join(patterns) or "(?!)")


def _spelled(terms: Iterable[str], *, is_exact: bool) -> list[Spelling]:
    spellings = []
    for batch in batched(terms, BATCH, strict=False):
        spellings += spell_terms([*batch], is_exact)
    return spellings


def _changed(
    table: TermTable, added: Iterable[Spelling], removed: Iterable[Spelling] = ()
) -> TermTable:
    for change, spellings in (table.remove, removed), (table.add, added):
        for batch in batched(spellings, BATCH, strict=False):
            change([*batch])
    return table
