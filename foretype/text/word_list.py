"""Finds the words of a list in texts. The builder makes the list of offensive words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from foretype.text.characters import UNSPACED
from foretype.text.disguises import readings, spacings_of, suspects
from foretype.text.folding import ACCENT, fold_each
from foretype.text.keys import WORD

is_all_unspaced = re.compile(f"[{UNSPACED}]+").fullmatch
_has_han = re.compile("[\u3400-\u9fff]").search


class WordList:
    """Matches whole words with their accents, so that English `cum` spares Vietnamese `cúm`."""

    def __init__(self, terms: Iterable[str], innocent: Mapping[str, Sequence[str]]) -> None:
        """`innocent` gives the phrases in which a term does not count. All texts are folded."""
        self.terms = set(terms)
        self.innocent = innocent
        self._spacings = spacings_of(self.terms)
        self._first_words = {term.split()[0] for term in self.terms}
        self._longest = max((term.count(" ") + 1 for term in self.terms), default=0)
        # Where there are no spaces, a short term is mostly a part of some innocent word.
        inner = [
            t for t in self.terms if is_all_unspaced(t) and len(t) >= (2 if _has_han(t) else 4)
        ]
        self._inside = re.compile("|".join(sorted(inner, key=len, reverse=True)) or "(?!)")

    def find_all(self, texts: Sequence[str]) -> list[list[str]]:
        """Returns the terms that each text holds, as written or in disguise."""
        found = [*map(self._find, fold_words(texts))]
        for terms, text, is_suspect in zip(found, texts, suspects(texts), strict=True):
            if is_suspect:
                unmasked = fold_words(readings(text, self._spacings))
                terms[:] = {term for reading in unmasked for term in self._find(reading)}
        return found

    def used_by(self, texts: Sequence[str]) -> set[str]:
        """Returns the terms that these texts use at all, even in an innocent phrase."""
        return {term for folded in fold_words(texts) for term in self._terms_in(folded)}

    def without(self, terms: set[str]) -> WordList:
        return WordList(self.terms - terms, self.innocent)

    @cached_property
    def openings(self) -> frozenset[str]:
        """The first two words of each term, or its one. A text with none of them holds no term."""
        return frozenset(" ".join(WORD.findall(ACCENT.sub("", term))[:2]) for term in self.terms)

    def _find(self, folded: str) -> list[str]:
        found = self._terms_in(folded)
        if phrases := [phrase for term in found for phrase in self.innocent.get(term, ())]:
            return self._terms_in(_without(phrases, folded))
        return found

    def _terms_in(self, folded: str) -> list[str]:
        found = [] if folded.isascii() else self._inside.findall(folded)
        words = folded.split()
        if not self._first_words.isdisjoint(words):
            runs = (
                " ".join(words[start : start + length])
                for start in range(len(words))
                for length in range(1, self._longest + 1)
            )
            found += self.terms.intersection(runs)
        return found


def _without(phrases: Iterable[str], folded: str) -> str:
    folded = f" {folded} "
    for phrase in sorted(phrases):
        folded = folded.replace(phrase if is_all_unspaced(phrase) else f" {phrase} ", " \0 ")
    return folded


def fold_words(texts: Sequence[str]) -> list[str]:
    return [folded.replace("-", " ").replace("'", " ") for folded in fold_each(texts)]
