"""`foretype demo`"""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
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
from foretype_cli.terminal import exit_on
from foretype_console.settings import PASSWORD_VARIABLE
from foretype_node.demo.examples import SAMPLES, examples_from, sample_examples
from foretype_node.query import PATH
from foretype_node.settings import Demo, Settings
lazy from foretype_node.supervisor import Supervisor, listen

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
    exit_on(signal.SIGTERM, signal.SIGHUP)  # ends the live worker and removes the folder
    with _listen(port) as listener, TemporaryDirectory(prefix="foretype-demo-") as folder:
        store = Path(folder, "store")
        if settings.has_inputs:
            run_build(settings, str(store))
            examples = examples_from(Index.open(store))
        else:
            _build_sample_shop(settings, store)
            examples = sample_examples()
        live_port, console_port = _free_ports(2)
        console_url, password = f"http://{Settings.host}:{console_port}/", secrets.token_hex(6)
        token = secrets.token_urlsafe()
        demo = Demo(examples, not settings.has_inputs, live_port, token, console_url)
        address = f"{Settings.host}:{listener.getsockname()[1]}"
        url = f"http://{address}"
        node = Settings(
            store,
            cache_dir=Path(folder, "cache"),
            demo=demo,
            search_url=f"{url}/?q={{searchTerms}}",
            drain_seconds=0,
        )
        live = "live", "--port", live_port, *LOW_THRESHOLDS
        console = "console", "--port", console_port, "--node", address
        with (
            _started(live, Path(folder), {"FORETYPE_TOKEN": token}) as worker,
            _started(console, Path(folder), {PASSWORD_VARIABLE: password}),
        ):
            _wait_for(worker, live_port, Path(folder, "live.log"))
            click.echo(_invitation(url, demo, password))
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


def _invitation(url: str, demo: Demo, password: str) -> str:
    ending = (
        f"The editors' console is at {demo.console_url} (password {password})\nCtrl+C stops it.\n"
    )
    one_of_each_way = {example.way: example.text for example in reversed(demo.examples)}
    texts = [example.text for example in demo.examples if example.text in one_of_each_way.values()]
    if not texts:
        return f"\nOpen {url}/\n{ending}"
    return (
        f"\nOpen {url}/ and type: {', '.join(texts)}\n"
        f"Or:  curl '{url}{PATH}?q={quote(texts[0], safe='')}'\n"
        f"{ending}"
    )


@contextmanager
def _started(
    command: tuple[object, ...], folder: Path, secret: dict[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a command on the demo's store and history."""
    # Variables that are set for a real site must not point it at that site's Kafka or history.
    environment = {key: text for key, text in os.environ.items() if not key.startswith("FORETYPE_")}
    environment |= secret | {"FORETYPE_CACHE_DIR": str(folder / "cache")}
    places = "--store", folder / "store", "--history", folder / "history"
    arguments = [*FORETYPE, *map(str, (*command, *places))]
    with (
        # On the terminal, its address would pass for the page's.
        (folder / f"{command[0]}.log").open("wb") as log,
        subprocess.Popen(arguments, env=environment, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()  # all that it could still save is about to be removed


def _wait_for(worker: subprocess.Popen[bytes], port: int, log: Path) -> None:
    while not _is_open(port):
        if worker.poll() is not None:
            raise ForetypeError(f"the live worker did not start:\n{log.read_text()}")
        time.sleep(0.02)


def _is_open(port: int) -> bool:
    with suppress(OSError), socket.create_connection((Settings.host, port), timeout=1):
        return True
    return False


def _free_ports(count: int) -> list[int]:
    with ExitStack() as probes:
        return [probes.enter_context(_listen(0)).getsockname()[1] for _ in range(count)]


def _listen(port: int | None) -> socket.socket:
    if port is not None:
        return listen(Settings.host, port)
    try:
        return listen(Settings.host, Settings.port)
    except ForetypeError:
        return listen(Settings.host, 0)
