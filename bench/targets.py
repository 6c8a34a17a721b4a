"""The measures behind the table of targets. Each is taken when a row first asks for it."""

import itertools
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial

from bench import programs, protocols, visitors
from bench.builds import Build
from bench.calls import Timing, time_calls
from bench.corpus import Source
from bench.load import Result, full_load, steady_load, warm
from bench.peers.completype import Completype
from bench.programs import ALLOW_ORIGIN, NO_CACHE, PATIENCE_SECONDS, Server, wait_until
from bench.results import Figures
from bench.stores import Documents, ScratchStore, scratch_copy
from foretype.index import Index
from foretype_node.query import PATH

SWAPS = 20
STEADY_RATE = 30_000
NEW_TRENDS_SECONDS = 2
MORE_THAN_A_CACHE_HOLDS = 400_000

Load = tuple[Server, Sequence[bytes]]


@dataclass
class Targets:
    source: Source
    seconds: int
    swap_seconds: float
    with_documents: bool

    @cached_property
    def build(self) -> Build:
        return self.source.build(again=True)

    @cached_property
    def completype(self) -> Completype:
        return Completype(self.source, self.seconds)

    @cached_property
    def documents(self) -> Documents:
        return Documents(self.source.full)

    @cached_property
    def requests(self) -> list[bytes]:
        return visitors.requests(self.source.full.prefixes)

    @cached_property
    def box_requests(self) -> list[bytes]:
        return protocols.box(self.source.full.prefixes)

    def on_nginx(self, requests: Sequence[bytes]) -> Result:
        with programs.nginx() as server:
            return _told("nginx", full_load(server.address, requests, self.seconds))

    def beside_nginx(self, requests: Sequence[bytes], *options: str) -> Figures:
        with programs.nginx() as nginx, self._node(requests, *options) as node:
            return self._in_turns((node, requests), (nginx, requests))

    def beside_box(self, requests: Sequence[bytes], *options: str) -> Figures:
        box = self.box_requests
        with self._node(requests, *options) as node, self._node(box, *options) as other:
            return self._in_turns((node, requests), (other, box))

    def across_swaps(self, rate: int, documents: Mapping[str, bytes] | None = None) -> Result:
        """The box's calls go on until the node has answered from each of the new versions."""
        load, requests = partial(steady_load, rate=rate), self.box_requests
        with self._store(documents) as store, programs.node(store.path, ALLOW_ORIGIN) as server:
            versions = [store.copy_version() for _ in range(SWAPS)]

            def swap() -> None:
                time.sleep(1)
                for version in versions:
                    store.serve(version)
                    time.sleep(self.swap_seconds)
                    wait_until(partial(_serves, server, version), "a swap", pause=0.2)

            warm(server.address, requests)
            result = load(server.address, requests, SWAPS * PATIENCE_SECONDS, during=swap)
        return _told(f"node, {SWAPS} swaps", result)

    def under_changing_trends(self) -> Result:
        first, *later = map(self.documents.trends, range(self.seconds // NEW_TRENDS_SECONDS + 2))
        with self._store(first) as store, programs.node(store.path) as server:

            def change() -> None:
                for trends in later:
                    store.hold(self._documents_with(trends))
                    time.sleep(NEW_TRENDS_SECONDS)

            warm(server.address, self.requests)
            result = full_load(server.address, self.requests, PATIENCE_SECONDS, during=change)
        return _told("node, changing trends", result)

    def memory_with_full_cache(self) -> int:
        """A parameter that means nothing makes each request new to the cache."""
        texts = itertools.cycle(self.source.full.prefixes)
        with self._store() as store, programs.node(store.path) as server:
            peak = 0
            for start in range(0, MORE_THAN_A_CACHE_HOLDS, visitors.PREFIXES):
                requests = [
                    visitors.request(f"GET {PATH}?{visitors.query_string(next(texts))}&_={number}")
                    for number in range(start, start + visitors.PREFIXES)
                ]
                warm(server.address, requests)
                peak = max(peak, server.worker_memory())
            return peak

    def first_answer(self) -> float:
        """It includes the node's copy of the version."""
        with self._store() as store:
            started = time.perf_counter()
            with programs.node(store.path) as server:
                server.get(f"{PATH}?q=new")
                return time.perf_counter() - started

    def suggest(self) -> Timing:
        with self._store() as store:
            index = Index.open(store.path)
            return time_calls(index.suggest, self.source.full.prefixes, self.seconds)

    def _in_turns(self, ours: Load, theirs: Load) -> Figures:
        """A second each, again and again: a shared machine's speed changes within a minute."""
        figures = {"ours": 0.0, "theirs": 0.0, "failed": 0}
        for turn in range(self.seconds):
            for name, (server, requests) in ("ours", ours), ("theirs", theirs):
                first = turn * len(requests) // self.seconds
                rotated = [*requests[first:], *requests[:first]]
                result = _told(name, full_load(server.address, rotated, 1))
                figures[name] += result.per_second / self.seconds
                figures["failed"] += result.failed
        return figures

    @contextmanager
    def _node(self, requests: Sequence[bytes], *options: str) -> Iterator[Server]:
        with self._store() as store, programs.node(store.path, ALLOW_ORIGIN, *options) as server:
            warm(server.address, requests[:1000] if NO_CACHE in options else requests)
            yield server

    @contextmanager
    def _store(self, documents: Mapping[str, bytes] | None = None) -> Iterator[ScratchStore]:
        with scratch_copy(self.source.store) as store:
            store.hold(self._documents_with(documents or {}))
            yield store

    def _documents_with(self, others: Mapping[str, bytes]) -> dict[str, bytes]:
        return {**(self.documents.everything if self.with_documents else {}), **others}


def _serves(server: Server, version: str) -> bool:
    return server.get(f"{PATH}?q=")[0].getheader("foretype-version") == version


def _told(name: str, result: Result) -> Result:
    print(f"  {name}: {result}", file=sys.stderr)
    return result
