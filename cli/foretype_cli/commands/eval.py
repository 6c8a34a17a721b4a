"""`foretype eval`"""

import signal
from pathlib import Path

import click
from rich.console import Console
from rich.text import Text

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.store import open_store
from foretype.store.documents import TRENDS
from foretype_builder.evaluation import HOLDOUT, SAMPLE
from foretype_builder.evaluation.page import render
from foretype_builder.evaluation.report import Report
from foretype_builder.evaluation.scores import Engine
from foretype_builder.publishing.publish import require_version
from foretype_builder.settings import Settings
from foretype_cli.inputs import OnePerLine, input_options
from foretype_cli.options import Command, combined, option
from foretype_cli.terminal import echo_table, exit_on
lazy from foretype_builder.evaluation.trial import prepare

SEEN_BEFORE = "A version that was built on the replayed searches has an unfair lead."


def replay_options(command: Command) -> Command:
    return combined(
        option(
            "--holdout",
            type=click.FloatRange(0, 1, min_open=True, max_open=True),
            default=HOLDOUT,
            help="The share of searches to hold back and replay.",
        ),
        option(
            "--sample",
            type=click.IntRange(1),
            default=SAMPLE,
            help="The most different queries to replay.",
        ),
        option(
            "--html",
            type=click.Path(dir_okay=False, writable=True, path_type=Path),
            help="Also write a page with charts to this file.",
        ),
    )(command)


@click.command(short_help="Measure quality by replaying part of a log.")
@replay_options
@option(
    "--replay",
    "replayed",
    multiple=True,
    type=OnePerLine(),
    metavar="INPUT",
    help="A log or list of queries to replay, in place of a part of --queries.",
)
@option("--against", metavar="STORE", help="Compare with this store in place of the baseline.")
@option("--against-version", metavar="VERSION", help="Its version, if not the live one.")
@option("--keep", metavar="STORE", help="Keep the build in this new store, for a later --against.")
@input_options
def command(
    settings: Settings,
    replayed: tuple[str, ...],
    holdout: float,
    sample: int,
    html: Path | None,
    against: str | None,
    against_version: str | None,
    keep: str | None,
) -> None:
    """Measure quality: build on the earlier part of a log, and replay the later part.

    Takes the inputs and options of `foretype build`, and changes no store that exists.
    """
    if against_version and not against:
        raise click.UsageError("--against-version needs --against")
    if html and not html.parent.is_dir():
        raise click.UsageError(f"--html: there is no folder {html.parent}")
    if keep and open_store(keep).state().documents:
        raise ForetypeError(f"--keep: {keep} is a store already, and this build must not go live")
    stored = _stored(against, against_version) if against else None
    exit_on(signal.SIGTERM)  # removes the scratch folder, which holds raw queries
    with Console(stderr=True).status("Opening inputs") as status:
        trial = prepare(
            settings,
            replayed=replayed,
            holdout=holdout,
            sample=sample,
            keep=keep,
            progress=lambda step: status.update(Text(step)),
        )
        status.update("Replaying")
        report = trial.compare(stored or {"baseline": trial.baseline.suggest})
    if stored:
        report.facts.append(SEEN_BEFORE)
    echo_report(report, html)


def echo_report(report: Report, html: Path | None) -> None:
    click.echo("\n".join(report.facts))
    for title, table in report.tables().items():
        click.secho(f"\n{title}", bold=True)
        echo_table(table)
    if html:
        html.write_text(render(report), "utf-8")
        click.echo(f"\nWrote {html}")


def _stored(location: str, version: str | None) -> dict[str, Engine]:
    """A stored version as an engine, without today's trends, which the replayed days lacked."""
    store = open_store(location)
    version = version or store.live()
    require_version(store, store.existing_state(), version)
    index = Index(store.snapshot(version), **store.documents(without=[TRENDS]))
    return {version: lambda text, market: index.suggest(text, market=market)}
