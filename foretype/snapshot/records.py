"""A shard's phrases by their numbers, which are their ranks by weight."""

from collections.abc import Iterable
from typing import Any

from foretype.snapshot.layout import Blob, Integers


class Records:
    def __init__(self, records: Blob, starts: Integers, phrase_bits: int, offset_bits: int) -> None:
        self.records = records
        self.phrases = len(starts) - 1
        self.offset_bits = offset_bits
        self.later_shift = phrase_bits + offset_bits
        self._phrase_mask = (1 << phrase_bits) - 1
        # An item of a memoryview is a plain int, and several times quicker to get than NumPy's.
        self._starts = starts.data

    def phrases_of(self, entries: Any) -> Any:
        """Of one entry, or of an array of them."""
        return entries >> self.offset_bits & self._phrase_mask

    def texts(self, phrases: Iterable[int]) -> list[str]:
        """The phrases as they are shown: the last line of each record."""
        records, starts = self.records, self._starts
        return [
            records[starts[phrase] : starts[phrase + 1] - 1].rpartition(b"\n")[2].decode()
            for phrase in phrases
        ]
