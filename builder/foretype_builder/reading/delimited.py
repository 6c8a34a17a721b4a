"""CSV, TSV and one text a line. Every cell stays text: `007` and `null` are things people seek."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from foretype.errors import ForetypeError
from foretype_builder.reading.numbers import read_number
from foretype_builder.reading.table import (
    BLOCK_BYTES,
    HEAD_ROWS,
    Broken,
    CountKnown,
    File,
    Header,
    Report,
    Table,
    batches_of,
    find_header,
)

SEPARATORS = "\t,;|"
LONGEST_ROW = 64 << 20
QUOTED_CELL = re.compile(r'(?:^|(?<=\t))"(?:[^"\t]|"")*"(?=\t|$)', re.MULTILINE)
OPENING_QUOTE = re.compile(r'(?:^|(?<=\t))"', re.MULTILINE)
LOG_LINE = re.compile(
    r"^.{0,60}?(\d\d:\d\d:\d\d\b|\b(DEBUG|INFO|WARN|WARNING|ERROR)\b).{4}", re.MULTILINE
)

csv.field_size_limit(LONGEST_ROW)


@dataclass(frozen=True)
class Layout:
    separator: str
    quoted: bool
    header: Header
    width: int
    """Cells in most rows, which a trailing separator makes more than the header's."""
    lines_above: int
    padded: bool
    """Whether a space stands between separators and opening quotes."""


def open_delimited(file: File, head: str, count_known: CountKnown) -> Table:
    layouts = [_layout(head, separator, count_known) for separator in SEPARATORS]
    layout = max(layouts, key=lambda each: (each.header.recognised, each.width))
    header = layout.header
    spreadsheet = file.extension in (".csv", ".tsv")
    if layout.width > 1 and (spreadsheet or header.recognised or _are_counted(head)):
        read = partial(_read_padded if layout.padded else _read_cells, file, layout)
        return Table(file.name, header.columns, read, header.rows + 1, header.present)
    # One text a line. Its first line is a header only when it is nothing but a known name.
    lines = [[line.strip('"')] for line in head.split("\n", HEAD_ROWS)[:HEAD_ROWS]]
    header = find_header(lines, count_known)
    if not header.present and 3 * len(LOG_LINE.findall(head)) > head.strip().count("\n") + 1:
        raise ForetypeError(
            f"{file.name} looks like a program's log, and is no table, list of texts or web "
            "server's access log: take the texts out of it, or give it a header"
        )
    read_lines = partial(_read_lines, file, header.rows, spreadsheet)
    return Table(file.name, header.columns, read_lines, header.rows + 1, header.present)


def _layout(head: str, separator: str, count_known: CountKnown) -> Layout:
    # Most programs write TSV with no quoting, and people type quotes into search boxes.
    unquoted = separator == "\t" and OPENING_QUOTE.search(QUOTED_CELL.sub("", head[:-1000] or head))
    quoted = not unquoted and (separator != "\t" or '"' in head)
    reader = _split(io.StringIO(head), separator, quoted)
    rows, ends = [], [0]
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        ends.append(reader.line_num)
    header = find_header(rows, count_known)
    named, body = len(header.columns), rows[header.rows :]
    # The first row may be a grand total, which has its label past the last column.
    if len(body) > 1 and not all(body[0][:named]):
        body = body[1:]
    widths = Counter(len(row) for row in body if len(row) >= named)
    trailing = all(not any(row[named:]) for row in body if len(row) > named)
    width = widths.most_common(1)[0][0] if widths and trailing else named
    first = head.split("\n", ends[header.rows])[ends[header.rows] - 1] if header.rows else ""
    padded = separator != "\t" and f"{separator} " in first
    return Layout(separator, quoted, header, width, ends[header.rows], padded)


def _split(text: io.TextIOBase, separator: str, quoted: bool) -> Any:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(text, delimiter=separator, quoting=quoting, skipinitialspace=True)


def _are_counted(head: str) -> bool:
    """Whether plain lines are really a table, with a tab and a number on each."""
    rows = [line.split("\t") for line in head.splitlines()[1:HEAD_ROWS] if line.strip()]
    return bool(rows) and all(len(row) > 1 and any(map(read_number, row)) for row in rows)


