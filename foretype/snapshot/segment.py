# cython: wraparound=False
"""Ranked phrases, and the one search that every way of matching is made of.

A phrase's number is its rank by weight. An *entry* is one word start in one key of one phrase,
packed as (later word?, phrase, offset in its record), so entries sort by their phrases' ranks.
Entries are sorted by the text that follows them, so those that start with a key are one range.
The end of a phrase counts as a space.
"""

from typing import final

import numpy as np

from foretype.native import (
    Bytes,
    Floats,
    Int64Buffer,
    UInt16s,
    UInt32s,
    UInt64,
    UInt64s,
    bit,
    decode,
    eight_bytes,
    lowest_bit,
    next_byte,
    prefetch,
)
from foretype.snapshot import accents, starts
from foretype.snapshot.layout import (
    AS_KEY,
    HOT,
    LINE_BREAK,
    RANGE_SHIFT,
    SAMPLE_BYTES,
    SAMPLE_STRIDE,
    SPACE,
    TAB,
    EntryRange,
    Integers,
)
from foretype.snapshot.shown_texts import shown_text
from foretype.text.characters import PLACE_SHIFT
from foretype.text.keys import Key

_AS_KEY: bytes = AS_KEY
_WEIGHT_BLOCK_BITS = 7
_SAMPLE_BLOCK = 64
# For each of eight bytes.
_ONES: UInt64 = 0x0101010101010101
_CASE_BITS: UInt64 = _ONES << 5
_LETTER_BITS: UInt64 = _ONES << 6
"""No character that stands between words has this one."""
_HIGH_BITS: UInt64 = _ONES << 7


@final
class Numbers:
    """An array of 32-bit or of 64-bit numbers, as the shard's size asks for."""

    def __init__(self, array: Integers) -> None:
        self.count: int = len(array)
        self.is_wide: bool = array.itemsize == 8
        if self.is_wide:
            self.wide: UInt64s = array.data
        else:
            self.narrow: UInt32s = array.data

    def at(self, index: int) -> int:
        if self.is_wide:
            return self.wide[index]
        return self.narrow[index]

    def first_at_least(self, wanted: UInt64, lo: int, hi: int) -> int:
        """`bisect_left`, with no branch for the processor to guess."""
        count = hi - lo
        while count > 1:
            half = count >> 1
            if self.is_wide and count > 64:
                prefetch(self.wide[lo + (half >> 1)])
                prefetch(self.wide[lo + half + (half >> 1)])
            found: UInt64 = self.at(lo + half - 1)
            lo += half if found < wanted else 0
            count -= half
        if count:
            found = self.at(lo)
            lo += found < wanted
        return lo


