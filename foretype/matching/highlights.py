"""Which parts of a shown text stand for the folded text that it matched."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

from foretype.text.characters import ACCENTS
from foretype.text.folding import fold_lines
from foretype.text.keys import is_unspaced, with_digraphs

Range = tuple[int, int]
"""Code points of the shown text: the first, and the one after the last."""

_UNMATCHED = re.compile(f"[ '.{ACCENTS}-]")
# A half-width voicing mark changes the kana before it, so the two fold together.
_characters = re.compile(".[\u3099\u309a\uff9e\uff9f]?").findall


def highlights(text: str, key: str, in_any_order: bool) -> list[Range]:
    characters = text if text.isascii() else _characters(text)
    ranges = []
    for letters in _parts_of(key, in_any_order):
        if found := _find(characters, letters, _piece) or _find(characters, letters, _digraph):
            ranges.append(found)
    if len(characters) < len(text):
        offsets = [0, *accumulate(map(len, characters))]
        ranges = [(offsets[start], offsets[end]) for start, end in ranges]
    return _merged(ranges) if len(ranges) > 1 else ranges


@lru_cache(maxsize=16)  # the rows of an answer mostly share their key
def _parts_of(key: str, in_any_order: bool) -> list[str]:
    parts = key.split() if in_any_order else [key]
    return [letters for part in parts if (letters := _UNMATCHED.sub("", part))]


def _merged(ranges: list[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end))
    return merged


def _find(characters: Sequence[str], letters: str, fold: Callable[[str], str]) -> Range | None:
    """The first characters, from a word start on, that fold to `letters`. Spacing is left out."""
    pieces = [*map(fold, characters)]
    folded, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
    place = folded.find(letters)
    while place >= 0:
        first = bisect_right(starts, place) - 1
        if not first or _parts_words(characters[first - 1]) or _parts_words(characters[first]):
            end = bisect_left(starts, place + len(letters))
            # An accent that is a character of its own belongs to the letter before it.
            while end < len(pieces) and not pieces[end] and not _parts_words(characters[end]):
                end += 1
            return first, end
        place = folded.find(letters, place + 1)
    return None


@lru_cache(maxsize=20_000)
def _piece(character: str) -> str:
    return _UNMATCHED.sub("", fold_lines(character))


@lru_cache(maxsize=20_000)
def _digraph(character: str) -> str:
    return _UNMATCHED.sub("", with_digraphs(fold_lines(character)))


@lru_cache(maxsize=20_000)
def _parts_words(character: str) -> bool:
    return any(part in " -'" or is_unspaced(part) for part in fold_lines(f"xx{character}x"))
