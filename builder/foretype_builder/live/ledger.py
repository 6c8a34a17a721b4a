"""The one object in a history that ever changes. A file counts only while this lists it.

It also says how far each Kafka partition has been stored. A mark is written together with what it
stands for, so that a replay, after a crash or by another worker, is recognised.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import orjson

from foretype.store.documents import check_format
from foretype.store.objects import MissingError, Objects, StoreError
from foretype_builder.live.events import first_kept_day

LEDGER_KEY = "_ledger.json"
LEDGER_FORMAT = 1


class Mark(NamedTuple):
    """A partition's high-water mark: the last of its messages that was stored."""

    offset: int
    latest: int
    """The latest time of any message so far, in milliseconds."""
    checksum: int | None = None
    """Marks of 0.2.0 have none."""


class Position(NamedTuple):
    """Where a message came from."""

    partition: str
    """As `topic/number`."""
    offset: int
    time: int
    checksum: int
    still_holds: Callable[[Mark], bool]
    """Asks the partition whether it has that message, as it does unless its topic was made anew."""


type Messages[Item] = Sequence[tuple[Position, Sequence[Item]]]
"""Kafka messages: where each came from, and the events that it held."""
Marks = dict[str, Sequence[int]]
"""By topic and partition, the fields of a Mark."""


def unseen[Item](messages: Messages[Item], marks: Marks) -> list[Item]:
    """Returns the events that `marks` do not cover, and moves the marks on."""
    items: list[Item] = []
    for position, its_items in messages:
        mark = Mark(*marks.get(position.partition, (-1, -1)))
        may_be_replay = position.offset <= mark.offset and position.time <= mark.latest
        if not (may_be_replay and position.still_holds(mark)):
            latest = max(position.time, mark.latest)
            marks[position.partition] = position.offset, latest, position.checksum
            items += its_items
    return items


class Part(NamedTuple):
    """One Parquet file, with searches of one day."""

    key: str
    day: int
    rows: int
    commit: int
    """The commit that brought its first searches."""
    stored: float


@dataclass
class Ledger:
    id: str
    key_check: str
    """Tells a worker that it has the right key, and gives nobody the key."""
    retention_days: int = 30
    commit: int = 0
    parts: list[Part] = field(default_factory=list)
    marks: Marks = field(default_factory=dict)
    taken: list[str] = field(default_factory=list)
    """Inbox files that are already in the parts, and may not have been deleted yet."""
    rebuilt: float = 0
    """When a worker last began a rebuild."""

    def kept(self, now: float) -> list[Part]:
        first = first_kept_day(now, self.retention_days)
        return [part for part in self.parts if part.day >= first]

    def to_bytes(self) -> bytes:
        return orjson.dumps({"format": LEDGER_FORMAT} | vars(self), default=tuple)

    @classmethod
    def read(cls, objects: Objects) -> tuple[Self, str] | None:
        """Returns the ledger and its ETag, for a conditional write, or None if there is none."""
        name = f"{objects.location}/{LEDGER_KEY}"
        try:
            found = objects.read(LEDGER_KEY)
            fields = orjson.loads(found.data)
            check_format(name, fields.pop("format"), LEDGER_FORMAT)
            return cls(**fields | {"parts": [Part(*part) for part in fields["parts"]]}), found.etag
        except MissingError:
            return None
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StoreError(f"{name} is damaged: {type(error).__name__}: {error}") from None
