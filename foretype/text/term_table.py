"""Blocked terms, folded and arranged so that checking a text takes no longer for a longer list.

Compiled code never lets go of the GIL, so on a node, call these with BATCH terms at a time.
"""

import re
from typing import Any, final

from foretype.text.characters import IS_ACCENT, IS_UNSPACED, VOWEL_POINTS, has_any
from foretype.text.folding import fold_each
from foretype.text.keys import WORD, to_key, ways_of

BATCH = 256

Variant = tuple[str, bool]
"""A term's accented words, if it has accents, and whether it is exact."""

_LOOSE = "", False
_VOWEL_POINTS = re.compile(f"[{VOWEL_POINTS}]")


def fold_terms(texts: list[str]) -> list[str]:
    """Folds terms, or texts that may hold one."""
    return [_without_vowel_points(folded) for folded in fold_each(texts)]


@final
class Spellings:
    """Each folded way to write some terms."""

    def __init__(self) -> None:
        self.plain: list[str] = []
        """All of them, with their accents taken off. Each is also in one of the next three."""
        self.loose: list[str] = []
        """Those that had no accents, of terms that are not exact."""
        self.accented: list[str] = []
        """Those that had."""
        self.exact: list[str] = []
        self.variants: list[Variant] = []
        """One for each of `plain`."""

    def add(self, terms: list[str], is_exact: bool) -> None:
        for folded in fold_each(terms):
            for way in ways_of(folded):
                self._add(_without_vowel_points(way), is_exact)

    def _add(self, spelling: str, is_exact: bool) -> None:
        plain = _without_accents(spelling)
        if not plain.strip():
            return
        self.plain.append(plain)
        if is_exact or plain != spelling:
            (self.exact if is_exact else self.accented).append(plain)
            self.variants.append(
                ("" if plain == spelling else " ".join(_words(spelling)), is_exact)
            )
        else:
            self.loose.append(plain)
            self.variants.append(_LOOSE)


@final
class TermTable:
    """Terms by their plain words. Two may share a spelling, so each has an item, or a count."""

    def __init__(self) -> None:
        self.spacings: dict[str, tuple[str, ...]] = {}
        """A term's plain words, by their letters without spaces."""
        self.openings: dict[str, int] = {}
        """The first two words of each term, or its one."""
        self._first_words: dict[str, int] = {}
        self._variants: dict[str, tuple[Variant, ...]] = {}
        self._most_words: int = 0

    def copy(self) -> "TermTable":  # noqa: UP037  (Cython needs the quotes)
        """Far quicker than folding the terms again."""
        table: TermTable = TermTable()
        table.spacings, table.openings = self.spacings.copy(), self.openings.copy()
        table._first_words, table._variants = self._first_words.copy(), self._variants.copy()
        table._most_words = self._most_words
        return table

    def change(self, spellings: list[str], variants: list[Variant], step: int) -> None:
        """Adds these terms if `step` is 1, and takes them out if it is -1."""
        for number in range(len(spellings)):
            words = _words(spellings[number])
            plain = " ".join(words)
            _change_items(self._variants, plain, variants[number], step)
            _change_items(self.spacings, "".join(words), plain, step)
            _change_count(self._first_words, words[0], step)
            _change_count(self.openings, " ".join(words[:2]) if len(words) > 2 else plain, step)
            self._most_words = max(self._most_words, len(words))

    def is_in(self, folded: str, is_plain: bool, with_exact: bool) -> bool:
        """Whether the text holds a term. Any accents of a term match a text that `is_plain`."""
        for way in ways_of(folded):
            words = _words(way)
            plain = words if is_plain else _words(_without_accents(way))
            for start in range(len(plain)):
                if plain[start] in self._first_words and self._starts_at(
                    start, plain, None if is_plain else words, with_exact
                ):
                    return True
        return False

    def _starts_at(
        self, start: int, plain: list[str], accented: list[str] | None, with_exact: bool
    ) -> bool:
        run: str = plain[start]
        for end in range(start + 1, min(len(plain), start + self._most_words) + 1):
            if end > start + 1:
                run += " " + plain[end - 1]
                if end == start + 2 and run not in self.openings:
                    break
            may_be_exact = with_exact and end - start == len(plain)
            for accents, is_exact in self._variants.get(run, ()):
                if (may_be_exact or not is_exact) and (
                    accented is None or accents in ("", " ".join(accented[start:end]))
                ):
                    return True
        return False


def _without_vowel_points(folded: str) -> str:
    """Unlike other accents, they never make a word another."""
    return _VOWEL_POINTS.sub("", folded) if has_any(folded, IS_ACCENT) else folded


def _without_accents(folded: str) -> str:
    return to_key(folded).text if has_any(folded, IS_ACCENT) else folded


def _words(spelling: str) -> list[str]:
    words: list[str] = (
        WORD.findall(spelling) if has_any(spelling, IS_UNSPACED) else spelling.split()
    )
    return words


def _change_items(table: dict[str, Any], key: str, item: object, step: int) -> None:
    items: tuple[object, ...] | None = table.get(key)
    if items is None:
        table[key] = (item,)
    elif step > 0:
        table[key] = (*items, item)
    elif len(items) == 1:
        del table[key]
    else:
        place: int = items.index(item)
        table[key] = items[:place] + items[place + 1 :]


def _change_count(counts: dict[str, int], key: str, step: int) -> None:
    count: int = counts.get(key, 0) + step
    if count:
        counts[key] = count
    else:
        del counts[key]
