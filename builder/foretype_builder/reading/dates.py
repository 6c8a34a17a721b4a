"""Every date and time that is read, from files and from events. `03/04/2027` has two readings."""

import re
from datetime import date, datetime

import pyarrow as pa
import pyarrow.compute as pc

from foretype.rules import moment_of

EPOCH = date(1970, 1, 1)
SPREADSHEET_EPOCH = date(1899, 12, 30)
DAY_SECONDS = 86_400
UNIX_SECONDS = range(10**8, 10**11)
"""From 1973 to 5138. A larger Unix time is in milliseconds, or in a smaller unit still."""

TIME_OF_DAY = r"[T\s,:]+(at )?\d\d?:\d\d.*$"
"""Cut off unread: a search counts on the day that its log gives, whatever the time zone."""

WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", re.IGNORECASE)
ORDERED = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}
PLAIN = (
    *("%Y %m %d", "%Y %m", "%m %Y"),
    *(
        pattern.replace("M", month)
        for month in ("%b", "%B")
        for pattern in ("%d M %Y", "M %d %Y", "%d M %y", "%Y M %d", "M %Y", "M %y")
    ),
)


def read_date(text: str, pattern: str | None = None) -> dict[str, float]:
    """The day, since 1970, in each order that can read the text. Empty when it is no date."""
    if pattern:
        return _in_both_orders(_parse(text.strip(), pattern))
    if re.fullmatch(r"\d+([.,]\d+)?", text.strip()):
        return _in_both_orders(_day_of_number(float(text.replace(",", "."))))
    parts = " ".join(re.findall(r"\d+|[A-Za-z]+", WEEKDAY.sub("", text)))
    if (day := _parse(parts, *PLAIN)) is not None:
        return _in_both_orders(day)
    days = {order: _parse(parts, *patterns) for order, patterns in ORDERED.items()}
    return {order: day for order, day in days.items() if day is not None}


def read_moment(stamp: str | float) -> int:
    """Seconds since 1970, from ISO 8601 or a Unix time. A time with no zone is in UTC."""
    if isinstance(stamp, str) and not stamp.replace(".", "").isdigit():
        return int(moment_of(stamp, is_end=False))
    number = int(float(stamp))
    while number >= UNIX_SECONDS.stop:
        number //= 1000
    return number


def iso_days(cells: pa.Array) -> pa.Array | None:
    """The days of a column of texts, quickly, if all of them are in ISO 8601."""
    try:
        dates = pc.binary_slice(cells.view(pa.binary()), 0, len("2027-01-31"))
        return dates.view(pa.string()).cast(pa.date32()).cast(pa.int32())
    except pa.ArrowInvalid:
        return None


def without_time(cells: pa.Array) -> pa.Array:
    """Leaves few distinct texts for `read_date`. Unix times are rounded down to their day."""
    if pa.types.is_string(cells.type):
        are_unix = pc.match_substring_regex(cells, r"^\d{9,19}(\.\d+)?$")
        if are_unix.false_count:
            return pc.replace_substring_regex(cells, TIME_OF_DAY, "")
    numbers = cells.cast(pa.float64(), safe=False)
    for _ in ("nanoseconds", "microseconds", "milliseconds"):
        is_finer = pc.greater_equal(numbers, UNIX_SECONDS.stop)
        numbers = pc.if_else(is_finer, pc.divide(numbers, 1000), numbers)
    midnights = pc.multiply(pc.floor(pc.divide(numbers, DAY_SECONDS)), DAY_SECONDS)
    is_unix = pc.greater_equal(numbers, UNIX_SECONDS.start)
    numbers = pc.if_else(is_unix, midnights, pc.floor(numbers))
    return numbers.cast(pa.int64(), safe=False).cast(pa.string())


def today() -> int:
    """In days since 1970, by this machine's time zone."""
    return day_of(date.today())


def day_of(when: date) -> int:
    return (when - EPOCH).days


def date_of(day: int) -> date:
    return date.fromordinal(EPOCH.toordinal() + day)


def _in_both_orders(day: int | None) -> dict[str, float]:
    return {} if day is None else dict.fromkeys(ORDERED, day)


def _parse(text: str, *patterns: str) -> int | None:
    for pattern in patterns:
        try:
            return day_of(datetime.strptime(text, pattern).date())
        except ValueError:
            continue
    return None


def _day_of_number(number: float) -> int | None:
    """Reads a spreadsheet's serial day, YYYYMM, YYYYMMDD or a Unix time. Their ranges differ."""
    if 20_000 <= number < 100_000:
        return int(number) + day_of(SPREADSHEET_EPOCH)
    if 100_000 <= number < UNIX_SECONDS.start:
        return _parse(f"{number:.0f}", "%Y%m" if number < 1e6 else "%Y%m%d")
    if UNIX_SECONDS.start <= number < UNIX_SECONDS.stop * 10**9:
        return read_moment(number) // DAY_SECONDS
    return None
