"""From an event as it was sent to a search that is safe to keep. Both doors come through here."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from foretype.text.spelling import MAX_LENGTH, tidy_all
from foretype_builder.logs.privacy import is_personal
from foretype_builder.reading.dates import DAY_SECONDS, read_moment
from foretype_builder.reading.escapes import decoded
from foretype_builder.reading.roles import NO_CLIENT

Search = tuple[str, int | None, int, int | None]
"""The query, the client's keyed hash, seconds since the epoch, and 1 or 0 if it found anything."""

LONGEST_QUERY = 4 * MAX_LENGTH
"""Before tidying. A longer one is refused unread."""
LONGEST_ID = 256

PERSONAL = "personal data"
EXPIRED = "older than the retention"
EMPTY = "an empty query"
WELL_FORMED = frozenset({PERSONAL, EXPIRED, EMPTY})
"""Reasons to skip an event that are no fault of the sender's."""


class SkippedError(Exception):
    """The reason quotes nothing of the event, so that it can be logged and counted."""


class Cleaner:
    def __init__(
        self,
        key: bytes,
        retention_days: int,
        is_public: Callable[[str], bool] = lambda _: False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """`is_public` is asked about a query that looks personal, and may be a barcode."""
        self._is_public, self._clock = is_public, clock
        self._hash = hashlib.blake2b(key=key, digest_size=8)
        self._retention_days = retention_days

    def clean(self, event: Any, sent: int = 0) -> Search:
        """`sent` is the time of an event that gives none, if that is not now."""
        now = int(self._clock())
        if not isinstance(event, dict):
            raise SkippedError("not a JSON object")
        query = _query(event.get("user_query"))
        if is_personal(query) and not self._is_public(query):
            raise SkippedError(PERSONAL)
        stamp = event.get("timestamp")
        default = sent if sent > 0 else now
        moment = min(_seconds(stamp) if stamp else default, now)
        if moment // DAY_SECONDS < first_kept_day(now, self._retention_days):
            raise SkippedError(EXPIRED)
        return query, self._client(event.get("client_id")), moment, _found(event.get("results"))

    def _client(self, value: Any) -> int | None:
        if value is None or str(value).strip().lower() in NO_CLIENT:
            return None
        keyed = self._hash.copy()
        keyed.update(checked_id(value, "client_id").encode(errors="replace"))
        return int.from_bytes(keyed.digest())


def read_all[Item](
    read: Callable[[Any], Item], events: Iterable[Any], skipped: Counter[str]
) -> list[Item]:
    """Those that can be read. The others are counted in `skipped`, by reason."""
    items = []
    for event in events:
        try:
            items.append(read(event))
        except SkippedError as reason:
            skipped[str(reason)] += 1
        except RecursionError:
            skipped["nested too deeply"] += 1
    return items


def first_kept_day(now: float, retention_days: int) -> int:
    """In days since the epoch. A day goes as a whole, when its first search is due."""
    return int(now // DAY_SECONDS) - retention_days + 1


def checked_id(value: Any, name: str) -> str:
    if type(value) not in (str, int) or len(text := str(value)) > LONGEST_ID:
        raise SkippedError(f"{name} is not a string of at most {LONGEST_ID} characters")
    return text


def _query(value: Any) -> str:
    if not isinstance(value, str):
        raise SkippedError("user_query is missing or not a string")
    if len(value) > LONGEST_QUERY or len(query := tidy_all([decoded(value)])[0]) > MAX_LENGTH:
        raise SkippedError(f"user_query is over {MAX_LENGTH} characters")
    if not query:
        raise SkippedError(EMPTY)
    return query


def _seconds(stamp: Any) -> int:
    try:
        return read_moment(stamp)
    except ValueError, TypeError, OverflowError:
        raise SkippedError("timestamp is neither ISO 8601 nor a Unix time") from None


def _found(results: Any) -> int | None:
    if results is None:
        return None
    try:
        return int(float(results) > 0)
    except ValueError, TypeError, OverflowError:
        raise SkippedError("results is not a number") from None
