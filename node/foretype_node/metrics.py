"""A node's figures. Each worker counts in shared memory, and any of them can report for all."""

import ctypes
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from foretype.index import Index
from foretype.native import IS_COMPILED

BUCKETS = (1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.1, 0.25, 1.0)
SUMS = {
    "cache_hits": "Suggest calls answered from the response cache.",
    "empty_answers": "Answers with no suggestion.",
    "degraded_answers": "Answers given without a shard that they needed.",
    "forwarded_requests": "Suggest calls that needed another node.",
    "overlay_evictions": "Cached answers dropped because an overlay may have changed them.",
    "worker_restarts": "Workers that died and were replaced.",
}
# Every worker meets the same event, so adding these up would count it several times.
EVENTS = {
    "swaps": "Times that a version, blocklist or set of rules was taken into use.",
    "overlay_updates": "Times that trends or catalogue changes were taken into use.",
    "failed_loads": "Versions, blocklists, rules and overlays that could not be used.",
}
OVERLAY_PARTS = "trends", "added_products", "removed_products"
ERRORS_BY_STATUS = {"400": "bad_requests", "500": "faults", "503": "not_ready"}


class Tally(ctypes.Structure):
    """One worker's figures. It alone writes them, and its replacement carries them on."""

    _fields_ = (
        *(
            (name, ctypes.c_uint64)
            for name in (*SUMS, *EVENTS, *ERRORS_BY_STATUS.values(), *OVERLAY_PARTS)
        ),
        ("not_modified", ctypes.c_uint64),
        ("durations", ctypes.c_uint64 * (len(BUCKETS) + 1)),
        ("seconds", ctypes.c_double),
        ("shard", ctypes.c_uint32),
        ("of_shards", ctypes.c_uint32),  # 0 on a node that serves them all
        ("cache_bytes", ctypes.c_uint64),
        ("version", ctypes.c_char * 256),
        ("version_created", ctypes.c_double),
        ("store_read", ctypes.c_double),
        ("starved", ctypes.c_bool),  # of file descriptors
    )

    def note_served(self, index: Index) -> None:
        manifest, added = index.snapshot.manifest, index.changes.added
        self.trends = index.trends.snapshot.manifest.phrases if index.trends else 0
        self.added_products = added.manifest.phrases if added else 0
        self.removed_products = len(index.changes.removed_ids - index.changes.names.keys())
        self.version_created = manifest.created
        self.version = manifest.version.encode()


class Report(Collector):
    def __init__(self, tallies: Sequence[Tally], ready: bool, problems: dict[str, str]) -> None:
        # Copies, so that the figures agree with each other while the workers count on.
        self._tallies = [Tally.from_buffer_copy(tally) for tally in tallies]
        self._ready = ready
        self._problems = problems

    def collect(self) -> Iterator[Metric]:
        yield from self._traffic()
        for name, meaning in SUMS.items():
            yield CounterMetricFamily(f"foretype_{name}", meaning, self._sum(name))
        for name, meaning in EVENTS.items():
            most = max(getattr(tally, name) for tally in self._tallies)
            yield CounterMetricFamily(f"foretype_{name}", meaning, most)
        yield from self._state()

    def _traffic(self) -> Iterator[Metric]:
        durations = [sum(each) for each in zip(*(t.durations for t in self._tallies), strict=True)]
        durations[0] += self._sum("cache_hits")
        counts = {status: self._sum(name) for status, name in ERRORS_BY_STATUS.items()}
        answered, not_modified = sum(durations), self._sum("not_modified")
        durations[0] += sum(counts.values())
        counts |= {"200": answered - not_modified, "304": not_modified}

        requests = CounterMetricFamily("foretype_requests", "Suggest calls.", labels=["status"])
        for status in sorted(counts):
            requests.add_metric([status], counts[status])
        yield requests
        yield HistogramMetricFamily(
            "foretype_request_duration_seconds",
            "Time in the handler. Cache hits and errors count in the first bucket.",
            list(zip([*map(str, BUCKETS), "+Inf"], accumulate(durations), strict=True)),
            self._sum("seconds"),
        )

    def _state(self) -> Iterator[Metric]:
        now = time.time()
        yield _gauge("ready", "1 while /readyz answers 200.", self._ready)
        yield _gauge("compiled", "0 if the engine runs as Python, many times slower.", IS_COMPILED)
        yield _gauge("workers", "Worker processes.", len(self._tallies))
        yield _gauge("cache_bytes", "Memory in response caches.", self._sum("cache_bytes"))
        if (first := self._tallies[0]).of_shards:
            shard = GaugeMetricFamily("foretype_shard", "What it serves.", labels=["shard", "of"])
            shard.add_metric([str(first.shard), str(first.of_shards)], 1)
            yield shard
        last_read = min(tally.store_read for tally in self._tallies)
        yield _gauge("store_read_age_seconds", "Time since the store answered.", now - last_read)

        if serving := [tally for tally in self._tallies if tally.version]:
            built = min(tally.version_created for tally in serving)
            yield _gauge("version_age_seconds", "Time since the version was built.", now - built)
        versions = GaugeMetricFamily(
            "foretype_version_info", "Workers that serve this version.", labels=["version"]
        )
        for version, workers in Counter(tally.version.decode() for tally in serving).items():
            versions.add_metric([version], workers)
        yield versions

        overlay = GaugeMetricFamily(
            "foretype_overlay_size", "What is laid over the version now.", labels=["part"]
        )
        for part in OVERLAY_PARTS:
            overlay.add_metric([part], max(getattr(tally, part) for tally in self._tallies))
        yield overlay

        problems = GaugeMetricFamily(
            "foretype_problem", "What the node cannot read or use now.", labels=["part", "reason"]
        )
        for part, reason in self._problems.items():
            problems.add_metric([part, reason], 1)
        yield problems

    def _sum(self, name: str) -> float:
        return float(sum(getattr(tally, name) for tally in self._tallies))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"foretype_{name}", meaning, value)
