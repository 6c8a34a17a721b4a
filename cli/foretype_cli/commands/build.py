"""`foretype build`"""

import signal
from pathlib import Path

import click

from foretype.cluster import Cluster
from foretype_builder.settings import Settings
from foretype_cli.inputs import OnePerLine, give_up_option, input_options, run_build
from foretype_cli.options import option, shards_option, store_option
from foretype_cli.terminal import exit_on


@click.command("build", short_help="Build a version from phrases, logs and catalogues.")
@store_option
@input_options
@shards_option("Build for this shards.yaml. Without it, the live version's shard count is kept.")
@option("--force", is_flag=True, help="Serve the version even if it lost much of the live one.")
@option("--no-publish", is_flag=True, help="Store the version without serving it.")
@give_up_option
@option(
    "--engine",
    type=click.Choice(["local", "spark"]),
    default="local",
    help="Spark is for logs that outgrow one machine.",
)
@option(
    "--spark-conf",
    multiple=True,
    type=OnePerLine(),
    metavar="NAME=VALUE",
    help="A Spark setting, such as spark.master=yarn.",
)
def command(
    settings: Settings,
    store: str,
    shards: Path | None,
    force: bool,
    no_publish: bool,
    give_up: tuple[str, ...],
    engine: str,
    spark_conf: tuple[str, ...],
) -> None:
    """Build a new version from phrase lists, search logs and catalogues.

    An INPUT is a file (CSV, TSV, JSON, JSON Lines, Parquet, xlsx or one text a line, gzipped or
    not), a folder, a quoted glob, s3://bucket/key or 'postgresql://host/database#SELECT ...'.
    Give any number of each kind.
    """
    if spark_conf and engine != "spark":
        raise click.UsageError("--spark-conf needs --engine spark")
    if not all("=" in setting for setting in spark_conf):
        raise click.BadParameter("expected NAME=VALUE", param_hint="--spark-conf")
    conf = dict(setting.split("=", 1) for setting in spark_conf) if engine == "spark" else None
    exit_on(signal.SIGTERM)  # removes the scratch folder, which holds raw queries
    count = len(Cluster.read(shards).shards) if shards else None
    run_build(
        settings,
        store,
        shards=count,
        force=force,
        publish=not no_publish,
        give_up=give_up,
        spark_conf=conf,
    )
