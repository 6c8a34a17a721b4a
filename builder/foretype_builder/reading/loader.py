"""Reads one input as typed rows, with a column for each role, whatever its format."""

import re
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import isclose
from pathlib import Path, PurePath
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from foretype.errors import ForetypeError
from foretype_builder.reading import questions
from foretype_builder.reading.access_logs import NO_SEARCH
from foretype_builder.reading.cells import (
    AmbiguousError,
    Column,
    are_filled,
    joined,
    may_hold,
    texts,
    with_truths_as_numbers,
    without_colours,
)
from foretype_builder.reading.columns import (
    Choice,
    Chooser,
    NoTextError,
    describe,
    id_space,
    is_count,
)
from foretype_builder.reading.escapes import decoded_all
from foretype_builder.reading.exports import SEARCH_CONSOLE
from foretype_builder.reading.formats import Opener, explained
from foretype_builder.reading.roles import CATALOG, QUERIES, Role
from foretype_builder.reading.sources import Source
from foretype_builder.reading.table import UNDECODABLE, Broken, Table
from foretype_builder.settings import Settings
from foretype_builder.summary import Account, Tally

SHOWN_ROWS = 3
TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "tổng", "tổng cộng"}
A_TOTAL = "a row of totals"
TYPES = {"text": pa.string(), "flags": pa.string(), "day": pa.int32()}
TYPES |= dict.fromkeys(("number", "count", "price"), pa.float64())
PRICES = "price", "sale_price"
PUBLISHED_TEXTS = "brand", "category", "tags", "suggested", "fields"

_is_list_of_filters = re.compile(r"filt\w{1,4}|フィルタ|필터|фильтры|bộ lọc", re.I).fullmatch


@dataclass
class Damage:
    """How many rows of an input could not be read, and whether that stops the build."""

    rows: int = 0
    good: int = 0
    broken: int = 0
    examples: list[str] = field(default_factory=list)

    def __iadd__(self, other: Self) -> Self:
        self.rows += other.rows
        self.good += other.good
        self.broken += other.broken
        self.show(*other.examples)
        return self

    def show(self, *examples: str) -> None:
        self.examples += examples[: SHOWN_ROWS - len(self.examples)]

    def judge(self, source: Source, tally: Tally) -> None:
        """For when all of the source has been read."""
        if self.broken > source.kind.broken_share * self.rows:
            rows = f"{self.broken:,} of the {self.rows:,} rows" if self.rows > 1 else "the only row"
            count = f"{rows} in {source.name} cannot be read:"
            raise ForetypeError("\n  ".join([count, *self.examples]))
        if not self.good and not source.is_history:
            lacks = NO_SEARCH if tally.removed[NO_SEARCH] else "no row with a text"
            raise ForetypeError(f"{source.name} is empty: it has {lacks}")
        tally.rows += self.rows
        tally.removed["broken"] += self.broken
        for example in self.examples:
            tally.note(f"broken: {example}")


