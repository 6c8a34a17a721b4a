"""The best matches so far: a short sorted list, in which a phrase shows once.

A score is (tier, phrase, the number of the key that matched) in one number, so the smaller is the
better. Every way of matching adds to the same list, and skips what could not get into it.
"""

import mmap
from typing import final

from foretype.native import ByteBuffer, Int64Buffer, bit

_TIER_SHIFT = 56
_PHRASE_SHIFT = 24
_VACANT = 0x7FFF_FFFF_FFFF_FFFF

_idle: list["Collector"] = []


@final
class Collector:
    """Also holds the room that matching works in, so it is borrowed and given back."""

    def __init__(self) -> None:
        self.count: int = 0
        self.visible: bytes = b""
        """The phrases that may be added, as a bitmap."""
        self.candidates: Int64Buffer = _room(1 << 19).cast("q")
        self.marks: ByteBuffer = _room(1 << 21)
        self._scores: Int64Buffer = _room(1 << 12).cast("q")
        self._limit: int = 0
        self._base: int = 0
        self._worst: int = _VACANT

    def start(self, limit: int, visible: bytes) -> None:
        if limit > len(self._scores):
            self._scores = _room(8 * limit).cast("q")
        self.count, self.visible, self._limit, self._worst = 0, visible, limit, _VACANT

    def aim(self, tier: int, key: int) -> None:
        """What is added from now on matched the key of that number, and has that much more tier."""
        self._base = (tier << _TIER_SHIFT) + key

    def bound(self, tier: int) -> int:
        """The phrases below this number would get into the list in that tier."""
        room = self._worst - self._base - (tier << _TIER_SHIFT)
        return ((room - 1) >> _PHRASE_SHIFT) + 1 if room > 0 else 0

    def add(self, tier: int, phrase: int) -> None:
        """Takes a phrase that is below the bound."""
        score = self._base + (tier << _TIER_SHIFT) + (phrase << _PHRASE_SHIFT)
        free: int = 0
        while free < self.count and self.phrase_at(free) != phrase:
            free += 1
        if free == self._limit:
            free -= 1
        elif free == self.count:
            self.count += 1
        elif self._scores[free] <= score:
            return
        while free and self._scores[free - 1] > score:
            self._scores[free] = self._scores[free - 1]
            free -= 1
        self._scores[free] = score
        if self.count == self._limit:
            self._worst = self._scores[self.count - 1]

    def tier_at(self, place: int) -> int:
        return self._scores[place] >> _TIER_SHIFT

    def phrase_at(self, place: int) -> int:
        return (self._scores[place] & (bit(_TIER_SHIFT) - 1)) >> _PHRASE_SHIFT

    def key_at(self, place: int) -> int:
        return self._scores[place] & (bit(_PHRASE_SHIFT) - 1)

    def give_back(self) -> None:
        self.visible = b""
        _idle.append(self)


def borrow_collector() -> Collector:
    try:
        return _idle.pop()
    except IndexError:  # other threads have them all
        return Collector()


def _room(size: int) -> memoryview:
    """Bytes that take no memory until they are written."""
    return memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE))
