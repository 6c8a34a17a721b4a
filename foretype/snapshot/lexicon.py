# cython: wraparound=False
"""What the builder knows of a version's words: tables from what may be typed to what is stored.

Every node holds them whole. They only say what to look for: what is found is up to the shards,
and so to the blocklist and the filters.
"""

from collections.abc import Mapping
from typing import Any, final

import numpy as np

from foretype.native import Bytes, UInt32s, UInt64, decode
from foretype.snapshot.layout import SAMPLE_BYTES, SAMPLE_STRIDE, Blob
from foretype.snapshot.segment import Numbers
from foretype.text.keys import to_key

LEXICON = "lexicon"
TABLES = "forms", "parts", "sounds", "simplified", "traditional"
MOST_FORMS = 16
"""A look-up gives no more than this, those of the heaviest phrases first."""

_MAIN_SHARE = 0.1
_TAB = 9
_NOTHING = bytes(16)
"""A table without rows."""


def table_file(name: str) -> str:
    return f"{LEXICON}-0/{name}.bin"


@final
class Table:
    """Sorted rows of `typed`, a tab and `stored`. docs/format.md specifies the file."""

    def __init__(self, blob: Blob) -> None:
        rows: int = np.frombuffer(blob, "<u8", 1).item()
        samples = np.frombuffer(blob, "<u8", -(-rows // SAMPLE_STRIDE), 8)
        starts = np.frombuffer(blob, "<u4", rows + 1, 8 + samples.nbytes)
        ranks = np.frombuffer(blob, "<u4", rows, 8 + samples.nbytes + starts.nbytes)
        rest = np.frombuffer(blob, np.uint8)[8 + samples.nbytes + starts.nbytes + ranks.nbytes :]
        self.rows: int = rows
        self._samples: Numbers = Numbers(samples)
        self._starts: UInt32s = starts.data
        self._ranks: UInt32s = ranks.data
        self._least: Bytes = rest[:rows].data
        self._text: Bytes = rest[rows:].data

    def whole(self, typed: bytes) -> list[str]:
        """What a whole word stands for."""
        found: list[str] = []
        row, size = self._first(typed), len(typed)
        while len(found) < MOST_FORMS and row < self.rows and self._compare(row, typed) == 0:
            if self._text[self._starts[row] + size] != _TAB:
                break
            found.append(self._stored(row))
            row += 1
        return found

    def begun(self, typed: bytes) -> list[str]:
        """What a word in hand may stand for. Each row says how much of it must have been typed."""
        first, size = self._first(typed), len(typed)
        if first == self.rows or self._compare(first, typed) != 0:
            return []
        ranked: list[int] = []
        for row in range(first, self._first(typed + b"\xff")):
            if self._least[row] <= size:
                rank: int = self._ranks[row]
                ranked.append(rank * self.rows + row)
        ranked.sort()
        found: list[str] = []
        for each in ranked[:MOST_FORMS]:
            if (stored := self._stored(each % self.rows)) not in found:
                found.append(stored)
        return found

    def _first(self, typed: bytes) -> int:
        """The first row that starts so, or else where it would be."""
        samples = self._samples
        head: UInt64 = 0
        for at in range(SAMPLE_BYTES):
            head = (head << 8) | (typed[at] if at < len(typed) else 0)
        sample = samples.first_at_least(head, 0, samples.count)
        lo: int = max(sample - 1, 0) * SAMPLE_STRIDE
        while sample < samples.count:
            found: UInt64 = samples.at(sample)
            if found != head:
                break
            sample += 1
        hi: int = min(sample * SAMPLE_STRIDE, self.rows)
        while lo < hi:
            middle = (lo + hi) >> 1
            if self._compare(middle, typed) < 0:
                lo = middle + 1
            else:
                hi = middle
        return lo

    def _compare(self, row: int, typed: bytes) -> int:
        """0 if the row starts so. No key holds a tab, so this stops at the row's own."""
        start: int = self._starts[row]
        for at in range(len(typed)):
            byte: int = self._text[start + at]
            if byte != typed[at]:
                return -2 if byte < typed[at] else 2
        return 0

    def _stored(self, row: int) -> str:
        start: int = self._starts[row]
        while self._text[start] != _TAB:
            start += 1
        return decode(self._text, start + 1, self._starts[row + 1])


@final
class Lexicon:
    """That of a version which has none is empty."""

    def __init__(self, files: Mapping[str, Blob], fields: Mapping[str, Any]) -> None:
        self.blobs: list[Blob] = [files.get(table_file(name), _NOTHING) for name in TABLES]
        self.forms: Table = Table(self.blobs[0])
        """From whole words: plurals, and words that are stored apart."""
        self.parts: Table = Table(self.blobs[1])
        """From words that may be half typed: the ends of compounds, and codes."""
        self.sounds: Table = Table(self.blobs[2])
        """From pinyin, Korean initials, and the sound keys of common words."""
        self.scripts: list[Table] = [Table(self.blobs[3]), Table(self.blobs[4])]
        """From a Chinese character to its simplified form, and to its traditional one."""
        self.small_words: dict[str, list[list[int]]] = {}
        """By its letters, the accents of each."""
        for spelling in fields.get("small_words", ()):
            key = to_key(spelling)
            self.small_words.setdefault(key.text, []).append(key.accents)
        self.light_weight: float = fields.get("light_weight", 0)
        """Few visitors want a phrase that weighs less."""
        self.head_first: bool = fields.get("head_first", False)
        shares: dict[str, float] = fields.get("keyboards", {})
        self.keyboards: list[str] = [*shares]
        """The layouts and input methods that some phrases are for."""
        self.main_keyboards: list[str] = [name for name in shares if shares[name] >= _MAIN_SHARE]
        """Those that are tried even where a correction has found something."""
