"""Who changed what in a store, and when. Each record is an object, so no two writers meet."""

import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

import orjson

from foretype.store import Store
from foretype.store.objects import DamagedError

JOURNAL = "journal/"
RECORD_ID = re.compile(r"\d{19}-[0-9a-f]{8}")


def _new_id() -> str:
    return f"{time.time_ns():019}-{secrets.token_hex(4)}"


@dataclass(frozen=True)
class Record:
    who: str
    where: str
    """`console` or `command line`."""
    action: str
    summary: str
    undo: dict[str, Any] | None
    """What it takes to undo it, if that can be done."""
    undoes: str | None = None
    id: str = field(default_factory=_new_id)

    @property
    def time(self) -> float:
        return int(self.id.partition("-")[0]) / 1e9


def write_record(store: Store, record: Record) -> None:
    store.objects.write(JOURNAL + record.id, orjson.dumps(record))


def record_ids(store: Store) -> list[str]:
    """Returns the ids of all records, newest first."""
    names = (entry.key.removeprefix(JOURNAL) for entry in store.objects.entries(JOURNAL))
    return sorted(filter(RECORD_ID.fullmatch, names), reverse=True)


def read_record(store: Store, record_id: str) -> Record:
    if not RECORD_ID.fullmatch(record_id):
        raise DamagedError(f"{record_id!r} is not a record's name")
    try:
        return Record(**orjson.loads(store.objects.read(JOURNAL + record_id).data))
    except (ValueError, TypeError) as error:
        raise DamagedError(f"{JOURNAL}{record_id} is damaged: {error}") from None
