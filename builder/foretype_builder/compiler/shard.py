"""Assembles one shard from its chunks and writes its files. docs/format.md specifies them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import msgpack
import numpy as np

from foretype.snapshot import accents, layout, starts
from foretype.snapshot.hot_prefixes import best_entries, key_table
from foretype.snapshot.layout import Integers
from foretype.snapshot.manifest import FileInfo, ShardInfo
from foretype.snapshot.reader import map_file
from foretype.snapshot.segment import Segment
from foretype.snapshot.shard import arrays_at
from foretype.snapshot.subsets import subset
from foretype.text.characters import alphabet_of
from foretype_builder.compiler.chunks import Chunk
from foretype_builder.compiler.details import Details
from foretype_builder.compiler.indexing import Indexer

_ALIGNMENT = 64


def write_shard(folder: Path, parts: Iterable[tuple[Chunk, Any]], top: int) -> ShardInfo:
    """Each part is a chunk, with the other columns of its phrases as an Arrow batch.

    What is finished goes to its file at once: memory holds little but what is being sorted.
    """
    folder.mkdir(parents=True)
    with (folder / layout.ARRAYS).open("wb") as file, TemporaryFile() as spool:
        arrays, indexer = _Arrays(file), Indexer(spool)
        details = _take_parts(folder, parts, indexer, arrays)
        packer = accents.Packer(indexer.accents, indexer.phrases, indexer.offset_bits)
        arrays.write("accents", packer.packed(indexer.deal()))
        arrays.write_all({"accent_blocks": packer.blocks()})
        prefixes = indexer.sort()
        arrays.write_all(accents.packed_early(indexer.early_accents()))
        arrays.write_all(indexer.arrays | starts.packed(indexer.arrays["starts"]))
        arrays.write_all(prefixes.filter_arrays())
        later_shift = indexer.phrase_bits + indexer.offset_bits
        hot, has_tags = prefixes.hot_ranges(), details.has_tags()
        arrays.write_all(best_entries(indexer.arrays["entries"], later_shift, hot, top, has_tags))
        arrays.write_all({"hot_keys": key_table(prefixes.hot_keys)})
        file.flush()
        markets = {}
        for market, segment in _markets(folder, arrays, indexer, details, top):
            own = _Arrays(file)
            own.write_all(segment.arrays)
            markets[market] = own.contents
    contents = {
        "arrays": arrays.contents,
        "markets": markets,
        "origins": [*details.origins],
        "alphabets": _alphabets(prefixes.letters),
        "reach": layout.REACH,
    }
    (folder / layout.CONTENTS).write_bytes(msgpack.packb(contents))
    files = {f"{folder.name}/{name}": FileInfo.of(folder / name) for name in layout.FILES}
    return ShardInfo(indexer.phrases, indexer.phrase_bits, indexer.offset_bits, files)


class _Arrays:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.contents: dict[str, tuple[str, int, int]] = {}

    def write(self, name: str, pieces: Iterable[Integers]) -> None:
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        start, count = self._file.tell(), 0
        for piece in pieces:
            self._file.write(piece.data)
            count += len(piece)
            self.contents[name] = piece.dtype.str, count, start

    def write_all(self, arrays: dict[str, Integers]) -> None:
        for name, array in arrays.items():
            self.write(name, [array])


def _take_parts(
    folder: Path, parts: Iterable[tuple[Chunk, Any]], indexer: Indexer, arrays: _Arrays
) -> Details:
    with (
        (folder / layout.RECORDS).open("wb") as records,
        (folder / layout.PRODUCTS).open("wb") as products,
    ):
        details = Details(products)
        for chunk, batch in parts:
            records.write(chunk.records)
            indexer.add(chunk)
            details.add(batch)
    arrays.write_all(details.finish(folder))
    return details


def _markets(
    folder: Path, arrays: _Arrays, indexer: Indexer, details: Details, top: int
) -> Iterator[tuple[str, Segment]]:
    """Each market's segment, cut from the shard as it has been written."""
    if not (markets := details.markets()):
        return
    written = arrays_at(map_file(folder / layout.ARRAYS), arrays.contents)
    written["records"] = np.frombuffer(map_file(folder / layout.RECORDS), np.uint8)
    shard = Segment(written, indexer.phrase_bits, indexer.offset_bits)
    # Only this first cut reads all the entries. Equal weights keep its phrases in order.
    in_any = np.unique(np.concatenate([phrases for phrases, _ in markets.values()]))
    whole = subset(shard, in_any, np.ones(len(in_any)), 0)
    for market, (phrases, weights) in markets.items():
        yield market, subset(whole, in_any.searchsorted(phrases), weights, top)


def _alphabets(letters: set[int]) -> dict[str, str]:
    alphabets: dict[str, str] = defaultdict(str)
    for letter in filter(alphabet_of, map(chr, sorted(letters))):
        alphabets[alphabet_of(letter)] += letter
    return alphabets
