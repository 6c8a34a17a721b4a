"""Consumes Kafka topics. Messages are held until they are stored, and only then committed."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cache, partial
from typing import Any

from xxhash import xxh32_intdigest
lazy from confluent_kafka import Consumer, KafkaException, Message, TopicPartition

from foretype.errors import ForetypeError
from foretype_builder.live.events import Search, SearchReader, SkippedError, read_all
from foretype_builder.live.ledger import Mark, Messages, Position
from foretype_builder.live.messages import read_product, read_searches
from foretype_builder.live.metrics import Metrics
from foretype_builder.live.products import Change, ProductReader

BATCH_EVENTS = 100_000
MOST_BYTES = 1 << 20
CHECK_SECONDS = 2
TIMEOUT_SECONDS = 3
QUIET_SECONDS = 60
DEFAULTS = {
    "auto.offset.reset": "earliest",
    # A dead worker's partitions, and a topic made later, must be taken up within the 30 s.
    "session.timeout.ms": "10000",
    "topic.metadata.refresh.interval.ms": "10000",
    "queued.max.messages.kbytes": "16384",
    "fetch.queue.backoff.ms": "20",
    "enable.metrics.push": "false",
}


class OnceAMinute(logging.Filter):
    """Passes one line of each kind a minute. librdkafka logs every attempt to connect."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        kind, now = record.getMessage().partition(" ")[0], time.monotonic()
        if now < self._quiet_until.get(kind, 0):
            return False
        self._quiet_until[kind] = now + QUIET_SECONDS
        return True


log = logging.getLogger("foretype.kafka")
log.addFilter(OnceAMinute())


class Topic[Item]:
    """One topic's consumer, with a thread that reports whether it can be read, and its lag."""

    def __init__(
        self,
        name: str,
        options: Mapping[str, str],
        kind: str,
        read: Callable[[Message, Counter[str]], list[Item]],
        metrics: Metrics,
    ) -> None:
        own: dict[str, Any] = {"enable.auto.commit": False, "logger": log}
        try:
            self._connect = partial(Consumer, {**DEFAULTS, **options, **own})
        except ImportError:
            raise ForetypeError(
                "Kafka is an extra: install it with pip install '.[kafka]'"
            ) from None
        try:
            self._consumer = self._connect()
            self._consumer.subscribe([name])
        except KafkaException as error:
            raise ForetypeError(f"Kafka: {error.args[0].str()}") from None
        self._name, self._kind, self._read, self._metrics = name, kind, read, metrics
        self._held: list[tuple[Position, list[Item]]] = []
        self._next_offsets: dict[Any, int] = {}
        self._closing = threading.Event()
        self._monitor = threading.Thread(target=self._keep_checking, daemon=True)
        self._monitor.start()

    def deliver(self, store: Callable[[Messages[Item]], object], seconds: float) -> None:
        """Gives `store` what comes within that time, or again what it failed on last time."""
        if not self._next_offsets:
            self._collect(time.monotonic() + seconds)
        store(self._held)
        offsets = [TopicPartition(self._name, *each) for each in self._next_offsets.items()]
        self._held, self._next_offsets = [], {}
        if offsets:
            # If this is lost, the replay is recognised, so there is no need to wait for it.
            self._consumer.commit(offsets=offsets, asynchronous=True)

    def close(self) -> None:
        self._closing.set()
        self._consumer.close()
        self._monitor.join()

    def _collect(self, deadline: float) -> None:
        room = BATCH_EVENTS
        # One answer serves all of a batch's messages, and is too old for the next batch.
        still_holds = cache(lambda partition: cache(partial(self._still_holds, partition)))
        while room > 0 and (left := deadline - time.monotonic()) > 0:
            accepted, skipped = 0, Counter[str]()
            for message in self._consumer.consume(500, left):
                if error := message.error():
                    log.warning("%s in topic %s: %s", error.name(), self._name, error.str())
                    continue
                partition, offset = message.partition(), message.offset() or 0
                self._next_offsets[partition] = offset + 1
                if items := self._items(message, skipped):
                    position = Position(
                        f"{self._name}/{partition}",
                        offset,
                        message.timestamp()[1],
                        _checksum(message),
                        still_holds(partition),
                    )
                    self._held.append((position, items))
                    accepted += len(items)
            self._metrics.count(self._kind, accepted, skipped)
            room -= accepted

    def _items(self, message: Message, skipped: Counter[str]) -> list[Item]:
        try:
            if len(message) > MOST_BYTES:
                raise SkippedError("a message over 1 MiB")
            return self._read(message, skipped)
        except SkippedError as reason:
            skipped[str(reason)] += 1
            return []

    def _still_holds(self, partition: int, mark: Mark) -> bool:
        """Whether the topic has the marked message. One that has since expired counts as held."""
        place = TopicPartition(self._name, partition, mark.offset)
        with closing(self._connect()) as reader:
            try:
                first, end = reader.get_watermark_offsets(place, TIMEOUT_SECONDS)
                if not first <= mark.offset < end:
                    return mark.offset < first
                reader.assign([place])
                message = reader.poll(TIMEOUT_SECONDS)
            except KafkaException:
                message = None
        if message is None or message.error():
            raise ForetypeError(f"Kafka: cannot look up {self._name}/{partition} to tell a replay")
        return message.offset() != mark.offset or mark.checksum in (None, _checksum(message))

    def _keep_checking(self) -> None:
        failing = self._metrics.failing.labels(f"kafka-{self._kind}")
        # A client of its own, whose requests do not queue behind the waiting fetches.
        with closing(self._connect()) as client:
            while not self._closing.is_set():
                try:
                    lag = self._lag(client)
                except KafkaException as error:
                    cause = error.args[0].str()
                    log.error("kafka-%s: cannot read topic %s: %s", self._kind, self._name, cause)
                    failing.set(1)
                else:
                    self._metrics.lag.labels(self._kind).set(lag)
                    failing.set(0)
                client.poll(0)  # hands over its log lines
                self._closing.wait(CHECK_SECONDS)

    def _lag(self, client: Consumer) -> int:
        """Returns how many messages of the whole topic the group has yet to store."""
        topic = client.list_topics(self._name, TIMEOUT_SECONDS).topics[self._name]
        if topic.error:
            raise KafkaException(topic.error)
        partitions = [TopicPartition(self._name, number) for number in topic.partitions]
        lag = 0
        for committed in client.committed(partitions, TIMEOUT_SECONDS):
            first, end = client.get_watermark_offsets(committed, TIMEOUT_SECONDS)
            lag += max(0, end - max(first, committed.offset))
        return lag


def search_topic(
    name: str, options: Mapping[str, str], reader: SearchReader, metrics: Metrics
) -> Topic[Search]:
    return Topic(name, options, "search", partial(read_searches, reader), metrics)


def product_topic(
    name: str, options: Mapping[str, str], reader: ProductReader, metrics: Metrics
) -> Topic[Change]:
    """Consumes products in a group of its own, so that neither rebalance waits for the other."""
    options = {**options, "group.id": options["group.id"] + "-products"}
    return Topic(name, options, "product", partial(_products, reader), metrics)


def _products(reader: ProductReader, message: Message, skipped: Counter[str]) -> list[Change]:
    return read_all(partial(read_product, reader, message.key()), [message.value()], skipped)


def _checksum(message: Message) -> int:
    parts = b"%d" % message.timestamp()[1], message.key() or b"", message.value() or b""
    return xxh32_intdigest(b" ".join(parts))
