"""CSV for people to open in a spreadsheet. A stranger's query must never run there as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, islice
from typing import Any

from foretype.errors import ForetypeError

TITLE_ROWS = 5
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@－＝＋＠])')
_GUARD = re.compile(r"""(^|;)'(?=[\s"]*[-=+@－＝＋＠])""")

type Row = tuple[int, list[str]]
"""Cells, after the number of their line."""
type NamedRow = tuple[int, dict[str, str]]
"""The same, by their columns' names in lower case."""


def as_text(cell: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run, also where one that parts cells at
    semicolons would start a new cell."""
    return _FORMULA.sub(r"\1'", cell)


def unguarded(cell: str) -> str:
    """The reverse of `as_text`."""
    return _GUARD.sub(r"\1", cell) if "'" in cell else cell


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Yields it in pieces, after the mark by which Excel knows UTF-8."""
    yield ",".join(header).encode("utf-8-sig") + b"\r\n"
    for batch in batched(rows, 4096, strict=False):
        text = io.StringIO()
        guarded = ([as_text(c) if isinstance(c, str) else c for c in row] for row in batch)
        csv.writer(text).writerows(guarded)
        yield text.getvalue().encode()


def decoded(name: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ForetypeError(f"{name} is not UTF-8 ({error.reason}): save it as UTF-8") from None


def rows_of(name: str, text: str, **dialect: Any) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), **dialect)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise ForetypeError(f"{name}, line {reader.line_num}: {error}") from None


def named_rows(name: str, text: str, needed: Sequence[str]) -> Iterator[NamedRow] | None:
    """The rows that are not empty. None if no header near the top has the `needed` columns."""
    for delimiter in ",;\t":
        rows = rows_of(name, text, delimiter=delimiter)
        for _, cells in islice(rows, TITLE_ROWS):
            if {*needed} <= {*(header := [cell.strip().lower() for cell in cells])}:
                return _named(name, header, rows)
    return None


def _named(name: str, header: list[str], rows: Iterator[Row]) -> Iterator[NamedRow]:
    for number, cells in rows:
        if any(map(str.strip, cells[len(header) :])):
            raise ForetypeError(f"{name}, line {number}: it has more cells than the header")
        if any(map(str.strip, cells)):
            yield number, dict(zip(header, map(unguarded, cells), strict=False))


def read_csv(name: str, data: bytes, needed: Sequence[str]) -> Iterator[NamedRow]:
    if (rows := named_rows(name, decoded(name, data), needed)) is None:
        raise ForetypeError(f"{name} needs a header with the columns {' and '.join(needed)}")
    return rows
