"""Opens a file as a table, choosing its format by its extension."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from csv import Error as CsvError
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from foretype.errors import ForetypeError
from foretype_builder.reading.delimited import open_delimited
from foretype_builder.reading.header import HEAD_ROWS, CountKnown, find_header
from foretype_builder.reading.json_records import open_json
from foretype_builder.reading.locations import local_path
from foretype_builder.reading.postgres import SCHEMES, open_postgres
from foretype_builder.reading.table import File, Report, Table, as_text, batches_of

PARQUET_ROWS = 1 << 19


def open_table(name: str, count_known: CountKnown, scratch: Path, encoding: str) -> Table:
    if name.startswith(SCHEMES):
        return open_postgres(name)
    with explained(name):
        file = File(name, local_path(name, scratch), encoding)
        if file.extension in (".parquet", ".pq"):
            return _open_parquet(file)
        if file.extension in (".xlsx", ".xlsm", ".xls", ".ods"):
            return _open_workbook(file, count_known)
        if file.extension in (".json", ".jsonl", ".ndjson"):
            return open_json(file)
        return open_delimited(file, count_known)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Puts the file's name on whatever a format's library says about a damaged file."""
    try:
        yield
    except (pa.ArrowException, CalamineError, CsvError, OSError, UnicodeError) as error:
        raise ForetypeError(f"{name} cannot be read: {error}") from None


def _open_parquet(file: File) -> Table:
    def parquet() -> pq.ParquetFile:
        packed = file.name.lower().endswith(".gz")
        return pq.ParquetFile(pa.BufferReader(file.raw().read()) if packed else file.path)

    def read(columns: Sequence[str], report: Report) -> Iterator[pa.RecordBatch]:
        with parquet() as opened:
            yield from opened.iter_batches(PARQUET_ROWS, columns=columns)

    with parquet() as opened:
        return Table(file.name, opened.schema_arrow.names, read)


def _open_workbook(file: File, count_known: CountKnown) -> Table:
    """The first sheet that has the wanted header, or else the first that has anything."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.raw().read()))
    sheets = []
    for name in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        head = [[as_text(cell) or "" for cell in row] for row in cells[:HEAD_ROWS]]
        sheets.append((find_header(head, count_known), cells, name))
    header, cells, name = max(sheets, key=lambda sheet: (sheet[0].recognised, bool(sheet[1])))

    def read(columns: Sequence[str], report: Report) -> Iterator[pa.RecordBatch]:
        places = [header.columns.index(column) for column in columns]
        return batches_of(([row[p] for p in places] for row in cells[header.rows :]), columns)

    label = f"{file.name}, sheet {name}" if len(sheets) > 1 else file.name
    return Table(label, header.columns, read, header.rows + 1, header.present)
