"""Assembles one shard from its chunks and writes its files. docs/format.md specifies them."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import msgpack

from foretype.snapshot import layout
from foretype.snapshot.hot_prefixes import best_entries
from foretype.snapshot.layout import Integers
from foretype.snapshot.manifest import FileInfo, ShardInfo
from foretype.text.characters import alphabet_of
from foretype_builder.compiler.chunks import Chunk
from foretype_builder.compiler.details import Details
from foretype_builder.compiler.indexing import Indexer

_ALIGNMENT = 64


def write_shard(
    directory: Path, number: int, parts: Iterable[tuple[Chunk, Any]], top: int
) -> ShardInfo:
    """Each part is a chunk, with the other columns of its phrases as an Arrow batch.

    What is finished goes to its file at once: memory holds little but what is being sorted.
    """
    folder = directory / layout.shard_folder(number)
    folder.mkdir(parents=True)
    with (folder / layout.ARRAYS).open("wb") as file, TemporaryFile() as spool:
        arrays, indexer = _Arrays(file), Indexer(spool)
        origins = _take_parts(folder, parts, indexer, arrays)
        arrays.write("accents", indexer.deal())
        prefixes = indexer.sort()
        arrays.write_all({"early_accents": indexer.early_accents()})
        arrays.write_all(indexer.arrays | prefixes.filter_arrays())
        arrays.write_all(best_entries(indexer.arrays["entries"], prefixes.hot, top))
    contents = {
        "arrays": arrays.contents,
        "origins": origins,
        "alphabets": _alphabets(prefixes.letters),
        "reach": layout.REACH,
    }
    (folder / layout.CONTENTS).write_bytes(msgpack.packb(contents))
    files = {f"{folder.name}/{name}": FileInfo.of(folder / name) for name in layout.FILES}
    phrases = len(indexer.arrays["starts"]) - 1
    return ShardInfo(phrases, indexer.phrase_bits, indexer.offset_bits, files)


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
) -> list[tuple[str, str]]:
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
    return [*details.origins]


def _alphabets(letters: set[int]) -> dict[str, str]:
    alphabets: dict[str, str] = defaultdict(str)
    for letter in filter(alphabet_of, map(chr, sorted(letters))):
        alphabets[alphabet_of(letter)] += letter
    return alphabets
