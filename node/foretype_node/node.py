"""What one worker serves now, and the thread that swaps it when the store changes."""

import asyncio
import logging
import threading
import time
from collections.abc import Sequence

from foretype.index import Index
from foretype.store.follower import POLL_SECONDS, Follower
from foretype_node.answers import Answers
from foretype_node.cache import Cache
from foretype_node.cluster.forwarding import Forwarder
from foretype_node.cluster.peers import Peers
from foretype_node.cors import Cors
from foretype_node.handover import Handover
from foretype_node.metrics import Tally
from foretype_node.settings import Settings

logger = logging.getLogger("foretype.node")

FIRST_LOAD_SECONDS = 5


class Node:
    def __init__(self, settings: Settings, tallies: Sequence[Tally] = (), worker: int = 0) -> None:
        self.settings = settings
        self.cors = Cors(settings.allow_origin)
        self.tallies = tallies or [Tally()]
        self.tally = self.tallies[worker]
        self.answers: Answers | None = None
        """A request reads this once and keeps what it got, so it never mixes versions."""
        self.problems: dict[str, str] = {}
        self.draining = False
        self.loop: asyncio.AbstractEventLoop | None = None
        """Set by a server whose loop runs for as long as the node does."""
        self._reports = worker == 0  # the others would only repeat its log lines
        self._stop: threading.Event | None = None
        self._settled = False
        self._peers: Peers | None = None
        if settings.cluster and settings.shard is not None:
            self._peers = Peers(settings.cluster, settings.shard_timeout)
            self.tally.shard, self.tally.of_shards = settings.shard, len(settings.cluster.shards)

    async def start(self) -> None:
        """Follows the store from now on. Waits a moment for the first version, if there is one."""
        if self._stop is None:
            self._stop = threading.Event()
            threading.Thread(target=self._follow, args=[self._stop], daemon=True).start()
        deadline = time.monotonic() + FIRST_LOAD_SECONDS
        while not self._settled and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
        self._settled = True

    def stop(self) -> None:
        if self._stop is not None:
            self._stop.set()
            self._stop = None

    def why_not_ready(self) -> str | None:
        if self.draining:
            return "this node is shutting down"
        if self.answers is None or not all(tally.version for tally in self.tallies):
            return "; ".join(self.problems.values()) or "waiting for a version in the store"
        return None

    def _follow(self, stop: threading.Event) -> None:
        settings = self.settings
        follower = Follower(
            settings.store,
            None if settings.shard is None else [settings.shard],
            shard_count=len(settings.cluster.shards) if settings.cluster else None,
            cache_dir=settings.cache_dir,
            report=self._reports,
        )
        handover = Handover(self._answers_for, self._serve, self.tally, self.loop)
        earlier_failures = self.tally.failed_loads
        self.tally.store_read = self.tally.store_read or time.time()
        while not stop.is_set():
            try:
                self._poll(follower, handover)
                self.tally.failed_loads = max(earlier_failures, follower.failed_loads)
                if not handover.advance(POLL_SECONDS):
                    stop.wait(POLL_SECONDS if self._settled else 0.005)
            except Exception:
                if not stop.is_set():
                    logger.exception("Following the store failed; trying again")
                stop.wait(5)

    def _poll(self, follower: Follower, handover: Handover) -> None:
        asked = time.monotonic()
        if index := follower.poll():
            handover.offer(index, asked)
        if self.answers and self.answers.forwarder:
            self.answers.forwarder.drop_expired_version()
        self.problems = dict(follower.problems)
        self.tally.store_read = follower.last_read or self.tally.store_read
        self.tally.cache_bytes = self.answers.cache.size if self.answers else 0
        store_is_empty = follower.last_read is not None and follower.wanted is None
        if self.answers or store_is_empty:
            self._settled = True

    def _answers_for(self, index: Index, cache: Cache | None) -> Answers:
        earlier = self.answers.forwarder if self.answers else None
        forwarder = Forwarder(index, self._peers, earlier) if self._peers else None
        return Answers(index, self.settings, self.tally, forwarder, cache)

    def _serve(self, new: Answers, only_overlay: bool) -> None:
        old, self.answers = self.answers, new
        self.tally.note_served(new.index)
        if only_overlay:
            self.tally.overlay_updates += 1
            return
        self.tally.swaps += 1
        if self._reports:
            same = old is not None and old.index.version == new.index.version
            change = " with a changed blocklist or rules" if same else ""
            logger.info("Serving version %s%s", new.index.version, change)
