"""The ways in, each with no cache. Each opens a store and gives a function to time with."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from time import perf_counter

from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.types import ASGIApp, Message

from bench import programs, protocols, visitors
from bench.calls import time_calls
from bench.features import PLAIN, Feature
from bench.load import full_load
from bench.programs import ALLOW_ORIGIN, FORETYPE, NO_CACHE, PATIENCE_SECONDS, SERVER_CORE
from bench.protocols import Asked
from bench.results import Figures
from foretype.errors import ForetypeError
from foretype.index import Index
from foretype_node.app import create_app
from foretype_node.query import PATH

CHECKED = 100
MOUNT = "/search"

Timer = Callable[[Feature, Sequence[str]], Figures]
Interface = Callable[[Path, float], AbstractContextManager[Timer]]


@contextmanager
def library(store: Path, seconds: float) -> Iterator[Timer]:
    index = Index.open(store)

    def timer(feature: Feature, texts: Sequence[str]) -> Figures:
        call, checked = _call_on(index, feature.asked), texts[-CHECKED:]
        answered = sum(bool(call(text)) for text in checked) / len(checked)
        return asdict(time_calls(call, texts, seconds)) | {"answered": answered}

    yield timer


def _call_on(index: Index, asked: Asked) -> Callable[[str], object]:
    filters, market = asked.filters, asked.market
    if asked.products:
        return lambda text: [
            *index.suggest(text, market=market),
            *index.products(text, asked.products, market=market),
        ]
    call = index.explain if asked.detail else index.suggest
    return partial(call, filters=filters, market=market) if filters or market else call


@contextmanager
def command_line(store: Path, seconds: float) -> Iterator[Timer]:
    """One run for each feature, as nearly all of its time is in starting."""

    def timer(feature: Feature, texts: Sequence[str]) -> Figures:
        asked = feature.asked
        options = [f"--store={store}", *(f"--filter={each}" for each in asked.filters)]
        options += ["--explain"] * asked.detail + [f"--market={asked.market}"] * bool(asked.market)
        options += ["--products", f"--limit={asked.products}"] * bool(asked.products)
        started = perf_counter()
        programs.output_of(
            programs.pinned(SERVER_CORE, FORETYPE, "suggest", *options, "--", texts[0])
        )
        return {"mean": perf_counter() - started}

    yield timer


@contextmanager
def mounted_app(store: Path, seconds: float) -> Iterator[Timer]:
    """Called as a server would call it, through another Starlette app's router."""
    app = create_app(store, cache_mb=0, cache_dir=store.with_name("cache"))
    host, lifespan = Starlette(routes=[Mount(MOUNT, app)]), AsyncExitStack()

    async def start() -> None:
        await lifespan.enter_async_context(app.router.lifespan_context(app))
        async with asyncio.timeout(PATIENCE_SECONDS):
            while _status(host, "/readyz", "") != 200:
                await asyncio.sleep(0.05)

    async def timer(feature: Feature, texts: Sequence[str]) -> Figures:
        def call(query_string: str) -> None:
            if (status := _status(host, PATH, query_string)) != 200:
                raise ForetypeError(f"the app gave {status} for {query_string}")

        parameters = "" if feature.title == PLAIN else feature.asked.box_parameters()
        query_strings = [visitors.query_string(text) + parameters for text in texts]
        return asdict(time_calls(call, query_strings, seconds))

    with asyncio.Runner() as runner:
        try:
            runner.run(start())
            yield lambda feature, texts: runner.run(timer(feature, texts))
        finally:
            runner.run(lifespan.aclose())


@contextmanager
def _node(
    requests_for: Callable[[Feature, Sequence[str]], list[bytes]], store: Path, seconds: float
) -> Iterator[Timer]:
    options = NO_CACHE, ALLOW_ORIGIN, "--compat=algolia", "--compat=opensearch"
    with programs.node(store, *options) as server:

        def timer(feature: Feature, texts: Sequence[str]) -> Figures:
            if not (requests := requests_for(feature, texts)):
                return {}
            result = full_load(server.address, requests, seconds)
            server.answers()  # what is still queued must not count against the next feature
            return asdict(result) | {"mean": 1 / result.per_second}

        yield timer


def _box_requests(feature: Feature, texts: Sequence[str]) -> list[bytes]:
    if feature.title == PLAIN:
        return visitors.requests(texts)
    return protocols.box(texts, feature.asked)


box = partial(_node, _box_requests)
algolia = partial(_node, lambda feature, texts: protocols.algolia(texts, feature.asked))
opensearch = partial(_node, lambda feature, texts: protocols.opensearch(texts, feature.asked))


def _status(app: ASGIApp, path: str, query_string: str) -> int | None:
    """A suggest call waits for nothing, so one step of the coroutine is all of it."""
    sent: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request"}

    async def send(message: Message) -> None:
        sent.append(message)

    scope = {
        "type": "http",
        "method": "GET",
        "path": MOUNT + path,
        "query_string": query_string.encode(),
        "headers": [(b"host", b"localhost")],
    }
    with suppress(StopIteration):
        app(scope, receive, send).__await__().send(None)
    return sent[0]["status"] if sent else None
