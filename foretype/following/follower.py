"""Follows a store from inside a serving process, and makes a new Index for each change."""

import errno
import logging
import os
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from foretype.errors import ForetypeError
from foretype.following.loader import Loader
from foretype.following.poller import Poller, View
from foretype.index import Index
from foretype.store.cache import VersionCache
from foretype.store.documents import BLOCKLIST, DECODERS, REQUIRED, TRENDS, Documents, decode
from foretype.store.objects import OtherStoreError
from foretype.store.state import Copy, State
from foretype.store.store import Location, open_store

POLL_SECONDS = 0.1
STARTING_POLL_SECONDS = 0.005
CLOCK_SLACK_SECONDS = 5
CLOCK_PROBLEM_SECONDS = 60
"""Longer than a worker takes to renew its trends."""

log = logging.getLogger("foretype.store")


class Decoder:
    """Decodes each document once, so that an Index can tell by identity which are unchanged."""

    def __init__(self) -> None:
        self.documents: Documents = {}
        self.problems: dict[str, str] = {}
        self._checksums: dict[str, str | None] = {}

    def take(self, copies: Mapping[str, Copy]) -> None:
        """A document that cannot be decoded stays as it last was."""
        for name in DECODERS:
            source, data = copies.get(name, (None, None))
            checksum = source.checksum if source else None
            if checksum == self._checksums.get(name):
                continue
            try:
                self.documents = {**self.documents, name: decode(name, data)}
                self.problems.pop(name, None)
            except ForetypeError as error:
                self.problems[name] = str(error)
            except (OSError, MemoryError) as error:  # no fault of the document, so it is retried
                self.problems[name] = f"cannot read the {name}: {error!r}"
                continue
            self._checksums[name] = checksum


class Follower:
    """Each worker of a node has its own. They share requests and downloads through `cache_dir`.

    `shards` are the ones to map, by default all. A version not built for `shard_count` is refused.
    A follower that is to `report` logs each problem once. One that is `resumed` replaces a
    follower that was serving, and keeps to that one's store.
    """

    def __init__(
        self,
        location: Location,
        shards: Collection[int] | None = None,
        *,
        shard_count: int | None = None,
        cache_dir: Path | None = None,
        report: bool = True,
        resumed: bool = False,
    ) -> None:
        self.wanted: str | None = None
        """The version that the store calls live."""
        self.last_read: float | None = None
        """When the store last answered, in seconds since the epoch."""
        self.problems: dict[str, str] = {}
        """What is wrong now, by part: docs/runbook.md lists them."""
        self.failed_loads = 0
        """How many versions and documents have been refused. Retries do not count."""

        store = open_store(location, patient=False)
        cache = VersionCache(store.objects, "node", cache_dir, shards, shard_count)
        self._poller = Poller(store, cache.folder, resumed=resumed)
        self._loader = Loader(cache)
        self._report = report
        self._decoder = Decoder()
        self._index: Index | None = None
        self._late_trends: tuple[float, str] | None = None

    @property
    def is_starved(self) -> bool:
        """Whether it may be missing blocks that other nodes have, for want of file descriptors."""
        return "descriptors" in self.problems

    @property
    def finds_no_version(self) -> bool:
        """Whether the store has answered, and has nothing to serve."""
        return self.last_read is not None and self.wanted is None

    def poll(self) -> Index | None:
        """Call this every POLL_SECONDS from one thread. It never waits on the store."""
        view, failure = self._poller.look(), self._poller.failure
        problems: dict[str, str | None] = {}
        if failure:
            problems["identity" if isinstance(failure, OtherStoreError) else "store"] = str(failure)
        if view:
            problems |= self._follow(view)
        if problems.keys() & {"store", *REQUIRED} and (self.is_starved or _lacks_descriptors()):
            problems["descriptors"] = "out of file descriptors, so it cannot read the store"
        self.last_read = self._poller.last_read
        self._note_problems({part: why for part, why in problems.items() if why})
        return self._new_index(view.contents.state if view else None)

    def _follow(self, view: View) -> dict[str, str | None]:
        """Decodes and loads what the view names, and returns the problems with that."""
        if self.problems.keys() & {"store", "identity"} and not self._poller.failure:
            self._loader.retry_now()
        if self.wanted != view.contents.state.live:  # so that the new one's fault is reported
            self.problems = {part: why for part, why in self.problems.items() if part != "version"}
        self.wanted = view.contents.state.live
        before = self._decoder.documents
        self._decoder.take(view.contents.copies)
        self._loader.follow(view, self._decoder.documents)
        others = {"version": self._loader.problem, "clock": self._clock_problem(view, before)}
        return others | self._decoder.problems | view.contents.problems

    def _clock_problem(self, view: View, before: Documents) -> str | None:
        """Says so if trends that were written a moment ago have already expired."""
        trends, now = self._decoder.documents.get(TRENDS), time.time()
        if trends is not before.get(TRENDS):
            self._late_trends = None
            is_new = self.last_read and view.asked - self.last_read < CLOCK_SLACK_SECONDS
            if trends and is_new and (late := now - trends.expires) > CLOCK_SLACK_SECONDS:
                why = f"new trends arrive {late:.0f} s after they expire: check this node's clock"
                self._late_trends = now + CLOCK_PROBLEM_SECONDS, f"{why} and the live worker's"
        until, problem = self._late_trends or (0, None)
        return problem if now < until else None

    def _new_index(self, state: State | None) -> Index | None:
        """The first waits for every required document. After it, the last good copies serve."""
        documents = self._decoder.documents
        if self._index is None:
            named = {BLOCKLIST, *(state.documents if state else ())}
            if not state or any(documents.get(name) is None for name in named & {*REQUIRED}):
                return None
        index = self._loader.index_with(documents)
        if index is None or index is self._index:
            return None
        self._index = index
        return index

    def _note_problems(self, problems: dict[str, str]) -> None:
        """A fault counts once, however its symptoms vary from one try to the next."""
        before, self.problems = self.problems, problems
        for part in problems.keys() - before.keys():
            if part == "version" or part in DECODERS:
                self.failed_loads += 1
            if self._report:
                log.warning("%s", problems[part], extra={"part": part})
        if self._report and before.keys() & {"store", "identity"} and not self._poller.failure:
            log.info("the store can be read now")


def _lacks_descriptors() -> bool:
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        return error.errno in (errno.EMFILE, errno.ENFILE)
    return False
