# cython: wraparound=False
"""Finds the phrases that may hold several words: few enough to read, and none that does is missed.

A *need* is a list of words of which a phrase must have one. The phrases of the rarest need are the
candidates. Signatures rule most of them out, and the phrases of the other needs rule out more, for
as long as that is quicker than reading.
"""

from typing import final

import numpy as np

from foretype.engine.collector import Collector
from foretype.native import UInt32s, bit, lowest_bit
from foretype.snapshot import bitmaps
from foretype.snapshot.layout import HOT, SAMPLE_BYTES, SPACE, EntryRange
from foretype.snapshot.postings import Postings
from foretype.snapshot.segment import Segment, signature_of
from foretype.text.keys import Key, is_unspaced

NO_MORE = -1
RARE = 64  # looking for a rarer word costs more than it can save
MANY = 1024

_FEW = 3
_HOT_BATCH = 32
_SMALL_BATCH = 256
# What takes as long as reading one phrase, in entries.
_MARKS_PER_READ = 100
_COUNTS_PER_READ = 30
_MARKS_PER_SIGNATURE = 16


@final
class Word:
    """A word to look for, in one segment after another."""

    def __init__(self, key: Key) -> None:
        self.key: Key = key
        """With the space after it, if the word has to end there."""
        self.anywhere: bool = is_unspaced(key.text)
        """Whether it may start within a word, as in scripts without spaces."""
        self.times: int = 1
        """How many words of a phrase must start so, or as others in a need that it heads."""
        self._postings: Postings | None = None

    def postings(self, segment: Segment) -> Postings:
        """Its entries. A few too many do no harm, as each candidate is read in the end."""
        if self._postings is None or self._postings.segment is not segment:
            lo, hi = _find_about(segment, self.key.letters)
            self._postings = Postings(segment, lo, hi)
            self._postings.narrow_to(self.key)
        return self._postings


