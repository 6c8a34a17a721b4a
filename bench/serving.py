"""Ways of running and reaching a node."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

import yaml

from bench import programs, protocols, visitors
from bench.builds import build_store
from bench.corpus import Shop
from bench.inputs import MARKETS
from bench.load import full_load, steady_load, warm
from bench.programs import ALLOW_ORIGIN, NO_CACHE, TWO_CORES, Server
from bench.results import Figures
from bench.stores import Documents, scratch_copy
from foretype.cluster import Cluster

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
    shards, built = two_shards(corpus.folder), corpus.folder / "sharded"
    build_store(built, *shop.inputs, "--shards", shards, reuse=shop.reuse)
    with scratch_copy(built) as store:
        store.hold(Documents(corpus).everything)
        with shard_nodes(store.path, two_shards(corpus.folder)) as cluster:

            def load(texts: Sequence[str]) -> Figures:
                return asdict(full_load(cluster.shards[0][0], protocols.box(texts, ASKED), seconds))

            yield "No cache, half forwarded", partial(load, corpus.prefixes)
            typos = visitors.mistyped(corpus.wanted)
            yield "No cache, half forwarded, one typo", partial(load, typos)


def two_shards(folder: Path) -> Path:
    """Writes a shards.yaml, with ports that are free now."""
    file = folder / "shards.yaml"
    shards = [{"nodes": [str(programs.free_address())]} for _ in range(2)]
    file.write_text(yaml.safe_dump({"shards": shards}))
    return file


@contextmanager
def shard_nodes(store: Path, shards: Path) -> Iterator[Cluster]:
    cluster = Cluster.read(shards)
    with ExitStack() as nodes:
        # The first stops first, as it may still be asking the other after a load.
        for shard, (address,) in reversed([*enumerate(cluster.shards)]):
            # Under full load, the usual timeout would drop the other shard's part of the work.
            options = NO_CACHE, "--shards", shards, "--shard", shard, "--shard-timeout=5"
            nodes.enter_context(programs.node(store, *options, address=address))
        yield cluster
