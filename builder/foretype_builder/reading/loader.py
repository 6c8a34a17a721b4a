"""Reads one input as typed rows, with a column for each role, whatever its format."""

import shlex
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from foretype.errors import ForetypeError
from foretype_builder.reading import postgres
from foretype_builder.reading.cells import (
    AmbiguousError,
    Column,
    are_filled,
    joined,
    may_hold,
    texts,
    with_truths_as_numbers,
)
from foretype_builder.reading.columns import (
    Choice,
    Chooser,
    describe,
    id_space,
    is_client_id,
    is_passing_id,
)
from foretype_builder.reading.damage import SHOWN_ROWS, Damage
from foretype_builder.reading.escapes import decoded_all
from foretype_builder.reading.formats import explained, open_table
from foretype_builder.reading.people import holding_ids, is_named_like_ids
from foretype_builder.reading.roles import QUERIES, Role
from foretype_builder.reading.sources import Source
from foretype_builder.reading.table import UNDECODABLE, Broken, Table
from foretype_builder.settings import Settings
from foretype_builder.summary import Account

TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "tổng", "tổng cộng"}
TYPES = {"text": pa.string(), "flags": pa.string(), "number": pa.float64(), "day": pa.int32()}


@dataclass
class _Place:
    """How far a table has been read."""

    table: Table
    rows: int = 0
    total: float = 0
    unsplit: list[int] = field(default_factory=list)
    """Rows that never reached a batch, and so shift the numbers of those after them."""

    def row(self, index: int) -> int:
        row = self.table.first_row + self.rows + index
        for skipped in self.unsplit:
            row += skipped <= row
        return row


class Input:
    """Opening finds each file's columns, so that a mistake shows before the long part."""

    def __init__(
        self,
        source: Source,
        chooser: Chooser,
        scratch: Path,
        account: Account,
        files: Sequence[str] | None = None,
    ) -> None:
        """Reads only `files`, if given. The source's others may still settle an ambiguous cell."""
        self.source, self.kind, self.damage = source, source.kind, Damage()
        self.tally = account.tally(source.kind.name)
        if source.is_history:  # options describe the user's files, not the live worker's
            chooser = Chooser(Settings())
        self._chooser, self._scratch = chooser, scratch
        self._files = source.files_here(scratch, self.tally)
        mine = files if files and not source.is_history else self._files
        self._tables = {name: self._open(name) for name in mine}
        if self.kind == QUERIES and "client_id" not in chooser.named:
            alike = {tuple(table.columns): (table, its) for table, its in self._tables.values()}
            for table, choice in alike.values():
                _ask_about_unused_ids(table, choice)
        for note in source.notes:
            self.tally.note(note)
        styles = {"number": chooser.settings.decimal, "day": chooser.settings.date_format}
        self._columns = {
            role.name: Column(partial(self._column, role.name), styles[role.cells])
            for role in self.kind.roles
            if role.cells in styles
        }

    def read(self, progress: Callable[[str], None]) -> Iterator[pa.RecordBatch]:
        """Each role's column, then `tags` and `suggested`, which like flags are `joined`.

        A log's rows end with the `id_space` of their client ids, or null if the file has none.
        """
        for table, choice in self._tables.values():
            for line in describe(self.kind, table, choice):
                self.tally.note(line)
            place = _Place(table)
            with explained(table.name):
                for cells in table.read(choice.columns, partial(self._unsplit, place)):
                    rows = self._convert(cells, choice, place)
                    place.rows += len(cells)
                    self.damage.rows += len(cells)
                    self.damage.good += len(rows)
                    progress(f"Reading {table.name}: {place.rows:,} rows")
                    yield rows

    def judge(self) -> None:
        self.damage.judge(self.source, self.tally)

    def _open(self, name: str) -> tuple[Table, Choice]:
        count_known = partial(self._chooser.count_known, self.kind)
        table = open_table(name, count_known, self._scratch, self._chooser.settings.encoding)
        return table, self._chooser.choose(self.kind, table)

    def _convert(self, cells: pa.RecordBatch, choice: Choice, place: _Place) -> pa.RecordBatch:
        columns = {role.name: self._typed(role, cells, choice, place) for role in self.kind.roles}
        columns["tags"] = joined(cells, choice.tags)
        columns["suggested"] = joined(cells, {name: name for name in choice.suggested})
        if self.kind == QUERIES:
            columns |= _about_people(place.table, choice, cells, columns)
        text = columns[self.kind.roles[0].name]
        has_text = pc.not_equal(pc.utf8_trim_whitespace(text), "").fill_null(False)
        keep = has_text
        if self._ends_in_total(columns, place):
            keep = pc.and_(keep, pa.array([True] * (len(cells) - 1) + [False]))
            self.tally.removed["a row of totals"] += 1
        for faulty, source, cause in self._faults(columns, cells, choice):
            if faulty is not None and pc.any(faulty := pc.and_(faulty, keep)).as_py():
                self._skip(faulty, source, cause, place)
                self._count_swallowed(text.filter(faulty))
                keep = pc.and_not(keep, faulty)
        # A variant row has no name of its own, but can add tags to its product.
        if "id" in choice.roles:
            is_variant = pc.and_not(are_filled(columns["id"]), has_text)
            keep, has_text = pc.or_(keep, is_variant), pc.or_(has_text, is_variant)
        self.tally.removed["no text"] += has_text.false_count
        rows = pa.record_batch(columns)
        return rows.filter(keep) if keep.false_count else rows

    def _typed(self, role: Role, cells: pa.RecordBatch, choice: Choice, place: _Place) -> pa.Array:
        names = choice.roles.get(role.name)
        if not names:
            return pa.nulls(len(cells), TYPES[role.cells])
        if role.name == "query":
            return decoded_all(texts(cells[names[0]]))
        if role.cells == "text":
            return texts(cells[names[0]])
        if role.cells == "flags":
            return joined(cells, {name: name for name in names})
        column, values = self._columns[role.name], cells[names[0]]
        if role.name == "results":
            values = with_truths_as_numbers(values)
        try:
            return (column.days if role.cells == "day" else column.numbers)(values)
        except AmbiguousError as error:
            cell, index = error.args
            advice = {
                "day": "--date-format day-first or --date-format month-first",
                "number": "--decimal point or --decimal comma",
            }
            raise ForetypeError(
                f"{place.table.name}, row {place.row(index)}: {names[0]} {cell!r} has two "
                f"readings, and the rest of the column does not settle it: add {advice[role.cells]}"
            ) from None

    def _faults(
        self, columns: dict[str, pa.Array], cells: pa.RecordBatch, choice: Choice
    ) -> Iterator[tuple[pa.Array, pa.Array, str]]:
        """Which rows are faulty, the cells to quote, and the cause."""
        text = columns[self.kind.roles[0].name]
        cause = "the text has bytes of another encoding (name it with --encoding)"
        if may_hold(text, UNDECODABLE):
            yield pc.match_substring(text, UNDECODABLE), None, cause
        if may_hold(text, "\n"):
            run_on = pc.match_substring_regex(text, r"[,;\t|][^\n]*\n[^\n]*[,;\t|][^\n]*\n")
            yield run_on, None, "the text runs over several rows: is a quote left open?"
        for role in self.kind.roles:
            if role.name in self._columns and role.name in choice.roles:
                name, values = choice.roles[role.name][0], columns[role.name]
                if values.null_count:
                    unread = pc.and_(values.is_null(), are_filled(cells[name]))
                    wanted = "date (see --date-format)" if role.cells == "day" else "number"
                    yield unread, cells[name], f"{name} is not a {wanted}"
                if role.cells == "number":
                    yield pc.less(values, 0).fill_null(False), cells[name], f"{name} is negative"

    def _ends_in_total(self, columns: dict[str, pa.Array], place: _Place) -> bool:
        """A spreadsheet's `Total` row, known from a search for that word by holding the sum."""
        text = columns[self.kind.roles[0].name]
        counts = columns[next(role.name for role in self.kind.roles if role.cells == "number")]
        place.total += pc.sum(counts).as_py() or 0
        if not len(text) or (text[-1].as_py() or "").strip(" :").lower() not in TOTALS:
            return False
        return bool(abs(place.total - 2 * (counts[-1].as_py() or 0)) < 1e-6 * place.total)

    def _skip(self, faulty: pa.Array, cells: pa.Array | None, cause: str, place: _Place) -> None:
        for index in pc.indices_nonzero(faulty)[:SHOWN_ROWS].to_pylist():
            found = "" if cells is None else f": {str(cells[index].as_py())[:40]!r}"
            self.damage.show(f"{place.table.name}, row {place.row(index)}: {cause}{found}")
        self.damage.broken += faulty.true_count

    def _count_swallowed(self, broken: pa.Array) -> None:
        """A quote left open takes the rows after it into its cell, and they are lost with it."""
        lines = pc.sum(pc.count_substring(pc.utf8_trim_whitespace(broken), "\n")).as_py()
        self.damage.rows += lines
        self.damage.broken += lines

    def _unsplit(self, place: _Place, broken: Broken) -> None:
        insort(place.unsplit, broken.row)
        self.damage.rows += broken.lines
        if broken.cause:
            self.damage.broken += broken.lines
            self.damage.show(f"{place.table.name}, row {broken.row}: {broken.cause}")
        else:
            self.tally.removed["no text"] += 1

    def _column(self, role: str) -> Iterator[pa.Array]:
        for name in self._files:
            table, choice = self._tables.get(name) or self._open(name)
            if role in choice.roles:
                for cells in table.read(choice.roles[role], lambda broken: None):
                    yield cells.column(0)


