"""CSV for people to open in a spreadsheet. A stranger's query must never run there as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, islice

from foretype.errors import ForetypeError

TITLE_ROWS = 5
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@－＝＋＠])')
_GUARD = re.compile(r"""(^|;)'(?=[\s"]*[-=+@－＝＋＠])""")


def as_text(cell: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run, also where one that parts cells at
    semicolons would start a new cell."""
    return _FORMULA.sub(r"\1'", cell)


def unguarded(cell: str) -> str:
    """The reverse of `as_text`."""
    return _GUARD.sub(r"\1", cell)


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


def read_csv(name: str, data: bytes, needed: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields each row that is not empty, with its line, by its columns' names in lower case."""
    text = decoded(name, data)
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        try:
            headers = ([cell.strip().lower() for cell in row] for row in islice(rows, TITLE_ROWS))
            if header := next((cells for cells in headers if {*needed} <= {*cells}), None):
                for row in rows:
                    if any(map(str.strip, row[len(header) :])):
                        raise csv.Error("it has more cells than the header")
                    if any(map(str.strip, row)):
                        yield rows.line_num, dict(zip(header, map(unguarded, row), strict=False))
                return
        except csv.Error as error:
            raise ForetypeError(f"{name}, line {rows.line_num}: {error}") from None
    raise ForetypeError(f"{name} needs a header with the columns {' and '.join(needed)}")
