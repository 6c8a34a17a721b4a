"""Takes a new Index into use with a warm cache, and without a pause in the answers.

If only an overlay has changed, the cache is kept and swept. Otherwise the new Index first answers
what visitors have been asking, into a cache of its own, while the old one serves on.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from time import monotonic, perf_counter
from typing import NamedTuple

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.search.invalidation import MayDiffer
from foretype_node.answers import Answers
from foretype_node.cache import Cache
from foretype_node.cluster.forwarding import Forwarder
from foretype_node.cluster.peers import Peers
from foretype_node.compat import answers as compat
from foretype_node.metrics import Tally
from foretype_node.query import parse
from foretype_node.settings import Settings

REFILL_SECONDS = 1.0
"""A rollback or a block must be served within two seconds, and this is the refill's share."""
NEW_BUILD_REFILL_SECONDS = 60.0
"""A new build is not urgent, and a node near its limit would be swamped if it started cold."""
OVERLAY_WAIT_SECONDS = 4.0
"""An overlay may hide a product or a trend, so it cuts a new build's refill short."""
SLICE_SECONDS = 0.00015
REST_SECONDS = 0.001

Steps = Iterator[object]


class Warming(NamedTuple):
    """Answers that are served once their cache is refilled, or at the deadline."""

    answers: Answers
    refill: Steps
    deadline: float


class SwapCoordinator:
    def __init__(
        self,
        settings: Settings,
        tally: Tally,
        peers: Peers | None,
        loop: asyncio.AbstractEventLoop | None,
    ) -> None:
        self.answers: Answers | None = None
        """What to serve. `offer` and `advance` may each replace it."""
        self._settings, self._tally, self._peers, self._loop = settings, tally, peers, loop
        self._warming: Warming | None = None
        self._waiting: Index | None = None
        self._sweep: Steps | None = None
        self._freeing: Steps | None = None

    def offer(self, index: Index, noticed: float) -> None:
        """An overlay waits for the work under way, so that none piles up. Nothing else waits."""
        old, warming = self.answers, self._warming
        self._waiting = None
        if old is None:
            self.answers = self._answers_for(index)
            return
        latest = warming.answers if warming else old
        if (warming or self._sweep) and same_but_for_overlay(index, latest.index):
            self._waiting = index
            if warming:
                deadline = min(warming.deadline, noticed + OVERLAY_WAIT_SECONDS)
                self._warming = warming._replace(deadline=deadline)
        elif not warming and (may_differ := index.changes_since(old.index)):
            self.answers = self._answers_for(index, old.cache)
            self._sweep = _evict_changed(old.cache, may_differ, self._tally)
        else:
            deadline = noticed + _refill_seconds(index, old.index)
            if warming:
                deadline = min(deadline, warming.deadline)
                self._discard(warming.answers.cache)
            new = self._answers_for(index)
            self._warming, self._sweep = Warming(new, _refill(new, old.cache), deadline), None

    def advance(self, seconds: float) -> bool:
        """Works for about that long at most, and says whether there is more to do."""
        if self._waiting and not (self._warming or self._sweep):
            self.offer(self._waiting, monotonic())
            return True
        if self._freeing and run_in_slices(self._freeing, seconds, self._loop):
            self._freeing = None
        if self._sweep and run_in_slices(self._sweep, seconds, self._loop):
            self._sweep = None
        if (warming := self._warming) and (old := self.answers):
            left = warming.deadline - monotonic()
            if run_in_slices(warming.refill, min(left, seconds), self._loop) or left < seconds:
                self.answers, self._warming = warming.answers, None
                self._discard(old.cache)
        return bool(self._warming or self._waiting or self._sweep or self._freeing)

    def _answers_for(self, index: Index, cache: Cache | None = None) -> Answers:
        earlier = self.answers.forwarder if self.answers else None
        forwarder = Forwarder(index, self._peers, earlier) if self._peers else None
        return Answers(index, self._settings, self._tally, forwarder, cache)

    def _discard(self, cache: Cache) -> None:
        """Freed at once, a full cache would stop every request for many milliseconds."""
        cache.owner = None
        self._freeing = chain(cache.sweep(lambda *_: True), self._freeing or ())


def _refill(new: Answers, old: Cache) -> Steps:
    for key in old.hottest():
        if not new.cache.has(key):
            with suppress(ForetypeError):  # such as a filter on a tag that is gone
                new.look_up(key)
        yield None


def _evict_changed(cache: Cache, may_differ: MayDiffer, tally: Tally) -> Steps:
    """Until its turn comes, a reply is that of the overlay before."""

    def is_stale(key: bytes, searched_widely: bool) -> bool:
        requests = compat.call_for(key).requests if compat.is_compat_key(key) else [parse(key)]
        return any(may_differ(request, searched_widely) for request in requests)

    for _, evicted in cache.sweep(is_stale):
        if evicted:
            tally.overlay_evictions += 1
        yield None


def _refill_seconds(new: Index, old: Index) -> float:
    is_rollback = new.snapshot.manifest.created < old.snapshot.manifest.created
    is_urgent = is_rollback or new.version == old.version or not new.is_edited_like(old)
    return REFILL_SECONDS if is_urgent else NEW_BUILD_REFILL_SECONDS


def same_but_for_overlay(new: Index, old: Index) -> bool:
    return new.version == old.version and new.is_edited_like(old)


def run_in_slices(steps: Steps, seconds: float, loop: asyncio.AbstractEventLoop | None) -> bool:
    """Called from another thread. Takes steps for that long at most; True if they have ended.

    On the loop, the slices fill the gaps between requests. A mounted app cannot count on its
    host's loop, so there they run in the calling thread, and rest to let go of the interpreter.
    """
    if loop:
        return asyncio.run_coroutine_threadsafe(_in_slices(steps, seconds, 0), loop).result()
    return asyncio.run(_in_slices(steps, seconds, REST_SECONDS))


async def _in_slices(steps: Steps, seconds: float, rest: float) -> bool:
    rested = started = perf_counter()
    for _ in steps:
        if (now := perf_counter()) - rested > SLICE_SECONDS:
            if now - started > seconds:
                return False
            await asyncio.sleep(rest)
            rested = perf_counter()
    return True
