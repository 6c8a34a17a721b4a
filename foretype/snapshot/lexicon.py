# cython: wraparound=False, nonecheck=False
"""What the builder knows of a version's words: tables from what may be typed to what is stored.

Every node holds them whole. They only say what to look for: what is found is up to the shards,
and so to the blocklist and the filters.
"""

from collections.abc import Mapping
from typing import Any, final

import numpy as np

from foretype.native import Bytes, UInt32s, UInt64, decode, eight_bytes, lowest_bit
from foretype.snapshot.layout import LEXICON_BLOCK, SAMPLE_BYTES, SPACE, Blob, EntryRange
from foretype.snapshot.segment import Numbers
from foretype.text.keys import to_key

LEXICON = "lexicon"
TABLES = "forms", "parts", "sounds", "simplified", "traditional"
MOST_FORMS = 16
"""A look-up gives no more than this, those of the heaviest phrases first."""


_MAIN_SHARE = 0.1
_ROW_LIMIT = 1 << 24
_TOP_BITS: UInt64 = 0x8080808080808080
_TO_TOP_BIT: UInt64 = 0x6060606060606060
_NOTHING = bytes(16)
"""A table without rows."""


def table_file(name: str) -> str:
    return f"{LEXICON}-0/{name}.bin"


@final
class Table:
    """Sorted rows from typed text to stored words, front-coded. docs/format.md specifies the file.

    A row is two fields. Each is a count of bytes that it leaves out, and then text. A count is
    below 32 and no byte of text is, so a field ends where the next one starts.
    """

    def __init__(self, blob: Blob) -> None:
        rows, ranked = np.frombuffer(blob, "<u4", 2).tolist()
        heads = np.frombuffer(blob, "<u8", -(-rows // LEXICON_BLOCK), 8)
        starts = np.frombuffer(blob, "<u4", len(heads), 8 + heads.nbytes)
        ranks = np.frombuffer(blob, np.uint8, 3 * ranked, 8 + heads.nbytes + starts.nbytes)
        self.rows: int = rows
        self._heads: Numbers = Numbers(heads)
        self._starts: UInt32s = starts.data
        self._ranks: Bytes = ranks.data
        self._blob: Blob = blob
        self._bytes: Bytes = np.frombuffer(blob, np.uint8).data

    def whole(self, typed: bytes) -> list[str]:
        """What a whole word stands for."""
        found: list[str] = []
        row, at = self._first(typed)
        while row < self.rows:
            end = self._skip(at, 1)
            size: int = self._bytes[at] + (end - at - 1)
            if size != len(typed) or self._in_common(at, typed) < size:
                break
            found.append(self._stored(end, typed))
            if len(found) == MOST_FORMS:
                break
            row, at = row + 1, self._skip(end, 1)
        return found

    def begun(self, typed: bytes) -> list[str]:
        """What a word in hand may stand for. Each row says how much of it must have been typed."""
        found: list[str] = []
        first, at = self._first(typed)
        if first == self.rows or self._in_common(at, typed) < len(typed):
            return found
        past, at = self._first(typed + b"\xff")
        row: int
        for row in self._best(first, past, len(typed)):
            at = self._skip(self._starts[row // LEXICON_BLOCK], 2 * (row % LEXICON_BLOCK) + 1)
            if (stored := self._stored(at, typed)) not in found:
                found.append(stored)
        return found

    def _best(self, first: int, past: int, size: int) -> list[int]:
        """The MOST_FORMS rows of the lowest ranks, among those that `size` typed bytes find."""
        best: list[int] = []
        most: int = MOST_FORMS
        bound: int = 1 << 16
        for row in range(first, past):
            rank: int = self._ranks[3 * row + 1] + 256 * self._ranks[3 * row + 2]
            if self._ranks[3 * row] <= size and rank < bound:
                best.append(rank * _ROW_LIMIT + row)
                if len(best) == 2 * most:
                    best.sort()
                    del best[most:]
                    bound = best[most - 1] // _ROW_LIMIT
        best.sort()
        return [each % _ROW_LIMIT for each in best[:most]]

    def _first(self, typed: bytes) -> EntryRange:
        """The first row that is not before the text, and the byte at which that row starts."""
        if not self.rows:
            return 0, 0
        block = self._block_before(typed)
        row: int = block * LEXICON_BLOCK
        at: int = self._starts[block]
        common: int = 0
        while row < self.rows:
            # A row that shares more with the one before differs from the text just as that did.
            if self._bytes[at] <= common:
                common = self._in_common(at, typed)
                if not self._is_before(at, typed, common):
                    break
            at = self._skip(at, 2)
            row += 1
        return row, at

    def _block_before(self, typed: bytes) -> int:
        """The last block whose first row is before the text, or else the first block."""
        head: UInt64 = 0
        for place in range(SAMPLE_BYTES):
            head = (head << 8) | (typed[place] if place < len(typed) else 0)
        heads = self._heads
        lo = heads.first_at_least(head, 0, heads.count)
        hi: int = lo
        if lo < heads.count:
            found: UInt64 = heads.at(lo)
            if found == head:
                hi = heads.first_at_least(head + 1, lo, heads.count)
        while lo < hi:
            middle = (lo + hi) >> 1
            at: int = self._starts[middle]
            if self._is_before(at, typed, self._in_common(at, typed)):
                lo = middle + 1
            else:
                hi = middle
        return max(lo - 1, 0)

    def _in_common(self, at: int, typed: bytes) -> int:
        """How many first bytes a row has in common with a text that has those it leaves out."""
        common: int = self._bytes[at]
        start: int = at + 1 - common
        while common < len(typed) and self._bytes[start + common] == typed[common]:
            common += 1
        return common

    def _is_before(self, at: int, typed: bytes, common: int) -> bool:
        start: int = at + 1 - self._bytes[at]
        return common < len(typed) and self._bytes[start + common] < typed[common]

    def _skip(self, at: int, fields: int) -> int:
        """Where the field starts that is so many after the one at this byte."""
        while True:
            eight: UInt64 = eight_bytes(self._bytes, at + 1)
            # The top bit of each byte that is below 32. No sum carries into the next byte.
            counts: UInt64 = ~(((eight & ~_TOP_BITS) + _TO_TOP_BIT) | eight) & _TOP_BITS
            while counts:
                fields -= 1
                if not fields:
                    return at + 1 + (lowest_bit(counts) >> 3)
                counts &= counts - 1
            at += 8

    def _stored(self, field: int, typed: bytes) -> str:
        kept: int = self._bytes[field]
        end = self._skip(field, 1)
        if not kept:
            return decode(self._bytes, field + 1, end)
        rest: bytes = self._blob[field + 1 : end]
        if end == field + 2 and self._bytes[field + 1] == SPACE:
            rest += typed[kept:]
        stored: bytes = typed[:kept] + rest
        return stored.decode()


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
