"""Recognises the names of products that are not on sale, without keeping the names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from foretype.text.characters import UNSPACED
from foretype.text.folding import fold_all

HASH = np.dtype("<u8")
UNSPACED_NAME = 5
"""In a script without spaces, this many characters are taken to be several words."""

_words = re.compile(f"[{UNSPACED}]|[^\\s'{UNSPACED}-]+").findall
_ends_in_a_word = re.compile(r" [a-z]{4,}$").search
_is_unspaced = re.compile(f"[{UNSPACED}]").search


@dataclass(frozen=True)
class UnpublishedNames:
    hashes: bytes = b""
    """Sorted, 8 bytes a spelling. A version keeps them, so that trends can be screened too."""

    @classmethod
    def of(cls, names: Sequence[str]) -> Self:
        """Leaves out one-word names: Helmet is a word that people seek, and not one product."""
        several = [
            name
            for name in names
            if " " in name or (len(name) >= UNSPACED_NAME and _is_unspaced(name))
        ]
        return cls(np.unique(name_hashes([*several, *_in_other_number(several)])).tobytes())

    def hold_all(self, texts: Sequence[str]) -> list[bool]:
        """Says which texts are such a name, whatever their accents, spacing and hyphens."""
        if not self.hashes:
            return [False] * len(texts)
        known, asked = np.frombuffer(self.hashes, HASH), name_hashes(texts)
        held: list[bool] = (known.take(known.searchsorted(asked), mode="clip") == asked).tolist()
        return held


def name_hashes(texts: Sequence[str]) -> NDArray[np.uint64]:
    """Returns hashes that ignore case, accents, spacing and hyphens. Stores keep them."""
    squeezed = ("".join(_words(key)).encode() for key in fold_all(texts))
    return np.array([*map(xxhash.xxh3_64_intdigest, squeezed)], HASH)


def _in_other_number(names: list[str]) -> list[str]:
    """With or without a last s. `iPhone 5s` is no plural, so a short last word stays as it is."""
    return [name[:-1] if name[-1] == "s" else f"{name}s" for name in names if _ends_in_a_word(name)]


def names_in_use(names: Iterable[str], own: Sequence[str]) -> set[str]:
    """Returns the names that one of the site's own texts answers to.

    `Oslo Leather Sofa`, `Leather Corner Sofa` and `Leather Sofas` all answer to `leather sofa`.
    """
    listed = list(names)
    by_first_word: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    for name, words in zip(listed, _stems(listed), strict=True):
        by_first_word[words[0] if words else ""].append((name, words))
    return {
        name
        for title in _stems(own)
        for start, first in enumerate(title)
        for name, words in by_first_word.get(first, ())
        if _leads(words, title[start:])
    }


def _leads(name: list[str], title: list[str]) -> bool:
    """Whether the title starts with the name's words. One more may come between them, unless the
    name has a number: `iPhone 15 16 GB` is no `iPhone 16`."""
    if title[: len(name)] == name:
        return True
    if any(character.isdigit() for word in name for character in word):
        return False
    return any(title[:gap] + title[gap + 1 : len(name) + 1] == name for gap in range(1, len(name)))


def _stems(texts: Sequence[str]) -> list[list[str]]:
    return [
        [word.removesuffix("s") if len(word) > 3 else word for word in _words(key)]
        for key in fold_all(texts)
    ]
