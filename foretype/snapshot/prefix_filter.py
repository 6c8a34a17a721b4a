# cython: wraparound=False
"""A Bloom filter of the prefixes that typo matching may ask about. It never misses one of them.

The hash is a sum with one term for each letter, so trying another letter in the middle of a text
costs one multiplication. Only its low 64 bits count.
"""

from typing import final

import numpy as np

from foretype.native import Int64Buffer, Int64s, code_at
from foretype.snapshot.layout import Integers

FACTORS = np.full(8192, 0x5851F42D4C957F2D).cumprod()
"""By a letter's place. No text of 256 characters folds to more letters than this."""
MASKS = np.bitwise_or.reduce(
    np.left_shift(1, ((np.arange(1, 4097)[:, None] * FACTORS[:4]) ** 2 >> 58) & 63), axis=1
)
"""A prefix sets four bits of one 64-bit word. Twelve bits of its hash choose which."""
_LOW_HALF = 0xFFFFFFFF


@final
class PrefixFilter:
    def __init__(self, words: Integers, levels: Integers, reach: int) -> None:
        """`levels` has, for prefixes of 1, 2, ... letters, where their words start and end.

        The last level also has all longer prefixes. Most questions go to one level, which so stays
        in the processor's cache.
        """
        self.reach: int = reach
        self._words: Int64s = words.data
        self._levels: Int64s = levels.data
        self._factors: Int64s = FACTORS.data
        self._masks: Int64s = MASKS.data

    def term(self, letter: int, depth: int) -> int:
        """What a letter adds to the hash of the `depth` letters before it."""
        return letter * self._factors[depth]

    def may_hold(self, hashed: int, depth: int) -> bool:
        level = self._level_of(depth)
        return self._has(self._levels[level], self._levels[level + 1], hashed)

    def may_go_on(self, hashed: int, depth: int, text: str, start: int, reach: int) -> bool:
        """Whether a prefix may go on as the text does from `start`, up to `reach` letters in all.

        Some prefixes pass by chance, so a text is believed only if all of its own do.
        """
        for at in range(start, min(len(text), start + reach - depth)):
            hashed += self.term(code_at(text, at), depth)
            depth += 1
            if not self.may_hold(hashed, depth):
                return False
        return True

    def fitting(
        self, letters: str, hashed: int, depth: int, text: str, start: int, reach: int
    ) -> int:
        """Which of up to 62 letters may stand between a prefix and the text from `start`, as bits.

        The last letter has the lowest bit. Gathering them in a number takes no branch and no
        store, so the filter's reads overlap.
        """
        factor = self._factors[depth]
        depth += 1
        for at in range(start, min(len(text), start + reach - depth)):
            hashed += self.term(code_at(text, at), depth)
            depth += 1
        level = self._level_of(depth)
        first, past = self._levels[level], self._levels[level + 1]
        passed: int = 0
        for letter in letters:
            passed = (passed << 1) | self._has(first, past, hashed + ord(letter) * factor)
        return passed

    def _level_of(self, depth: int) -> int:
        count: int = len(self._levels)
        return min(2 * depth, count) - 2

    def _has(self, first: int, past: int, hashed: int) -> bool:
        mask = self._masks[_mask_of(hashed)]
        return (self._words[first + _word_of(hashed, past - first)] & mask) == mask


def pack(hashes: list[Integers], bits_each: int) -> Integers:
    """The words of one level."""
    level = np.zeros(sum(map(len, hashes)) * bits_each // 64 + 8, np.int64)
    for some in hashes:
        _add_all(level.data, some.data, MASKS.data)
    return level


def _add_all(words: Int64Buffer, hashes: Int64s, masks: Int64s) -> None:
    for index in range(len(hashes)):
        words[_word_of(hashes[index], len(words))] |= masks[_mask_of(hashes[index])]


def _word_of(hashed: int, words: int) -> int:
    return (((hashed >> 32) & _LOW_HALF) * words) >> 32


def _mask_of(hashed: int) -> int:
    return (hashed >> 20) & 4095
