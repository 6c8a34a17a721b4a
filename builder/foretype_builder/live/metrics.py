"""What the worker counts, for Prometheus."""

from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.stored = Counter(
            "foretype_live_stored", "Searches added to the history.", registry=self.registry
        )
        self.trends = Gauge("foretype_live_trends", "Trends found.", registry=self.registry)
        self.failing = Gauge(
            "foretype_live_failing", "1 if a step last failed.", ["step"], registry=self.registry
        )
        self.clock_offset = Gauge(
            "foretype_live_clock_offset_seconds",
            "How far this machine's clock is behind the store's.",
            registry=self.registry,
        )
        self.lag = Gauge(
            "foretype_live_kafka_lag", "Messages not stored yet.", ["kind"], registry=self.registry
        )
        self._accepted = Counter(
            "foretype_live_accepted", "Events taken.", ["kind"], registry=self.registry
        )
        self._skipped = Counter(
            "foretype_live_skipped", "Events not taken.", ["kind", "reason"], registry=self.registry
        )

    def count(self, kind: str, accepted: int, skipped: Mapping[str, int]) -> None:
        self._accepted.labels(kind).inc(accepted)
        for reason, events in skipped.items():
            self._skipped.labels(kind, reason).inc(events)
