"""What one worker serves now, and the thread that swaps it when the store changes."""

import asyncio
import logging
import threading
import time
from collections.abc import Sequence

from foretype.following import POLL_SECONDS, STARTING_POLL_SECONDS, Follower
from foretype.native import IS_COMPILED, UNCOMPILED
from foretype.store import open_store
from foretype_node.answers import Answers
from foretype_node.cluster.handshake import Credentials
from foretype_node.cluster.peers import Peers
from foretype_node.cors import Cors
from foretype_node.metrics import Tally
from foretype_node.settings import Settings
from foretype_node.swap import SwapCoordinator, same_but_for_overlay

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
        if self._reports and not IS_COMPILED:
            logger.warning("This node runs %s", UNCOMPILED)
        self._stop: threading.Event | None = None
        self._started = False
        """It has a version, knows that there is none, or has waited long enough for one."""
        self.peers: Peers | None = None
        if settings.cluster and settings.shard is not None:
            credentials = Credentials(open_store(settings.store, patient=False))
            self.peers = Peers(
                settings.cluster, settings.shard, settings.shard_timeout, credentials
            )
            self.tally.shard, self.tally.of_shards = settings.shard, len(settings.cluster.shards)

    async def start(self) -> None:
        """Follows the store from now on. Waits a moment for the first version, if there is one."""
        if self._stop is None:
            self._stop = threading.Event()
            threading.Thread(target=self._follow, args=[self._stop], daemon=True).start()
        deadline = time.monotonic() + FIRST_LOAD_SECONDS
        while not self._started and time.monotonic() < deadline:
            await asyncio.sleep(STARTING_POLL_SECONDS)
        self._started = True

    def stop(self) -> None:
        if self._stop is not None:
            self._stop.set()
            self._stop = None

    def why_not_ready(self) -> str | None:
        if self.draining:
            return "this node is shutting down"
        if self.answers is None or not all(tally.version for tally in self.tallies):
            return "; ".join(self.problems.values()) or "waiting for a version in the store"
        if any(tally.starved for tally in self.tallies):
            return "a worker is out of file descriptors, and may be missing blocks"
        return None

    def _follow(self, stop: threading.Event) -> None:
        """The follower makes an Index of each change, and the coordinator says when to serve it."""
        settings = self.settings
        follower = Follower(
            settings.store,
            None if settings.shard is None else [settings.shard],
            shard_count=len(settings.cluster.shards) if settings.cluster else None,
            cache_dir=settings.cache_dir,
            report=self._reports,
            resumed=bool(self.tally.version),
        )
        coordinator = SwapCoordinator(settings, self.tally, self.peers, self.loop)
        self.tally.store_read = self.tally.store_read or time.time()
        while not stop.is_set():
            try:
                polled = time.monotonic()
                if index := follower.poll():
                    coordinator.offer(index, polled)
                    self._serve(coordinator.answers)
                self._note_status(follower)
                is_busy = coordinator.advance(POLL_SECONDS)
                self._serve(coordinator.answers)
                if self.answers and self.answers.forwarder:
                    self.answers.forwarder.drop_expired_version()
                if not is_busy:
                    stop.wait(POLL_SECONDS if self._started else STARTING_POLL_SECONDS)
            except Exception:
                if not stop.is_set():
                    logger.exception("Following the store failed; trying again")
                stop.wait(5)

    def _note_status(self, follower: Follower) -> None:
        self.problems = dict(follower.problems)
        self.tally.starved = follower.is_starved
        # A worker that replaces another carries its tally on, and a counter must not fall.
        self.tally.failed_loads = max(self.tally.failed_loads, follower.failed_loads)
        self.tally.store_read = follower.last_read or self.tally.store_read
        self.tally.cache_bytes = self.answers.cache.size if self.answers else 0
        if self.answers or follower.finds_no_version:
            self._started = True

    def _serve(self, new: Answers | None) -> None:
        """The swap itself: one assignment, which the next request sees."""
        if new is None or new is self.answers:
            return
        if self.peers:
            self.peers.credentials.learn(new.index.snapshot.manifest)
        old, self.answers = self.answers, new
        self.tally.note_served(new.index)
        if old and same_but_for_overlay(new.index, old.index):
            self.tally.overlay_updates += 1
            return
        self.tally.swaps += 1
        if self._reports:
            same = old is not None and old.index.version == new.index.version
            change = " with a changed blocklist or rules" if same else ""
            logger.info("Serving version %s%s", new.index.version, change)
