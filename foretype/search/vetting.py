"""Judges a completion as a whole, since its typed words have passed no rule.

It runs at every keystroke. So a quick test clears most texts, and only the rest are read in full.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self, final

import msgpack
import numpy as np
from xxhash import xxh3_64_intdigest

from foretype.blocklist import Blocklist
from foretype.names import singular_hash
from foretype.overlay import CatalogChanges
from foretype.rules import Rules
from foretype.search.readings import has_digit
from foretype.snapshot.segment import Numbers
from foretype.text.disguises import suspects
from foretype.text.folding import fold, fold_all, is_plain
from foretype.text.keys import keys_of
from foretype.text.term_table import words_of
from foretype.text.word_list import WordList

_HELD = 0
_WHOLE = 1


@dataclass(frozen=True)
class Refusals:
    """What the build refused, as a version keeps it. Of queries and names it has only hashes."""

    offensive: WordList
    hashes: bytes
    has_parts: bool
    """Whether any hash is of what a completion may not hold, and not of what it may not be."""
    links: list[str]
    """Folded words such as `for` and `of`, which a name may gain or lose."""

    @classmethod
    def of(
        cls,
        offensive: WordList,
        held: Sequence[str],
        whole: Sequence[str],
        names: Sequence[str],
        links: set[str],
    ) -> Self:
        """A completion may not hold any of `held`, or of `names` in any order, or be a `whole`."""
        hashes = [
            _hash_of("".join(key.split()), seed)
            for seed, texts in ((_HELD, [*held, *names]), (_WHOLE, whole))
            for key in fold_all(texts)
        ]
        for words in map(str.split, fold_all(names)):
            ways = words, [word for word in words if word not in links]
            hashes += [sum(map(singular_hash, way)) for way in ways if len(way) > 1]
        packed = np.unique(np.array(hashes, "<u8")).tobytes()
        return cls(offensive, packed, bool(held or names), sorted(links))

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        listed = msgpack.packb((fields["offensive"], fields["innocent"]))
        return cls(_word_list(listed), fields["refused"], fields["has_parts"], fields["links"])

    def to_fields(self) -> dict[str, Any]:
        words = self.offensive
        return {
            "offensive": sorted(words.terms),
            "innocent": words.innocent,
            "refused": self.hashes,
            "has_parts": self.has_parts,
            "links": self.links,
        }


@final
class Vetting:
    def __init__(
        self, refusals: Refusals, blocklist: Blocklist, rules: Rules, changes: CatalogChanges
    ) -> None:
        self._offensive: WordList = refusals.offensive
        self._blocklist: Blocklist = blocklist
        self._offensive_openings: set[str] = {*refusals.offensive.openings}
        self._offensive_words: set[str] = {
            opening.rpartition(" ")[2] for opening in self._offensive_openings
        }
        """The last word of each opening."""
        self._blocked_openings: set[str] = blocklist.openings
        self._hashes: Numbers = Numbers(np.frombuffer(refusals.hashes, "<u8"))
        self._has_parts: bool = refusals.has_parts
        self._links: set[str] = {*refusals.links}
        self._recalled: set[str] = changes.removed_names.spellings
        self._recalled_joined: set[str] = changes.removed_names.joined
        self._recalled_words: dict[str, int] = changes.removed_names.hashes
        self._recalled_sums: set[int] = changes.removed_names.sums
        lowered = [t for own in rules.factors_by_market().values() for t in own if own[t] < 1]
        self._lowered: set[str] = {*fold_all(lowered)}
        """A completion must not bring back to the top what an editor has moved down."""

    def allows(self, text: str) -> bool:
        ways: list[list[str]] = _ways_of(text)
        words: list[str] = ways[0] if len(ways) == 1 else words_of(fold(text))
        is_doubtful = _has_lone_letters(words) if is_plain(text) else suspects([text])[0]
        for way in ways:
            is_doubtful = is_doubtful or self._may_hold_a_term(way)
        if is_doubtful and (
            self._offensive.find_all([text])[0] or self._blocklist.hides_all([text])[0]
        ):
            return False
        return not (self._lowered or self._recalled or self._hashes.count) or self._is_new(words)

    def _may_hold_a_term(self, words: list[str]) -> bool:
        before: str = ""
        for word in words:
            if word in self._offensive_words and _opens(self._offensive_openings, before, word):
                return True
            if self._blocked_openings and _opens(self._blocked_openings, before, word):
                return True
            before = word
        return False

    def _is_new(self, words: list[str]) -> bool:
        """Whether it spells out nothing that was refused, recalled or moved down."""
        if self._lowered and " ".join(words) in self._lowered:
            return False
        if self._hashes.count and self._has(_hash_of("".join(words), _WHOLE)):
            return False
        if self._has_parts and self._holds_refused(words):
            return False
        return not (self._recalled and self._holds_recalled(words))

    def _holds_refused(self, words: list[str]) -> bool:
        hashes: list[int] = [singular_hash(word) for word in words]
        for first in range(len(words)):
            joined: str = ""
            total: int = 0
            in_links: int = 0
            for last in range(first, len(words)):
                joined += words[last]
                total += hashes[last]
                if self._has(_hash_of(joined, _HELD)) or (last > first and self._has(total)):
                    return True
                if words[last] in self._links:
                    in_links += hashes[last]
                elif in_links and self._has(total - in_links):
                    return True
        return False

    def _holds_recalled(self, words: list[str]) -> bool:
        for first in range(len(words)):
            joined: str = ""
            total: int = 0
            counted: int = 0
            for last in range(first, len(words)):
                joined += words[last]
                hashed: int = self._recalled_words.get(words[last], -1)
                total = -1 if hashed < 0 or total < 0 else total + hashed
                counted += hashed != 0
                # A name of one word, such as Helmet, is also a word for other things.
                if counted < 2 and len(words) > 1:
                    continue
                if joined in self._recalled_joined or total in self._recalled_sums:
                    return True
                if " ".join(words[first : last + 1]) in self._recalled:
                    return True
        return False

    def _has(self, wanted: int) -> bool:
        hashes = self._hashes
        place = hashes.first_at_least(wanted, 0, hashes.count)
        return place < hashes.count and hashes.at(place) == wanted


@lru_cache(1)
def _word_list(listed: bytes) -> WordList:
    """Most versions have the same list, and making it would hold up a serving node."""
    return WordList(*msgpack.unpackb(listed))


def _ways_of(text: str) -> list[list[str]]:
    """The words of each of the text's keys."""
    words: list[str] = []
    for piece in text.split(" "):
        if is_plain(piece):
            words.append(piece)
            continue
        ways: list[list[str]] = _remembered(piece)
        if len(ways) > 1:
            return _folded(text)
        words += ways[0]
    return [words]


def _folded(text: str) -> list[list[str]]:
    return [words_of(key.text) for key in keys_of(text)]


# The completions of one call share their typed words, and so do those of the next keystroke.
_remembered = lru_cache(4096)(_folded)


def _opens(openings: set[str], before: str, word: str) -> bool:
    return word in openings or f"{before} {word}" in openings


def _hash_of(letters: str, seed: int) -> int:
    """63 bits, to fit a compiled whole number."""
    return xxh3_64_intdigest(letters.encode(), seed) >> 1


def _has_lone_letters(words: list[str]) -> bool:
    """Whether plain words may spell one out letter by letter."""
    lone: int = 0
    for word in words:
        lone += len(word) == 1 or has_digit(word)
    return lone > 2