@dataclass
class _Place:
    """How far a table has been read."""

    table: Table
    rows: int = 0
    total: float = 0
    """Of the counts so far, less the rows of totals."""
    has_total: bool = False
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
            chooser.matches.options.add("--market market")  # also while the history is empty
            chooser = Chooser(Settings(market=chooser.settings.market and "market"))
        self._chooser, settings = chooser, chooser.settings
        self._opener = Opener(
            self.kind,
            partial(chooser.count_known, self.kind),
            scratch,
            settings.encoding,
            [*filter(None, chooser.named.get("query", []))],
        )
        self._files = source.files_here(scratch, self.tally)
        self._noted: set[str] = set()
        self._opened: dict[str, list[Table]] = {}
        mine = files if files and not source.is_history else self._files
        self._tables = self._choose(mine)
        for note in (*source.notes, *self._ask()):
            self.tally.note(note)
        self._columns = {
            role.name: Column(
                partial(self._column, PRICES if role.cells == "price" else [role.name]),
                settings.date_format if role.cells == "day" else settings.decimal,
                self._pick(role),
            )
            for role in self.kind.roles
            if role.cells not in ("text", "flags")
        }

    def read(self, progress: Callable[[str], None]) -> Iterator[pa.RecordBatch]:
        """Each role's column, then `tags` and `suggested`, which like flags are `joined`.

        A log's rows end with the `id_space` of their client ids, or null if the file has none.
        A catalogue's end with the `price_text`, which may name a currency, and the joined cells
        of `fields` and `linked`.
        """
        for table, choice in self._tables:
            for line in describe(self.kind, table, choice):
                self.tally.note(line)
            place = _Place(table)
            with explained(table.name):
                for cells in table.read(choice.columns, partial(self._unsplit, place)):
                    plain = pa.record_batch(
                        [*map(without_colours, cells.columns)], cells.schema.names
                    )
                    rows = self._convert(plain, choice, place)
                    place.rows += len(cells)
                    self.damage.rows += len(cells)
                    self.damage.good += len(rows)
                    progress(f"Reading {table.name}: {place.rows:,} rows")
                    yield rows

    def judge(self) -> None:
        self.damage.judge(self.source, self.tally)

    def _open(self, name: str) -> list[Table]:
        if name not in self._opened:
            self._opened[name] = self._opener.open(name)
        return self._opened[name]

    def _choose(self, files: Sequence[str]) -> list[tuple[Table, Choice]]:
        """Passes over the pages, countries and filters that come with Search Console's queries."""
        chosen = []
        for table in (table for name in files for table in self._open(name)):
            try:
                choice = self._chooser.choose(self.kind, table)
            except NoTextError:
                if not self._is_beside_search_console(table):
                    raise
            else:
                is_filters = _is_list_of_filters(PurePath(table.name).stem)  # one may be `Query`
                if not (is_filters and self._is_beside_search_console(table)):
                    chosen.append((table, choice))
                    continue
            self.tally.note(f"passed over: {table.name}")
        return chosen

    def _is_beside_search_console(self, table: Table) -> bool:
        folder = PurePath(table.name).parent
        near = (n for n in self._files if PurePath(n).parent == folder or table.name.startswith(n))
        return any(t.format == SEARCH_CONSOLE.name for name in near for t in self._open(name))

    def _ask(self) -> list[str]:
        """Raises what must be answered first. Returns the questions that can wait."""
        named, hints = self._chooser.named, []
        alike = {tuple(table.columns): (table, choice) for table, choice in self._tables}
        for table, choice in self._tables if self.kind == CATALOG else alike.values():
            with explained(table.name):
                if self.kind == CATALOG:
                    questions.ask_about_hidden(table, choice, named)
                if self.kind == QUERIES and "client_id" not in named:
                    questions.ask_about_people(table, choice)
                if self.kind == QUERIES and "count" not in named:
                    hints += questions.count_hints(table, choice)
        return hints

    def _pick(self, role: Role) -> Callable[..., float] | None:
        """Which of two readings to take: a whole count, and the shorter sale."""
        columns = [c for _, choice in self._tables for c in choice.roles.get(role.name, [])]
        if role.cells == "count" or role.name == "sale_start":
            return max
        if role.name == "weight" and all(map(is_count, columns)):
            return max
        return min if role.name == "sale_end" else None

    def _convert(self, cells: pa.RecordBatch, choice: Choice, place: _Place) -> pa.RecordBatch:
        columns = {role.name: self._typed(role, cells, choice, place) for role in self.kind.roles}
        columns["tags"] = joined(cells, choice.tags)
        columns["suggested"] = joined(cells, {name: name for name in choice.suggested})
        if self.kind == QUERIES:
            columns |= _about_people(place.table, choice, cells, columns)
        if self.kind == CATALOG:
            columns["price_text"] = _price_text(cells, choice)
            columns["fields"] = joined(cells, choice.fields)
            columns["linked"] = joined(cells, choice.linked)
        text = columns[self.kind.roles[0].name]
        has_text = pc.not_equal(pc.utf8_trim_whitespace(text), "").fill_null(False)
        keep = has_text
        if totals := self._total_rows(columns, place):
            keep = pc.and_(keep, pa.array(index not in totals for index in range(len(cells))))
            self.tally.removed[A_TOTAL] += len(totals)
        for faulty, source, cause in self._faults(columns, cells, choice):
            if faulty is not None and pc.any(faulty := pc.and_(faulty, keep)).as_py():
                self._skip(faulty, source, cause, place)
                self._count_swallowed(text.filter(faulty))
                keep = pc.and_not(keep, faulty)
        # A variant row has no name of its own, but adds to its product.
        if "id" in choice.roles:
            is_variant = pc.and_not(are_filled(columns["id"]), has_text)
            keep, has_text = pc.or_(keep, is_variant), pc.or_(has_text, is_variant)
        self.tally.removed[place.table.no_text] += has_text.false_count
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
        if role.name in ("results", "clicks", "orders"):
            values = with_truths_as_numbers(values)
        try:
            read = {"day": column.days, "price": column.prices}.get(role.cells, column.numbers)
            return read(values)
        except AmbiguousError as error:
            cell, index = error.args
            advice = "--decimal point or --decimal comma"
            if role.cells == "day":
                advice = "--date-format day-first or --date-format month-first"
            raise ForetypeError(
                f"{place.table.name}, row {place.row(index)}: {names[0]} {cell!r} has two "
                f"readings, and the rest of the column does not settle it: add {advice}"
            ) from None

    def _faults(
        self, columns: dict[str, pa.Array], cells: pa.RecordBatch, choice: Choice
    ) -> Iterator[tuple[pa.Array, pa.Array, str]]:
        """Which rows are faulty, the cells to quote, and the cause."""
        text = columns[self.kind.roles[0].name]
        cause = "the text has bytes of another encoding (name it with --encoding)"
        for shown in text, *(columns[name] for name in PUBLISHED_TEXTS if name in columns):
            if may_hold(shown, UNDECODABLE):
                yield pc.match_substring(shown, UNDECODABLE).fill_null(False), None, cause
        if may_hold(text, "\n"):
            run_on = pc.match_substring_regex(text, r"[,;\t|][^\n]*\n[^\n]*[,;\t|][^\n]*\n")
            yield run_on, None, "the text runs over several rows: is a quote left open?"
        for role in self.kind.roles:
            if role.name in self._columns and role.name in choice.roles:
                name, values = choice.roles[role.name][0], columns[role.name]
                if values.null_count:
                    unread = pc.and_(values.is_null(), are_filled(cells[name]))
                    wanted = "date (see --date-format)" if role.cells == "day" else "number"
                    if not role.is_optional:
                        yield unread, cells[name], f"{name} is not a {wanted}"
                    elif unread.true_count and name not in self._noted:
                        self._noted.add(name)
                        example = str(cells[name].filter(unread)[0].as_py())[:40]
                        self.tally.note(f"taken as empty: {name} that is no {wanted}: {example!r}")
                if role.cells != "day" and not role.is_optional:
                    yield pc.less(values, 0).fill_null(False), cells[name], f"{name} is negative"

    def _total_rows(self, columns: dict[str, pa.Array], place: _Place) -> list[int]:
        """Rows of totals at either end, known from a search for that word by holding the sum."""
        text = columns[self.kind.roles[0].name]
        counts = columns[next(r.name for r in self.kind.roles if r.cells in ("number", "count"))]
        rows = range(len(text))
        ends = {*rows[-2:], *(() if place.rows else rows[:2])}
        labels = {index: (text[index].as_py() or "").strip(" :").lower() for index in ends}
        sums = {index: counts[index].as_py() or 0 for index in ends if labels[index] in TOTALS}
        place.total += pc.sum(counts).as_py() or 0
        rest, totals = place.total - sum(sums.values()), []
        # A report's grand total also holds the rows that it leaves out, and a second adds that up.
        for index in sorted(sums, key=lambda index: (labels[index] != "grand total", sums[index])):
            may_exceed = place.has_total or labels[index] == "grand total"
            is_sum = isclose(sums[index], rest, rel_tol=1e-6) or (may_exceed and sums[index] > rest)
            if rest and is_sum:
                totals.append(index)
                place.has_total = True
            else:
                rest += sums[index]
        place.total -= sum(sums[index] for index in totals)
        return totals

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
            place.has_total |= broken.is_total
            self.tally.removed[A_TOTAL if broken.is_total else place.table.no_text] += 1

    def _column(self, roles: Sequence[str]) -> Iterator[pa.Array]:
        for table in (table for name in self._files for table in self._open(name)):
            with suppress(NoTextError):
                choice = self._chooser.choose(self.kind, table)
                if names := [name for role in roles for name in choice.roles.get(role, [])]:
                    for cells in table.read(names, lambda broken: None):
                        yield from cells.columns


def _price_text(cells: pa.RecordBatch, choice: Choice) -> pa.Array:
    names = choice.roles.get("price") or choice.roles.get("sale_price")
    return texts(cells[names[0]]) if names else pa.nulls(len(cells), pa.string())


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
