# cython: wraparound=False
"""The best matches of one shard so far: a short sorted list, in which a phrase shows once.

Matching goes in passes, each with one key and one way of matching. Within a pass the smaller
phrase number is the better, so it compares whole numbers and skips what is above a `bound`. Only
the few that it keeps get a score, and are merged with those of earlier passes.
"""

import mmap
from array import array
from typing import final

from foretype.native import ByteBuffer, Floats, Int64Buffer
from foretype.ranking import FACTORS
from foretype.snapshot.segment import Segment

_idle: list[Collector] = []


@final
class Match:
    def __init__(self) -> None:
        self.tier: int = 0
        self.score: float = 0
        self.way: int = 0
        self.phrase: int = 0
        """Its number in the shard."""
        self.key: str = ""
        self.weight: float = 0
        """As it was built, or -1 if it was found with another."""

    def is_before(self, other: Match) -> bool:
        if self.tier != other.tier:
            return self.tier < other.tier
        if self.score != other.score:
            return self.score > other.score
        return self.way < other.way if self.way != other.way else self.phrase < other.phrase


@final
class Collector:
    """Also holds the room that matching works in, so it is borrowed and given back."""

    def __init__(self) -> None:
        self.count: int = 0
        self.matches: list[Match] = []
        """The first `count` are in use, and the rest wait to be used again."""
        self.bound: int = 0
        """The phrases below this number can get into the list in this pass."""
        self.visible: bytes = b""
        """The phrases that may be added, as a bitmap."""
        self.candidates: Int64Buffer = _room(1 << 19).cast("q")
        self.marks: ByteBuffer = _room(1 << 21)
        self._limit: int = 0
        self._passed: Int64Buffer = _room(8).cast("q")
        self._passed_count: int = 0
        self._tier: int = 0
        self._factors: Floats = memoryview(array("d", FACTORS))
        self._key_factor: float = 1
        self._key: str = ""

    def start(self, limit: int) -> None:
        if limit >= len(self.matches):
            self.matches = [Match() for _ in range(limit + 1)]
            self._passed = _room(8 * limit).cast("q")
        self.count, self._limit, self._passed_count = 0, limit, 0

    def aim(self, tier: int, key: str, factor: float) -> None:
        """Says for which key the next passes are. A factor below 1 lowers their scores."""
        self._tier, self._key, self._key_factor = tier, key, factor

    def begin(self, segment: Segment, way: int) -> bool:
        """Starts a pass, and says whether any phrase can get in by it."""
        self.bound = segment.phrases
        if self.count == self._limit:
            worst: Match = self.matches[self.count - 1]
            if worst.tier < self._tier:
                self.bound = 0
            elif worst.tier == self._tier:
                self.bound = segment.count_weighing(worst.score / self._factor(way))
        return self.bound > 0

    def add(self, phrase: int) -> None:
        """Takes a visible phrase that is below the bound."""
        place = self._passed_count
        while place and self._passed[place - 1] > phrase:
            place -= 1
        if place and self._passed[place - 1] == phrase:
            return
        self._passed_count = min(self._passed_count + 1, self._limit)
        for later in range(self._passed_count - 1, place, -1):
            self._passed[later] = self._passed[later - 1]
        self._passed[place] = phrase
        if self._passed_count == self._limit:
            self.bound = self._passed[self._limit - 1]

    def end(self, segment: Segment, way: int) -> None:
        """Ends a pass."""
        factor, is_first = self._factor(way), self.count == 0
        for place in range(self._passed_count):
            match: Match = self.matches[self.count]
            match.tier, match.way, match.key = self._tier, way, self._key
            weight = segment.weight(self._passed[place])
            match.score, match.weight = factor * weight, -1 if segment.is_subset else weight
            match.phrase = segment.in_shard(self._passed[place])
            if is_first:  # a pass finds its matches in order
                self.count += 1
            else:
                self._merge(match)
        self._passed_count = 0

    def give_back(self) -> None:
        self.visible = b""
        _idle.append(self)

    def _factor(self, way: int) -> float:
        return self._factors[way] * self._key_factor

    def _merge(self, match: Match) -> None:
        """Moves the match from just past the list to its place. Of two equals, the first stays."""
        matches: list[Match] = self.matches
        free: int = 0
        while matches[free].phrase != match.phrase:
            free += 1
        if free < self.count:
            if not match.is_before(matches[free]):
                return
            matches[self.count] = matches[free]
        elif self.count < self._limit:
            self.count += 1
        while free and match.is_before(matches[free - 1]):
            matches[free] = matches[free - 1]
            free -= 1
        matches[free] = match


def borrow_collector() -> Collector:
    try:
        return _idle.pop()
    except IndexError:  # other threads have them all
        return Collector()


def _room(size: int) -> memoryview:
    """Bytes that take no memory until they are written."""
    return memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE))
