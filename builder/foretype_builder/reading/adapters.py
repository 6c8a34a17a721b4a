"""Reads a table, or one row, by the description of an export: its roles and derived columns."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import repeat

import pyarrow as pa

from foretype_builder.reading.cells import texts
from foretype_builder.reading.roles import Kind, plain
from foretype_builder.reading.table import Report, Table


@dataclass(frozen=True)
class Export:
    """One tool's export format."""

    name: str
    kind: Kind
    signature: tuple[str, ...]
    """The keys of `columns` that a header must have, all of them, to be this export's."""
    columns: Mapping[str, str]
    """Names, best first, in which `*` is any text. A key is a role, a part of the signature,
    or a name for columns that must not be taken for a role."""
    derived: Mapping[str, Callable[..., str]] = field(default_factory=dict)
    """Rewrites the key's column, or adds it. Parameters are keys of `columns`, and get one row's
    cells. It applies if the first one's column is there; another that is missing is empty, or
    has its default."""

    def find(self, header: Sequence[str]) -> dict[str, list[str]]:
        """Returns the header's columns for each key that has any."""
        plains = {column: plain(column) for column in header}
        found = {
            key: [c for name in _patterns(names) for c in header if fnmatchcase(plains[c], name)]
            for key, names in self.columns.items()
        }
        return {key: list(dict.fromkeys(columns)) for key, columns in found.items() if columns}


@cache
def _patterns(names: str) -> list[str]:
    return ["*".join(map(plain, name.split("*"))) for name in names.split(",")]


def adapt(table: Table, export: Export) -> Table:
    """Returns the table with the export's name and roles, and with its derived columns."""
    inputs, names = _inputs_and_outputs(export, table.columns)
    derived = {name: export.derived[key] for key, name in names.items()}
    columns = list(dict.fromkeys([*table.columns, *derived]))
    known = {key: [name] for key, name in names.items()} | export.find(columns)
    for key in {*export.signature} - {role.name for role in export.kind.roles}:
        known.pop(key, None)
    read = partial(_read, table, derived, inputs)
    return replace(table, columns=columns, read=read, format=export.name, known=known)


def row_adapter(
    export: Export, header: Sequence[str]
) -> Callable[[Callable[[str], str]], dict[str, str]]:
    """`adapt` for single rows: from a way to get a column's cell to the derived cells."""
    inputs, names = _inputs_and_outputs(export, header)
    takes = {key: inspect.signature(export.derived[key]).parameters.values() for key in names}

    def derive(cell: Callable[[str], str]) -> dict[str, str]:
        return {
            column: export.derived[key](
                *(cell(inputs[p.name]) if p.name in inputs else _default(p) for p in takes[key])
            )
            for key, column in names.items()
        }

    return derive


def _inputs_and_outputs(
    export: Export, header: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """By key, the header's column, and the column that each derived cell goes to."""
    inputs = {key: columns[0] for key, columns in export.find(header).items()}
    return inputs, {
        key: inputs.get(key, f"{key} (derived)")
        for key, function in export.derived.items()
        if next(iter(inspect.signature(function).parameters)) in inputs
    }


def _default(parameter: inspect.Parameter) -> str:
    return "" if parameter.default is parameter.empty else str(parameter.default)


def _read(
    table: Table,
    derived: Mapping[str, Callable[..., str]],
    inputs: Mapping[str, str],
    columns: Sequence[str],
    report: Report,
) -> Iterator[pa.RecordBatch]:
    takes = {c: inspect.signature(derived[c]).parameters for c in columns if c in derived}
    stored = [column for column in columns if column not in derived]
    stored += [inputs[key] for keys in takes.values() for key in keys if key in inputs]

    def argument(cells: pa.RecordBatch, parameter: inspect.Parameter) -> Iterator[str]:
        if parameter.name in inputs:
            return map(str.strip, texts(cells[inputs[parameter.name]]).fill_null("").to_pylist())
        return repeat(_default(parameter))

    def column(cells: pa.RecordBatch, name: str) -> pa.Array:
        if name not in derived:
            return cells[name]
        arguments = (argument(cells, parameter) for parameter in takes[name].values())
        return pa.array(map(derived[name], *arguments, strict=False), pa.string())

    for cells in table.read(list(dict.fromkeys(stored)), report):
        yield pa.record_batch([column(cells, name) for name in columns], list(columns))
