"""How much a search counts by its age, and which days count at all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from foretype.errors import ForetypeError
from foretype.wording import counted
from foretype_builder.reading.dates import EPOCH, date_of
from foretype_builder.settings import Settings
from foretype_builder.summary import Tally

UNDATED = -(2**31)
LAST_DAY = (date.max - EPOCH).days
DAILY = 7.0, 30
MONTHLY = 90.0, 366
"""The default half-life and window, in days."""
SMALL_LOG = 1_000_000
SLOW_WINDOWS = 3
"""Logs of fewer rows look back this many default windows, for queries that are still searched."""


class Day(NamedTuple):
    factor: float
    """What a search counts."""
    is_recent: bool = True
    """Whether it is inside the window. A query needs a search on such a day."""


@dataclass(frozen=True)
class Log:
    name: str
    rows: Counter[int]
    """By day since 1970, or UNDATED."""


def decay(age: float, half_life: float) -> float:
    return float(0.5 ** (age / half_life))


def day_factors(logs: Sequence[Log], settings: Settings, tally: Tally) -> list[dict[int, Day]]:
    """Returns, for each log, the days on which its searches count."""
    believed = [_believable_days(log.rows) for log in logs]
    newest = max((days[-1] for days in believed if days), default=0)
    is_small = sum(log.rows.total() for log in logs) < SMALL_LOG
    windows = SLOW_WINDOWS if is_small and not settings.window else 1
    factors = []
    for log, days in zip(logs, believed, strict=True):
        half_life, window = MONTHLY if _are_months(days) else DAILY
        half_life, window = settings.half_life or half_life, settings.window or window
        inside = {
            day: Day(decay(newest - day, half_life), newest - day < window)
            for day in days
            if newest - day < windows * window
        }
        as_new = log.rows.keys() - set(days)
        if days and newest - days[-1] >= window and UNDATED not in as_new:
            raise ForetypeError(
                f"{log.name} ends on {date_of(days[-1])}, outside the {counted(window, 'day')} "
                f"up to {date_of(newest)}, the newest day in the logs: leave it out, or widen "
                "--window"
            )
        if days:
            tally.note(
                f"{'monthly totals, ' * _are_months(days)}newest day {date_of(newest)}, "
                f"half-life {counted(half_life, 'day')}, window {counted(window, 'day')}"
            )
        if strays := sum(log.rows[day] for day in as_new - {UNDATED}):
            rows = counted(strays, "row")
            tally.note(f"counted as new: {rows} dated far after {date_of(days[-1])}")
        tally.removed["older than the window"] += sum(log.rows[d] for d in days if d not in inside)
        factors.append(inside | dict.fromkeys(as_new, Day(1.0)))
    return factors


def _believable_days(rows: Mapping[int, int]) -> list[int]:
    """In order, without the last few if they stand so far apart that a clock must be wrong."""
    days = sorted(rows.keys() - {UNDATED})
    total, today = sum(rows[day] for day in days), (date.today() - EPOCH).days
    keep, later = len(days), 0  # `later` counts the rows after the gap
    for place in range(len(days) - 1, 0, -1):
        later += rows[days[place]]
        gap = days[place] - days[place - 1]
        are_few = (gap > 7 and later < 0.01 * total) or (gap > 31 and later == 1 and total > 3)
        leaps_a_year = gap > 365 and later < 0.5 * total
        is_future = days[place] > today + 1
        leaps_today = is_future and gap > 31 and days[place - 1] <= today + 1
        if (
            (are_few and not _are_months(days[: place + 1]))
            or leaps_a_year
            or (leaps_today and later <= 0.5 * total)
            or (is_future and gap > 7 and later == 1 and total > 10)
        ):
            keep = place
    return days[:keep]


def _are_months(days: Sequence[int]) -> bool:
    """Whether all are the first of a month, or the last, or three or more the same other day."""
    closest = min((b - a for a, b in pairwise(days)), default=None)
    if closest is None or closest > (31 if len(days) == 2 else 92):
        return False
    of_month = {date_of(day).day for day in days}
    are_ends = all(day == LAST_DAY or date_of(day + 1).day == 1 for day in days)
    return are_ends or of_month == {1} or (len(of_month) == 1 and len(days) > 2)
