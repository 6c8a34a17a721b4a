"""Loads the best version that can be had: the live one, or failing that the last good one."""

import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError
from foretype.following.background import in_background, lower_priority
from foretype.following.poller import View
from foretype.index import Index
from foretype.snapshot.reader import Snapshot
from foretype.store.cache import VersionCache
from foretype.store.documents import BLOCKLIST, Documents
from foretype.store.state import State

SLOW_FROM_TERMS = 10_000
"""Finding this many blocked terms in a version starts to eat into a rollback's two seconds."""
QUICK_LOAD_SECONDS = 0.05
"""A small version is worth this wait: it is then served by this poll and not the next."""
FIRST_RETRY_SECONDS = 0.5
LAST_RETRY_SECONDS = 30.0


@dataclass(frozen=True)
class LoadedVersion:
    """A version that is ready to serve, and the documents that its Index was made with."""

    index: Index
    documents: Documents

    @classmethod
    def open(
        cls, cache: VersionCache, version: str, documents: Documents, serving: Self | None = None
    ) -> Self:
        """The work done on overlays and rules for the version that is `serving` is not repeated."""

        def load() -> Snapshot:
            lower_priority()
            snapshot = cache.open(version)
            snapshot.warm()
            return snapshot

        # On a thread of its own, because a thread cannot raise its priority again.
        snapshot = in_background(load).result()
        previous = serving.index if serving else None
        return cls(Index(snapshot, **documents, previous=previous), documents)

    def with_documents(self, documents: Documents) -> LoadedVersion:
        """An Index never looks at the clock, so it is also made anew when it expires."""
        if documents is self.documents and time.time() < self.index.expires:
            return self
        return LoadedVersion(
            Index(self.index.snapshot, **documents, previous=self.index), documents
        )


class Standby:
    """Keeps the previous version's files in the cache and, under a long blocklist, its Index.

    It follows the blocklist alone: the other documents are applied if a rollback comes.
    """

    def __init__(self, cache: VersionCache) -> None:
        self._cache = cache
        self._version: str | None = None
        self._blocklist: Blocklist | None = None
        self._ready: LoadedVersion | None = None
        self._work: Future[LoadedVersion | None] | None = None

    def ready(self, version: str | None) -> LoadedVersion | None:
        return self._ready if version == self._version else None

    def keep(
        self, version: str | None, documents: Documents, outgoing: LoadedVersion | None
    ) -> None:
        """`outgoing` is what the node served until now, which is most often the one to keep."""
        if version != self._version:
            self._version, self._blocklist, self._work = version, None, None
            self._ready = outgoing if outgoing and outgoing.index.version == version else None
        if self._work and self._work.done():
            self._ready = None if self._work.exception() else self._work.result()
            self._work = None
        if version and not self._work and documents.get(BLOCKLIST) is not self._blocklist:
            self._blocklist, start = documents.get(BLOCKLIST), self._ready
            self._work = in_background(lambda: self._prepare(version, documents, start))

    def _prepare(
        self, version: str, documents: Documents, start: LoadedVersion | None
    ) -> LoadedVersion | None:
        blocklist = documents.get(BLOCKLIST)
        if blocklist and blocklist.term_count >= SLOW_FROM_TERMS:
            return (start or LoadedVersion.open(self._cache, version, documents)).with_documents(
                documents
            )
        if start is None and version not in self._cache.versions():
            self._cache.open(version)
        return None


class Loader:
    def __init__(self, cache: VersionCache) -> None:
        self.problem: str | None = None
        """Why the live version is not the current one."""
        self._cache = cache
        self._current: LoadedVersion | None = None
        self._standby = Standby(cache)
        self._wanted: str | None = None
        self._load: Future[LoadedVersion] | None = None
        self._fallback: Future[LoadedVersion | None] | None = None
        self._retry_at = 0.0
        self._delay = FIRST_RETRY_SECONDS

    @property
    def _version(self) -> str | None:
        return self._current.index.version if self._current else None

    def retry_now(self) -> None:
        self._retry_at = 0.0

    def index_with(self, documents: Documents) -> Index | None:
        if self._current is None:
            return None
        self._current = self._current.with_documents(documents)
        return self._current.index

    def follow(self, view: View, documents: Documents) -> None:
        """Versions load in the background, so that no download holds up a block."""
        state, outgoing = view.contents.state, self._current
        if state.live != self._wanted:
            # A load that is no longer wanted is never waited for.
            self._wanted, self._load, self._fallback, self.problem = state.live, None, None, None
            self._retry_at, self._delay = 0.0, FIRST_RETRY_SECONDS
            self._current = self._standby.ready(state.live) or self._current
        if state.live and state.live != self._version:
            self._advance(state.live, view, documents)
        if state.live == self._version:
            self.index_with(documents)  # before the standby starts to compete for the CPU
            self._standby.keep(state.previous, documents, outgoing)

    def _advance(self, live: str, view: View, documents: Documents) -> None:
        if not self._load and time.monotonic() >= self._retry_at:
            serving = self._current
            self._load = in_background(lambda: self._open(live, view, documents, serving))
            wait([self._load], QUICK_LOAD_SECONDS)
        if self._load and self._load.done():
            load, self._load = self._load, None
            if error := load.exception():
                self._fail(error, view.contents.state, documents)
            else:
                self._current, self.problem, self._fallback = load.result(), None, None
        if self._fallback and self._fallback.done():
            fallback, self._fallback = self._fallback, None
            self._current = fallback.result()

    def _fail(self, error: BaseException, state: State, documents: Documents) -> None:
        self.problem = str(error)
        self._retry_at = time.monotonic() + self._delay
        self._delay = min(2 * self._delay, LAST_RETRY_SECONDS)
        if not self._current and not self._fallback:
            self._fallback = in_background(lambda: self._last_good(state, documents))

    def _open(
        self, version: str, view: View, documents: Documents, serving: LoadedVersion | None
    ) -> LoadedVersion:
        self._cache.remove_abandoned()
        keep = {serving.index.version if serving else None, *view.contents.state.served[-2:]}
        # A starting node does not know yet which of its copies it will have to fall back on.
        if serving:
            self._cache.evict(keep, view.asked)
        prepared = LoadedVersion.open(self._cache, version, documents, serving)
        self._cache.evict(keep, view.asked)
        return prepared

    def _last_good(self, state: State, documents: Documents) -> LoadedVersion | None:
        # A copy that the state has forgotten may be the only one for this node's shard count.
        forgotten = [version for version in self._cache.versions() if version not in state.versions]
        for version in [*reversed(state.served[:-1]), *forgotten]:
            with suppress(ForetypeError, OSError):
                return LoadedVersion.open(self._cache, version, documents)
        return None
