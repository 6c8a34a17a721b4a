"""Foretype beside its peers, on the same phrases and the same typing."""

from collections.abc import Collection
from dataclasses import asdict

from bench.corpus import Source
from bench.peers.completype import Completype
from bench.peers.lucene import Lucene
from bench.peers.meilisearch import Meilisearch
from bench.peers.opensearch import FuzzyOpenSearch, OpenSearch
from bench.peers.ours import Foretype, Nginx, UncachedForetype
from bench.peers.peer import LIGHT_RATE, Peer
from bench.peers.postgresql import PostgreSQL
from bench.peers.redis import Redis
from bench.results import Figures, Measured, Results, amount, gap, markdown, rows_of
from foretype_builder.evaluation.keystrokes import WAYS

SECTION = "peers"
PEERS: dict[str, type[Peer]] = {
    "nginx": Nginx,
    "foretype": Foretype,
    "uncached": UncachedForetype,
    "redis": Redis,
    "opensearch": OpenSearch,
    "fuzzy": FuzzyOpenSearch,
    "postgresql": PostgreSQL,
    "meilisearch": Meilisearch,
    "completype": Completype,
    "lucene": Lucene,
}
SAME_BUILD = UncachedForetype.name, FuzzyOpenSearch.name
"""Each is asked in another way than the peer before it."""


def measure(source: Source, names: Collection[str], seconds: int, results: Results) -> None:
    for name in filter(names.__contains__, PEERS):
        peer = PEERS[name](source, seconds)
        with results.measuring(SECTION, "full", name) as figures:
            figures["version"] = peer.version()
            if not isinstance(peer, Nginx):
                figures["build"] = asdict(peer.build())
            if seconds:
                figures |= peer.measure()


def in_order(measured: Measured) -> dict[str, Figures]:
    """By each peer's full name."""
    found = rows_of(measured, SECTION)
    return {peer.name: found[name] for name, peer in PEERS.items() if name in found}


def render(measured: Measured) -> str:
    compared, served, called, built = [], [], [], []
    for name, figures in in_order(measured).items():
        if "error" in figures:
            built.append([name, gap(figures)])
            continue
        loads = [figures.get(load) for load in ("full", "typos", "filtered")]
        rates = [amount(load["per_second"], "/s") if load else "" for load in loads]
        judged = (figures.get("quality", {}).get(way) for way in WAYS)
        scores = [f"{each['mrr']:.2f}, {each['success']:.0%}" if each else "" for each in judged]
        compared.append([name, *rates, *scores])
        if full := figures.get("full"):
            light = figures["light"]
            latencies = [amount(each, "ms") for each in (full["p99"], light["p50"], light["p99"])]
            failed = sum(load["failed"] for load in (*loads, light) if load)
            served.append([name, *latencies, f"{failed:,}"])
        if calls := figures.get("calls"):
            called.append([name, amount(calls["mean"], "µs"), amount(calls["p99"], "µs")])
        if (build := figures.get("build")) and name not in SAME_BUILD:
            costs = [amount(build["seconds"], "s"), amount(build["size"], "MB")]
            built.append([name, figures["version"], *costs])
    work = ["Prefixes", "With a typo", "With a filter", *(f"Quality, {way}" for way in WAYS)]
    percentiles = ["p99 at full load", f"p50 at {LIGHT_RATE}/s", f"p99 at {LIGHT_RATE}/s"]
    return (
        markdown("Requests on one core, and quality as MRR@10, success@10", ["", *work], compared)
        + markdown("Latency over HTTP", ["", *percentiles, "Failed"], served)
        + markdown("One call at a time, without HTTP", ["", "Mean", "p99"], called)
        + markdown("Builds", ["", "Version", "Build", "Size"], built)
    )
