"""`Index.follow`: an index that keeps up with its store, inside someone else's process."""

import logging
import os
import threading
import time
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from foretype.errors import ForetypeError
from foretype.following.follower import POLL_SECONDS, STARTING_POLL_SECONDS, Follower
from foretype.index import Index
from foretype.search.request import Request, Result
from foretype.store.store import Location
from foretype.suggestion import Suggestion

CATCH_UP_SECONDS = 5
RETRY_SECONDS = 5

log = logging.getLogger("foretype.store")


class _Polling(threading.Thread):
    """One process's follower. `index` is what to answer from until it has loaded its own."""

    def __init__(self, follower: Follower, index: Index | None) -> None:
        super().__init__(name="foretype-follow", daemon=True)
        self.follower, self.index = follower, index
        self.caught_up = threading.Event()
        self.stopped = False  # no Event, whose lock may be taken at the moment of a fork
        self._deadline = time.monotonic() + CATCH_UP_SECONDS

    def run(self) -> None:
        while not self.stopped:
            try:
                self._poll()
            except Exception:
                log.exception("Following the store failed; trying again")
                self.caught_up.set()
                time.sleep(RETRY_SECONDS)
            time.sleep(POLL_SECONDS if self.caught_up.is_set() else STARTING_POLL_SECONDS)
        self.caught_up.set()

    def _poll(self) -> None:
        follower = self.follower
        loaded = follower.poll()
        self.index = loaded or self.index
        # A first download may take long, and is waited for while there is nothing else to serve.
        gives_up = (self.index or follower.problems) and time.monotonic() > self._deadline
        if loaded or follower.finds_no_version or gives_up:
            self.caught_up.set()


class FollowingIndex:
    """Answers as an `Index` does, from the store's latest version, blocklist, rules and overlays.

    A thread polls the store. No thread survives a fork, so the first call in a new process starts
    another, and waits for it: what the process inherited may be of any age by then.
    """

    def __init__(self, store: Location, cache_dir: Path | None = None) -> None:
        self._store, self._cache_dir = store, cache_dir
        self._pollings: dict[int, _Polling] = {}
        """By process id, as servers written in C fork without running Python's hooks."""
        self._close = weakref.finalize(self, _stop, self._pollings)
        self._start().caught_up.wait()

    @property
    def current(self) -> Index:
        """What the store holds now. It never changes, so several calls to it agree."""
        if not self._close.alive:
            raise ForetypeError("this index has been closed")
        polling = self._pollings.get(os.getpid()) or self._start()
        if not polling.caught_up.is_set():
            polling.caught_up.wait(CATCH_UP_SECONDS)
        if (index := polling.index) is None:
            why = "; ".join(polling.follower.problems.values()) or "none has been loaded"
            raise ForetypeError(f"there is no version of {self._store} to answer from yet: {why}")
        return index

    @property
    def version(self) -> str:
        return self.current.version

    def search(self, request: Request) -> Result:
        return self.current.search(request)

    def suggest(
        self, text: str, limit: int = 10, filters: Sequence[str] = (), market: str | None = None
    ) -> list[str]:
        return self.current.suggest(text, limit, filters, market)

    def explain(
        self, text: str, limit: int = 10, filters: Sequence[str] = (), market: str | None = None
    ) -> list[Suggestion]:
        return self.current.explain(text, limit, filters, market)

    def products(
        self, text: str, limit: int = 3, filters: Sequence[str] = (), market: str | None = None
    ) -> list[Suggestion]:
        return self.current.products(text, limit, filters, market)

    def close(self) -> None:
        """Stops following, as dropping the last reference does."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> _Polling:
        """Takes no lock, since one that was held during a fork would never be released."""
        process, earlier = os.getpid(), self._pollings.copy()
        inherited = next((each.index for each in earlier.values()), None)
        follower = Follower(self._store, cache_dir=self._cache_dir, resumed=inherited is not None)
        new = _Polling(follower, inherited)
        polling = self._pollings.setdefault(process, new)
        if polling is new:
            polling.start()
            for ancestor in earlier:
                del self._pollings[ancestor]
        return polling


def _stop(pollings: dict[int, _Polling]) -> None:
    for polling in pollings.copy().values():
        polling.stopped = True
