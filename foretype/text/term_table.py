"""Blocked terms, folded and arranged so that a text is checked in time that its words set."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, chain, compress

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


class Spellings:
    """Each folded way to write some terms."""

    def __init__(self, words: Iterable[str] = (), exact: Iterable[str] = ()) -> None:
        self.loose: list[str] = []
        """Those that have no accents, of terms that are not exact."""
        self.accented: list[str] = []
        """Those that have, with their accents taken off."""
        self.exact: list[str] = []
        others: list[Variant] = []
        for plain, accented in _spelled(words):
            if plain == accented:
                self.loose.append(plain)
            else:
                self.accented.append(plain)
                others.append((" ".join(_words(accented)), False))
        for plain, accented in _spelled(exact):
            self.exact.append(plain)
            others.append(("" if plain == accented else " ".join(_words(accented)), True))
        self.plain = self.loose + self.accented + self.exact
        self.variants: list[Variant] = [("", False)] * len(self.loose) + others
        """One for each of `plain`."""


def _spelled(terms: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yields each spelling without its accents, and with them."""
    for batch in batched(terms, BATCH, strict=False):
        lines = "\n".join(chain.from_iterable(spellings_of_all(batch)))
        bare = lines if lines.isascii() else ACCENT.sub("", lines := _VOWEL_POINTS.sub("", lines))
        plain = bare.split("\n")
        pairs = zip(plain, plain if bare is lines else lines.split("\n"), strict=True)
        yield from compress(pairs, map(str.strip, plain))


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
        counts = self.first_words.copy(), self.openings.copy()
        table = TermTable(self.variants.copy(), self.spacings.copy(), *counts, self.most_words)
        if removed:
            table._remove(removed)
        for start in range(0, len(added.plain), BATCH):
            table._add(added.plain[start : start + BATCH], added.variants[start : start + BATCH])
        return table

    def _add(self, spellings: list[str], kinds: list[Variant]) -> None:
        terms, variants, spacings = [*map(_words, spellings)], self.variants, self.spacings
        for plain, variant in zip(map(" ".join, terms), kinds, strict=True):
            variants[plain] = (*variants[plain], variant) if plain in variants else (variant,)
            letters = plain.replace(" ", "")
            spacings[letters] = (*spacings[letters], plain) if letters in spacings else (plain,)
        self.first_words.update([words[0] for words in terms])
        self.openings.update([" ".join(words[:2]) for words in terms])
        self.most_words = max(self.most_words, *map(len, terms))

    def _remove(self, spellings: Spellings) -> None:
        for words, variant in zip(map(_words, spellings.plain), spellings.variants, strict=True):
            _take_out(self.variants, " ".join(words), variant)
            _take_out(self.spacings, "".join(words), " ".join(words))
            for counts, key in (self.first_words, words[0]), (self.openings, " ".join(words[:2])):
                counts[key] -= 1
                if not counts[key]:
                    del counts[key]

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


def _take_out[Item](table: dict[str, tuple[Item, ...]], key: str, item: Item) -> None:
    items = [*table.pop(key)]
    items.remove(item)
    if items:
        table[key] = (*items,)
