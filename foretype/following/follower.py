"""Follows a store from inside a serving process, and makes a new Index for each change."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path

from foretype.errors import ForetypeError
from foretype.following.loader import Loader
from foretype.following.poller import Poller
from foretype.index import Index
from foretype.store.cache import VersionCache
from foretype.store.documents import BLOCKLIST, DECODERS, Documents, decode
from foretype.store.state import Copy
from foretype.store.store import Location, open_store

POLL_SECONDS = 0.1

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
            self._checksums[name] = checksum
            self.problems.pop(name, None)
            try:
                self.documents = {**self.documents, name: decode(name, data)}
            except ForetypeError as error:
                self.problems[name] = str(error)


class Follower:
    """Each worker of a node has its own. They share requests and downloads through `cache_dir`.

    `shards` are the ones to map, by default all. A version not built for `shard_count` is refused.
    A follower that is to `report` logs each problem once.
    """

    def __init__(
        self,
        location: Location,
        shards: Collection[int] | None = None,
        *,
        shard_count: int | None = None,
        cache_dir: Path | None = None,
        report: bool = True,
    ) -> None:
        self.wanted: str | None = None
        """The version that the store calls live."""
        self.last_read: float | None = None
        """When the store last answered, in seconds since the epoch."""
        self.problems: dict[str, str] = {}
        """What is wrong now, by part: `store`, `version`, or a document's name."""
        self.failed_loads = 0
        """How many versions and documents have been refused. Retries do not count."""

        store = open_store(location, patient=False)
        cache = VersionCache(store.objects, "node", cache_dir, shards, shard_count)
        self._poller = Poller(store, cache.folder)
        self._loader = Loader(cache)
        self._report = report
        self._decoder = Decoder()
        self._index: Index | None = None

    def poll(self) -> Index | None:
        """Call this every POLL_SECONDS from one thread. It never waits on the store."""
        view = self._poller.look()
        problems = {"store": self._poller.problem}
        if view:
            if "store" in self.problems and not self._poller.problem:
                self._loader.retry_now()
            if self.wanted != view.contents.state.live:  # so that the new one's fault is reported
                self.problems = {k: why for k, why in self.problems.items() if k != "version"}
            self.wanted = view.contents.state.live
            self._decoder.take(view.contents.copies)
            self._loader.follow(view, self._decoder.documents)
            problems |= {"version": self._loader.problem}
            problems |= self._decoder.problems | view.contents.problems
        self.last_read = self._poller.last_read
        self._note_problems({part: why for part, why in problems.items() if why})
        return self._new_index()

    def _new_index(self) -> Index | None:
        documents = self._decoder.documents
        index = self._loader.index_with(documents) if documents.get(BLOCKLIST) else None
        if index is None or index is self._index:
            return None
        self._index = index
        return index

    def _note_problems(self, problems: dict[str, str]) -> None:
        """A fault counts once, however its symptoms vary from one try to the next."""
        before, self.problems = self.problems, problems
        for part in problems.keys() - before.keys():
            if part != "store":
                self.failed_loads += 1
            if self._report:
                log.warning("%s", problems[part], extra={"part": part})
        if self._report and "store" in before and "store" not in problems:
            log.info("the store can be read now")
