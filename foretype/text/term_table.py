"""Blocked terms, folded and arranged so that a text is checked in time that its words set."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched, chain
from typing import Self

from foretype.text.characters import UNSPACED, VOWEL_POINTS
from foretype.text.folding import ACCENT, fold_each
from foretype.text.keys import WORD, spellings_of_all, ways_of

BATCH = 256
"""Each pass over this many texts holds the GIL, while a node is serving."""
_VOWEL_POINTS = re.compile(f"[{VOWEL_POINTS}]")
_has_unspaced = re.compile(f"[{UNSPACED}]").search

type Variant = tuple[str, bool]
"""A term's accented words, if it has accents, and whether it is exact."""


def fold_terms(texts: Sequence[str]) -> list[str]:
    """Unlike other accents, vowel points never make a word another."""
    return [each if each.isascii() else _VOWEL_POINTS.sub("", each) for each in fold_each(texts)]


@dataclass
class Spellings:
    """Each folded way to write some terms."""

    plain: list[str] = field(default_factory=list)
    accented: list[str] = field(default_factory=list)
    """The same with their accents, where they have any."""
    exact_from: int = 0

    @classmethod
    def of(cls, words: Iterable[str], exact: Iterable[str] = ()) -> Self:
        made = cls()
        made._add(words)
        made.exact_from = len(made.plain)
        made._add(exact)
        return made

    @cached_property
    def by_kind(self) -> tuple[list[str], list[str], list[str]]:
        """The plain spellings of terms without accents, of those with, and of exact ones."""
        pairs = zip(self.plain[: self.exact_from], self.accented, strict=False)
        loose, accented = list[str](), list[str]()
        for plain, with_accents in pairs:
            (loose if plain == with_accents else accented).append(plain)
        return loose, accented, self.plain[self.exact_from :]

    def _add(self, terms: Iterable[str]) -> None:
        for batch in batched(terms, BATCH, strict=False):
            lines = _VOWEL_POINTS.sub("", "\n".join(chain.from_iterable(spellings_of_all(batch))))
            bare = ACCENT.sub("", lines)
            for plain, accented in zip(bare.split("\n"), lines.split("\n"), strict=True):
                if plain:
                    self.plain.append(plain)
                    self.accented.append(plain if plain == accented else accented)


@dataclass
class TermTable:
    """Two terms may share a spelling, so each table has an item, or a count, for each."""

    variants: dict[str, tuple[Variant, ...]] = field(default_factory=dict)
    """By a term's plain words."""
    spacings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Those words, by their letters without spaces."""
    first_words: Counter[str] = field(default_factory=Counter)
    openings: Counter[str] = field(default_factory=Counter)
    """The first two words of each term, or its one."""
    most_words: int = 0

    def changed(self, added: Spellings, removed: Spellings | None = None) -> TermTable:
        """A copy with these changes. Copying is far quicker than folding."""
        variants, spacings = self.variants.copy(), self.spacings.copy()
        first_words, openings = self.first_words.copy(), self.openings.copy()
        most_words = self.most_words
        for words, variant in _entries(removed or Spellings()):
            _take_out(variants, " ".join(words), variant)
            _take_out(spacings, "".join(words), " ".join(words))
            for counts, key in (first_words, words[0]), (openings, " ".join(words[:2])):
                counts[key] -= 1
                if not counts[key]:
                    del counts[key]
        for words, variant in _entries(added):
            plain, letters, opening = " ".join(words), "".join(words), " ".join(words[:2])
            variants[plain] = (*variants.get(plain, ()), variant)
            spacings[letters] = (*spacings.get(letters, ()), plain)
            first_words[words[0]] = first_words.get(words[0], 0) + 1
            openings[opening] = openings.get(opening, 0) + 1
            most_words = max(most_words, len(words))
        return TermTable(variants, spacings, first_words, openings, most_words)

    def is_in(self, folded: str, is_plain: bool, with_exact: bool) -> bool:
        """Whether the text holds a term. Any accents of a term match one that `is_plain`."""
        for way in ways_of(folded):
            words = _words(way)
            plain = words if is_plain else _words(ACCENT.sub("", way))
            if self.first_words.keys().isdisjoint(plain):
                continue
            for start, found in enumerate(plain):
                if found not in self.first_words:
                    continue
                for end in range(start + 1, min(len(plain), start + self.most_words) + 1):
                    if end > start + 1:
                        found += " " + plain[end - 1]
                        if end == start + 2 and found not in self.openings:
                            break
                    for accented, exact in self.variants.get(found, ()):
                        if (not exact or (with_exact and end - start == len(plain))) and (
                            is_plain or accented in ("", " ".join(words[start:end]))
                        ):
                            return True
        return False


def _words(spelling: str) -> list[str]:
    if spelling.isascii() or not _has_unspaced(spelling):
        return spelling.split()
    words: list[str] = WORD.findall(spelling)
    return words


def _entries(spellings: Spellings) -> Iterable[tuple[list[str], Variant]]:
    for number, (plain, accented) in enumerate(
        zip(spellings.plain, spellings.accented, strict=True)
    ):
        if words := _words(plain):
            with_accents = "" if accented == plain else " ".join(_words(accented))
            yield words, (with_accents, number >= spellings.exact_from)


def _take_out[Item](table: dict[str, tuple[Item, ...]], key: str, item: Item) -> None:
    items = [*table.pop(key)]
    items.remove(item)
    if items:
        table[key] = (*items,)
