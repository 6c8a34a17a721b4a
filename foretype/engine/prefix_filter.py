"""A Bloom filter of the prefixes that typo matching may ask about. It never misses one of them.

The hash is a sum with one term for each letter, so trying another letter in the middle of a text
costs one multiplication. Only its low 64 bits count.
"""

from typing import Any, NamedTuple

import numpy as np

from foretype.engine.utf8 import letter_at, width_of
from foretype.engine.views import Bytes, Int64s, unsigned
from foretype.snapshot.layout import Integers

# The filter has every prefix of up to REACH letters, and those up to LOOKAHEAD letters longer
# than a crowded one.
REACH = 9
LOOKAHEAD = 5
Level = tuple[int, int]
"""Its first word, and how many it has."""

FACTORS = np.full(8192, 0x5851F42D4C957F2D).cumprod()
"""By a letter's place. No text of 256 characters folds to more letters than this."""
MASKS = np.bitwise_or.reduce(
    1 << ((np.arange(1, 4097)[:, None] * FACTORS[:4]) ** 2 >> 58 & 63), axis=1
)
"""A prefix sets four bits of one 64-bit word. Twelve bits of its hash choose which."""


class PrefixFilter(NamedTuple):
    words: Int64s
    levels: Int64s
    """For prefixes of 1, 2, ... letters, where their words start and end. The last level also has
    all longer ones. Most questions go to one level, which so stays in the processor's cache."""
    reach: int
    factors: Int64s = FACTORS.data
    masks: Int64s = MASKS.data


def pack(hashes: list[Integers], bits_each: int) -> Integers:
    """The words of one level."""
    words = np.zeros(sum(map(len, hashes)) * bits_each // 64 + 8, np.int64)
    for some in hashes:
        np.bitwise_or.at(words, _word_of(some, len(words)), MASKS[_mask_of(some)])
    return words


def level_of(prefixes: PrefixFilter, depth: int) -> Level:
    row = min(2 * depth, len(prefixes.levels)) - 2
    return prefixes.levels[row], prefixes.levels[row + 1] - prefixes.levels[row]


def may_hold(prefixes: PrefixFilter, level: Level, hashed: int) -> bool:
    mask: int = prefixes.masks[unsigned(_mask_of(hashed))]
    word: int = prefixes.words[unsigned(level[0] + _word_of(hashed, level[1]))]
    return word & mask == mask


def terms_of(prefixes: PrefixFilter, text: Bytes, depth: int, reach: int) -> tuple[int, Level]:
    """What a text adds to the hash of `depth` letters, cut off at `reach`, and the sum's level."""
    terms = at = 0
    while at < len(text) and depth < reach:
        terms += letter_at(text, at) * prefixes.factors[depth]
        at, depth = at + width_of(text[at]), depth + 1
    return terms, level_of(prefixes, depth)


def may_go_on(prefixes: PrefixFilter, hashed: int, text: Bytes, depth: int, reach: int) -> bool:
    """Some prefixes pass by chance, so a text is believed only if all of its own do."""
    at = 0
    while at < len(text) and depth < reach:
        hashed += letter_at(text, at) * prefixes.factors[depth]
        at, depth = at + width_of(text[at]), depth + 1
        if not may_hold(prefixes, level_of(prefixes, depth), hashed):
            return False
    return True


def _word_of(hashed: Any, words: int) -> Any:
    return (hashed >> 32 & 0xFFFFFFFF) * words >> 32


def _mask_of(hashed: Any) -> Any:
    return hashed >> 20 & 4095
