"""Cuts logs into an earlier part to build on and a later part to replay."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from foretype_builder.reading.columns import HISTORY_COLUMNS
from foretype_builder.reading.dates import date_of
from foretype_builder.reading.loader import Input

LOG = pa.schema(
    {
        "query": "string",
        "count": "double",
        "timestamp": "date32",
        "client_id": "string",
        "users": "double",
        "results": "double",
        "clicks": "double",
        "orders": "double",
        "market": "string",
    }
)
SEED = 1

Counts = NDArray[np.float64]
Rule = Callable[[pa.RecordBatch, int], Counts]
"""Given rows and the position of the first, how many searches of each belong to the later part."""


@dataclass
class Split:
    earlier: list[Path | None] = field(default_factory=list)
    """For each log, unless it leaves nothing to build on."""
    later: list[Path] = field(default_factory=list)
    ways: dict[str, None] = field(default_factory=dict)
    """How the logs were cut, in words."""
    earlier_searches: float = 0
    later_searches: float = 0


@dataclass
class _Log:
    path: Path
    is_history: bool
    rows: int = 0
    days: Counter[int] = field(default_factory=Counter)
    has_totals: bool = False
    filled: set[str] = field(default_factory=lambda: {"query", "count", "timestamp"})
    """The columns that hold anything."""

    @property
    def schema(self) -> pa.Schema:
        """Of its parts, from which a build must count people as it does from the log itself."""
        if self.is_history:
            types = dict(zip(LOG.names, LOG.types, strict=True)) | {"client_id": pa.uint64()}
            return pa.schema({name: types[name] for name in HISTORY_COLUMNS})
        return pa.schema(column for column in LOG if column.name in self.filled)

    def batches(self) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.path) as file:
            yield from file.iter_batches()


def split_logs(
    inputs: Sequence[Input], holdout: float, folder: Path, progress: Callable[[str], None]
) -> Split:
    logs = [_read(each, folder / f"log-{number}", progress) for number, each in enumerate(inputs)]
    days: Counter[int] = sum((log.days for log in logs), Counter())
    split = Split()
    for log in logs:
        if log.days and len(days) > 1:
            way, rule = _by_day(days, holdout)
        elif log.has_totals:
            way, rule = _by_chance(holdout)
        else:
            way, rule = _by_position(log.rows, holdout)
        split.ways[way] = None
        _cut(log, rule, split)
    return split


def keep_apart(
    logs: Sequence[Input], replayed: Sequence[Input], folder: Path, progress: Callable[[str], None]
) -> Split:
    """The logs are the earlier part as they are, and `replayed` the later."""
    split = Split(ways={"the given list": None})
    for number, each in enumerate(logs):
        _cut(_read(each, folder / f"log-{number}", progress), _none_later, split)
    earlier = [*split.earlier]
    for number, each in enumerate(replayed):
        _cut(_read(each, folder / f"replayed-{number}", progress), _all_later, split)
    split.earlier = earlier
    return split


def _all_later(rows: pa.RecordBatch, _: int) -> Counts:
    return np.asarray(rows["count"], np.float64)


def _none_later(rows: pa.RecordBatch, _: int) -> Counts:
    return np.zeros(len(rows))


def _by_day(days: Counter[int], holdout: float) -> tuple[str, Rule]:
    """Whole days, since a build weighs by day and a visitor repeats a search within one."""
    newest_first = sorted(days, reverse=True)[:-1]
    later = dict(zip(newest_first, accumulate(map(days.__getitem__, newest_first)), strict=True))
    wanted = holdout * days.total()
    first = min(later, key=lambda day: abs(later[day] - wanted))

    def rule(rows: pa.RecordBatch, _: int) -> Counts:
        is_later = pc.greater_equal(rows["timestamp"].cast(pa.int32()), first).fill_null(False)
        return np.asarray(np.where(is_later, rows["count"], 0.0), np.float64)

    return f"from {date_of(first)} on", rule


def _by_chance(holdout: float) -> tuple[str, Rule]:
    """Totals have no order in time, so each search in them falls on a side by itself."""
    chance = np.random.default_rng(SEED)

    def rule(rows: pa.RecordBatch, _: int) -> Counts:
        whole = np.minimum(rows["count"], 2.0**62).astype(np.int64)
        return np.asarray(chance.binomial(whole, holdout), np.float64)

    return "drawn at random from totals with no dates", rule


def _by_position(total: int, holdout: float) -> tuple[str, Rule]:
    first = round(total * (1 - holdout))

    def rule(rows: pa.RecordBatch, position: int) -> Counts:
        return np.where(position + np.arange(len(rows)) >= first, 1.0, 0.0)

    return "the last rows of a log with no dates", rule


def _read(source: Input, folder: Path, progress: Callable[[str], None]) -> _Log:
    folder.mkdir()
    log = _Log(folder / "whole.parquet", source.source.is_history)
    with pq.ParquetWriter(log.path, LOG) as file:
        for rows in source.read(progress):
            rows = _with_counts(rows.select(LOG.names), rows["count"].fill_null(1.0))
            file.write_batch(rows.cast(LOG))
            log.rows += len(rows)
            log.filled |= {name for name in LOG.names if rows[name].null_count < len(rows)}
            log.has_totals |= bool(pc.any(pc.not_equal(rows["count"], 1)).as_py())
            by_day = pa.table(rows).group_by("timestamp").aggregate([("count", "sum")]).drop_null()
            log.days.update({row["timestamp"]: row["count_sum"] for row in by_day.to_pylist()})
    source.judge()
    return log


def _cut(log: _Log, rule: Rule, split: Split) -> None:
    earlier, later = log.path.with_name("earlier.parquet"), log.path.with_name("later.parquet")
    position, is_usable = 0, False
    schema = log.schema
    with pq.ParquetWriter(earlier, schema) as first, pq.ParquetWriter(later, schema) as second:
        for rows in log.batches():
            moved = rule(rows, position)
            kept = rows["count"].to_numpy() - moved
            for file, counts in (first, kept), (second, moved):
                part = _with_counts(rows, pa.array(counts)).filter(counts > 0)
                file.write_batch(part.select(schema.names).cast(schema))
            position += len(rows)
            # A build takes nothing from a history that names no client.
            counts_for_build = rows["client_id"].is_valid() if log.is_history else True
            is_usable |= bool(np.any((kept > 0) & np.asarray(counts_for_build)))
            split.earlier_searches += kept.sum()
            split.later_searches += moved.sum()
    log.path.unlink()
    split.earlier.append(earlier if is_usable else None)
    split.later.append(later)


def _with_counts(rows: pa.RecordBatch, counts: pa.Array) -> pa.RecordBatch:
    return rows.set_column(LOG.get_field_index("count"), "count", counts)
