"""Keeps a history small: drops expired days, merges small files, and removes what crashes left."""

import logging
import math
import re
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from foretype.store.objects import MissingError
from foretype.store.state import NAME
from foretype_builder.live.events import first_kept_day
from foretype_builder.live.history import DAYS, INBOX, SEARCHES, History
from foretype_builder.live.ledger import Ledger, Part
from foretype_builder.reading.dates import DAY_SECONDS, date_of

SETTLED_SECONDS = 300
"""By then every worker has read a file, or has given up writing it."""
FULL_ROWS = 250_000
MERGE_FILES = 50
PERIOD_SECONDS = 600
"""Merged counts keep this much of their time, for the baseline of a worker that restarts."""
OVERDUE_DAYS = 2
"""A running worker drops each day as it falls due. One this late may mean a wrong clock."""
GRACE_KEY = "_overdue"
WARNING_SECONDS = 3600
PARTIAL = r"\.{}\.\w+\.partial"
DAY_FILE = rf"{NAME}\.parquet"
OUR_FILE = re.compile(
    rf"{DAYS}[\d-]+/({DAY_FILE}|{PARTIAL.format(DAY_FILE)})|{INBOX}{PARTIAL.format(NAME)}"
)

log = logging.getLogger("foretype.live")


def expire(history: History, now: float) -> None:
    """Deletes every file of the history that does not count, or no longer does."""

    def forget(ledger: Ledger) -> list[Part]:
        before, kept = ledger.parts, {*ledger.kept(now)}
        newest = sorted({part.day for part in before})[-ledger.retention_days :] if doubted else ()
        ledger.parts = [part for part in before if part in kept or part.day in newest]
        return [*{*before} - {*ledger.parts}]

    objects = history.objects
    doubted = _doubts_clock(history, now)
    objects.delete(part.key for part in history.update(forget))
    history.was_shortened = False
    files = [f for f in objects.entries(DAYS) + objects.entries(INBOX) if OUR_FILE.fullmatch(f.key)]
    listed = {part.key for part in history.ledger().parts}
    unlisted = [f.key for f in files if f.key not in listed and now - f.modified > SETTLED_SECONDS]
    if unlisted:
        # A worker that was frozen between writing such a file and listing it must start over.
        history.update(lambda ledger: setattr(ledger, "commit", ledger.commit + 1))
        objects.delete({*unlisted} - {part.key for part in history.ledger().parts})


def _doubts_clock(history: History, now: float) -> bool:
    """Whether days are so long overdue that the clock may be wrong.

    They are then deleted only as new days take their place, since a long stop looks just like a
    clock that has jumped. Once a worker has run for a whole retention, they are due either way.
    That time is stored, so it adds up over restarts.
    """
    objects, ledger = history.objects, history.ledger()
    first = first_kept_day(now, ledger.retention_days)
    overdue = first - min((part.day for part in ledger.parts), default=first)
    try:
        waited, seen = map(float, objects.read(GRACE_KEY).data.split())
    except MissingError, ValueError:
        waited = seen = -1
    if overdue <= OVERDUE_DAYS or history.was_shortened:
        if seen >= 0:
            objects.delete([GRACE_KEY])
        return False
    is_steady = 0 <= now - seen <= OVERDUE_DAYS * DAY_SECONDS
    waited = max(waited, 0) + (now - seen if is_steady else 0)
    if (left := ledger.retention_days - waited / DAY_SECONDS) <= 0:
        objects.delete([GRACE_KEY])
        return False
    objects.write(GRACE_KEY, f"{waited} {now}".encode())
    if not is_steady or now // WARNING_SECONDS > seen // WARNING_SECONDS:
        log.warning(
            "The clock says %s, by which the history's oldest searches are %d days past the "
            "retention. No build reads them. If the clock is wrong, set it. If not, they are "
            "deleted within %d days, or at once by a start with a lower --retention-days",
            date_of(int(now // DAY_SECONDS)),
            overdue,
            math.ceil(left),
        )
    return True


def compact(history: History, now: float) -> bool:
    """Merges one run of small files, if there is one. A finished day ends as a few full files."""
    parts = _run_to_merge(history.ledger().parts, now)
    if not parts:
        return False
    merged = _counted(pa.concat_tables(map(history.read, parts)))
    # Dated by its oldest searches, so that no worker takes them for new ones.
    [written] = history.write(merged, min(part.commit for part in parts))
    written = written._replace(stored=parts[-1].stored)

    def replace(ledger: Ledger) -> bool:
        if {*parts} <= {*ledger.parts} and history.exists(written):
            ledger.parts = [written if p == parts[0] else p for p in ledger.parts]
            ledger.parts = [part for part in ledger.parts if part not in parts]
        return written in ledger.parts

    history.objects.delete(part.key for part in (parts if history.update(replace) else [written]))
    return True


def _run_to_merge(parts: list[Part], now: float) -> list[Part]:
    runs: dict[int, list[Part]] = defaultdict(list)
    for part in parts:
        if part.rows < FULL_ROWS and now - part.stored > SETTLED_SECONDS:
            run = runs[part.day]
            run.append(part)
            if len(run) == MERGE_FILES or sum(each.rows for each in run) >= FULL_ROWS:
                return run
    finished = (run for day, run in runs.items() if day < now // DAY_SECONDS and len(run) > 1)
    return next(finished, [])


def _counted(searches: pa.Table) -> pa.Table:
    """One row for the searches of a period that are alike in all else."""
    alike = [name for name in SEARCHES.names if name not in ("timestamp", "count")]
    periods = pc.divide(searches["timestamp"].cast(pa.int64()), PERIOD_SECONDS)
    counted = (
        searches.append_column("period", periods)
        .group_by([*alike, "period"], use_threads=False)
        .aggregate([("timestamp", "min"), ("count", "sum")])
        .rename_columns({"timestamp_min": "timestamp", "count_sum": "count"})
    )
    return counted.select(SEARCHES.names).cast(SEARCHES)
