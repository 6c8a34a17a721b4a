"""Orders the stages of a build on Spark, adds up their reports, and publishes the result."""

import os
import re
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from foretype.errors import ForetypeError
from foretype.snapshot.layout import PHRASE_INDEX
from foretype.store import open_store
from foretype.store.state import new_name
from foretype_builder.build import live_shards
from foretype_builder.compiler import manifest_of
from foretype_builder.compiler.details import Census
from foretype_builder.exclusions import Exclusions
from foretype_builder.logs import scoring
from foretype_builder.logs.safeguards import check_safeguards
from foretype_builder.publishing import NotServedError, finish_version
from foretype_builder.publishing.publish import removed_on_failure
from foretype_builder.reading.columns import Matches
from foretype_builder.reading.loader import Damage
from foretype_builder.reading.roles import QUERIES
from foretype_builder.reading.sources import find_sources
from foretype_builder.report import check_report, write_report
from foretype_builder.settings import Location, Settings
from foretype_builder.spark.stage import Stage
from foretype_builder.spark.tasks import Share, Tasks
from foretype_builder.summary import Account, Summary

CLUSTER_TASKS = 200
"""As many as Spark SQL shuffles into."""
DEFAULTS = {
    "spark.master": "local[*]",
    "spark.app.name": "foretype build",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
}


@contextmanager
def open_spark(conf: Mapping[str, str]) -> Iterator[Any]:
    """A SparkContext, stopped at the end."""
    try:
        from py4j.protocol import Py4JError  # type: ignore[import-untyped]
        from pyspark import SparkConf, SparkContext
        from pyspark.errors import PySparkException
    except ImportError:
        raise ForetypeError("--engine spark needs Foretype's `spark` extra installed") from None
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    conf = DEFAULTS | dict(conf)
    if conf["spark.master"].startswith("local"):
        conf.setdefault("spark.driver.host", "127.0.0.1")
    try:
        with SparkContext(conf=SparkConf().setAll(list(conf.items()))) as spark:
            yield spark
    except (Py4JError, PySparkException) as error:
        lines = [line for line in str(error).splitlines() if not line.startswith("\t")]
        raise ForetypeError("\n".join(["Spark failed:", *lines[:30]])) from None


def parallelism(spark: Any) -> int:
    """Returns how many tasks a stage has. A cluster's own default is 2 until executors register."""
    is_known = spark.getConf().contains("spark.default.parallelism") or re.fullmatch(
        r"local(\[.*\])?", spark.master
    )
    return int(
        spark.defaultParallelism if is_known else max(spark.defaultParallelism, CLUSTER_TASKS)
    )


def build_on_spark(
    spark: Any,
    settings: Settings,
    store: Location,
    *,
    shards: int | None = None,
    force: bool = False,
    publish: bool = True,
    give_up: Collection[str] = (),
    progress: Callable[[str], None] = lambda step: None,
) -> Summary:
    """`build`, given a SparkContext. Executors must reach the inputs and the store themselves."""
    started = time.monotonic()
    target, account, refusal = open_store(store), Account(), None
    check_safeguards(target.live_manifest(), settings, give_up)
    sources = [
        replace(source, files=list(map(_absolute, source.files)))
        for source in find_sources(settings, target)
    ]
    check_report(settings.report, sources)
    shards = shards or live_shards(target)
    tasks = Tasks(settings, sources, _absolute(store), new_name(), shards, parallelism(spark))
    blocklist = target.blocklist()
    logged, matches = _score_logs(spark, tasks, account, progress)
    progress("Ranking phrases")
    rank = partial(tasks.rank, Exclusions.of(target, blocklist), account, matches)
    target.create()
    with removed_on_failure(target, tasks.version):
        ranked, [(account, indexes)] = logged.run(rank, tasks.width)
        write_report(settings.report, account.outcomes)
        progress("Folding phrases")
        parts, folded = ranked.run(tasks.fold, shards)
        progress("Compiling shards")
        _, compiled = parts.run(tasks.compile, 0)
    indexes |= {index: [shard[index] for shard in compiled] for index in compiled[0]}
    infos = indexes.pop(PHRASE_INDEX)
    census = Census()
    for found in folded:
        census.add(found)
    notes, fields = account.notes(settings), account.for_nodes
    manifest = manifest_of(tasks.version, settings.top, census, infos, notes, indexes, fields)
    progress("Checking")
    try:
        finish_version(target, manifest, blocklist, force=force, publish=publish, give_up=give_up)
    except NotServedError as error:
        refusal = error
    return Summary(manifest, account, time.monotonic() - started, refusal)


def _score_logs(
    spark: Any, tasks: Tasks, account: Account, progress: Callable[[str], None]
) -> tuple[Stage, list[Matches]]:
    if not tasks.logs:
        return Stage.of(spark, []), []
    progress("Reading searches")
    shares = [
        Share(number, log.files[first :: tasks.width])
        for number, log in enumerate(tasks.logs)
        for first in range(min(len(log.files), tasks.width))
    ]
    searches, readings = Stage.of(spark, shares).run(tasks.read, tasks.width)
    tally, calendar = account.tally(QUERIES.name), scoring.Calendar()
    damages = [Damage() for _ in tasks.logs]
    for share, reading in zip(shares, readings, strict=True):
        tally += reading.tally
        calendar += reading.calendar
        damages[share.log] += reading.damage
    for log, damage in zip(tasks.logs, damages, strict=True):
        damage.judge(log, tally)
    progress("Scoring queries")
    days = scoring.weigh_days(calendar, tasks.logs, tasks.settings, tally)
    logged, scored = searches.run(partial(tasks.score, days), 1)
    for _, its_tally in scored:
        tally += its_tally
    scoring.check_floor(sum(public for public, _ in scored), calendar, tasks.settings, tally)
    return logged, [reading.matches for reading in readings]


def _absolute(location: Location) -> str:
    """Executors work in folders of their own."""
    name = os.fspath(location)
    return name if "://" in name else str(Path(name).expanduser().absolute())
