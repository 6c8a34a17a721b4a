"""python -m bench console: how long each of the console's pages takes on a large shop."""

import os
import secrets
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
import httpx
import numpy as np
import psutil
import pyarrow as pa

from bench import programs
from bench.programs import FORETYPE, output_of, wait_until
from foretype.store import open_store
from foretype_builder.live.history import SEARCHES, History
from foretype_builder.live.upkeep import FULL_ROWS
from foretype_builder.publishing.blocking import Line
from foretype_builder.publishing.editing import Editor
from foretype_builder.publishing.rule_files import Entry
from foretype_builder.reading.dates import DAY_SECONDS
from foretype_cli.display import echo_table

DAYS = 30
RULES = 300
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


@click.command("console")
@click.argument("phrases", type=click.Path(exists=True, dir_okay=False))
@click.option("--blocked", type=click.IntRange(0), default=100_000, help="Terms on the blocklist.")
@click.option("--searches", type=click.IntRange(1), default=1_000_000, help="On each of 30 days.")
def command(phrases: str, blocked: int, searches: int) -> None:
    """Time the console's pages on two builds of PHRASES, a blocklist, rules and a history."""
    with TemporaryDirectory(prefix="foretype-bench-") as folder:
        store, password = Path(folder, "store"), secrets.token_hex()
        for _ in range(2):
            output_of([FORETYPE, "build", "--phrases", phrases, "--store", str(store)])
        _fill(store, blocked, searches)
        address = programs.free_address()
        console = [FORETYPE, "console", "--store", str(store), "--port", str(address.port)]
        env = os.environ | {"FORETYPE_CONSOLE_PASSWORD": password}
        with (
            programs.running(console, address, lambda s: s.answers("/login"), env=env) as server,
            httpx.Client(base_url=f"http://{address}", timeout=180, trust_env=False) as client,
        ):
            client.headers["origin"] = f"http://{address}"
            client.post("/login", data={"password": password})
            process = psutil.Process(server.pid)
            _measure(client, process, open_store(store).state().served[0])
            click.echo(f"Memory: {process.memory_info().rss / 1e6:,.0f} MB")


def _measure(client: httpx.Client, console: psutil.Process, previous: str) -> None:
    times: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def timed(name: str, path: str, **form: str) -> None:
        start, cpu = time.perf_counter(), sum(console.cpu_times()[:2])
        reply = client.post(path, data=form) if form else client.get(path)
        if reply.is_error:
            reply.raise_for_status()
        times[name].append((time.perf_counter() - start, sum(console.cpu_times()[:2]) - cpu))

    def settle(path: str) -> None:
        start, cpu = time.perf_counter(), sum(console.cpu_times()[:2])
        wait_until(lambda: "data-pending" not in client.get(path).text, path, 0.5, PATIENCE)
        seconds, used = time.perf_counter() - start, sum(console.cpu_times()[:2]) - cpu
        click.echo(f"{path} is filled in after {seconds:.1f} s, and {used:.1f} s of CPU")

    for path in "/figures", REVIEW.format(previous):
        settle(path)
    for page in PAGES:
        for _ in range(TRIALS):
            timed(page, page.format(previous))
    for path in "/blocklist/new", "/rules/new":
        for number in range(TRIALS):
            timed(f"POST {path}", path, text=f"new {number}", rule="bury")
            timed(f"Try, after POST {path}", PAGES[0])
    rows = [["PAGE", "MEDIAN MS", "SLOWEST MS", "MEDIAN CPU MS", "MOST CPU MS"]]
    for name, trials in times.items():
        figures = (of(each) for each in zip(*trials, strict=True) for of in (median, max))
        rows.append([name, *(f"{1000 * figure:.0f}" for figure in figures)])
    echo_table(rows)


def _fill(location: Path, blocked: int, searches: int) -> None:
    store, random = open_store(location), np.random.default_rng(1)
    editor, snapshot = Editor(store), store.snapshot(store.live())
    texts = [text for text, _ in snapshot.popular(snapshot.manifest.phrases // 2)]
    editor.change_blocklist(add=map(Line, texts[len(texts) - blocked :]))
    named = [text for text in texts[: 10 * RULES] if text[:3].isalpha()][:RULES]
    kinds = "pin", "boost"
    values = ((kinds[n % 2], text, "2" if n % 2 else text[:3]) for n, text in enumerate(named))
    editor.change_rules(add=[Entry(*value) for value in values])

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
