"""Blocked terms, folded and arranged so that checking a text takes no longer for a longer list.

Compiled code never lets go of the GIL, so on a node, call these with BATCH terms at a time.
"""

import re
from typing import final

from foretype.text.characters import IS_ACCENT, IS_UNSPACED, VOWEL_POINTS, has_any
from foretype.text.folding import fold_each
from foretype.text.keys import WORD, to_key, ways_of

BATCH = 256

_VOWEL_POINTS = re.compile(f"[{VOWEL_POINTS}]")


@final
class Spelling:
    """One folded way to write a term."""

    def __init__(self, plain: str, accented: str, is_exact: bool) -> None:
        self.plain: str = plain
        """With its accents taken off."""
        self.accented: str = accented
        """Empty if it has no accents."""
        self.is_exact: bool = is_exact


def fold_terms(texts: list[str]) -> list[str]:
    """Folds terms, or texts that may hold one."""
    return [_without_vowel_points(folded) for folded in fold_each(texts)]


def spell_terms(terms: list[str], is_exact: bool) -> list[Spelling]:
    """Returns each way to write the terms."""
    spellings: list[Spelling] = []
    way: str
    for folded in fold_each(terms):
        for way in ways_of(folded):
            written: str = _without_vowel_points(way)
            plain: str = _without_accents(written)
            if plain and not plain.isspace():
                spellings.append(Spelling(plain, "" if plain == written else written, is_exact))
    return spellings


@final
class TermTable:
    def __init__(self) -> None:
        self.openings: set[str] = set()
        """The first two words of each term, or its one. Those of removed terms stay."""
        self._by_letters: dict[str, tuple[Spelling, ...]] = {}
        """With no spaces or accents. Two terms may share a spelling, which is then there twice."""
        self._most_words: int = 0

    def copy(self) -> "TermTable":  # noqa: UP037  (Cython needs the quotes)
        """Far quicker than folding the terms again."""
        table: TermTable = TermTable()
        table.openings, table._by_letters = self.openings.copy(), self._by_letters.copy()
        table._most_words = self._most_words
        return table

    def add(self, spellings: list[Spelling]) -> None:
        spelling: Spelling
        for spelling in spellings:
            words: list[str] = words_of(spelling.plain)
            letters: str = "".join(words)
            alike: tuple[Spelling, ...] | None = self._by_letters.get(letters)
            self._by_letters[letters] = (spelling,) if alike is None else (*alike, spelling)
            self.openings.add(f"{words[0]} {words[1]}" if len(words) > 1 else letters)
            self._most_words = max(self._most_words, len(words))

    def remove(self, spellings: list[Spelling]) -> None:
        """Each must have been added."""
        spelling: Spelling
        for spelling in spellings:
            letters: str = "".join(words_of(spelling.plain))
            alike: tuple[Spelling, ...] = self._by_letters.pop(letters)
            place: int = 0
            while not _are_same(alike[place], spelling):
                place += 1
            if len(alike) > 1:
                self._by_letters[letters] = alike[:place] + alike[place + 1 :]

    def spacings(self, letters: str) -> list[str]:
        """Returns the plain words of each term that has just these letters."""
        return [" ".join(words_of(each.plain)) for each in self._by_letters.get(letters, ())]

    def is_in(self, folded: str, is_plain: bool, with_exact: bool) -> bool:
        """Whether the text holds a term. Any accents of a term match a text that `is_plain`."""
        for way in ways_of(folded):
            words: list[str] = words_of(way)
            plain: list[str] = words if is_plain else words_of(_without_accents(way))
            for start in range(len(plain)):
                if self._starts_at(start, plain, None if is_plain else words, with_exact):
                    return True
        return False

    def _starts_at(
        self, start: int, plain: list[str], accented: list[str] | None, with_exact: bool
    ) -> bool:
        letters: str = ""
        spelling: Spelling
        for end in range(start + 1, min(len(plain), start + self._most_words) + 1):
            if end == start + 2 and f"{plain[start]} {plain[start + 1]}" not in self.openings:
                break
            letters += plain[end - 1]
            may_be_exact: bool = with_exact and end - start == len(plain)
            for spelling in self._by_letters.get(letters, ()):
                if spelling.is_exact and not may_be_exact:
                    continue
                if words_of(spelling.plain) != plain[start:end]:
                    continue
                if accented is None or not spelling.accented:
                    return True
                if words_of(spelling.accented) == accented[start:end]:
                    return True
        return False


def _are_same(one: Spelling, other: Spelling) -> bool:
    is_written_alike = one.plain == other.plain and one.accented == other.accented
    return is_written_alike and one.is_exact == other.is_exact


def _has_accents(folded: str) -> bool:
    return not folded.isascii() and has_any(folded, IS_ACCENT)


def _without_vowel_points(folded: str) -> str:
    """Unlike other accents, they never make a word another."""
    return _VOWEL_POINTS.sub("", folded) if _has_accents(folded) else folded


def _without_accents(folded: str) -> str:
    return to_key(folded).text if _has_accents(folded) else folded


def words_of(spelling: str) -> list[str]:
    """Those of folded text. In a script without spaces, each character is one."""
    has_unspaced = not spelling.isascii() and has_any(spelling, IS_UNSPACED)
    words: list[str] = WORD.findall(spelling) if has_unspaced else spelling.split()
    return words
