"""A batch of records with the word starts in them, and each shard's part of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from foretype.snapshot.layout import AS_KEY, SPACE, TAB, Integers
from foretype.snapshot.segment import signature_of
from foretype.snapshot.shown_texts import with_edits
from foretype.text.keys import is_unspaced
from foretype.text.routing import shard_of
from foretype_builder.compiler.records import encode_records
from foretype_builder.compiler.suffixes import Utf8

WORD = np.dtype(
    [
        ("phrase", "u4"),
        ("offset", "u4"),  # from the start of the record
        ("left", "u2"),  # the bytes to the end of the key, line break included
        ("pair", "u2"),  # the first two of them
        ("later", "?"),  # not the key's first word
        ("owned", "?"),  # routed to the shard at hand
    ]
)

_SIGNATURES = np.array([[signature_of(a, b) for b in range(32)] for a in range(32)], np.uint32)


@dataclass(frozen=True)
class Chunk:
    records: bytes
    sizes: Integers
    signatures: Integers
    words: Integers
    accents: Integers
    of_shards: int = 1

    def by_shard(self, shards: int) -> Iterator[tuple[Integers, Self]]:
        """For each shard, the phrases with a word that is routed to it, and their chunk."""
        if shards == 1:
            yield np.arange(len(self.sizes)), self
            return
        owners = self._owners(shards)
        records = np.frombuffer(self.records, np.uint8)
        for shard in range(shards):
            self.words["owned"] = owners == shard
            kept = np.zeros(len(self.sizes), np.bool_)
            kept[self.words["phrase"][self.words["owned"]]] = True
            part = replace(
                self,
                records=records[kept.repeat(self.sizes)].tobytes(),
                sizes=self.sizes[kept],
                signatures=self.signatures[kept],
                words=_of_kept(self.words, kept),
                accents=_of_kept(self.accents, kept),
                of_shards=shards,
            )
            yield np.flatnonzero(kept), part

    def _owners(self, shards: int) -> Integers:
        text = Utf8(self.records.translate(AS_KEY).replace(b"\n", b" "))
        places = (self.sizes.cumsum() - self.sizes)[self.words["phrase"]] + self.words["offset"]
        first, widths = text.letters(places)
        second, _ = text.letters(places + widths)
        pairs, which = np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)
        keys = (chr(pair >> 32) + chr(pair & 0xFFFFFFFF) for pair in pairs.tolist())
        owners: Integers = np.array([shard_of(key, shards) for key in keys], np.int64)[which]
        return owners


def _of_kept(rows: Integers, kept: Integers) -> Integers:
    left: Integers = rows[kept[rows["phrase"]]]
    left["phrase"] = (kept.cumsum() - 1)[left["phrase"]]
    return left


def encode(
    texts: pa.Array, aliases: pa.Array | None = None, keywords: pa.Array | None = None
) -> Chunk:
    records, sizes, accents = encode_records(texts, aliases, keywords)
    words, signatures = _find_words(Utf8(records.translate(AS_KEY)), sizes)
    return Chunk(with_edits(memoryview(records), sizes.data), sizes, signatures, words, accents)


def _find_words(text: Utf8, sizes: Integers) -> tuple[Integers, Integers]:
    """Each word start, and each phrase's signature."""
    data = text.bytes[: sizes.sum()]
    is_start = np.roll(data <= SPACE, 1)
    wide = np.flatnonzero(data >= 0xE0)
    letters, which = np.unique(text.letters(wide)[0], return_inverse=True)
    unspaced = np.array([bool(is_unspaced(chr(letter))) for letter in letters.tolist()], np.bool_)
    is_start[wide[unspaced[which]]] = True

    places = np.flatnonzero(is_start)
    is_later = data[places - 1] >= SPACE
    line_ends = np.flatnonzero(data < SPACE)[(~is_later).cumsum() - 1]
    in_a_key = (data[line_ends] != TAB) & (data[places] != SPACE)
    places, is_later, line_ends = places[in_a_key], is_later[in_a_key], line_ends[in_a_key]

    starts = sizes.cumsum() - sizes
    words = np.empty(len(places), WORD)
    words["phrase"] = phrases = starts.searchsorted(places, "right") - 1
    words["offset"] = places - starts[phrases]
    words["left"] = line_ends - places + 1
    words["later"] = is_later
    words["owned"] = True

    first, second = data[places].astype(np.uint32), data[places + 1].astype(np.uint32)
    words["pair"] = first << 8 | np.maximum(second, SPACE)
    signatures = np.zeros(len(sizes), np.uint32)
    np.bitwise_or.at(signatures, phrases, _SIGNATURES[first & 31, second & 31])
    return words, signatures
