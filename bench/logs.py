"""How long a search log takes to read and score, beside a bare `GROUP BY` of the same file."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import duckdb

from bench import inputs
from bench.corpus import phrases_in
from bench.programs import TWO_CORES
from foretype.store import open_store
from foretype_builder.logs.scoring import score_logs
from foretype_builder.reading.columns import Chooser
from foretype_builder.reading.loader import Input
from foretype_builder.reading.sources import find_sources
from foretype_builder.settings import Settings
from foretype_builder.summary import Account
from foretype_builder.workspace import open_workspace


@click.command()
@click.argument("store")
@click.option("--rows", type=click.IntRange(1000), default=50_000_000, help="Of the log.")
@click.option("--trials", type=click.IntRange(1), default=3)
def command(store: str, rows: int, trials: int) -> None:
    """Time reading and scoring a log of STORE's phrases, beside a bare GROUP BY."""
    os.sched_setaffinity(0, TWO_CORES)
    with TemporaryDirectory(prefix="foretype-bench-") as folder:
        log = Path(folder, "log.csv")
        inputs.write_search_log(phrases_in(store), rows, log)
        click.echo(f"{rows:,} rows in {log.stat().st_size / 1e6:,.0f} MB")
        for _ in range(trials):
            bare, own = _seconds(partial(_group, log)), _seconds(partial(_score, log))
            click.echo(f"GROUP BY {bare:.1f} s, Foretype {own:.1f} s: {own / bare:.1f} times")


def _seconds(step: Callable[[], None]) -> float:
    started = time.perf_counter()
    step()
    return time.perf_counter() - started


def _group(log: Path) -> None:
    with duckdb.connect(config={"threads": len(TWO_CORES)}) as db:
        db.read_csv(log).aggregate("query, count(*)").create("counts")


def _score(log: Path) -> None:
    settings = Settings(queries=[log])
    [source] = find_sources(settings, open_store(log.with_name("store")))
    with open_workspace(settings, cores=len(TWO_CORES)) as work:
        score_logs(work, [Input(source, Chooser(settings), work.scratch, Account())])