def _wrong_width(row: int, text: str, found: int, layout: Layout) -> Broken:
    if not text.replace(layout.separator, "").strip():
        return Broken(row, "")
    if (row, found) == (layout.header.rows + 1, layout.width + 1):
        *cells, _ = next(_split(io.StringIO(text), layout.separator, layout.quoted))
        are_figures = not all(cells) and all(map(read_number, filter(None, cells)))
        if are_figures or not cells[0]:
            return Broken(row, "", is_total=True)  # as Google Analytics writes it
    cause = f"expected {layout.width} cells, found {found}"
    lines = text.strip().count("\n") + 1
    return Broken(row, cause + (": is a quote left open?" if lines > 1 else ""), lines)


def _read_cells(
    file: File, layout: Layout, columns: Sequence[str], report: Report
) -> Iterator[pa.RecordBatch]:
    """Reads with Arrow, which needs a row to fit a block. Large blocks are a second attempt."""
    given = last_broken = 0

    def skip(row: pyarrow.csv.InvalidRow) -> str:
        nonlocal last_broken
        if (number := row.number - layout.lines_above + layout.header.rows) > last_broken:
            last_broken = number
            report(_wrong_width(number, row.text, row.actual_columns, layout))
        return "skip"

    with file.text() as text:
        if not any(islice(text, layout.lines_above, None)):
            return
    for block_bytes in BLOCK_BYTES, LONGEST_ROW:
        parsed = 0
        try:
            for batch in _parse(file, layout, columns, block_bytes, skip):
                if len(new := batch.slice(min(given - parsed, len(batch)))):
                    yield new
                parsed += len(batch)
                given = max(given, parsed)
        except pa.ArrowInvalid as error:
            if "straddl" not in str(error):
                raise
        else:
            return
    raise ForetypeError(
        f"{file.name} has a row of over {LONGEST_ROW >> 20} MB: is a quote left open?"
    )


def _parse(
    file: File,
    layout: Layout,
    columns: Sequence[str],
    block_bytes: int,
    skip: Callable[[pyarrow.csv.InvalidRow], str],
) -> Iterator[pa.RecordBatch]:
    names = layout.header.columns + [""] * (layout.width - len(layout.header.columns))
    with pyarrow.csv.open_csv(
        file.utf8(),
        pyarrow.csv.ReadOptions(
            use_threads=False,  # or broken rows would have no numbers
            block_size=block_bytes,
            skip_rows=layout.lines_above,
            column_names=names,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            quote_char=layout.quoted and '"',
            newlines_in_values=layout.quoted,
            ignore_empty_lines=False,
            invalid_row_handler=skip,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            include_columns=columns,
            column_types=dict.fromkeys(columns, pa.string()),
        ),
    ) as reader:
        yield from reader


def _read_padded(
    file: File, layout: Layout, columns: Sequence[str], report: Report
) -> Iterator[pa.RecordBatch]:
    """Reads rows such as `a, "b, c"`, which Arrow's faster parser would split inside the quotes."""
    places = [layout.header.columns.index(column) for column in columns]

    def rows(text: io.TextIOBase) -> Iterator[list[str]]:
        numbered = enumerate(_split(text, layout.separator, layout.quoted), 1)
        for number, row in islice(numbered, layout.header.rows, None):
            if len(row) == layout.width:
                yield [row[place] for place in places]
            else:
                report(_wrong_width(number, layout.separator.join(row), len(row), layout))

    with file.text() as text:
        yield from batches_of(rows(text), columns)


def _read_lines(
    file: File, above: int, quoted: bool, columns: Sequence[str], report: Report
) -> Iterator[pa.RecordBatch]:
    """A line is the text, commas and all. A spreadsheet's quotes around it are taken off."""
    for block in file.blocks(above):
        lines = block.removesuffix("\n").split("\n")
        if quoted and '"' in block:
            lines = [_unquoted(line) for line in lines]
        yield pa.record_batch([pa.array(lines, pa.string())], list(columns))


def _unquoted(line: str) -> str:
    return line[1:-1].replace('""', '"') if QUOTED_CELL.fullmatch(line) else line
