"""JSON Lines, streamed, and JSON documents, read whole. A nested field is named `outer.inner`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.json

from foretype.errors import ForetypeError
from foretype_builder.reading.table import Broken, File, Report, Table, batches_of

SAMPLE_LINES = 10_000


def open_json(file: File, *, every_field: bool) -> Table:
    """Opens either. Without `every_field`, the columns of JSON Lines are its first lines'."""
    if file.extension not in (".jsonl", ".ndjson"):
        with file.text() as text:
            is_lines = _record(text.readline()) is not None and bool(text.read(1000).strip())
        if not is_lines:
            records = _document(file)
            return _table(file, records, lambda columns, report: _batches(records, columns))
    with file.text() as text:
        lines = islice(filter(str.strip, text), None if every_field else SAMPLE_LINES)
        table = _table(file, filter(None, map(_record, lines)), partial(_read_lines, file))
    if not table.headed:
        with file.text() as text:
            sample = list(islice(filter(str.strip, text), SAMPLE_LINES))
        if sample and not any(map(_record, sample)):
            raise ForetypeError(f"{file.name}, row 1: expected one JSON object a line")
    return table


def _table(file: File, records: Iterable[dict[str, Any]], read: Any) -> Table:
    columns = list(dict.fromkeys(name for record in records for name in record)) or ["1"]
    return Table(file.name, columns, read, headed=columns != ["1"])


def _document(file: File) -> list[dict[str, Any]]:
    """A list of objects or of texts, alone or wrapped as in {"products": [...]}, or a mapping."""
    with file.text() as text:
        try:
            document = orjson.loads(text.read().strip() or "[]")
        except orjson.JSONDecodeError as error:
            raise ForetypeError(f"{file.name}, line {error.lineno}: {error.msg}") from None
    if isinstance(document, dict):
        lists = [value for value in _flat(document).values() if isinstance(value, list)]
        tables = [items for items in lists if items and isinstance(items[0], dict)]
        if len(tables) > 1:
            raise ForetypeError(f"{file.name}: expected one list of objects, found {len(tables)}")
        if tables or (lists and len(document) == 1):
            document = (tables or lists)[0]
        elif all(isinstance(value, int | float) for value in document.values()):
            document = [{"text": text, "count": count} for text, count in document.items()]
    items = document if isinstance(document, list) else [document]
    return [_flat(item) if isinstance(item, dict) else {"1": item} for item in items]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{inner}": cell for inner, cell in _flat(value).items()}
        else:
            flat[name] = value
    return flat


def _record(line: str) -> dict[str, Any] | None:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    if isinstance(value, str):
        return {"1": value}
    return _flat(value) if isinstance(value, dict) else None


def _batches(records: Iterable[dict[str, Any]], columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    return batches_of(([record.get(name) for name in columns] for record in records), columns)


def _read_lines(file: File, columns: Sequence[str], report: Report) -> Iterator[pa.RecordBatch]:
    """Reads JSON Lines. Arrow is ten times faster, but needs the types and a flawless block."""
    schema, row = None, 1
    for block in file.blocks():
        lines = block.count("\n", 0, -1) + 1
        table = _parse_whole(block, schema) if schema else None
        if table is not None and len(table) == lines:
            yield from table.to_batches()
        else:
            for batch in _batches(_parse_each(block, row, report), columns):
                nested = any("." in name for name in columns)
                schema = None if nested else batch.schema
                yield batch
        row += lines


def _parse_whole(block: str, schema: pa.Schema) -> pa.Table | None:
    data = block.encode()
    try:
        return pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(block_size=len(data) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        return None


def _parse_each(block: str, first: int, report: Report) -> Iterator[dict[str, Any]]:
    for row, line in enumerate(block.removesuffix("\n").split("\n"), first):
        if (record := _record(line)) is not None:
            yield record
        else:
            report(Broken(row, "expected one JSON object" if line.strip() else ""))
