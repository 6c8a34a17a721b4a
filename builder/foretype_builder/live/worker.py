"""The worker's steps, each repeated on a thread of its own, so that none holds up another."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import xxhash

from foretype.errors import ForetypeError
from foretype.store import Store
from foretype_builder.live.changes import publish_changes, retire_changes
from foretype_builder.live.events import Search, SearchReader
from foretype_builder.live.history import COMMIT_ROWS, History
from foretype_builder.live.kafka import Topic, product_topic, search_topic
from foretype_builder.live.ledger import Messages
from foretype_builder.live.metrics import Metrics
from foretype_builder.live.options import Options
from foretype_builder.live.overlays import LiveVersion
from foretype_builder.live.products import Change, ProductReader
from foretype_builder.live.rebuilding import claim_rebuild, rebuild
from foretype_builder.live.tracker import TrendTracker
from foretype_builder.live.upkeep import compact, expire
from foretype_builder.publishing.publish import start_empty
from foretype_builder.settings import Settings

TICK_SECONDS = 2.0
UPKEEP_SECONDS = 60.0
STOP_SECONDS = 10.0
CLOCK_SLACK_SECONDS = 3.0
"""S3 gives its time in whole seconds."""

log = logging.getLogger("foretype.live")


class StoreClock:
    """The time by the store's clock, which is the one that the worker and the nodes share."""

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._objects, self._metrics = store.objects, metrics
        self._offset = 0.0
        self.synchronise()

    def __call__(self) -> float:
        return time.time() + self._offset

    def synchronise(self) -> None:
        before, theirs, after = time.time(), self._objects.now(), time.time()
        offset = theirs - min(max(theirs, before), after)  # a slow reply is no offset
        offset = offset if abs(offset) > CLOCK_SLACK_SECONDS else 0.0
        if offset and abs(offset - self._offset) > CLOCK_SLACK_SECONDS:
            way = "behind" if offset > 0 else "ahead of"
            log.warning("This clock is %.0f s %s the store's: going by that one", abs(offset), way)
        self._offset = offset
        self._metrics.clock_offset.set(offset)


class Worker:
    def __init__(
        self, store: Store, history: History, settings: Settings, options: Options
    ) -> None:
        if history.ledger().parts and not store.state().documents:
            raise ForetypeError(
                f"there is no store at {store.location}, though the history has been used. If its "
                "volume is not mounted, mount it. To start a new store, run `foretype build`"
            )
        start_empty(store, options.shards or 1)
        self.history = history
        self.metrics = Metrics()
        self._live = LiveVersion(store)
        self._now = history.clock = StoreClock(store, self.metrics)
        self.searches = SearchReader(
            history.key, history.retention_days, self._live.publishes, self._now
        )
        self.products = ProductReader(settings)
        self._store, self._settings, self._options = store, settings, options
        self._tracker = TrendTracker(store, history, self._live, settings, options)
        self._retired_for: str | None = None
        self._stopping = threading.Event()

    def change_products(self, changes: Sequence[Change]) -> None:
        publish_changes(self._store, self._live.index(), changes)

    @contextmanager
    def running(self) -> Iterator[None]:
        options = self._options
        # Workers on one store share the topics, and another store's get all of them too.
        group = f"foretype-{xxhash.xxh32_hexdigest(self._store.objects.identity.encode())}"
        kafka = {"group.id": group, **options.kafka}
        with ExitStack() as stack:

            def repeat(name: str, step: Callable[[], object], seconds: float) -> None:
                thread = threading.Thread(
                    target=self._repeat, args=(name, step, seconds), name=name, daemon=True
                )
                thread.start()
                stack.callback(thread.join, STOP_SECONDS)
                stack.callback(self._stopping.set)

            searches = products = None
            if name := options.search_topic:
                searches = search_topic(name, kafka, self.searches, self.metrics)
                stack.callback(searches.close)
            if name := options.product_topic:
                products = product_topic(name, kafka, self.products, self.metrics)
                stack.callback(products.close)
                repeat("products", lambda: products.deliver(self._apply, TICK_SECONDS), 0)
            repeat("searches", lambda: self._count(searches), 0 if searches else TICK_SECONDS)
            repeat("retiring", self._retire, UPKEEP_SECONDS)
            repeat("upkeep", self._keep_up, UPKEEP_SECONDS)
            if every := options.rebuild_every:
                repeat("rebuild", lambda: self._rebuild(every), min(every / 10, UPKEEP_SECONDS))
            yield

    def _count(self, topic: Topic[Search] | None) -> None:
        if topic:
            topic.deliver(self._commit, TICK_SECONDS)
        else:
            self._commit()

    def _commit(self, messages: Messages[Search] = ()) -> None:
        while True:
            stored = self.history.commit(messages)
            self.metrics.stored.inc(stored)
            self._attempt("trends", self._publish)
            if stored < COMMIT_ROWS or self._stopping.is_set():
                return

    def _publish(self) -> None:
        self.metrics.trends.set(self._tracker.step(self._now()))

    def _apply(self, messages: Messages[Change]) -> None:
        if messages:
            publish_changes(self._store, self._live.index(), messages=messages)

    def _retire(self) -> None:
        """Makes up for a build that ended between publishing and retiring."""
        if (version := self._store.live()) != self._retired_for:
            retire_changes(self._store, self._live)
            self._retired_for = version

    def _keep_up(self) -> None:
        self._now.synchronise()
        expire(self.history, self._now())
        while compact(self.history, self._now()) and not self._stopping.is_set():
            pass

    def _rebuild(self, every: float) -> None:
        has_inputs = replace(self._settings, history=None).has_inputs
        if claim_rebuild(self.history, every, has_inputs, self._now()):
            command = self._options.rebuild_command
            self._attempt("build", lambda: rebuild(command, self._stopping))

    def _repeat(self, name: str, step: Callable[[], object], seconds: float) -> None:
        while not self._stopping.is_set():
            started = time.monotonic()
            worked = self._attempt(name, step)
            self._stopping.wait(started + seconds - time.monotonic() if worked else TICK_SECONDS)

    def _attempt(self, name: str, step: Callable[[], object]) -> bool:
        try:
            step()
        except Exception as error:
            is_expected = isinstance(error, ForetypeError | OSError)
            log.error("%s: %s", name, error, exc_info=not is_expected)
            self.metrics.failing.labels(name).set(1)
            return False
        self.metrics.failing.labels(name).set(0)
        return True
