"""Ways of running and reaching a node, and the command line's start-up."""

import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from time import perf_counter

import yaml

from bench import programs, visitors
from bench.builds import build_store
from bench.corpus import Corpus
from bench.load import full_load, steady_load, warm
from bench.programs import ALLOW_ORIGIN, FORETYPE, NO_CACHE, SERVER_CORE, TWO_CORES, Server, pinned
from bench.results import Figures
from bench.stores import Documents, scratch_copy

CACHED_RATE, UNCACHED_RATE = 30_000, 1_000
STARTS = 3

Measures = Iterator[tuple[str, Callable[[], Figures]]]
"""Each row's title and measure. What it needs stays up until the next one is asked for."""


def serving(corpus: Corpus, seconds: float) -> Measures:
    def load(server: Server, requests: Sequence[bytes], rate: int = 0) -> Figures:
        if rate:
            return asdict(steady_load(server.address, requests, seconds, rate))
        return asdict(full_load(server.address, requests, seconds))

    plain = visitors.requests(corpus.prefixes)
    browser = visitors.requests(corpus.prefixes, headers=visitors.as_browser)
    closing = visitors.requests(corpus.prefixes, headers=lambda _: ["Connection: close"])
    with scratch_copy(corpus.store) as store:
        with programs.node(store.path, ALLOW_ORIGIN) as node:
            warm(node.address, plain)
            yield "Cache warm", partial(load, node, plain)
            yield "Cache warm, a browser's headers", partial(load, node, browser)
            yield "Cache warm, a new connection each", partial(load, node, closing)
            yield f"Cache warm, at {CACHED_RATE:,}/s", partial(load, node, plain, CACHED_RATE)
        with programs.node(store.path, NO_CACHE) as node:
            yield "No cache", partial(load, node, plain)
        with programs.node(store.path, NO_CACHE, "--workers=2", cores=TWO_CORES) as node:
            yield "No cache, two workers", partial(load, node, plain)
        store.hold(Documents(corpus).everything)
        with programs.node(store.path, NO_CACHE) as node:
            title = f"No cache, blocklist, rules and overlays, at {UNCACHED_RATE:,}/s"
            yield title, partial(load, node, plain, UNCACHED_RATE)


def forwarding(corpus: Corpus, seconds: float) -> Measures:
    """Two shards share the one core, and every request goes to the first."""
    addresses = [programs.free_address() for _ in range(2)]
    shards, built = corpus.folder / "shards.yaml", corpus.folder / "sharded"
    shards.write_text(yaml.safe_dump({"shards": [{"nodes": [str(each)]} for each in addresses]}))
    build_store(built, *corpus.inputs, "--shards", shards)
    with scratch_copy(built) as store, ExitStack() as nodes:
        for shard, address in enumerate(addresses):
            # Under full load, the usual timeout would drop the other shard's part of the work.
            options = NO_CACHE, "--shards", shards, "--shard", shard, "--shard-timeout=5"
            nodes.enter_context(programs.node(store.path, *options, address=address))

        def load(texts: Sequence[str]) -> Figures:
            return asdict(full_load(addresses[0], visitors.requests(texts), seconds))

        yield "No cache, half forwarded", partial(load, corpus.prefixes)
        yield "No cache, half forwarded, one typo", partial(load, visitors.mistyped(corpus.wanted))


def start_up(corpus: Corpus, seconds: float) -> Measures:
    def median(*command: object) -> Figures:
        taken = []
        for _ in range(STARTS):
            started = perf_counter()
            programs.output_of(pinned(SERVER_CORE, *command))
            taken.append(perf_counter() - started)
        return {"seconds": statistics.median(taken)}

    def serve() -> Figures:
        with scratch_copy(store) as copy:
            started = perf_counter()
            with programs.node(copy.path):
                return {"seconds": perf_counter() - started}

    store = corpus.store
    suggest = FORETYPE, "suggest", "--store", store, "--", corpus.prefixes[0]
    yield "Python alone", partial(median, sys.executable, "-c", "")
    yield "`foretype --help`", partial(median, FORETYPE, "--help")
    yield "`foretype suggest`", partial(median, *suggest)
    yield "`foretype serve`, until ready", serve
