"""Turns whole columns of cells into texts, numbers and days."""

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from foretype_builder.reading.dates import ORDERED, iso_days, read_date, without_time
from foretype_builder.reading.numbers import read_number, read_price
from foretype_builder.reading.table import as_text

EMPTY = ("", "null", "NULL", "\\N")
"""How exports write a missing number or date."""
TRUTHS = {"true": "1", "t": "1", "yes": "1", "false": "0", "f": "0", "no": "0"}
JOINT = "\x1f"
COLOUR_CODE = "\x1b\\[[0-9;]*[A-Za-z]"

Readings = Callable[[str], dict[str, float]]
"""Gives a cell's value in each style that can read it."""


class AmbiguousError(Exception):
    """A cell has two readings, and nothing else in its column shows which is meant."""


def texts(cells: pa.Array) -> pa.Array:
    if pa.types.is_nested(cells.type) or isinstance(cells.type, pa.BaseExtensionType):
        return pa.array(map(as_text, cells.to_pylist()), pa.string())
    return cells.cast(pa.string())


def are_filled(cells: pa.Array) -> pa.Array:
    trimmed = pc.utf8_trim_whitespace(texts(cells))
    return pc.and_(trimmed.is_valid(), pc.invert(pc.is_in(trimmed, pa.array(EMPTY))))


def with_truths_as_numbers(cells: pa.Array) -> pa.Array:
    if _is_numeric(cells):
        return cells
    return each_distinct(texts(cells), lambda cell: TRUTHS.get(cell.lower(), cell), pa.string())


def may_hold(cells: pa.Array, character: str) -> bool:
    """Whether any cell may have the character, by one quick search of the column's bytes."""
    data = cells.buffers()[2]
    return data is not None and character.encode() in data.to_pybytes()


def holding_any(cells: pa.Array, characters: bytes) -> pa.Array:
    """Whether each text has one of these ASCII characters, by one search of the column's bytes."""
    if not len(cells):  # then Arrow need not have even one offset
        return pa.array([], pa.bool_())
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    own = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
    found = np.zeros(len(cells), np.bool_)
    for character in characters:
        found[starts.searchsorted(starts[0] + np.flatnonzero(own == character), "right") - 1] = True
    return pa.array(found)


def without_colours(cells: pa.Array) -> pa.Array:
    """Takes out the codes that a terminal's colours leave in piped output."""
    if pa.types.is_string(cells.type) and may_hold(cells, "\x1b"):
        return pc.replace_substring_regex(cells, COLOUR_CODE, "")
    return cells


def listed(cell: str) -> list[str]:
    """The items of a JSON list, or of one as Python prints it. Any other cell is one item."""
    if not is_list(cell):
        return [cell]
    try:
        items = orjson.loads(cell) if '"' in cell[:9] else ast.literal_eval(cell.strip())
    except ValueError, SyntaxError, RecursionError, MemoryError:
        return [cell]
    return [*filter(None, map(as_text, items))]


def is_list(cell: str) -> bool:
    return bool(re.fullmatch(r"""\s*\[\s*(["'].*["']\s*)?\]\s*""", cell, re.DOTALL))


def as_list(items: list[str]) -> str:
    """Writes items as a JSON list, so that no comma or slash in one is taken for a separator."""
    return orjson.dumps([*filter(None, items)]).decode()


def joined(cells: pa.RecordBatch, columns: dict[str, str]) -> pa.Array:
    """Any number of columns as one, each cell after its label, for `unjoined` to take apart."""
    if not columns:
        return pa.nulls(len(cells), pa.string())
    parts = [
        part
        for label, name in columns.items()
        for part in (label, pc.replace_substring(texts(cells[name]).fill_null(""), JOINT, " "))
    ]
    return pc.binary_join_element_wise(*parts, JOINT)


def unjoined(cell: str) -> Iterable[tuple[str, str]]:
    parts = cell.split(JOINT)
    return zip(parts[::2], parts[1::2], strict=True)


