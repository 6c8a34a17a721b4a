"""How long the console's pages take on a shop, and blocks on their way to a node."""

import os
import secrets
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import pyarrow as pa

from bench import programs
from bench.blocks import as_terms, block_at_once, many_of, suggests, wait_until_hidden
from bench.corpus import Shop
from bench.programs import FORETYPE, Server, wait_until
from bench.results import Figures
from bench.serving import Measures
from bench.stores import Documents, scratch_copy
from foretype.store import open_store
from foretype_builder.live.history import SEARCHES, History
from foretype_builder.live.upkeep import FULL_ROWS
from foretype_builder.reading.dates import DAY_SECONDS

DAYS, MOST_SEARCHES_A_DAY = 30, 1_000_000
TRIALS = 7
PATIENCE = 600
REVIEW = "/versions/review?version={}"
PAGES = (
    "/?q=sa",
    "/?q=sa&why=never+searched",
    "/blocklist",
    "/blocklist?q=an",
    "/blocklist/new?text=san",
    "/rules",
    "/rules/new?rule=boost&text=san+jose",
    "/rules/file",
    "/trends",
    "/versions",
    REVIEW,
    "/figures",
    "/history",
)


def pages(shop: Shop, seconds: float) -> Measures:
    documents = Documents(shop.corpus)
    with scratch_copy(shop.store) as store:
        store.hold(documents.rules | documents.trends())
        opened = open_store(store.path)
        snapshot = opened.snapshot(previous := opened.live())
        store.serve(store.copy_version())
        texts = [
            text for text, _ in snapshot.popular(min(shop.corpus.size // 2, MOST_SEARCHES_A_DAY))
        ]
        _add_history(store.path, texts)
        terms = as_terms(texts)
        address, password = programs.free_address(), secrets.token_hex()
        console = [FORETYPE, "console", f"--store={store.path}", f"--port={address.port}"]
        env = os.environ | {"FORETYPE_CONSOLE_PASSWORD": password}
        with programs.node(store.path) as node:
            yield (
                "From `block add` of a large list until a node hides it",
                lambda: _summed_up([block_at_once(store.path, node, many_of(terms))]),
            )
            with (
                programs.running(console, address, lambda s: s.answers("/login"), env=env),
                httpx.Client(base_url=f"http://{address}", timeout=180, trust_env=False) as client,
            ):
                client.headers["origin"] = f"http://{address}"
                client.post("/login", data={"password": password})
                yield from _visits(client, previous)
                shown = islice(filter(partial(suggests, node), terms), TRIALS)
                block = partial(_block, client, node)
                yield "From saving a block until a node hides it", partial(_timed, block, shown)


def _timed[Case](trial: Callable[[Case], object], cases: Iterable[Case]) -> Figures:
    taken = []
    for case in cases:
        started = time.perf_counter()
        trial(case)
        taken.append(time.perf_counter() - started)
    return _summed_up(taken)


def _summed_up(taken: list[float]) -> Figures:
    return {"median": median(taken), "slowest": max(taken)}


def _block(client: httpx.Client, node: Server, text: str) -> None:
    client.post("/blocklist/new", data={"text": text})
    wait_until_hidden(node, text)


def _visits(client: httpx.Client, previous: str) -> Measures:
    def get(path: str) -> str:
        return client.get(path).raise_for_status().text

    def settle(path: str) -> None:
        wait_until(lambda: "data-pending" not in get(path), path, 0.5, PATIENCE)

    def save(path: str, number: int) -> None:
        form = {"text": f"new {number}", "rule": "bury"}
        client.post(path, data=form, follow_redirects=True).raise_for_status()

    for page in "/figures", REVIEW:
        yield f"`{page}`, until first filled in", partial(_timed, settle, [page.format(previous)])
    for page in PAGES:
        yield f"`{page}`", partial(_timed, get, [page.format(previous)] * TRIALS)
    for path in "/blocklist/new", "/rules/new", "/blocklist/remove":
        yield (
            f"`POST {path}` and the next page",
            partial(_timed, partial(save, path), range(TRIALS)),
        )


def _add_history(location: Path, texts: list[str]) -> None:
    """Each day has as many searches as there are texts."""
    random, searches = np.random.default_rng(1), len(texts)
    history, queries = History(f"{location}-history", "secret"), pa.array(texts)
    today = int(time.time()) // DAY_SECONDS
    for day in range(today - DAYS + 1, today + 1):
        for start in range(0, searches, FULL_ROWS):
            size = min(FULL_ROWS, searches - start)
            is_typed = random.random(size) < 0.6
            columns = {
                # Each tenfold of ranks is as likely as the next, as under Zipf's law.
                "query": queries.take((len(texts) ** random.random(size)).astype(np.int64) - 1),
                "client_id": random.integers(searches, size=size, dtype=np.uint64),
                "timestamp": np.full(size, day * DAY_SECONDS),
                "results": (random.random(size) < 0.9).astype(np.int8),
                "count": np.ones(size, np.int64),
                "typed_length": random.integers(1, 9, size),
                "pick_position": pa.array(random.integers(1, 9, size), mask=is_typed),
                "pick_match": pa.array(np.full(size, "start"), mask=is_typed),
            }
            filled = [columns.get(name, pa.nulls(size)) for name in SEARCHES.names]
            parts = history.write(pa.table(filled, SEARCHES.names).cast(SEARCHES), 1)
            history.update(lambda ledger, parts=parts: ledger.parts.extend(parts))  # type: ignore[misc]
