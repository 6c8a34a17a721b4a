"""Recognises the names of products that are not on sale, without keeping the names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from foretype.names import MOST_WORDS, singular_hash
from foretype.text.characters import UNSPACED
from foretype.text.folding import fold_all
from foretype_builder.languages import GRAMMARS, Language

HASH = np.dtype("<u8")
UNSPACED_NAME = 5
"""In a script without spaces, this many characters are taken to be several words."""

_words = re.compile(f"[{UNSPACED}]|[^\\s'{UNSPACED}-]+").findall
LINKS = {*fold_all([*Language([*GRAMMARS]).links])}
_is_unspaced = re.compile(f"[{UNSPACED}]").search


@dataclass(frozen=True)
class UnpublishedNames:
    hashes: bytes = b""
    """Sorted, 8 bytes a spelling. A version keeps them, so that trends can be screened too."""

    @classmethod
    def of(cls, names: Sequence[str], language: Language) -> Self:
        """Leaves out one-word names: Helmet is a word that people seek, and not one product."""
        several = [
            name
            for name in names
            if " " in name or (len(name) >= UNSPACED_NAME and _is_unspaced(name))
        ]
        several += [other for name in several for other in _in_other_forms(name, language)]
        return cls(np.union1d(name_hashes(several), _unordered_hashes(several)).tobytes())

    def hold_all(self, texts: Sequence[str]) -> list[bool]:
        """Says which texts are such a name, whatever their accents, spacing and word order."""
        if not self.hashes:
            return [False] * len(texts)
        known = np.frombuffer(self.hashes, HASH)
        asked = np.stack([name_hashes(texts), _unordered_hashes(texts)])
        is_known = known.take(known.searchsorted(asked), mode="clip") == asked
        held: list[bool] = is_known.any(axis=0).tolist()
        return held


def name_hashes(texts: Sequence[str]) -> NDArray[np.uint64]:
    """Returns hashes that ignore case, accents, spacing and hyphens. Stores keep them."""
    squeezed = ("".join(_words(key)).encode() for key in fold_all(texts))
    return np.array([*map(xxhash.xxh3_64_intdigest, squeezed)], HASH)


def _unordered_hashes(texts: Sequence[str]) -> NDArray[np.uint64]:
    """Returns hashes that ignore word order, a plural's s, and `for` and `of` in any language."""
    return np.array([sum(_bag(key.split())) for key in fold_all(texts)], HASH)


def _bag(words: list[str]) -> list[int]:
    """`Da Vinci` keeps its small word, or it would be all that is called `Vinci`."""
    kept = [word for word in words if word not in LINKS]
    return sorted(map(singular_hash, kept if len(kept) > 1 else words))


def _in_other_forms(name: str, language: Language) -> list[str]:
    """The name with its noun inflected."""
    words = name.split()
    if len(words) > MOST_WORDS:
        return []
    place = 0 if language.head_first else len(words) - 1
    forms = language.other_forms(words[place])
    return [" ".join([*words[:place], form, *words[place + 1 :]]) for form in forms]


def names_in_use(names: Iterable[str], own: Sequence[str]) -> set[str]:
    """Returns the names that one of the site's own texts answers to.

    `Oslo Leather Sofa`, `Leather Corner Sofa`, `Leather Sofas` and `Sofa, Leather` all answer to
    `leather sofa`, and so to `sofa leather`.
    """
    listed = list(names)
    by_word: dict[int, list[tuple[str, list[int], bool]]] = defaultdict(list)
    for name, words in zip(listed, map(_words, fold_all(listed)), strict=True):
        bag, has_number = _bag(words), any(map(str.isdigit, name))
        for word in {*bag}:
            by_word[word].append((name, bag, has_number))
    used: set[str] = set()
    for words in map(_words, fold_all(own)):
        for title in words, [word for word in words if word not in LINKS]:
            hashes = [*map(singular_hash, title)]
            for start, first in enumerate(hashes):
                for name, bag, has_number in by_word.get(first, ()):
                    if _leads(bag, hashes[start:], has_number):
                        used.add(name)
    return used


def _leads(name: list[int], title: list[int], has_number: bool) -> bool:
    """Whether the title starts with the name's words, in any order. One more may come between
    them, unless the name has a number: `iPhone 15 16 GB` is no `iPhone 16`."""
    size = len(name)
    gaps = [size] if has_number else range(1, size + 1)
    return any(sorted(title[:gap] + title[gap + 1 : size + 1]) == name for gap in gaps)