def _about_people(
    table: Table, choice: Choice, cells: pa.RecordBatch, columns: dict[str, pa.Array]
) -> dict[str, pa.Array]:
    found = {"id_space": pa.nulls(len(cells), pa.uint16())}
    for column in choice.roles.get("client_id", []):
        space = pa.scalar(id_space(table, column, cells[column]), pa.uint16())
        found["id_space"] = pa.repeat(space, len(cells))
    if "users" in choice.roles:
        found["count"] = pc.coalesce(columns["count"], columns["users"])
        found["users"] = columns["users"].fill_null(0)
    return found


def _ask_about_unused_ids(table: Table, choice: Choice) -> None:
    """Raises if the floor would count searches or sessions while a column may name people."""
    chosen = choice.roles.get("client_id", [])
    if not all(map(is_passing_id, chosen)) or "users" in choice.roles:
        return
    played = {column for columns in choice.roles.values() for column in columns}
    unused = [c for c in table.columns if c not in played and not (chosen and is_passing_id(c))]
    suspects = [c for c in unused if is_client_id(QUERIES, c) or is_named_like_ids(c)]
    if unused and not (suspects or chosen) and table.name != postgres.NAME:  # no query runs twice
        with explained(table.name):
            for sample in islice(table.read(unused, lambda broken: None), 1):
                suspects = holding_ids(sample, unused)
    if suspects:
        option = shlex.quote(f"client_id={suspects[0]}")
        otherwise = shlex.quote("client_id=" + "".join(chosen))
        raise ForetypeError(
            f"{table.name}: does {suspects[0]!r} say who searched? The privacy floor counts "
            f"people, so add --column {option} if it does, and "
            f"--column {otherwise} if it does not"
        )
