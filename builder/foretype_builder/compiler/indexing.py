"""Makes a shard's sorted entries from its chunks.

The entries' width is known only after the last chunk, so words wait on disk until then. They are
then dealt into piles by their first two bytes, and each pile is sorted where it lies.
"""

import pickle
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from foretype.snapshot.layout import (
    ACCENT_SHIFT,
    AS_KEY,
    EARLY_BYTES,
    EARLY_SHIFT,
    SAMPLE_STRIDE,
    Integers,
)
from foretype.text.characters import PLACE_SHIFT
from foretype_builder.compiler.chunks import Chunk
from foretype_builder.compiler.prefixes import Prefixes, walk
from foretype_builder.compiler.suffixes import Utf8, sorted_order
from foretype_builder.workers import CORES

_PILE = 100_000  # small enough to stay in the processor's cache
_HUGE_PILE = 1_000_000
_PAIRS = 1 << 16


class Indexer:
    """Call `add` for each chunk, and then `deal`, `sort` and `early_accents`."""

    def __init__(self, spool: BinaryIO) -> None:
        self.phrase_bits = self.offset_bits = 0
        self.of_shards = 1
        self.phrases = self.accents = 0
        self.arrays: dict[str, Integers] = {}
        self._spool = spool
        self._keys = bytearray()
        self._starts: list[Integers] = []
        self._signatures: list[Integers] = []
        self._words_by_pair = np.zeros(_PAIRS, np.int64)
        self._early: list[Integers] = []

    def add(self, chunk: Chunk) -> None:
        words, self.of_shards = chunk.words, chunk.of_shards
        self._starts.append(len(self._keys) + chunk.sizes.cumsum() - chunk.sizes)
        self.phrases += len(chunk.sizes)
        self.accents += len(chunk.accents)
        self._keys += chunk.records.translate(AS_KEY)
        self._signatures.append(chunk.signatures)
        self._words_by_pair += np.bincount(words["pair"], minlength=_PAIRS)
        reach = int((words["offset"] + words["left"]).max(initial=0))
        self.offset_bits = max(self.offset_bits, reach.bit_length())
        pickle.dump((words, chunk.accents), self._spool, 5)

    def deal(self) -> Iterator[Integers]:
        """Puts each word in a free slot of its pile. Yields the array of accents, in pieces."""
        counts = [*map(len, self._starts)]
        self._make_room()
        pile_of_pair = self._cut_piles()
        free = self._cuts[:-1].copy()  # each pile's next slot
        entries, first_phrase = self.arrays["entries"], 0
        self._spool.seek(0)
        for count in counts:
            words, accents = pickle.load(self._spool)
            piles = pile_of_pair.take(words["pair"])
            sizes = np.bincount(piles, minlength=len(free))
            slots = np.empty(len(words), np.intp)
            skips = (free - sizes.cumsum() + sizes).repeat(sizes)
            slots[piles.argsort(kind="stable")] = np.arange(len(words)) + skips
            free += sizes

            packed, marked = (self._packed(rows, first_phrase) for rows in (words, accents))
            later = words["later"].astype(np.uint64) << self.phrase_bits + self.offset_bits
            entries[slots] = later | packed
            self._left[slots], self._owned[slots] = words["left"], words["owned"]
            self._note_early(packed, slots, marked, accents["accent"].astype(np.uint64))
            yield np.sort(marked << PLACE_SHIFT | accents["accent"])
            first_phrase += count

    def sort(self) -> Prefixes:
        """Piles go to threads, as NumPy lets go of the GIL."""
        text, prefixes = Utf8(self._keys), Prefixes()
        self._keys = bytearray()
        pa.default_memory_pool().release_unused()
        piles = [*pairwise(self._cuts.tolist())]
        # Every SKU may share a pile. Such a pile goes first and alone, while memory holds least.
        for lo, hi in piles:
            if hi - lo > _HUGE_PILE:
                prefixes.add(self._sort_pile(text, lo, hi))
        others = [(lo, hi) for lo, hi in piles if hi - lo <= _HUGE_PILE]
        with ThreadPoolExecutor(CORES) as threads:
            for found in threads.map(lambda pile: self._sort_pile(text, *pile), others):
                prefixes.add(found)
        del self._left, self._owned
        return prefixes

    def early_accents(self) -> Integers:
        """Each accent near the start of a word, with its distance and the number of the entry."""
        early = np.empty(filled := sum(map(len, self._early)), np.uint64)
        while self._early:
            piece = self._early.pop()
            slots = piece & (1 << EARLY_SHIFT) - 1
            early[filled - len(piece) : filled] = piece - slots + self._entry_of_slot[slots]
            filled -= len(piece)
        del self._entry_of_slot
        early.sort()
        return early

    def _make_room(self) -> None:
        place: np.dtype[Any] = np.promote_types(np.min_scalar_type(len(self._keys)), np.uint32)
        starts = np.concatenate([*self._starts, [len(self._keys)]]).astype(place)
        self.phrase_bits = (len(starts) - 1).bit_length()
        count = int(self._words_by_pair.sum())
        self.arrays = {
            "starts": starts,
            "signatures": np.concatenate(self._signatures),
            "entries": np.empty(count, "u4" if self.phrase_bits + self.offset_bits < 32 else "u8"),
            "samples": np.empty(-(-count // SAMPLE_STRIDE), np.uint64),
        }
        self._starts, self._signatures = [], []
        self._left, self._owned = np.empty(count, np.uint16), np.empty(count, np.bool_)
        self._entry_of_slot = np.empty(count, np.uint32)

    def _cut_piles(self) -> Integers:
        """Words that share two bytes share a pile. Returns the pile of each such pair."""
        ends = self._words_by_pair.cumsum()
        cuts = ends[ends.searchsorted(np.arange(_PILE, ends[-1], _PILE))]
        self._cuts = np.unique([0, *cuts, ends[-1]])
        return self._cuts[1:].searchsorted(ends).astype(np.uint16)

    def _packed(self, rows: Integers, first_phrase: int) -> Integers:
        phrases = rows["phrase"].astype(np.uint64) + first_phrase
        packed: Integers = phrases << self.offset_bits | rows["offset"]
        return packed

    def _note_early(
        self, words: Integers, slots: Integers, marked: Integers, accents: Integers
    ) -> None:
        """Notes them by slot, since an entry's number is known only after the sort."""
        for distance in range(1, EARLY_BYTES + 1):
            nearest = words.searchsorted(marked - distance)
            at_a_word = words.take(nearest, mode="clip") == marked - distance
            its_slots = slots[nearest[at_a_word]].astype(np.uint64)
            self._early.append(
                accents[at_a_word] << ACCENT_SHIFT | distance << EARLY_SHIFT | its_slots
            )

    def _sort_pile(self, text: Utf8, lo: int, hi: int) -> Prefixes:
        """Also takes its samples and walks its prefixes, while its text is in the cache."""
        entries, left = self.arrays["entries"][lo:hi], self._left[lo:hi].astype(np.int32)
        phrase_mask = (1 << self.phrase_bits) - 1
        places = self.arrays["starts"].take((entries >> self.offset_bits) & phrase_mask)
        places = places.astype(np.intp)
        places += (entries & (1 << self.offset_bits) - 1).astype(np.intp)
        order = sorted_order(text, places, left)
        entries[:] = entries[order]
        self._entry_of_slot[lo:hi][order] = np.arange(lo, hi, dtype=np.uint32)

        sampled, first = order[-lo % SAMPLE_STRIDE :: SAMPLE_STRIDE], -(-lo // SAMPLE_STRIDE)
        heads = text.heads(places[sampled], left[sampled])
        self.arrays["samples"][first : first + len(heads)] = heads
        owned = np.flatnonzero(self._owned[lo:hi][order])
        places, numbers = places[order[owned]], (lo + owned).astype(np.uint32)
        del left, order, sampled, owned  # the walk needs their room
        return walk(text, places, numbers, self.of_shards > 1)
