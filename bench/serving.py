"""Ways of running and reaching a node."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

import yaml

from bench import programs, protocols, visitors
from bench.builds import build_store
from bench.corpus import Shop
from bench.inputs import MARKETS
from bench.load import full_load, steady_load, warm
from bench.programs import ALLOW_ORIGIN, NO_CACHE, TWO_CORES, Server
from bench.results import Figures
from bench.stores import Documents, scratch_copy

CACHED_RATE, UNCACHED_RATE = 15_000, 1_000
ASKED = protocols.Asked(products=4, market=MARKETS[0])

Measures = Iterator[tuple[str, Callable[[], Figures]]]
"""Each row's title and measure. What it needs stays up until the next one is asked for."""


def serving(shop: Shop, seconds: float) -> Measures:
    """The box's call with products and a market, under a blocklist, rules and overlays."""

    def load(server: Server, requests: Sequence[bytes], rate: int = 0) -> Figures:
        if rate:
            return asdict(steady_load(server.address, requests, seconds, rate))
        return asdict(full_load(server.address, requests, seconds))

    requests = protocols.box(shop.corpus.prefixes, ASKED)
    closing = [request.replace(b": keep-alive", b": close") for request in requests]
    with scratch_copy(shop.store) as store:
        store.hold(Documents(shop.corpus).everything)
        with programs.node(store.path, ALLOW_ORIGIN) as node:
            warm(node.address, requests)
            yield "Cache warm", partial(load, node, requests)
            yield f"Cache warm, at {CACHED_RATE:,}/s", partial(load, node, requests, CACHED_RATE)
            yield "Cache warm, a new connection each", partial(load, node, closing)
        with programs.node(store.path, ALLOW_ORIGIN, NO_CACHE) as node:
            yield "No cache", partial(load, node, requests)
            yield f"No cache, at {UNCACHED_RATE:,}/s", partial(load, node, requests, UNCACHED_RATE)
        options = ALLOW_ORIGIN, NO_CACHE, "--workers=2"
        with programs.node(store.path, *options, cores=TWO_CORES) as node:
            yield "No cache, two workers", partial(load, node, requests)


def forwarding(shop: Shop, seconds: float) -> Measures:
    """Two shards share the one core, and every request goes to the first."""
    corpus = shop.corpus
    addresses = [programs.free_address() for _ in range(2)]
    shards, built = corpus.folder / "shards.yaml", corpus.folder / "sharded"
    shards.write_text(yaml.safe_dump({"shards": [{"nodes": [str(each)]} for each in addresses]}))
    build_store(built, *shop.inputs, "--shards", shards, reuse=shop.reuse)
    with scratch_copy(built) as store, ExitStack() as nodes:
        store.hold(Documents(corpus).everything)
        for shard, address in enumerate(addresses):
            # Under full load, the usual timeout would drop the other shard's part of the work.
            options = NO_CACHE, "--shards", shards, "--shard", shard, "--shard-timeout=5"
            nodes.enter_context(programs.node(store.path, *options, address=address))

        def load(texts: Sequence[str]) -> Figures:
            return asdict(full_load(addresses[0], protocols.box(texts, ASKED), seconds))

        yield "No cache, half forwarded", partial(load, corpus.prefixes)
        yield "No cache, half forwarded, one typo", partial(load, visitors.mistyped(corpus.wanted))