@final
class Segment:
    """All of a shard's phrases, or those that a market or the rules give other weights."""

    def __init__(self, arrays: dict[str, Integers], phrase_bits: int, offset_bits: int) -> None:
        self.arrays: dict[str, Integers] = arrays
        self.phrases: int = len(arrays["starts"]) - 1
        self.offset_bits: int = offset_bits
        self.later_shift: int = phrase_bits + offset_bits
        self.phrase_mask: int = bit(phrase_bits) - 1
        self.records: Bytes = arrays["records"].data
        self._starts: UInt16s = arrays["starts"].data
        self._start_blocks: Numbers = Numbers(arrays["start_blocks"])
        self._start_shift: int = starts.block_shift(arrays)
        self.entries: Numbers = Numbers(arrays["entries"])
        self.signatures: UInt32s = arrays["signatures"].data
        self.early_accents: Numbers = Numbers(arrays["early_accents"])
        self.early_groups: Numbers = Numbers(arrays["early_groups"])
        self._samples: Numbers = Numbers(arrays["samples"])
        # Few enough to stay in the processor's cache, which the samples do not.
        self._block_samples: Numbers = Numbers(arrays["samples"][::_SAMPLE_BLOCK].copy())
        self._hot_keys: Numbers = Numbers(arrays.get("hot_keys", arrays["samples"][:0]))
        self._hot_ranges: Numbers = Numbers(arrays["hot_ranges"])
        self._hot_starts: Numbers = Numbers(arrays["hot_starts"])
        self.hot_entries: Numbers = Numbers(arrays["hot_entries"])
        self._weights: Floats = arrays["weights"].data  # type: ignore[assignment]
        self._weight_ends: Numbers = Numbers(arrays["weight_ends"])
        # A directory by blocks of phrases spares a search through all the weights.
        firsts = np.arange((self.phrases >> _WEIGHT_BLOCK_BITS) + 2) << _WEIGHT_BLOCK_BITS
        weight_blocks = arrays["weight_ends"].searchsorted(firsts.astype(np.uint32), "right")
        self._weight_blocks: Numbers = Numbers(weight_blocks.astype(np.uint32))
        self.is_subset: bool = "numbers" in arrays
        self.bitmaps: dict[object, bytearray] = {}
        """Those of common words, which one call may need again and again."""
        self._numbers: Numbers = Numbers(arrays.get("numbers", arrays["signatures"][:0]))
        self._accents: Numbers = Numbers(arrays["accents"])
        self._accent_blocks: Numbers = Numbers(arrays["accent_blocks"])
        self._block_shift: int = accents.block_shift(self._accents.count, self.phrases, offset_bits)

    def phrase_of(self, entry: int) -> int:
        return (entry >> self.offset_bits) & self.phrase_mask

    def start_of(self, phrase: int) -> int:
        """Where its record starts."""
        return self._start_blocks.at(phrase >> self._start_shift) + self._starts[phrase]

    def text(self, phrase: int) -> str:
        """The phrase as it is shown, which the last line of its record holds."""
        first, last = self.start_of(phrase), self.start_of(phrase + 1) - 1
        start, key_end = first, next_byte(self.records, LINE_BREAK, first, last)
        line_end = key_end
        while line_end < last:
            start = line_end + 1
            line_end = next_byte(self.records, LINE_BREAK, start, last)
        if TAB <= self.records[last] <= LINE_BREAK:
            return decode(self.records, start, last)
        return shown_text(self.records, first, key_end, start, last + 1)

    def weight(self, phrase: int) -> float:
        block = phrase >> _WEIGHT_BLOCK_BITS
        lo, hi = self._weight_blocks.at(block), self._weight_blocks.at(block + 1)
        # A weight has one phrase at least, and the heaviest phrases mostly have one each.
        before = phrase - (block << _WEIGHT_BLOCK_BITS)
        lo, hi = max(lo, hi - (bit(_WEIGHT_BLOCK_BITS) - before)), min(hi, lo + before)
        return self._weights[self._weight_ends.first_at_least(phrase + 1, lo, hi)]

    def count_weighing(self, least: float) -> int:
        """How many phrases weigh that much or more."""
        lo: int = 0
        hi: int = self._weight_ends.count
        while lo < hi:
            middle = (lo + hi) >> 1
            if self._weights[middle] >= least:
                lo = middle + 1
            else:
                hi = middle
        return self._weight_ends.at(lo - 1) if lo else 0

    def in_shard(self, phrase: int) -> int:
        """The number that a phrase of this segment has in the shard."""
        return self._numbers.at(phrase) if self._numbers.count else phrase

    def numbers_in_shard(self) -> Integers:
        if self._numbers.count:
            return self.arrays["numbers"]
        return np.arange(self.phrases, dtype=np.uint32)

    def shows(self, visible: bytes, phrase: int) -> bool:
        """Whether a bitmap of the shard's phrases has this one. An empty one hides nothing."""
        if len(visible) == 0:
            return True
        number = self.in_shard(phrase)
        return ((visible[number >> 3] >> (number & 7)) & 1) == 1

    def may_have(self, phrase: int, signature: int, visible: bytes) -> bool:
        """Whether a phrase shows, and has the bits that some words would have set."""
        return (self.signatures[phrase] & signature) == signature and self.shows(visible, phrase)

    def keep_likely(self, phrases: Int64Buffer, count: int, signature: int, visible: bytes) -> int:
        """Keeps those of the first `count` phrases that pass `may_have`, and counts them."""
        kept: int = 0
        # The reads overlap only if no branch and no place to write waits for one of them.
        for index in range(count):
            lacks: int = (self.signatures[phrases[index]] & signature) != signature
            phrases[index] |= -lacks
        for index in range(count):
            phrase = phrases[index]
            if phrase >= 0 and self.shows(visible, phrase):
                phrases[kept] = phrase
                kept += 1
        return kept

    def fetch(self, phrase: int) -> None:
        """Starts to bring a record into the processor's cache."""
        prefetch(self.records[self.start_of(phrase)])
        prefetch(self.records[self.start_of(phrase + 1) - 1])

    def find(self, key: bytes) -> EntryRange:
        """The entries that start with the key."""
        return self.find_within(key, len(key), 0, 0, self.entries.count)

    def count(self, key: bytes) -> int:
        """How many entries start with the key."""
        lo, hi = self.find(key)
        return hi - lo

    def find_within(self, key: bytes, size: int, shared: int, lo: int, hi: int) -> EntryRange:
        """`find` for the key's first `size` bytes, among entries that all have `shared` of them."""
        if hi - lo > 4 * SAMPLE_STRIDE and shared < SAMPLE_BYTES and self._samples.count:
            around_lo, around_hi = self.find_at_once(key, size)
            if around_lo < around_hi:
                return around_lo, around_hi
            around_lo, around_hi = self.find_roughly(key, size)
            lo, hi = max(lo, around_lo), min(hi, around_hi)
            if hi - lo <= 2 * SAMPLE_STRIDE:
                self._fetch_entries(lo, hi)
            elif size <= SAMPLE_BYTES:  # the samples have shown that all between the ends match
                first = self._first_above(key, size, shared, -1, lo, lo + SAMPLE_STRIDE)
                return first, self._first_above(key, size, shared, 0, hi - SAMPLE_STRIDE, hi)
        # Both ends are sought together until an entry matches.
        while lo < hi:
            middle = (lo + hi) >> 1
            order = self.compare(self.place_of(middle), key, shared, size)
            if order == 0:
                first = self._first_above(key, size, shared, -1, lo, middle)
                return first, self._first_above(key, size, shared, 0, middle + 1, hi)
            if order < 0:
                lo = middle + 1
            else:
                hi = middle
        return lo, lo

    def find_at_once(self, key: bytes, size: int) -> EntryRange:
        """The range of a short hot prefix, from a hash table that has most. Else it is empty."""
        slots: UInt64 = self._hot_keys.count >> 1
        if not (0 < size <= SAMPLE_BYTES and slots):
            return 0, 0
        head: UInt64 = 0
        for at in range(SAMPLE_BYTES):
            head = (head << 8) | (key[at] if at < size else 0)
        slot: int = head % slots
        found: UInt64 = self._hot_keys.at(2 * slot)
        packed: UInt64 = self._hot_keys.at(2 * slot + 1) if found == head else 0
        return packed >> RANGE_SHIFT, packed & (bit(RANGE_SHIFT) - 1)

    def find_roughly(self, key: bytes, size: int) -> EntryRange:
        """A range that holds the key's, from the samples alone."""
        samples = self._samples
        lowest: UInt64 = 0
        highest: UInt64 = 0
        for at in range(SAMPLE_BYTES):
            may_end = at == size - 1 and key[at] == SPACE
            lowest = (lowest << 8) | (0 if at >= size else LINE_BREAK if may_end else key[at])
            highest = (highest << 8) | (0xFF if at >= size else key[at])
        block = self._block_samples.first_at_least(lowest, 0, self._block_samples.count)
        first, past = max(block - 1, 0) * _SAMPLE_BLOCK, min(block * _SAMPLE_BLOCK, samples.count)
        for line in range((past - first) >> 3):
            prefetch(samples.wide[first + 8 * line])
        first = samples.first_at_least(lowest, first, past)
        step = 1
        while first + step < samples.count:
            sample: UInt64 = samples.at(first + step - 1)
            if sample > highest:
                break
            step *= 4
        past = samples.first_at_least(highest + 1, first, min(first + step, samples.count))
        hi = min(past * SAMPLE_STRIDE, self.entries.count) if samples.count else self.entries.count
        return max((first - 1) * SAMPLE_STRIDE + 1, 0), hi

    def first_from(self, key: bytes, shared: int, lo: int, hi: int) -> int:
        """Where the key's range starts, or would."""
        return self._first_above(key, len(key), shared, -1, lo, hi)

    def find_hot(self, lo: int, hi: int, later: bool) -> EntryRange:
        """Where `hot_entries` has a range's best first or later words. Most have none there."""
        ranges, wanted = self._hot_ranges, (lo << RANGE_SHIFT) | hi
        number = ranges.first_at_least(wanted, 0, ranges.count) if hi - lo > HOT else ranges.count
        if number == ranges.count or ranges.at(number) != wanted:
            return 0, 0
        return self._hot_starts.at(2 * number + later), self._hot_starts.at(2 * number + later + 1)

    def place_of(self, number: int) -> int:
        """Where in the records the word of that entry starts."""
        entry = self.entries.at(number)
        return self.start_of(self.phrase_of(entry)) + (entry & (bit(self.offset_bits) - 1))

    def key_byte(self, place: int) -> int:
        return _AS_KEY[self.records[place]]

    def compare(self, place: int, key: bytes, start: int, size: int) -> int:
        """0 if the records go on with the key from `place`. Otherwise its sign is how they sort."""
        for at in range(start, size):
            byte = self.key_byte(place + at)
            if byte != key[at]:
                if byte == LINE_BREAK and key[at] == SPACE and at == size - 1:
                    return 0
                return -2 if byte < key[at] else 2
        return 0

    def carries(self, position: int, key: Key) -> bool:
        """Whether a word has the key's accents. It may have more, as a tone often comes last.

        A `position` is an entry without its first bit.
        """
        listed, blocks = self._accents, self._accent_blocks
        accent: int
        for accent in key.accents:
            whole = (position << PLACE_SHIFT) + accent
            block, wanted = whole >> self._block_shift, whole & (bit(32) - 1)
            if block + 1 >= blocks.count:
                return False
            past = blocks.at(block + 1)
            index = listed.first_at_least(wanted, blocks.at(block), past)
            if index == past or listed.at(index) != wanted:
                return False
        return True

    def has_word(self, phrase: int, word: Key, anywhere: bool) -> bool:
        """Whether a key of the phrase has a word that starts so, with those accents."""
        first, end = self.start_of(phrase), self.start_of(phrase + 1)
        start = first
        while (line_end := next_byte(self.records, LINE_BREAK, start, end)) < end:
            place = start
            while (place := self._next_word(word, anywhere, start, place, line_end)) < line_end:
                position = (phrase << self.offset_bits) + place - first
                if not word.accents or self.carries(position, word):
                    return True
                place += 1
            start = line_end + 1
        return False

    def count_word(self, phrase: int, word: Key, anywhere: bool) -> int:
        """How many words of a phrase start so, whatever their accents.

        Its keys mostly spell the same words, so the one that has most counts. Keywords add to that.
        """
        start, end = self.start_of(phrase), self.start_of(phrase + 1)
        most: int = 0
        in_keywords: int = 0
        while (line_end := next_byte(self.records, LINE_BREAK, start, end)) < end:
            times: int = 0
            place = start
            while (place := self._next_word(word, anywhere, start, place, line_end)) < line_end:
                times += 1
                place += 1
            if self.records[start] == SPACE:
                in_keywords += times
            else:
                most = max(most, times)
            start = line_end + 1
        return most + in_keywords

    def _next_word(self, word: Key, anywhere: bool, start: int, place: int, end: int) -> int:
        """Where a word of the key from `start` to `end` next starts so, or else `end`.

        It tests eight places at once, for the first and the last letter in either case.
        """
        letters: bytes = word.letters
        last: int = len(letters) - 1
        if last and letters[last] == SPACE:
            last -= 1
        firsts: UInt64 = letters[0]
        lasts: UInt64 = letters[last]
        firsts, lasts = (firsts * _ONES) | _CASE_BITS, (lasts * _ONES) | _CASE_BITS
        while place + last < end:
            here: UInt64 = eight_bytes(self.records, place)
            there: UInt64 = eight_bytes(self.records, place + last)
            unlike: UInt64 = ((here | _CASE_BITS) ^ firsts) | ((there | _CASE_BITS) ^ lasts)
            if not anywhere:
                unlike |= (here << 8) & _LETTER_BITS
            zeros: UInt64 = (unlike - _ONES) & ~unlike & _HIGH_BITS
            if not zeros:
                place += 8
                continue
            place += lowest_bit(zeros) >> 3
            is_start = anywhere or place == start or self.key_byte(place - 1) <= SPACE
            if place < end and is_start and self.compare(place, letters, 0, len(letters)) == 0:
                return place
            place += 1
        return end

    def _first_above(self, key: bytes, size: int, shared: int, order: int, lo: int, hi: int) -> int:
        while lo < hi:
            middle = (lo + hi) >> 1
            if self.compare(self.place_of(middle), key, shared, size) > order:
                hi = middle
            else:
                lo = middle + 1
        return lo

    def _fetch_entries(self, lo: int, hi: int) -> None:
        # Two passes, or each entry's start would be waited for before the next is asked for.
        for number in range(lo, hi):
            prefetch(self._starts[self.phrase_of(self.entries.at(number))])
        for number in range(lo, hi):
            prefetch(self.records[self.place_of(number)])


def signature_of(first: int, second: int) -> int:
    """The bits that a word sets in its phrase's signature, by its first two bytes."""
    return bit(first & 31) | bit((first * 7 + second) & 31)
