"""Opens a file as tables, by its extension or its first bytes, or says what else it is."""

import io
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from csv import Error as CsvError
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from foretype.errors import ForetypeError
from foretype_builder.reading import access_logs
from foretype_builder.reading.adapters import adapt
from foretype_builder.reading.delimited import open_delimited
from foretype_builder.reading.exports import MERCHANT, recognise
from foretype_builder.reading.feeds import open_feed
from foretype_builder.reading.json_records import open_json
from foretype_builder.reading.postgres import SCHEMES, open_postgres
from foretype_builder.reading.roles import CATALOG, QUERIES, Kind
from foretype_builder.reading.sources import is_data, local_path, new_path
from foretype_builder.reading.table import (
    HEAD_ROWS,
    CountKnown,
    File,
    Report,
    Table,
    as_text,
    batches_of,
    find_header,
)

PARQUET_ROWS = 1 << 19
HEAD_CHARACTERS = 1 << 20
DAMAGE = (
    *(pa.ArrowException, CalamineError, CsvError, OSError, UnicodeError),
    *(BadZipFile, zlib.error, NotImplementedError),  # the last, for a rare way of zipping
)
SIGNATURES = {
    rb"PK\x03\x04": "a zip archive or a workbook: give it its extension, or unpack it",
    rb"\x1f\x8b": "packed with gzip: end its name with .gz",
    rb"PAR1\x15": "Parquet: end its name with .parquet",
    rb"\xd0\xcf\x11\xe0": "an Office document: if it is a workbook, end its name with .xls",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar": (
        "an archive, and neither zip nor gzip: unpack it"
    ),
    rb"SQLite format 3": "an SQLite database: export a table of it as CSV",
    rb"%PDF-": "a PDF document, and no table or list of texts",
    rb"\{\\rtf": "an RTF document: save it as plain text",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image, and no table or list of texts",
    rb"(--[^\n]*\n|\s)*-- \w+ (database |SQL )?[Dd]ump": "an SQL dump: export a table as CSV",
}

_is_html = re.compile(r"(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|table)\b", re.I).match
_is_xml = re.compile(r"<(\?xml|!--|!DOCTYPE|rss|feed)|<[\w:]+[^<>]*>\s*<\w").match
_is_json = re.compile(r'\{\s*"[^"\n]*"\s*:|\[\s*(\{\s*"|"[^"\n]*"\s*[,\]])').match
_is_access_log = re.compile(access_logs.LINE).match
_between_tables = re.compile(r"\n[,;\t]*\n(?=#)").split


@dataclass(frozen=True)
class Opener:
    """Opens the files of one input."""

    kind: Kind
    count_known: CountKnown
    scratch: Path
    encoding: str
    parameters: Sequence[str] = ()
    """What the user named as the query, which in an access log is a URL's parameter."""

    def open(self, name: str) -> list[Table]:
        """Returns one table, or one for each file in a zip archive."""
        if name.startswith(SCHEMES):
            return [self._recognised(open_postgres(name))]
        with explained(name):
            file = File(name, local_path(name, self.scratch), self.encoding)
            files = self._unzipped(file) if file.extension == ".zip" else [file]
        return [self._recognised(self._open_file(file)) for file in files]

    def _recognised(self, table: Table) -> Table:
        if table.format:
            return adapt(table, MERCHANT) if table.format == MERCHANT.name else table
        export = recognise(self.kind, table.columns)
        return adapt(table, export) if export else table

    def _unzipped(self, file: File) -> list[File]:
        files = []
        with ZipFile(file.path) as archive:
            for member in archive.infolist():
                if member.is_dir() or not is_data(PurePosixPath(member.filename)):
                    continue
                if member.flag_bits & 1:
                    raise ForetypeError(f"{file.name} has a password: unpack it first")
                path = new_path(self.scratch)
                with archive.open(member) as packed, path.open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
                files.append(File(f"{file.name}/{member.filename}", path, self.encoding))
        return files

    def _open_file(self, file: File) -> Table:
        with explained(file.name):
            if file.extension in (".parquet", ".pq"):
                return _open_parquet(file)
            if file.extension in (".xlsx", ".xlsm", ".xls", ".ods"):
                return _open_workbook(file, self.count_known)
            return self._open_text(file, _head(file))

    def _open_text(self, file: File, head: str) -> Table:
        start = head.lstrip()
        if _is_html(start) or file.extension in (".html", ".htm"):
            raise ForetypeError(f"{file.name} is an HTML page, and no table or list of texts")
        if _is_xml(start) or file.extension in (".xml", ".rss", ".atom"):
            if self.kind != CATALOG:
                raise ForetypeError(
                    f"{file.name} is XML, and no table or list of texts. Only a Google Merchant "
                    "feed is read as XML, with --catalog"
                )
            return open_feed(file)
        is_spreadsheet = file.extension in (".csv", ".tsv")
        if file.extension in (".json", ".jsonl", ".ndjson") or (
            _is_json(start) and not is_spreadsheet
        ):
            # A field that hides a product may be on no other.
            return open_json(file, every_field=self.kind == CATALOG)
        if any(_is_access_log(line[:10_000]) for line in start.split("\n", 5)[:5]):
            if self.kind != QUERIES:
                raise ForetypeError(f"{file.name} is an access log: give it with --queries")
            return access_logs.open_access_log(file, self.parameters)
        if start.startswith("# ---") and len(_between_tables(head)) > 1:
            return self._open_sections(file)
        return open_delimited(file, head, self.count_known)

    def _open_sections(self, file: File) -> Table:
        """The first of the best-known tables in a report of Google Analytics, which has several."""
        tables = []
        for number, section in enumerate(_between_tables("".join(file.blocks())), 1):
            part = File(file.name.removesuffix(".gz"), new_path(self.scratch), "utf-8")
            part.path.write_text(section, "utf-8")
            table = open_delimited(part, section[:HEAD_CHARACTERS], self.count_known)
            tables.append(replace(table, name=f"{file.name}, table {number}"))
        return max(tables, key=lambda table: self.count_known(table.columns))


def _head(file: File) -> str:
    """Returns the start of a file's text. Raises if it is no text."""
    with file.raw() as raw:
        first = raw.read(512)
    for signature, what in SIGNATURES.items():
        if re.match(signature, first, re.DOTALL):
            raise ForetypeError(f"{file.name} is {what}")
    with file.text() as text:
        head = text.read(HEAD_CHARACTERS)
    if head.count("\0") > len(head) / 20:
        raise ForetypeError(
            f"{file.name} is not {file.encoding} text: give its format's extension, "
            "or name its encoding, as in --encoding utf-16-le"
        )
    return head


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Puts the file's name on whatever a format's library says about a damaged file."""
    try:
        yield
    except DAMAGE as error:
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
