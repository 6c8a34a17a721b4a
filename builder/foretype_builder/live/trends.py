"""The store's `trends` document: who found which trends, and whether an operator has paused them.

All of it changes by one conditional write, so a worker can never undo a pause.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from foretype.errors import SnapshotError
from foretype.store import Store
from foretype.store.backups import list_backups
from foretype.store.documents import TRENDS, pack_overlay, unpack_overlay
from foretype.store.objects import DamagedError, MissingError
from foretype_builder.live.cleared import Cleared
from foretype_builder.live.options import Options
from foretype_builder.live.overlays import heaviest_spellings, packed
from foretype_builder.logs.unpublished import name_hashes
from foretype_builder.reading.dates import DAY_SECONDS

LIFE_SECONDS = 60
"""How long trends outlive their worker."""
RENEW_SECONDS = 20
CLEARED_SECONDS = 400 * DAY_SECONDS
"""How long a clearing is remembered: past any usual window of a build."""


@dataclass
class TrendsDocument:
    paused: bool = False
    since: int = 0
    """When they were last cleared or resumed. Earlier searches make no trend."""
    shares: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By history: its `trends`, the `commit` that they count up to, and when they were `found`."""
    cleared: list[Cleared] = field(default_factory=list)

    @classmethod
    def from_bytes(cls, data: bytes | None) -> Self:
        if not data:
            return cls()
        fields = unpack_overlay(TRENDS, data)
        return cls(**fields["worker"], cleared=[*map(Cleared._make, fields.get("cleared", []))])

    def to_bytes(self) -> bytes:
        found = max((share["found"] for share in self.shares.values()), default=0)
        snapshot = packed(self.trends(found), "query", TRENDS)
        worker = {"paused": self.paused, "since": self.since, "shares": self.shares}
        expires = found + LIFE_SECONDS
        return pack_overlay(snapshot=snapshot, expires=expires, worker=worker, cleared=self.cleared)

    def trends(self, now: float) -> list[dict[str, Any]]:
        """Returns the current trends, heaviest first.

        Each has `text`, `weight`, `searches`, and the time at which its counting `began`.
        """
        return heaviest_spellings(
            trend for share in self._alive(now).values() for trend in share["trends"]
        )

    def take(self, history: str, commit: int, trends: list[dict[str, Any]], now: float) -> bool:
        """Records one history's trends. Returns whether the document needs writing again."""
        before, self.shares = self.shares, self._alive(now)
        old = self.shares.get(history)
        if old is None and not trends:
            return self.shares != before
        if old and old["commit"] > commit:  # a worker on the same history has seen more
            return False
        began = {t["text"]: t["began"] for t in old["trends"] if "began" in t} if old else {}
        trends = [t | {"began": began[t["text"]]} if t["text"] in began else t for t in trends]
        self.shares[history] = {"trends": trends, "commit": commit, "found": now}
        if old and _weights(old["trends"]) == _weights(trends):
            return bool(trends) and now - old["found"] > RENEW_SECONDS
        return True

    def after_clearing(self, now: int) -> TrendsDocument:
        """Returns a paused document that remembers the searches behind this one's trends."""
        cleared = [each for each in self.cleared if now - each.end < CLEARED_SECONDS]
        for share in self.shares.values():
            queries = name_hashes([trend["text"] for trend in share["trends"]]).tolist()
            for query, trend in zip(queries, share["trends"], strict=True):
                began = trend.get("began", share["found"] - Options.trend_seconds)
                cleared.append(Cleared(query, int(began), now))
        return TrendsDocument(paused=True, since=now, cleared=cleared)

    def _alive(self, now: float) -> dict[str, dict[str, Any]]:
        return {k: share for k, share in self.shares.items() if now - share["found"] < LIFE_SECONDS}


def read_trends(store: Store) -> TrendsDocument:
    return TrendsDocument.from_bytes(store.document(TRENDS))


def publish_trends(
    store: Store, history: str, commit: int, trends: list[dict[str, Any]], since: int, now: float
) -> None:
    """Stores one history's trends, unless trends were cleared or resumed meanwhile.

    `since` is what the document said when they were counted.
    """

    def change(data: bytes | None) -> bytes | None:
        document = TrendsDocument.from_bytes(data)
        if document.paused or document.since != since:
            return data
        return document.to_bytes() if document.take(history, commit, trends, now) else data

    store.edit(TRENDS, change)


def clear_trends(store: Store) -> None:
    """Removes and pauses the trends. It also replaces a damaged document, from its backup."""

    def clear(data: bytes | None) -> bytes:
        return TrendsDocument.from_bytes(data).after_clearing(int(time.time())).to_bytes()

    store.existing_state()
    try:
        read_trends(store)
    except DamagedError, SnapshotError:
        store.put(TRENDS, clear(_latest_backup(store)))
    else:
        store.edit(TRENDS, clear)


def resume_trends(store: Store) -> bool:
    """Counts searches again, from now. Returns False if trends were not paused."""

    def resume(data: bytes | None) -> bytes:
        cleared = TrendsDocument.from_bytes(data).cleared
        return TrendsDocument(since=int(time.time()), cleared=cleared).to_bytes()

    store.existing_state()
    if was_paused := read_trends(store).paused:
        store.edit(TRENDS, resume)
    return was_paused


def _latest_backup(store: Store) -> bytes | None:
    for backup in list_backups(store.objects):
        if backup.name == TRENDS:
            with suppress(MissingError, DamagedError, SnapshotError):
                unpack_overlay(TRENDS, data := backup.source.read(store.objects))
                return data
    return None


def _weights(trends: list[dict[str, Any]]) -> dict[str, float]:
    return {trend["text"]: trend["weight"] for trend in trends}
