"""python -m bench"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bench import comparison, shop, table, visitors
from bench.corpus import MADE_UP, Source, phrases_in
from bench.load import CONNECTIONS, full_load, steady_load
from bench.results import Measured, Results, read
from bench.targets import Targets
from foretype.cluster import Address
from foretype.errors import ForetypeError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(1)
phrases_argument = click.argument("phrases", type=FILE, required=False)
seconds_option = click.option("--seconds", type=POSITIVE, default=10, help="The length of a load.")
work_option = click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep corpora, builds and results.json under this folder, for the next run.",
)


class Benchmarks(click.Group):
    """Some commands have a module of their own, imported only when it is asked for."""

    apart = "quality", "logs", "blocks", "live", "balancer", "widget", "offensive"

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *self.apart]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return (
            import_module(f"bench.{name}").command
            if name in self.apart
            else self.commands.get(name)
        )


@click.group(
    cls=Benchmarks, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
def main() -> None:
    """Foretype's benchmarks. They need Linux and two cores with nothing else to do.

    PHRASES is any file that `foretype build --phrases` reads. Without it, a corpus is made from
    public packages.
    """
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # stops the servers


@main.command("table")
@phrases_argument
@click.option("--only", multiple=True, type=click.Choice([*table.ROWS]), help="Repeatable.")
@click.option("--skip", multiple=True, type=click.Choice([*table.ROWS]), help="Repeatable.")
@click.option("--documents", is_flag=True, help="With a blocklist, rules and both overlays.")
@click.option("--swap-seconds", type=click.FloatRange(0), default=3.0, help="Between two swaps.")
@seconds_option
@work_option
def table_command(
    phrases: Path | None,
    only: tuple[str, ...],
    skip: tuple[str, ...],
    documents: bool,
    swap_seconds: float,
    seconds: int,
    work: Path | None,
) -> None:
    """Measure the targets, beside nginx and completype."""
    with _run(phrases, work, table.render) as (source, results):
        targets = Targets(source, seconds, swap_seconds, documents)
        table.measure(targets, {*(only or table.ROWS)} - {*skip}, results)


@main.command("shop")
@phrases_argument
@click.option(
    "--size",
    "sizes",
    multiple=True,
    type=click.IntRange(1000),
    default=[20_000],
    help="Phrases. Repeatable.",
)
@click.option(
    "--text",
    "texts",
    multiple=True,
    type=click.Choice([*MADE_UP]),
    help="Made-up text in place of PHRASES. Repeatable.",
)
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(shop.SECTIONS),
    default=shop.USUAL,
    help="Repeatable.",
)
@click.option("--seconds", type=click.FloatRange(0.01), default=0.5, help="For each feature.")
@click.option("--reuse", is_flag=True, help="Take a kept build although the code has changed.")
@work_option
def shop_command(
    phrases: Path | None,
    sizes: tuple[int, ...],
    texts: tuple[str, ...],
    only: tuple[str, ...],
    seconds: float,
    reuse: bool,
    work: Path | None,
) -> None:
    """Time every feature through every interface, on a shop with everything on."""
    with _run(phrases, work, shop.render) as (source, results):
        for text, size in product(texts or [None], sizes):
            shop.measure(source.shop(size, text, reuse=reuse), only, seconds, results)


@main.command("peers")
@phrases_argument
@click.option("--only", multiple=True, type=click.Choice([*comparison.PEERS]), help="Repeatable.")
@click.option("--seconds", type=click.IntRange(0), default=10, help="For a load. 0 only builds.")
@work_option
def peers_command(
    phrases: Path | None, only: tuple[str, ...], seconds: int, work: Path | None
) -> None:
    """Measure Foretype beside its peers, on the same phrases and prefixes."""
    with _run(phrases, work, comparison.render) as (source, results):
        comparison.measure(source, only or comparison.PEERS, seconds, results)


@main.command("report")
@click.argument("results", type=FILE)
@click.option("--chart", type=click.Path(dir_okay=False, path_type=Path), help="An SVG to draw.")
def report_command(results: Path, chart: Path | None) -> None:
    """Print all the tables of RESULTS, a results.json, and draw its chart."""
    machine, measured = read(results)
    click.echo(f"{machine}\n")
    for section in table, comparison, shop:
        click.echo(section.render(measured), nl=False)
    if chart:
        from bench.chart import draw  # matplotlib is slow to import

        draw(measured, machine, chart)


@main.command("load")
@click.argument("node")
@click.option("--store", help="Type prefixes of this store's phrases, drawn by weight.")
@click.option("--texts", type=FILE, help="Or type the lines of this UTF-8 file.")
@click.option("--rate", type=POSITIVE, help="Requests a second.  [default: as many as it takes]")
@click.option("--connections", type=POSITIVE, default=CONNECTIONS)
@click.option("--browser", is_flag=True, help="Send a browser's headers.")
@seconds_option
def load_command(
    node: str,
    store: str | None,
    texts: Path | None,
    rate: int | None,
    connections: int,
    browser: bool,
    seconds: int,
) -> None:
    """Load your running NODE (HOST:PORT), and print p50, p99 and p99.9."""
    address = Address.parse(node.removeprefix("http://").rstrip("/"))
    if store:
        typed = visitors.prefixes(visitors.wanted(phrases_in(store)))
    elif texts:
        typed = [line for line in texts.read_text("utf-8-sig").splitlines() if line.strip()]
    else:
        raise click.UsageError("give --store or --texts")
    headers = visitors.as_browser if browser else None
    requests = visitors.requests(typed, headers=headers, host=str(address))
    if rate:
        click.echo(steady_load(address, requests, seconds, rate, connections))
    else:
        click.echo(full_load(address, requests, seconds, connections))


@contextmanager
def _run(
    phrases: Path | None, work: Path | None, render: Callable[[Measured], str]
) -> Iterator[tuple[Source, Results]]:
    """Prints what was measured, also if the run is cut short."""
    with TemporaryDirectory(prefix="foretype-bench-") as scratch:
        Path(scratch).chmod(0o755)  # some peers run as another user
        source = Source(phrases, work or Path(scratch))
        results = Results(source.folder / "results.json")
        try:
            yield source, results
        finally:
            click.echo(render(results.measured), nl=False)
    if work:
        click.echo(f"The figures are in {results.path}", err=True)
    if results.failures:
        raise ForetypeError(f"{results.failures} of the measures failed")


if __name__ == "__main__":
    try:
        main()
    except (ForetypeError, OSError, UnicodeDecodeError) as error:
        sys.exit(f"Error: {error}")