def each_distinct(cells: pa.Array, function: Callable[[str], Any], result: pa.DataType) -> pa.Array:
    """Maps a column through Python, which sees each distinct cell once."""
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), result)
    encoded = cells.dictionary_encode()
    values = [function(cell) for cell in encoded.dictionary.to_pylist()]
    return pa.array(values, result).take(encoded.indices)


def each_matching(cells: pa.Array, pattern: str, function: Callable[[str], Any]) -> pa.Array:
    """Rewrites the few texts that hold the pattern. The others never travel to Python."""
    found = pc.match_substring_regex(cells, pattern).fill_null(False)
    rewritten = each_distinct(cells.filter(found), function, pa.string())
    return pc.replace_with_mask(cells, found, rewritten)


@dataclass
class Column:
    """Reads a column in the one style that it is written in. An unreadable cell becomes null."""

    everything: Callable[[], Iterable[pa.Array]]
    """The column from its start. Read again only when a cell turns out to be ambiguous."""
    style: str | None
    pick: Callable[[Iterable[float]], float] | None = None
    """Chooses between two readings that the column does not settle. Without it, that raises."""
    _is_settled: bool = False

    def prices(self, cells: pa.Array) -> pa.Array:
        return self.numbers(cells, read_price)

    def numbers(self, cells: pa.Array, read: Readings = read_number) -> pa.Array:
        if not _is_numeric(cells):
            cells = texts(cells)
            # Only a point with three digits after it can be anything but a decimal point.
            plain = r"^\d+$" if self.style == "comma" else r"^\d+(\.(\d\d?|\d{4,}))?$"
            are_digits = _all(pc.ascii_is_decimal(cells))  # the commonest case, and quick to see
            if not (are_digits or _all(pc.match_substring_regex(cells, plain))):
                return self._read(cells, read, texts)
        values = cells.cast(pa.float64(), safe=False)
        return pc.if_else(pc.is_finite(values), values, None)

    def days(self, cells: pa.Array) -> pa.Array:
        if self.style and self.style not in ORDERED and not pa.types.is_temporal(cells.type):
            days = self._read(texts(cells), partial(read_date, pattern=self.style), texts)
            return days.cast(pa.int32())
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            return cells.cast(pa.date32()).cast(pa.int32())
        if not _is_numeric(cells) and (days := iso_days(texts(cells))) is not None:
            return days
        return self._read(_without_time(cells), read_date, _without_time).cast(pa.int32())

    def _read(
        self,
        cells: pa.Array,
        read: Readings,
        prepare: Callable[[pa.Array], pa.Array],
    ) -> pa.Array:
        def value(cell: str) -> float | None:
            readings = _remembered(read, cell)
            if len(set(readings.values())) > 1 and self.style is None:
                if not self._is_settled:
                    self.style, self._is_settled = self._settle(read, prepare), True
                if self.style is None and self.pick:
                    return self.pick(readings.values())
                if self.style is None:
                    raise AmbiguousError(cell, pc.index(cells, cell).as_py())
            return readings.get(self.style or "", next(iter(readings.values()), None))

        return each_distinct(cells, value, pa.float64())

    def _settle(self, read: Readings, prepare: Callable[[pa.Array], pa.Array]) -> str | None:
        """The style that some cell can only be in, unless another cell can only be in the other."""
        for cells in self.everything():
            if _is_numeric(cells):
                continue
            distinct = prepare(cells).unique().drop_null().to_pylist()
            styles = {style for r in map(read, distinct) if len(r) == 1 for style in r}
            if styles:
                return styles.pop() if len(styles) == 1 else None
        return None


@lru_cache(1 << 16)
def _remembered(read: Readings, cell: str) -> dict[str, float]:
    return read(cell)


def _without_time(cells: pa.Array) -> pa.Array:
    return without_time(cells if _is_numeric(cells) else texts(cells))


def _is_numeric(cells: pa.Array) -> bool:
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    return any(is_kind(cells.type) for is_kind in kinds)


def _all(flags: pa.Array) -> bool:
    return bool(pc.all(flags, min_count=0).as_py())
