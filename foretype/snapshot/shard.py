"""One shard's files, mapped and never loaded."""

import copy
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping
from functools import lru_cache, partial
from typing import NamedTuple, Self

import marisa_trie
import msgpack
import numpy as np
from xxhash import xxh32_intdigest

from foretype.engine.calls import loops
from foretype.engine.prefix_filter import PrefixFilter
from foretype.engine.tables import SPAN_SHIFT, Numbers, Tables, place_of
from foretype.snapshot import bitmaps, layout
from foretype.snapshot.bitmaps import Bitmap, Bits
from foretype.snapshot.layout import AS_KEY, CROWD_COLUMNS, Blob, Integers
from foretype.snapshot.records import Records

Details = tuple[str, str, str | None, str | None, str | None]
"""A phrase's kind and source, and a product's id, URL and image."""


class Shape(NamedTuple):
    """What the manifest says of a shard."""

    number: int
    of_shards: int
    top: int
    phrase_bits: int
    offset_bits: int


def product_hash(product_id: str | None) -> int:
    return xxh32_intdigest((product_id or "").encode())


class Shard(Records):
    """A complete index of every phrase that has a word routed to this shard."""

    def __init__(self, blobs: Mapping[str, Blob], shape: Shape) -> None:
        self.blobs = blobs  # kept, as marisa holds no reference to what it maps
        contents = msgpack.unpackb(blobs[layout.CONTENTS][:])
        self.arrays = arrays = {
            name: np.frombuffer(blobs[layout.ARRAYS], dtype, count, offset)
            for name, (dtype, count, offset) in contents["arrays"].items()
        }
        records = blobs[layout.RECORDS]
        super().__init__(records, arrays["starts"], shape.phrase_bits, shape.offset_bits)
        self.entries = arrays["entries"]
        self.number = shape.number
        self.of_shards = shape.of_shards
        self.tables = _tables_of(records, arrays, shape)
        self._crowd_of = marisa_trie.BinaryTrie().map(blobs[layout.CROWDS]).get
        self._crowds = arrays["crowds"].data
        self._crowd_width = self.tables.crowd_width
        words = arrays["prefix_filter"]
        # Format 1 has neither the levels nor the reach.
        levels = arrays.get("filter_levels", np.array([0, len(words)]))
        self.prefix_filter = PrefixFilter(words.data, levels.data, contents.get("reach", 7))
        self.letters_of = lru_cache(16)(partial(_letters_of, contents["alphabets"]))
        """The code points of some alphabets, as far as the prefix filter holds them."""
        self._origins: list[tuple[str, str]] = contents["origins"]
        self._answers = blobs[layout.ANSWERS]
        self._products = blobs[layout.PRODUCTS]
        self._tags = marisa_trie.BinaryTrie().map(blobs[layout.TAGS])
        self.weights, self.weight_ends = arrays["weights"].data, arrays["weight_ends"].data

    def answer(self, key: bytes, spoiled: Bitmap, rival: float | None) -> list[str] | None:
        """The ready answer to a crowded prefix: one trie walk and one read.

        None if it is `spoiled`, or if another phrase as heavy as `rival` could get into it.
        """
        if (crowd := self._crowd_of(key)) is None:
            return None
        if spoiled and spoiled[crowd >> 3] >> (crowd & 7) & 1:
            return None
        row = crowd * self._crowd_width
        if rival is not None:
            last = self._crowds[row + self._crowd_width - layout.SPARE_ENTRIES - 1]
            if last >> self.later_shift or self.weight(last >> self.offset_bits) <= rival:
                return None
        texts: list[str] = msgpack.unpackb(
            self._answers[self._crowds[row + 2] : self._crowds[row + 3]]
        )
        return texts

    def answers_holding(self, phrases: Bitmap) -> Bits:
        rows = self.arrays["crowds"].reshape(-1, self._crowd_width)
        shown = self.phrases_of(rows[:, CROWD_COLUMNS : -layout.SPARE_ENTRIES])
        return bitmaps.of(np.flatnonzero(bitmaps.have(phrases, shown).any(axis=1)), len(rows))

    def starting_with(self, key: bytes) -> Integers:
        """The entries that do. The end of a phrase counts as a space."""
        lo, hi = loops.span_of(self.tables, key)
        return self.entries[lo:hi]

    def weight(self, phrase: int) -> float:
        weight: float = self.weights[bisect_right(self.weight_ends, phrase)]
        return weight

    def details(self, phrase: int) -> Details:
        origins = self.arrays["origins"]
        kind, source = self._origins[origins[phrase] if len(origins) else 0]
        products = self.arrays["products"].data
        place = bisect_left(products, phrase)
        if place == len(products) or products[place] != phrase:
            return kind, source, None, None, None
        start, end = self.arrays["product_starts"].data[place : place + 2]
        product_id, url, image = msgpack.unpackb(self._products[start:end])
        return kind, source, product_id, url, image

    def products_among(self, ids: Collection[str]) -> dict[int, str | None]:
        """The phrases that have one of these product ids, each with its id."""
        if not ids or not len(self.arrays["products"]):
            return {}
        wanted = np.sort(np.fromiter(map(product_hash, ids), np.uint32))
        hashes = self.arrays["product_hashes"]
        likely = self.arrays["products"][
            wanted.take(wanted.searchsorted(hashes), mode="clip") == hashes
        ]
        found = {phrase: self.details(phrase)[2] for phrase in likely.tolist()}
        return {phrase: product for phrase, product in found.items() if product in ids}

    def tags_by_phrase(self) -> dict[int, tuple[str, ...]]:
        """For small shards: it reads every list."""
        tags: dict[int, tuple[str, ...]] = {}
        for tag in sorted(map(bytes.decode, self._tags.keys())):
            for phrase in bitmaps.members(self.tagged(tag)).tolist():
                tags[phrase] = (*tags.get(phrase, ()), tag)
        return tags

    def tagged(self, tag: str) -> Bits:
        """The phrases with a tag. Stored as a list of numbers, unless a bitmap is smaller."""
        members = self.arrays["tag_members"][:0]
        if (number := self._tags.get(tag.encode())) is not None:
            start, end = self.arrays["tag_starts"].data[number : number + 2]
            members = self.arrays["tag_members"][start:end]
        if members.nbytes == bitmaps.size_for(self.phrases):
            return members.view(np.uint8)
        return bitmaps.of(members, self.phrases)

    def only(self, phrases: Integers) -> Self:
        """A view of this shard that finds just these few phrases, and finds them quickly."""
        wanted = bitmaps.of(phrases, self.phrases).data
        pieces = np.array_split(self.entries, len(self.entries) // 65_536 + 1)
        entries = np.concatenate([e[bitmaps.have(wanted, self.phrases_of(e))] for e in pieces])
        places = (place_of(self.tables, e) for e in entries[:: layout.SAMPLE_STRIDE].tolist())
        heads = (self.records[at : at + layout.SAMPLE_BYTES].translate(AS_KEY) for at in places)
        samples = np.array([b"".join(head.partition(b"\n")[:2]) for head in heads], "S8")
        view = copy.copy(self)
        view.entries = entries
        view.tables = self.tables._replace(
            entries=_numbers(entries),
            entry_count=len(entries),
            samples=samples.view(">u8").astype(np.uint64).data,
            # These two count along all of the shard's entries.
            early_accents=self.tables.early_accents[:0],
            crowd_spans=self.tables.crowd_spans[:0],
        )
        return view


def _tables_of(records: Blob, arrays: dict[str, Integers], shape: Shape) -> Tables:
    width = CROWD_COLUMNS + shape.top + layout.SPARE_ENTRIES
    rows = arrays["crowds"].reshape(-1, width)
    spans = rows[:, 0].astype(np.uint64) << SPAN_SHIFT | rows[:, 1]
    crowd_spans, crowd_of_span = np.unique(spans, return_index=True)
    return Tables(
        records=memoryview(records),
        starts=_numbers(arrays["starts"]),
        entries=_numbers(arrays["entries"]),
        crowds=_numbers(arrays["crowds"]),
        samples=arrays["samples"].data,
        signatures=arrays["signatures"].data,
        accents=arrays["accents"].data,
        early_accents=arrays["early_accents"].data,
        as_key=memoryview(AS_KEY),
        crowd_spans=crowd_spans.data,
        crowd_of_span=crowd_of_span.data,
        entry_count=len(arrays["entries"]),
        phrase_bits=shape.phrase_bits,
        offset_bits=shape.offset_bits,
        crowd_width=width,
    )


def _numbers(array: Integers) -> Numbers:
    none = array.data[:0]
    return Numbers(none, array.data) if array.itemsize == 8 else Numbers(array.data, none)


def _letters_of(letters: dict[str, str], alphabets: frozenset[str]) -> memoryview:
    text = "".join(letters.get(name, "") for name in alphabets)
    return np.fromiter(map(ord, text), np.int64).data