@final
class Candidates:
    """The phrases of one word that may meet all the needs, a batch at a time."""

    def __init__(
        self, segment: Segment, word: Word, needs: list[list[Word]], most_match: bool
    ) -> None:
        self._segment: Segment = segment
        self._word: Word = word
        self._needs: list[list[Word]] = needs
        self._most_match: bool = most_match
        self._signature: int = signature_for(needs)
        self._unlisted: Postings = word.postings(segment).copy()
        self._listed: int = 0
        """Every candidate below this phrase has been listed."""
        self._bound: int = -1
        """That of the batch before."""
        self._has_bits: bool = False

    def next_batch(self, best: Collector) -> int:
        """Lists some in the collector's `candidates` and counts them, or returns NO_MORE."""
        segment, size, is_first = self._segment, self._unlisted.size(), self._bound < 0
        if size == 0 or best.bound <= self._listed:
            return NO_MORE
        # Where matches abound, a few fill the list, and it then rules out most of the others.
        most: int = _SMALL_BATCH if is_first or best.bound < self._bound else len(best.candidates)
        self._bound = best.bound
        if _most_times(self._needs) > _FEW:  # few will do, which one large tally shows
            most = len(best.candidates)
        may_stop_early = self._most_match or (size > MANY and best.bound < segment.phrases)
        if is_first and size > HOT and may_stop_early:
            count = self._list_hot(best)
            self._bound += 1  # so that the next batch is small too
        elif self._has_bits or (size > MANY and size > (segment.phrases >> 6)):
            count = self._list_in_order(most, best)
        else:
            count = self._unlisted.list_between(self._listed, best.bound, best.candidates, most)
            count = segment.keep_likely(best.candidates, count, self._signature, best.visible)
        return self._keep_meeting_needs(count, best) if count > _FEW else count

    def _list_hot(self, best: Collector) -> int:
        """Lists those that were ranked ahead of time."""
        segment = self._segment
        lo, hi = segment.find(self._word.key.letters)
        each: int = _HOT_BATCH + (0 if self._most_match else (hi - lo) // _MARKS_PER_READ)
        count: int = 0
        self._listed = segment.phrases
        for later in range(2):
            first, past = segment.find_hot(lo, hi, later == 1)
            most: int = min(count + each, len(best.candidates))
            phrase: int = 0
            for index in range(first, past):
                phrase = segment.phrase_of(segment.hot_entries.at(index))
                if phrase >= best.bound or count == most:
                    break
                if segment.may_have(phrase, self._signature, best.visible):
                    best.candidates[count] = phrase
                    count += 1
            self._listed = min(self._listed, phrase)
        return count

    def _list_in_order(self, most: int, best: Collector) -> int:
        """Lists the heaviest next, from the bitmaps of words that are all common."""
        if not self._has_bits:
            self._intersect(best)
        count: int = 0
        at: int = self._listed >> 5
        while (at << 5) < best.bound and count + 32 <= most:
            bits: int = self._bits[at]
            while bits:
                best.candidates[count] = (at << 5) + lowest_bit(bits)
                count += best.candidates[count] >= self._listed
                bits &= bits - 1
            at += 1
        self._listed = at << 5
        return self._segment.keep_likely(best.candidates, count, self._signature, best.visible)

    def _intersect(self, best: Collector) -> None:
        segment, repeats = self._segment, _most_times(self._needs)
        common = _union(segment, [self._word]).copy()
        if len(best.visible) and not segment.is_subset:
            common &= np.frombuffer(best.visible, np.uint8)
        left: list[list[Word]] = []
        # Counting the bytes that are set is near enough, and many times quicker.
        count: int = int(np.count_nonzero(common))
        for need in self._needs:
            worth: int = count * _MARKS_PER_SIGNATURE // repeats
            if count <= _FEW or not self._tells(need) or _to_mark(segment, need) > worth:
                left.append(need)
            else:
                common &= _union(segment, need)
                count = int(np.count_nonzero(common))
                if need[0].times > 1:
                    left.append(need)
        self._bits: UInt32s = common.view(np.uint32).data
        self._needs, self._has_bits = left, True

    def _keep_meeting_needs(self, count: int, best: Collector) -> int:
        need: list[Word]
        # A tally costs more than marks, so it comes first only where it leaves next to nothing.
        for need in self._needs:
            if need[0].times > _FEW and count > _FEW:
                count = _keep_repeating(self._segment, need, count, best)
        for need in self._needs:
            if count > _FEW * len(need) and self._tells(need):
                count = _keep_marked(self._segment, need, count, best)
        for need in self._needs:
            if 1 < need[0].times <= _FEW and count > _FEW:
                count = _keep_repeating(self._segment, need, count, best)
        return count

    def _tells(self, need: list[Word]) -> bool:
        """Whether a need may rule out many. One with as many entries as phrases seldom does."""
        return self._word not in need and size_of(self._segment, need) < self._segment.phrases


def rarest_of(segment: Segment, needs: list[list[Word]]) -> list[Word]:
    """The need that fewest phrases meet, or the first that few do."""
    rarest: list[Word] = needs[0]
    fewest: int = size_of(segment, rarest)
    for number in range(1, len(needs)):
        if fewest > RARE and (size := size_of(segment, needs[number])) < fewest:
            rarest, fewest = needs[number], size
    return rarest


def signature_for(needs: list[list[Word]]) -> int:
    """The bits that a phrase has if it meets them all."""
    signature: int = 0
    need: list[Word]
    for need in needs:
        shared: int = -1
        for word in need:
            letters = word.key.letters
            is_short = len(letters) < 2 or letters[1] == SPACE
            shared &= bit(letters[0] & 31) if is_short else signature_of(letters[0], letters[1])
        signature |= shared
    return signature


def _most_times(needs: list[list[Word]]) -> int:
    most: int = 1
    need: list[Word]
    for need in needs:
        most = max(most, need[0].times)
    return most


def _find_about(segment: Segment, letters: bytes) -> EntryRange:
    """The entries that start so, and perhaps a few more."""
    lo, hi = segment.find_at_once(letters, len(letters))
    if lo < hi:
        return lo, hi
    lo, hi = segment.find_roughly(letters, len(letters))
    if hi - lo > RARE and (len(letters) > SAMPLE_BYTES or hi - lo == segment.entries.count):
        return segment.find_within(letters, len(letters), 0, lo, hi)
    return lo, hi


def size_of(segment: Segment, need: list[Word]) -> int:
    size: int = 0
    for word in need:
        size += word.postings(segment).size()
    return size


def _to_mark(segment: Segment, need: list[Word]) -> int:
    """How many of its entries are in no bitmap yet."""
    size: int = 0
    for word in need:
        postings = word.postings(segment)
        if not postings.is_common() or postings.bitmap(False) is None:
            size += postings.size()
    return size


def _union(segment: Segment, need: list[Word]) -> bitmaps.Bits:
    """The phrases that meet the need. That of one common word is the segment's own, not a copy."""
    if len(need) == 1 and need[0].postings(segment).is_common():
        return np.frombuffer(need[0].postings(segment).bitmap(True) or b"", np.uint8)
    bits = bitmaps.empty(segment.phrases)
    for word in need:
        postings = word.postings(segment)
        if postings.is_common():
            bits |= np.frombuffer(postings.bitmap(True) or b"", np.uint8)
        else:
            postings.mark(bits.data, -1)
    return bits


def _keep_marked(segment: Segment, need: list[Word], count: int, best: Collector) -> int:
    """Keeps the candidates that meet the need, unless reading them all is quicker."""
    size: int = _to_mark(segment, need)
    if size > count * _MARKS_PER_READ:
        return count
    # Phrases share marks, so that these stay in the processor's cache. Few of them get set.
    mask: int = 0
    while mask < 2 * (size + 8 * count) and mask < len(best.marks) - 1:
        mask += mask + 1
    for index in range(count):
        best.marks[(best.candidates[index] >> 3) & mask] = 0
    for word in need:
        postings = word.postings(segment)
        bits: bytearray | None = postings.bitmap(True) if postings.is_common() else None
        if bits is None:
            postings.mark(best.marks, mask)
            continue
        for index in range(count):
            phrase = best.candidates[index]
            best.marks[(phrase >> 3) & mask] |= bits[phrase >> 3]
    kept: int = 0
    for index in range(count):
        phrase = best.candidates[index]
        if (best.marks[(phrase >> 3) & mask] >> (phrase & 7)) & 1:
            best.candidates[kept] = phrase
            kept += 1
    return kept


def _keep_repeating(segment: Segment, need: list[Word], count: int, best: Collector) -> int:
    """Keeps the candidates that have as many entries for a need as it was typed."""
    times: int = need[0].times
    size: int = 0
    lists: list[Postings] = []
    for word in need:
        lo, hi = _find_about(segment, word.key.letters)
        lists.append(Postings(segment, lo, hi))
        size += hi - lo
    if size > count * _COUNTS_PER_READ * min(times - 1, 10):
        return count
    mask: int = len(best.marks) - 1
    for index in range(count):
        best.marks[best.candidates[index] & mask] = 0
    for postings in lists:
        postings.tally(best.marks, mask)
    kept: int = 0
    for index in range(count):
        phrase = best.candidates[index]
        if best.marks[phrase & mask] >= min(times, 255):
            best.candidates[kept] = phrase
            kept += 1
    return kept
