"""What every format is opened as: column names, and a way to stream some of the columns."""

import codecs
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import webencodings

from foretype_builder.reading.numbers import read_number
from foretype_builder.workspace import BATCH_ROWS

UNDECODABLE = "\ufdd0"
"""Stands for bytes that are not in a file's encoding. Unlike U+FFFD, it is never part of a text."""
codecs.register_error("undecodable", lambda error: (UNDECODABLE, error.end))

BLOCK_BYTES = 8 << 20
HEAD_ROWS = 200
TITLE_ROWS = 30


class Broken(NamedTuple):
    """A row that a format could not split into cells. With no cause, it was only empty."""

    row: int
    cause: str
    lines: int = 1
    is_total: bool = False


Report = Callable[[Broken], None]


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    read: Callable[[Sequence[str], Report], Iterator[pa.RecordBatch]]
    """Streams the named columns from the start, each time it is called."""
    first_row: int = 1
    """The number of the first row of data, as an editor or spreadsheet shows it."""
    headed: bool = True
    """Without a header, columns are named 1, 2, and so on."""
    format: str | None = None
    """The name of the export that it was recognised as."""
    known: Mapping[str, list[str]] = field(default_factory=dict)
    """The columns that its format gives to each role. Those under any other key play none."""
    no_text: str = "no text"
    """What the summary calls a row without one."""


@dataclass(frozen=True)
class File:
    name: str
    path: Path
    encoding: str

    @property
    def extension(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def raw(self) -> pa.NativeFile:
        compression = "gzip" if self.name.lower().endswith(".gz") else None
        return pa.input_stream(self.path, compression=compression)

    def text(self) -> io.TextIOWrapper:
        """Opens it as text. Bad bytes become UNDECODABLE, and cost their row and not the file."""
        return io.TextIOWrapper(self.raw(), self._codec, errors="undecodable")

    def blocks(self, skip_lines: int = 0) -> Iterator[str]:
        """The text in large pieces that end with a line."""
        with self.text() as text:
            for _ in range(skip_lines):
                text.readline()
            while block := text.read(BLOCK_BYTES) + text.readline():
                yield block

    def utf8(self) -> pa.NativeFile:
        """The same as `text`, for Arrow's parser."""
        decode = codecs.getincrementaldecoder(self._codec)("undecodable").decode

        def recode(data: pa.Buffer) -> bytes:
            # Pieces that fit the processor's cache take a third of the time.
            pieces = (data[start : start + 65_536] for start in range(0, len(data) or 1, 65_536))
            return b"".join(decode(piece, not data).encode() for piece in pieces)

        return pa.TransformInputStream(self.raw(), recode)

    @property
    def _codec(self) -> str:
        """The encoding that its byte-order mark names, or else the given one."""
        with self.raw() as raw:
            _, marked = webencodings.decode(raw.read(3), "ascii")
        skipping_it = {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16"}
        return skipping_it.get(marked.name, self.encoding)


CountKnown = Callable[[Sequence[str]], int]
"""How many of the cells are column names that the input knows."""


class Header(NamedTuple):
    columns: list[str]
    rows: int
    """How many rows come before the data."""
    recognised: int
    present: bool = True


def find_header(head: Sequence[Sequence[str]], count_known: CountKnown) -> Header:
    """Finds the row of column names, below any titles and empty rows."""
    filled = {number: row for number, row in enumerate(head) if _width(row)}
    if not filled:
        return Header(["1"], 0, 0, present=False)
    usual = Counter(map(_width, filled.values())).most_common(1)[0][0]
    # A title has fewer cells than the table. In a single column, only the top row can be a name.
    candidates = [
        number
        for place, (number, row) in enumerate(filled.items())
        if place < TITLE_ROWS and (_width(row) > 1 or (place == 0 and usual == 1))
    ]
    best = max(candidates, key=lambda number: count_known(head[number]), default=None)
    if best is not None and (recognised := count_known(head[best])):
        return Header(_names(head[best]), best + 1, recognised)
    first = next(number for number, row in filled.items() if _width(row) >= usual)
    if usual > 1 and not any(read_number(cell) for cell in head[first]):
        return Header(_names(head[first]), first + 1, 0)
    return Header([str(place + 1) for place in range(usual)], first, 0, present=False)


def _width(row: Sequence[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _names(row: Sequence[str]) -> list[str]:
    """Returns distinct column names: an empty one is its position, and a repeated one gets it."""
    names: list[str] = []
    for position, cell in enumerate(row[: _width(row)], 1):
        name = " ".join(cell.split()) or f"({position})"
        names.append(f"{name} ({position})" if name in names else name)
    return names


def batches_of(rows: Iterable[Sequence[Any]], names: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """Makes batches of rows that a format gives as Python values."""
    for chunk in batched(rows, BATCH_ROWS, strict=False):
        yield pa.record_batch([_array(cells) for cells in zip(*chunk, strict=True)], list(names))


def _array(cells: Sequence[Any]) -> pa.Array:
    """Makes a column. Numbers or dates keep their type if all share it, and so have one reading."""
    values = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if (len(types) == 1 and not types & {list, dict}) or types == {int, float}:
        try:
            array = pa.array(values)
            if not isinstance(array.type, pa.BaseExtensionType):
                return array
        except pa.ArrowException, OverflowError:
            pass
    return pa.array(map(as_text, values), pa.string())


def as_text(cell: Any) -> str | None:
    if isinstance(cell, list):
        return "|".join(filter(None, map(as_text, cell)))
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return None if cell is None or isinstance(cell, dict) else str(cell)
