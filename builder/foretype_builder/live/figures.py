"""What a history says about whether suggestions help. Only queries at the privacy floor are named.

Each day is counted once and kept, so a new count reads only the days whose files have changed.
"""

import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import duckdb
import pyarrow as pa

from foretype.store import open_store
from foretype.store.store import Location
from foretype_builder.live.history import kept_parts, read_part, with_kept_parts
from foretype_builder.live.ledger import Part
from foretype_builder.reading.dates import DAY_SECONDS

QUERIES_A_DAY = 10_000
"""A day keeps those that most people made. The totals count every search."""
FREQUENT = 500
LISTED = 15
RECENT_DAYS = 3
RISE = 2

_TOTALS = """
    SELECT sum(count) FILTER (follow_up IS NULL),
           sum(count) FILTER (typed_length IS NOT NULL OR pick_position IS NOT NULL),
           sum(count) FILTER (pick_position IS NOT NULL),
           sum(count * greatest(length(query) - typed_length, 0)) FILTER (pick_position NOT NULL),
           sum(count * length(query)) FILTER (typed_length IS NOT NULL),
           sum(count) FILTER (results = 0 AND follow_up IS NULL),
           sum(count * clicks),
           sum(count * orders)
    FROM rows"""
_QUERIES = f"""
    SELECT query, $day AS day, sum(searches)::BIGINT AS searches, sum(failed)::BIGINT AS failed,
           min(client_id, $floor) AS clients
    FROM (SELECT lower(query) AS query, client_id, sum(count) AS searches,
                 coalesce(sum(count) FILTER (results = 0), 0) AS failed
          FROM rows WHERE follow_up IS NULL GROUP BY ALL)
    GROUP BY query ORDER BY count(client_id) DESC, searches DESC, query LIMIT {QUERIES_A_DAY}"""
# As in a build, one person on many days is one, and searches with no client id are nobody.
_PUBLIC = """
    CREATE TABLE public AS
    SELECT query, sum(searches) AS searches, sum(failed) AS failed,
           coalesce(sum(searches) FILTER (day > $earlier), 0) AS recent,
           coalesce(sum(searches) FILTER (day <= $earlier), 0) * $scale AS usual
    FROM days SEMI JOIN (
        SELECT query FROM (SELECT query, unnest(clients) AS client FROM days)
        GROUP BY query HAVING count(DISTINCT client) >= $floor
    ) USING (query) GROUP BY query"""


class Totals(NamedTuple):
    searches: int = 0
    reported: int = 0
    """The searches that say whether they came from a suggestion."""
    picked: int = 0
    saved: int = 0
    """Characters that a pick spared its visitor, of the `characters` in all reported searches."""
    characters: int = 0
    failed: int = 0
    """Searches that found nothing."""
    clicks: int = 0
    orders: int = 0


class Query(NamedTuple):
    text: str
    searches: int
    failed: int
    recent: int
    """Its searches in the last RECENT_DAYS."""
    usual: float
    """How many of those its earlier share of all searches would give."""


@dataclass(frozen=True)
class Figures:
    floor: int
    days: dict[int, Totals]
    """Each day from the first with a search until today, in days since the epoch."""
    positions: Counter[int]
    matches: Counter[str]
    frequent: list[Query]
    rising: list[Query]
    failing: list[Query]
    counted: float = field(default_factory=time.time)

    @property
    def totals(self) -> Totals:
        return Totals(*map(sum, zip(*self.days.values(), strict=True)))


class _Day(NamedTuple):
    totals: Totals
    picks: list[tuple[int, str | None, int]]
    """Position, way of matching, and how many."""
    queries: pa.Table


class FigureCounter:
    """Counts a history's figures. It needs no key, as hashed ids are enough to count people."""

    def __init__(self, history: Location) -> None:
        self._objects = open_store(history).objects
        self._counted: dict[tuple[int, tuple[Part, ...]], _Day] = {}

    def parts(self) -> list[Part]:
        """The history's files. The figures change only with these, and with the date."""
        return kept_parts(self._objects)

    def count(self, floor: int) -> Figures:
        with duckdb.connect(config={"threads": 1, "temp_directory": ""}) as db:
            days = with_kept_parts(self._objects, partial(self._days, db, floor))
            return _figures(db, days, floor)

    def _days(
        self, db: duckdb.DuckDBPyConnection, floor: int, parts: list[Part]
    ) -> dict[int, _Day]:
        by_day = groupby(sorted(parts, key=attrgetter("day")), attrgetter("day"))
        keys = {day: (floor, tuple(its_parts)) for day, its_parts in by_day}
        for day, key in keys.items():
            if key not in self._counted:
                rows = pa.concat_tables(read_part(self._objects, part) for part in key[1])
                self._counted[key] = _count_day(db, rows, day, floor)
        self._counted = {key: self._counted[key] for key in keys.values()}
        return {day: self._counted[key] for day, key in keys.items()}


def _count_day(db: duckdb.DuckDBPyConnection, rows: pa.Table, day: int, floor: int) -> _Day:
    db.register("rows", rows.drop_columns("timestamp"))
    [totals] = db.execute(_TOTALS).fetchall()
    picks = db.execute(
        """SELECT pick_position, pick_match, sum(count) FROM rows
           WHERE pick_position IS NOT NULL GROUP BY ALL"""
    ).fetchall()
    queries = db.sql(_QUERIES, params={"day": day, "floor": floor}).to_arrow_table()
    return _Day(Totals(*(total or 0 for total in totals)), picks, queries)


def _figures(db: duckdb.DuckDBPyConnection, days: dict[int, _Day], floor: int) -> Figures:
    if not days:
        return Figures(floor, {}, Counter(), Counter(), [], [], [])
    today = max(int(time.time() // DAY_SECONDS), *days)
    totals = {d: days[d].totals if d in days else Totals() for d in range(min(days), today + 1)}
    positions, matches = Counter[int](), Counter[str]()
    for position, match, picks in (pick for day in days.values() for pick in day.picks):
        positions[position] += picks
        matches[match or "unknown"] += picks

    earlier = today - RECENT_DAYS
    before = sum(own.searches for day, own in totals.items() if day <= earlier)
    since = sum(own.searches for day, own in totals.items() if day > earlier)
    db.register("days", pa.concat_tables(day.queries for day in days.values()))
    db.execute(_PUBLIC, {"earlier": earlier, "scale": since / max(before, 1), "floor": floor})

    def top(order: str, where: str, limit: int) -> list[Query]:
        found = db.sql(f"FROM public WHERE {where} ORDER BY {order} DESC, query LIMIT {limit}")
        return [*map(Query._make, found.fetchall())]

    is_rising = f"recent >= greatest({RISE} * usual, {floor})"
    return Figures(
        floor,
        totals,
        positions,
        matches,
        frequent=top("searches", "true", FREQUENT),
        rising=top("recent - usual", is_rising, LISTED) if before else [],
        failing=top("failed", "2 * failed > searches", LISTED),
    )
