"""Keeps the best version that can be had ready: the live one, or failing that the last good."""

import time
from concurrent.futures import Future, wait
from contextlib import suppress

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.store.background import in_background
from foretype.store.cache import VersionCache
from foretype.store.decoding import Documents
from foretype.store.prepared import Prepared, Standby
from foretype.store.state import State
from foretype.store.view import View

QUICK_LOAD_SECONDS = 0.05
"""A small version is worth this wait: it is then served by this poll and not the next."""
FIRST_RETRY_SECONDS = 0.5
LAST_RETRY_SECONDS = 30.0


class Loader:
    def __init__(self, cache: VersionCache) -> None:
        self.problem: str | None = None
        """Why the live version is not the current one."""
        self._cache = cache
        self._current: Prepared | None = None
        self._standby = Standby(cache)
        self._wanted: str | None = None
        self._load: Future[Prepared] | None = None
        self._fallback: Future[Prepared | None] | None = None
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
        self, version: str, view: View, documents: Documents, serving: Prepared | None
    ) -> Prepared:
        self._cache.remove_abandoned()
        keep = {serving.index.version if serving else None, *view.contents.state.served[-2:]}
        # A starting node does not know yet which of its copies it will have to fall back on.
        if serving:
            self._cache.evict(keep, view.asked)
        prepared = Prepared.open(self._cache, version, documents, serving)
        self._cache.evict(keep, view.asked)
        return prepared

    def _last_good(self, state: State, documents: Documents) -> Prepared | None:
        # A copy that the state has forgotten may be the only one for this node's shard count.
        forgotten = [version for version in self._cache.versions() if version not in state.versions]
        for version in [*reversed(state.served[:-1]), *forgotten]:
            with suppress(ForetypeError, OSError):
                return Prepared.open(self._cache, version, documents)
        return None
