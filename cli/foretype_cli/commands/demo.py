"""`foretype demo`"""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import click

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.store import open_store
from foretype.store.documents import RULES
from foretype_builder.settings import Settings as BuildSettings
from foretype_cli.inputs import input_options, run_build
from foretype_cli.options import option
from foretype_cli.signals import exit_on
from foretype_node.demo.examples import SAMPLES, examples_from, sample_examples
from foretype_node.demo.settings import Demo
from foretype_node.query import PATH
from foretype_node.settings import Settings

FORETYPE = sys.executable, "-c", "from foretype_cli.main import main; main()"
LOW_THRESHOLDS = "--trend-clients", "3", "--min-searches", "3"
"""So that one person can start a trend."""


@click.command("demo")
@input_options
@option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"[default: {Settings.port}, or a free one if that is taken]",
)
def command(settings: BuildSettings, port: int | None) -> None:
    """Build, serve, and print a page to try. With no inputs, it serves a small made-up shop."""
    from foretype_node.supervisor import Supervisor

    exit_on(signal.SIGTERM, signal.SIGHUP)  # ends the live worker and removes the folder
    with _listen(port) as listener, TemporaryDirectory(prefix="foretype-demo-") as folder:
        store = Path(folder, "store")
        if settings.has_inputs:
            run_build(settings, str(store))
            examples = examples_from(Index.open(store))
        else:
            _build_sample_shop(settings, store)
            examples = sample_examples()
        demo = Demo(examples, not settings.has_inputs, _free_port(), secrets.token_urlsafe())
        url = f"http://{Settings.host}:{listener.getsockname()[1]}"
        node = Settings(
            store,
            cache_dir=Path(folder, "cache"),
            demo=demo,
            search_url=f"{url}/?q={{searchTerms}}",
            drain_seconds=0,
        )
        with _live_worker(demo, store, Path(folder)):
            click.echo(_invitation(url, demo))
            # A fresh process for the worker: this one holds the builder's libraries and threads.
            Supervisor(node, listener, fork=False).run()


def _build_sample_shop(settings: BuildSettings, store: Path) -> None:
    samples = replace(
        settings,
        phrases=[str(SAMPLES / "phrases.csv")],
        catalog=[str(SAMPLES / "products.csv")],
        tags=[*dict.fromkeys([*settings.tags, "category", "brand", "language"])],
    )
    run_build(samples, str(store))
    open_store(store).put(RULES, (SAMPLES / "rules.yaml").read_bytes())


def _invitation(url: str, demo: Demo) -> str:
    one_of_each_way = {example.way: example.text for example in reversed(demo.examples)}
    texts = [example.text for example in demo.examples if example.text in one_of_each_way.values()]
    if not texts:
        return f"\nOpen {url}/\nCtrl+C stops it.\n"
    return (
        f"\nOpen {url}/ and type: {', '.join(texts)}\n"
        f"Or:  curl '{url}{PATH}?q={quote(texts[0], safe='')}'\n"
        "Ctrl+C stops it.\n"
    )


@contextmanager
def _live_worker(demo: Demo, store: Path, folder: Path) -> Iterator[None]:
    # Variables that are set for a real site must not point this worker at its Kafka or history.
    environment = {key: text for key, text in os.environ.items() if not key.startswith("FORETYPE_")}
    environment |= {"FORETYPE_TOKEN": demo.token, "FORETYPE_CACHE_DIR": str(folder / "cache")}
    places = "--store", store, "--history", folder / "history", "--port", demo.live_port
    arguments = [*FORETYPE, "live", *map(str, places), *LOW_THRESHOLDS]
    log = folder / "live.log"  # on the terminal, its address would pass for the page's
    with (
        log.open("wb") as output,
        subprocess.Popen(arguments, env=environment, cwd=folder, stderr=output) as worker,
    ):
        try:
            while not _is_open(demo.live_port):
                if worker.poll() is not None:
                    raise ForetypeError(f"the live worker did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield
        finally:
            worker.kill()  # all that it could still save is about to be removed


def _is_open(port: int) -> bool:
    with suppress(OSError), socket.create_connection((Settings.host, port), timeout=1):
        return True
    return False


def _free_port() -> int:
    with _listen(0) as probe:
        return int(probe.getsockname()[1])


def _listen(port: int | None) -> socket.socket:
    from foretype_node.supervisor import listen

    if port is not None:
        return listen(Settings.host, port)
    try:
        return listen(Settings.host, Settings.port)
    except ForetypeError:
        return listen(Settings.host, 0)
