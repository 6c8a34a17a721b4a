"""A node's /metrics, read back for people."""

import math
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from foretype.native import UNCOMPILED
from foretype.wording import duration

TIMEOUT_SECONDS = 2
COLUMNS = (
    "VERSION",
    "AGE",
    "REQUESTS",
    "P50",
    "P99",
    "CACHED",
    "EMPTY",
    "FAILED LOADS",
    "STORE READ",
)


@dataclass(frozen=True)
class NodeStatus:
    address: str
    samples: list[Sample] = field(default_factory=list)
    failure: str | None = None

    @property
    def versions(self) -> list[str]:
        """The versions that it serves: two, while its workers are in the middle of a swap."""
        return [sample.labels["version"] for sample in self._samples("version_info")]

    @property
    def problems(self) -> list[str]:
        if self.failure:
            return [self.failure]
        problems = [sample.labels["reason"] for sample in self._samples("problem")]
        return problems + [f"runs {UNCOMPILED}" for s in self._samples("compiled") if not s.value]

    @property
    def shard(self) -> int | None:
        """The shard that it serves. None if it serves all of them, or does not answer."""
        return next((int(sample.labels["shard"]) for sample in self._samples("shard")), None)

    def serves(self, shard: int) -> bool:
        return bool(self._total("ready")) and self.shard in (None, shard)

    def state(self, expected: str | None) -> str:
        if self.failure:
            return "down"
        if not self._total("ready"):
            return "not ready"
        return "ready" if self.versions == [expected] else "lags"

    def cells(self) -> list[str]:
        """One for each of COLUMNS. Counts and shares are since the node started."""
        if self.failure:
            return ["-"] * len(COLUMNS)
        requests = self._total("requests_total")
        return [
            ", ".join(self.versions) or "-",
            duration(self._total("version_age_seconds")) if self.versions else "-",
            f"{requests:,.0f}",
            self._latency(0.5),
            self._latency(0.99),
            f"{self._total('cache_hits_total') / requests:.0%}" if requests else "-",
            f"{self._total('empty_answers_total') / requests:.0%}" if requests else "-",
            f"{self._total('failed_loads_total'):.0f}",
            f"{duration(self._total('store_read_age_seconds'))} ago",
        ]

    def _latency(self, quantile: float) -> str:
        """The bound of the histogram's bucket in which that quantile lies."""
        count = self._total("request_duration_seconds_count")
        buckets = self._samples("request_duration_seconds_bucket")
        bounds = [float(s.labels["le"]) for s in buckets if count and s.value >= quantile * count]
        if not bounds:
            return "-"
        if min(bounds) == math.inf:
            return f">{float(buckets[-2].labels['le']) * 1000:g} ms"
        return f"<{min(bounds) * 1000:g} ms"

    def _samples(self, name: str) -> list[Sample]:
        return [sample for sample in self.samples if sample.name == f"foretype_{name}"]

    def _total(self, name: str) -> float:
        return sum(sample.value for sample in self._samples(name))


def read_status(address: str) -> NodeStatus:
    base = address if address.startswith(("http://", "https://")) else f"http://{address}"
    direct = build_opener(ProxyHandler({}))
    try:
        with direct.open(f"{base.rstrip('/')}/metrics", timeout=TIMEOUT_SECONDS) as reply:
            families = text_string_to_metric_families(reply.read().decode())
            return NodeStatus(address, [s for family in families for s in family.samples])
    except (OSError, HTTPException, ValueError) as error:
        return NodeStatus(address, failure=f"no metrics: {getattr(error, 'reason', error)}")
