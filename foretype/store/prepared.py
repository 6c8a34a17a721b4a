"""A version that is ready to serve, and the one that is kept ready for a rollback."""

import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Self

from foretype.blocklist import Blocklist
from foretype.index import Index
from foretype.snapshot.reader import Snapshot
from foretype.store.background import in_background, lower_priority
from foretype.store.cache import VersionCache
from foretype.store.decoding import Documents
from foretype.store.documents import BLOCKLIST, make_index

SLOW_FROM_TERMS = 10_000
"""Finding this many blocked terms in a version starts to eat into a rollback's two seconds."""


@dataclass(frozen=True)
class Prepared:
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
        return cls(make_index(snapshot, documents, serving.index if serving else None), documents)

    def with_documents(self, documents: Documents) -> "Prepared":
        """An Index never looks at the clock, so it is also made anew when its trends expire."""
        trends = self.index.trends
        if documents is self.documents and not (trends and trends.expires <= time.time()):
            return self
        return Prepared(make_index(self.index.snapshot, documents, self.index), documents)


class Standby:
    """Keeps the previous version's files in the cache and, under a long blocklist, its Index.

    It follows the blocklist alone: the other documents are applied if a rollback comes.
    """

    def __init__(self, cache: VersionCache) -> None:
        self._cache = cache
        self._version: str | None = None
        self._blocklist: Blocklist | None = None
        self._ready: Prepared | None = None
        self._work: Future[Prepared | None] | None = None

    def ready(self, version: str | None) -> Prepared | None:
        return self._ready if version == self._version else None

    def keep(self, version: str | None, documents: Documents, outgoing: Prepared | None) -> None:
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
        self, version: str, documents: Documents, start: Prepared | None
    ) -> Prepared | None:
        blocklist = documents.get(BLOCKLIST)
        if blocklist and len(blocklist.terms) >= SLOW_FROM_TERMS:
            return (start or Prepared.open(self._cache, version, documents)).with_documents(
                documents
            )
        if start is None and version not in self._cache.versions():
            self._cache.open(version)
        return None
