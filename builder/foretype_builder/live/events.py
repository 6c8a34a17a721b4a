"""From an event as it was sent, over HTTP or Kafka, to a search that is safe to keep."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from foretype.text.spelling import MAX_LENGTH, tidy_all
from foretype_builder.logs.markets import market_name
from foretype_builder.logs.privacy import is_personal
from foretype_builder.reading.dates import DAY_SECONDS, read_moment
from foretype_builder.reading.escapes import decoded
from foretype_builder.reading.exports import CLICK_ACTIONS, ORDER_ACTION
from foretype_builder.reading.roles import NO_CLIENT


class Search(NamedTuple):
    """A row of the history. Release 0.2.0 kept only the first four fields."""

    query: str
    client_id: int | None
    """A keyed hash."""
    timestamp: int
    results: int | None
    """1 or 0, for whether it found anything."""
    market: str | None = None
    clicks: int | None = None
    orders: int | None = None
    """Like `clicks`, 1 or 0."""
    follow_up: bool | None = None
    """Whether it only tells what came of a search that has an event of its own."""
    typed_length: int | None = None
    """Not the text, which may be the start of something personal. None if picks are not sent."""
    pick_position: int | None = None
    pick_match: str | None = None


LONGEST_QUERY = 4 * MAX_LENGTH
"""Before tidying. A longer one is refused unread."""
LONGEST_ID = 256
LAST_POSITION = 100

_is_match = re.compile(r"[a-z-]{1,20}").fullmatch

PERSONAL = "personal data"
EXPIRED = "older than the retention"
EMPTY = "an empty query"
WELL_FORMED = frozenset({PERSONAL, EXPIRED, EMPTY})
"""Reasons to skip an event that are no fault of the sender's."""


class SkippedError(Exception):
    """An event cannot be taken. The reason quotes none of it, so it can be logged and counted."""


class SearchReader:
    """Checks search events, drops personal data and hashes client ids."""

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

    def read(self, event: Any, sent: int = 0) -> Search:
        """Returns the search, or raises SkippedError. `sent` dates an event with no timestamp."""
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
        client, found = self._client(event.get("client_id")), _is_positive(event.get("results"))
        market = _market(event.get("market"))
        return Search(query, client, moment, found, market, *_outcome(event), *_pick(event))

    def _client(self, value: Any) -> int | None:
        if value is None or str(value).strip().lower() in NO_CLIENT:
            return None
        keyed = self._hash.copy()
        keyed.update(checked_id(value, "client_id").encode(errors="replace"))
        return int.from_bytes(keyed.digest())


def read_all[Item](
    read: Callable[[Any], Item], events: Iterable[Any], skipped: Counter[str]
) -> list[Item]:
    """Returns the events that can be read, and counts the others in `skipped` by reason."""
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
    """The oldest day within the retention, in days since the epoch. A day expires whole."""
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


def _is_positive(results: Any) -> int | None:
    if results is None:
        return None
    try:
        return int(float(results) > 0)
    except ValueError, TypeError, OverflowError:
        raise SkippedError("results is not a number") from None


# A malformed value in the fields below counts as absent: some come from the visitor's own form,
# and none is worth losing the search for.


def _market(value: Any) -> str | None:
    if type(value) not in (str, int) or len(text := str(value)) > LONGEST_ID:
        return None
    return None if is_personal(text) else market_name(tidy_all([text])[0])


def _outcome(event: dict[str, Any]) -> tuple[int | None, int | None, bool | None]:
    """Whether it led to a click, and to an order, and whether that is all the event tells."""
    action = event.get("action_name")
    if action in CLICK_ACTIONS:
        return 1, None, True
    if action == ORDER_ACTION:
        return None, 1, True
    return (
        _is_positive_if_readable(event.get("clicks")),
        _is_positive_if_readable(event.get("orders")),
        None,
    )


def _is_positive_if_readable(count: Any) -> int | None:
    try:
        return _is_positive(count)
    except SkippedError:
        return None


def _pick(event: dict[str, Any]) -> tuple[int | None, int | None, str | None]:
    typed, match = event.get("foretype_typed"), event.get("foretype_match")
    position = event.get("foretype_position")
    length = min(len(typed), MAX_LENGTH) if isinstance(typed, str) else None
    if isinstance(position, str) and position.isdecimal() and len(position) <= 3:
        position = int(position)
    if type(position) is not int or not 1 <= position <= LAST_POSITION:
        return length, None, None
    return length, position, match if isinstance(match, str) and _is_match(match) else None
