"""The options that describe a build's inputs, and running one, for every command that builds."""

import codecs
import dataclasses
import functools
import pkgutil
import runpy
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from foretype_builder.settings import OPTIONAL_RULES, SAFEGUARDS, Policy, Settings
from foretype_cli.options import combined, option
lazy from foretype_builder.build import build
lazy from foretype_builder.spark.driver import build_on_spark, open_spark
lazy from foretype_builder.summary import Summary

give_up_option = click.option(  # no variable: left in an environment, it would end the check
    "--give-up",
    multiple=True,
    type=click.Choice(SAFEGUARDS),
    help="Go without the --policy, --min-searches or --language that the live version had.",
)


class OnePerLine(click.types.StringParamType):
    """A repeatable option whose variable has one value a line, as paths and SQL hold spaces."""

    envvar_list_splitter = "\n"


def _repeatable(flag: str, name: str, metavar: str, help: str) -> Any:
    return option(flag, name, multiple=True, type=OnePerLine(), metavar=metavar, help=help)


def _check_encoding(context: click.Context, parameter: click.Parameter, name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise click.BadParameter(str(error)) from None


def _check_dates(
    context: click.Context, parameter: click.Parameter, form: str | None
) -> str | None:
    if form and form not in ("day-first", "month-first") and "%" not in form:
        raise click.BadParameter("expected day-first, month-first or a pattern such as %d/%m/%Y")
    return form


def _load_policy(
    context: click.Context, parameter: click.Parameter, name: str | None
) -> Policy | None:
    if not name:
        return None
    path, _, function = name.rpartition(":")
    try:
        policy: Policy = (
            runpy.run_path(path)[function] if path.endswith(".py") else pkgutil.resolve_name(name)
        )
    except (ImportError, AttributeError, KeyError, OSError, ValueError) as error:
        raise click.BadParameter(f"cannot load {name}: {error!r}") from None
    if not callable(policy):
        raise click.BadParameter("expected FILE.py:FUNCTION or MODULE:FUNCTION")
    return policy


OPTIONS = [
    _repeatable("--phrases", "phrases", "INPUT", "A curated list, taken as it is."),
    _repeatable("--queries", "queries", "INPUT", "A log of what people searched for."),
    _repeatable("--catalog", "catalog", "INPUT", "A table of products."),
    option("--history", metavar="FOLDER", help="The daily counts that `foretype live` keeps."),
    _repeatable(
        "--column", "columns", "ROLE=COLUMN", "Which column plays a role, as in count=Visits."
    ),
    _repeatable("--tag", "tags", "[NAME=]COLUMN", "A column that suggestions can be filtered by."),
    option("--market", metavar="COLUMN", help="A log's column, such as country, to rank apart by."),
    _repeatable(
        "--suggest-column", "suggest_columns", "COLUMN", "Another catalogue column to suggest."
    ),
    _repeatable("--field", "fields", "[NAME=]COLUMN", "Another column to show with each product."),
    option(
        "--url-template",
        metavar="TEMPLATE",
        help="Makes products' links from columns, as in https://shop.example/products/{id}.",
    ),
    option(
        "--currency",
        type=str.upper,
        metavar="CODE",
        help="The currency of prices that name none, such as USD.",
    ),
    _repeatable(
        "--live-status", "live_statuses", "VALUE", "Another product status that means on sale."
    ),
    option(
        "--encoding",
        default=Settings.encoding,
        callback=_check_encoding,
        help="The encoding of text files.",
    ),
    option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="Which sign starts the decimals, as in 1.200 or 1,200.",
    ),
    option(
        "--date-format",
        callback=_check_dates,
        metavar="FORMAT",
        help="How to read 03/04/2027: day-first, month-first or a strptime pattern.",
    ),
    option(
        "--half-life",
        type=click.FloatRange(0, min_open=True),
        metavar="DAYS",
        help="The age at which a search counts half: 7, or 90 for monthly totals.",
    ),
    option(
        "--window",
        type=click.IntRange(1),
        metavar="DAYS",
        help="How far back searches count: 30, or 366 for monthly totals.",
    ),
    option(
        "--min-searches",
        type=click.IntRange(1),
        default=Settings.min_searches,
        help="The privacy floor: searches that a query needs, from different clients if known.",
    ),
    _repeatable(
        "--language",
        "languages",
        "NAME",
        "A language of the site, for word forms and offensive words.",
    ),
    option(
        "--policy",
        callback=_load_policy,
        metavar="FILE.py:FUNCTION",
        help="Your own classifier: takes a list of queries, returns which may be shown.",
    ),
    option("--without", multiple=True, type=click.Choice(OPTIONAL_RULES), help="Turn a rule off."),
    option(
        "--report",
        type=click.Path(dir_okay=False, writable=True),
        help="A CSV file to write: each query that reached the floor and was dropped or merged.",
    ),
    option(
        "--top",
        type=click.IntRange(1, 100),
        default=Settings.top,
        help="The longest list that can be asked for.",
    ),
    option(
        "--memory-mb",
        type=click.IntRange(200),
        help="Memory for grouping and sorting, beyond which they spill to TMPDIR: 2000, or 400 "
        "for phrase lists alone.",
    ),
]


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options above, and passes them to the command as one argument, `settings`."""

    @functools.wraps(command)
    def with_settings(**options: Any) -> None:
        given = {field.name: options.pop(field.name) for field in dataclasses.fields(Settings)}
        command(settings=Settings(**given), **options)

    decorated: Callable[..., None] = combined(*OPTIONS)(with_settings)
    return decorated


def run_build(
    settings: Settings,
    store: str,
    *,
    shards: int | None = None,
    force: bool = False,
    publish: bool = True,
    give_up: Collection[str] = (),
    spark_conf: Mapping[str, str] | None = None,
) -> None:
    """Builds with progress on a terminal, and prints the summary. With `spark_conf`, on Spark."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with bar, ExitStack() as stack:
        task = bar.add_task("Opening inputs")
        engine: Callable[..., Summary] = build
        if spark_conf is not None:
            engine = functools.partial(build_on_spark, stack.enter_context(open_spark(spark_conf)))
        summary = engine(
            settings,
            store,
            shards=shards,
            force=force,
            publish=publish,
            give_up=give_up,
            progress=lambda step: bar.update(task, description=step),
        )
    click.echo(summary)
    if summary.refusal:
        raise summary.refusal
    if not publish:
        click.echo(f"Stored, not served. To serve it: foretype publish {summary.manifest.version}")
