# cython: wraparound=False
"""Goes through the entries of one word: one at a time, in batches, or into a bitmap."""

from typing import final

from foretype.native import ByteBuffer, Int64Buffer, UInt64, bit
from foretype.snapshot.bitmaps import size_for
from foretype.snapshot.layout import ACCENT_SHIFT, EARLY_BYTES, EARLY_SHIFT, SAMPLE_STRIDE
from foretype.snapshot.segment import Numbers, Segment
from foretype.text.characters import PLACE_SHIFT
from foretype.text.keys import Key

_FEWEST_FOR_BITMAP = 1024
_FEWEST_MEGABYTES = 4
_MOST_MEGABYTES = 16


@final
class Postings:
    """A range of entries, or those of it that are listed with an accent."""

    def __init__(self, segment: Segment, lo: int, hi: int) -> None:
        self.segment: Segment = segment
        self._entries: Numbers = segment.entries
        self._by_accent: Numbers = segment.early_accents
        self._next: int = lo
        self._past: int = hi
        self.is_by_accent: bool = False
        """Whether it counts along `early_accents`, and not along the entries."""

    def size(self) -> int:
        return self._past - self._next

    def copy(self) -> "Postings":  # noqa: UP037
        twin = Postings(self.segment, self._next, self._past)
        twin.is_by_accent = self.is_by_accent
        return twin

    def narrow_to(self, key: Key) -> None:
        """Leaves out entries that lack the rarest of the key's early accents."""
        early, lo, hi = self._by_accent, self._next, self._past
        accent: int
        for accent in key.accents:
            distance = accent >> PLACE_SHIFT
            if early.count and self.size() > SAMPLE_STRIDE and distance <= EARLY_BYTES:
                mark: UInt64 = accent & (bit(PLACE_SHIFT) - 1)
                listed: UInt64 = (mark << ACCENT_SHIFT) | (distance << EARLY_SHIFT)
                # A group that is not there starts and ends where the next one starts.
                first = self._group_start(listed)
                past = self._group_start(listed + bit(EARLY_SHIFT))
                first = early.first_at_least(lo, first, past)
                past = early.first_at_least(hi, first, min(first + hi - lo, past))
                if past - first < self.size():
                    self._next, self._past, self.is_by_accent = first, past, True

    def next_below(self, later: bool, phrases: int, visible: bytes) -> int:
        """The next first or later word of a visible phrase below `phrases`. At the end, -1."""
        segment, index = self.segment, self._next
        # The other kind's first bit puts it above any bound.
        flip, bound = bit(segment.later_shift) if later else 0, phrases << segment.offset_bits
        while index < self._past:
            entry = self._entry_at(index)
            index += 1
            if (entry ^ flip) < bound and segment.shows(visible, segment.phrase_of(entry)):
                self._next = index
                return entry
        self._next = index
        return -1

    def list_between(self, least: int, bound: int, phrases: Int64Buffer, most: int) -> int:
        """Lists and counts the phrases of its next entries, from `least` and below `bound`."""
        shift, mask = self.segment.offset_bits, self.segment.phrase_mask
        index, past = self._next, self._past
        count: int = 0
        while index < past and count < most:
            phrase = (self._entry_at(index) >> shift) & mask
            if least <= phrase < bound:
                phrases[count] = phrase
                count += 1
            index += 1
        self._next = index
        return count

    def is_common(self) -> bool:
        """Whether it is so long that its phrases are worth keeping as a bitmap."""
        return self.size() > max(_FEWEST_FOR_BITMAP, self.segment.phrases >> 8)

    def bitmap(self, make: bool) -> bytearray | None:
        """Its phrases, if they are at hand or are to be made. The latest few are kept."""
        kept = self.segment.bitmaps
        name: object = self._next, self._past, self.is_by_accent
        bits: bytearray | None = kept.get(name)
        if bits is None and make:
            bits = bytearray(size_for(self.segment.phrases))
            self.mark(memoryview(bits), -1)
            # The longer the phrases, the more of their words are common.
            words_each: int = self._entries.count // self.segment.phrases
            megabytes = max(_FEWEST_MEGABYTES, min(words_each, _MOST_MEGABYTES))
            if len(kept) * len(bits) > megabytes << 20:
                for old in [*kept][: len(kept) // 8 + 1]:  # a copy, as another thread may add one
                    kept.pop(old, None)
            kept[name] = bits
        return bits

    def mark(self, marks: ByteBuffer, mask: int) -> None:
        """Sets the bit of each phrase. Those whose bytes are `mask` + 1 apart share one."""
        shift, phrase_mask = self.segment.offset_bits, self.segment.phrase_mask
        for index in range(self._next, self._past):
            phrase = (self._entry_at(index) >> shift) & phrase_mask
            marks[(phrase >> 3) & mask] |= bit(phrase & 7)

    def tally(self, counts: ByteBuffer, mask: int) -> None:
        """Counts each phrase's entries, up to 255. Phrases that are alike under `mask` add up."""
        shift, phrase_mask = self.segment.offset_bits, self.segment.phrase_mask
        for index in range(self._next, self._past):
            place = (self._entry_at(index) >> shift) & phrase_mask & mask
            counts[place] += counts[place] < 255

    def _group_start(self, least: UInt64) -> int:
        groups = self.segment.early_groups
        return groups.at(groups.first_at_least(least, 0, groups.count)) & (bit(EARLY_SHIFT) - 1)

    def _entry_at(self, index: int) -> int:
        if self.is_by_accent:
            index = self._by_accent.narrow[index]
        # Not `Numbers.at`, as a call to another module is not compiled in line.
        if self._entries.is_wide:
            return self._entries.wide[index]
        return self._entries.narrow[index]
