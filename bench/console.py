"""python -m bench console: how long each of the console's pages takes on a large shop."""

import os
import secrets
import subprocess
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import quote

import click
import httpx
import numpy as np
import orjson
import psutil
import pyarrow as pa

from bench import programs
from bench.programs import FORETYPE, Server, output_of, wait_until
from foretype.store import open_store
from foretype_builder.live.history import SEARCHES, History
from foretype_builder.live.upkeep import FULL_ROWS
from foretype_builder.publishing.editing import Editor
from foretype_builder.publishing.rule_files import Entry
from foretype_builder.reading.dates import DAY_SECONDS
from foretype_cli.terminal import echo_table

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
    """Time the console's pages, and blocks on their way to a node, on two builds of PHRASES."""
    with TemporaryDirectory(prefix="foretype-bench-") as folder:
        store = Path(folder, "store")
        for _ in range(2):
            output_of([FORETYPE, "build", "--phrases", phrases, "--store", str(store)])
        measure(store, blocked, searches)


def measure(store: Path, blocked: int, searches: int) -> None:
    snapshot = (opened := open_store(store)).snapshot(opened.live())
    texts = [text for text, _ in snapshot.popular(snapshot.manifest.phrases // 2)]
    _add_rules(store, texts)
    _add_history(store, texts, searches)
    address, password = programs.free_address(), secrets.token_hex()
    console = [FORETYPE, "console", "--store", str(store), "--port", str(address.port)]
    env = os.environ | {"FORETYPE_CONSOLE_PASSWORD": password}
    # None is so short that it is a common word.
    terms = [text for text in texts if len(text) > 5 and "*" not in text]
    with programs.node(store) as node:
        if blocked:
            _block_at_once(store, node, terms[-blocked:])
        with (
            programs.running(console, address, lambda s: s.answers("/login"), env=env) as server,
            httpx.Client(base_url=f"http://{address}", timeout=180, trust_env=False) as client,
        ):
            client.headers["origin"] = f"http://{address}"
            client.post("/login", data={"password": password})
            process = psutil.Process(server.pid)
            _time_pages(client, process, opened.state().served[0])
            _time_blocks(client, node, terms)
            click.echo(f"Memory: {process.memory_info().rss / 1e6:,.0f} MB")


def _cpu(pid: int) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in programs.family(pid))


def _suggests(node: Server, text: str) -> bool:
    reply = node.get(f"/api/v1/autocomplete?q={quote(text)}")[1]
    return text in orjson.loads(reply)["suggestions"]


def _block_at_once(store: Path, node: Server, terms: list[str]) -> None:
    file, opened = store.with_name("terms.txt"), open_store(store)
    file.write_text("\n".join(terms))
    shown = next(text for text in terms if _suggests(node, text))
    before, start, cpu = opened.state().serial, time.perf_counter(), _cpu(node.pid)
    command = [FORETYPE, "block", "add", "--store", str(store), "--file", str(file)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as adding:
        wait_until(lambda: opened.state().serial != before, "the list to be stored")
        written, used = time.perf_counter(), _cpu(adding.pid)
        wait_until(lambda: not _suggests(node, shown), "the node to hide the terms")
        click.echo(
            f"{len(terms):,} terms are stored after {written - start:.1f} s, and {used:.1f} s of "
            f"CPU. A node hides them {time.perf_counter() - written:.1f} s later, after "
            f"{_cpu(node.pid) - cpu:.1f} s of CPU"
        )


def _time_blocks(client: httpx.Client, node: Server, texts: list[str]) -> None:
    trials = []
    for text in islice((text for text in texts if _suggests(node, text)), TRIALS):
        start, cpu = time.perf_counter(), _cpu(node.pid)
        client.post("/blocklist/new", data={"text": text})
        wait_until(lambda text=text: not _suggests(node, text), f"a block of {text}")  # type: ignore[misc]
        trials.append((time.perf_counter() - start, _cpu(node.pid) - cpu))
    _echo_times("FROM SAVING", {"until a node hides it, and the node's CPU": trials})


def _time_pages(client: httpx.Client, console: psutil.Process, previous: str) -> None:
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
    for number in range(TRIALS):
        timed("POST /blocklist/remove", "/blocklist/remove", text=f"new {number}")
        timed("The blocklist, after that", "/blocklist")
    _echo_times("PAGE", times)


def _echo_times(title: str, times: dict[str, list[tuple[float, float]]]) -> None:
    rows = [[title, "MEDIAN MS", "SLOWEST MS", "MEDIAN CPU MS", "MOST CPU MS"]]
    for name, trials in times.items():
        figures = (of(each) for each in zip(*trials, strict=True) for of in (median, max))
        rows.append([name, *(f"{1000 * figure:.0f}" for figure in figures)])
    echo_table(rows)


def _add_rules(store: Path, texts: list[str]) -> None:
    named = [text for text in texts[: 10 * RULES] if text[:3].isalpha()][:RULES]
    kinds = "pin", "boost"
    values = ((kinds[n % 2], text, "2" if n % 2 else text[:3]) for n, text in enumerate(named))
    Editor(open_store(store)).change_rules(add=[Entry(*value) for value in values])


def _add_history(location: Path, texts: list[str], searches: int) -> None:
    random = np.random.default_rng(1)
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
