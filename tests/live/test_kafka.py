"""Real workers against librdkafka's mock cluster, over TCP on 127.0.0.1."""

import json
import signal
import sys
import time

import pytest

from foretype import Index
from tests.live.site import Live, counts_of, searches
from tests.support.processes import free_port, wait_until

kafka = pytest.importorskip("confluent_kafka")

PARTITIONS = 4
QUICK = "--kafka-option=session.timeout.ms=3000", "--kafka-option=heartbeat.interval.ms=300"


class Cluster:
    def __init__(self):
        self._producer = kafka.Producer({"test.mock.num.brokers": 3, "log_level": 3})
        brokers = self._producer.list_topics("searches", 20).brokers.values()
        self._producer.list_topics("products", 20)
        self.brokers = ",".join(f"{broker.host}:{broker.port}" for broker in brokers)
        self.options = "--kafka", self.brokers, "--search-topic", "searches", *QUICK

    def send(self, values, topic="searches", key=None, timestamp=0):
        for number, value in enumerate(values):
            data = json.dumps(value) if isinstance(value, dict) else value
            self._producer.produce(
                topic, data, key, number % PARTITIONS if key is None else -1, timestamp=timestamp
            )
        assert self._producer.flush(20) == 0

    def close(self):
        del self._producer  # the brokers live in it

    def committed(self, group):
        consumer = kafka.Consumer({"bootstrap.servers": self.brokers, "group.id": group})
        partitions = [kafka.TopicPartition("searches", number) for number in range(PARTITIONS)]
        offsets = [max(each.offset, 0) for each in consumer.committed(partitions, 20)]
        consumer.close()
        return sum(offsets)


@pytest.fixture
def cluster():
    return Cluster()


def test_searches_and_products_are_suggested_and_bad_messages_stall_nothing(cluster, tmp_path):
    store, settings = tmp_path / "store", tmp_path / "kafka.properties"
    settings.write_text("# ours\r\ngroup.id = shop\r\n\r\nsecurity.protocol=plaintext\r\n")
    bad = [b"\xff", b"{broken", b"x" * 500_000, None, {"user_query": 3}]
    [event] = map(json.dumps, searches("wrapped", 1))
    bad += [b"\0\0\0\0\7" + event.encode(), json.dumps(event), b"\0\x0ewrapped\x12visitor-1"]
    cluster.send([*bad, "bare query", '"bare query"', '"a" b', *searches("eclipse", 9)])
    cluster.send(["\ufeff" + json.dumps([*searches("eclipse", range(9, 12)), 7]), "[sale] shoes"])
    cluster.send([{"name": "Eclair"}, b"{broken"], "products", key="1")
    with Live(
        store, *cluster.options, "--product-topic=products", "--kafka-config", settings
    ) as live:
        wait_until(lambda: Index.open(store).suggest("ecl") == ["eclipse", "Eclair"], 60)
        cluster.send([None], "products", key='{"id":1}')
        cluster.send([None], "products", key=b"\0\0\0\1")
        wait_until(lambda: Index.open(store).suggest("ecl") == ["eclipse"], 30)
        wait_until(lambda: cluster.committed("shop") == 22)
        bare = {"bare query": 2, '"a" b': 1, "[sale] shoes": 1}
        assert counts_of(f"{store}-history") == {"eclipse": 12, **bare}
        wait_until(lambda: live.metric("foretype_live_skipped_total") == 11)
        assert live.stop() == 0


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_around_storing_loses_and_doubles_nothing(cluster, tmp_path, moment):
    store, options = tmp_path / "store", (*cluster.options, "--kafka-option=group.id=shop")
    with Live(
        store, *options, program=(sys.executable, "-m", "tests.live.dying_worker", moment)
    ) as w:
        cluster.send(["lamp"] * 100)
        assert w.popen.wait(60) == -signal.SIGKILL
    assert cluster.committed("shop") == 0
    assert bool(counts_of(f"{store}-history")) == (moment == "after")
    with Live(store, *options):
        wait_until(lambda: cluster.committed("shop") == 100, 60)
    assert counts_of(f"{store}-history") == {"lamp": 100}


def test_two_workers_share_a_topic(cluster, tmp_path):
    store, sent = tmp_path / "store", []

    def both_have_partitions():
        before = [worker.metric("foretype_live_accepted_total") for worker in workers]
        cluster.send(["probe"] * PARTITIONS)
        sent.append(PARTITIONS)
        wait_until(lambda: counts_of(f"{store}-history")["probe"] >= sum(sent), 60)
        after = [worker.metric("foretype_live_accepted_total") for worker in workers]
        return all(a > b for a, b in zip(after, before, strict=True))

    with Live(store, *cluster.options) as first, Live(store, *cluster.options) as second:
        workers = first, second
        wait_until(both_have_partitions, 90)
        cluster.send(searches("eclipse", 10))  # too few for either alone
        wait_until(lambda: Index.open(store).suggest("ecl") == ["eclipse"], 60)
    assert counts_of(f"{store}-history") == {"probe": sum(sent), "eclipse": 10}


@pytest.mark.parametrize("more", [3, 30])
def test_a_topic_made_anew_is_read_whatever_its_timestamps(tmp_path, more):
    store, now = tmp_path / "store", int(time.time() * 1000)
    for query, count, timestamp in ("old", 8, now), ("new", more, now - 3_600_000):
        cluster = Cluster()
        cluster.send([query] * count, timestamp=timestamp)
        with Live(store, *cluster.options, "--kafka-option=group.id=shop"):
            wait_until(lambda: cluster.committed("shop") == count, 60)  # noqa: B023
    assert counts_of(f"{store}-history") == {"old": 8, "new": more}


def test_the_lag_and_a_lost_broker_are_reported(cluster, tmp_path):
    lag, failing = "foretype_live_kafka_lag", 'foretype_live_failing{step="kafka-search"}'
    with Live(tmp_path / "store", *cluster.options, "--history", tmp_path / "history") as live:
        (tmp_path / "history" / "days").touch()  # so that nothing can be stored
        cluster.send(["lamp"] * 7)
        wait_until(lambda: live.metric(lag) == 7, 60)
        (tmp_path / "history" / "days").unlink()
        wait_until(lambda: live.metric(lag) == 0, 60)
        assert live.metric(failing) == 0
        cluster.close()
        wait_until(lambda: live.metric(failing) == 1, 60)


def test_with_no_broker_the_log_says_so_once_and_http_still_works(tmp_path):
    store = tmp_path / "store"
    with Live(store, f"--kafka=127.0.0.1:{free_port()}", "--search-topic=searches") as live:
        wait_until(lambda: live.metric("foretype_live_failing"))
        live.post(searches("lamp", 1))
        wait_until(lambda: counts_of(f"{store}-history"))
        assert live.stop() == 0
        assert live.log.count("cannot read topic searches") == 1
        assert live.log.count("Connection refused") == 1
        assert len(live.log.splitlines()) < 8
