"""`foretype live`"""

import logging
import os
import re
import signal
import sys
from dataclasses import replace
from pathlib import Path

import click
lazy import uvicorn

from foretype.cluster import Address, Cluster
from foretype.errors import ForetypeError
from foretype.store import open_store
from foretype_builder.live.options import Options, history_for
from foretype_builder.settings import Settings
from foretype_cli.inputs import OnePerLine, input_options, run_build
from foretype_cli.options import option, shards_option, store_option
from foretype_cli.terminal import exit_on
lazy from foretype_builder.live.history import History
lazy from foretype_builder.live.http import create_app
lazy from foretype_builder.live.rebuilding import check_policy, check_sources
lazy from foretype_builder.live.worker import Worker
lazy from foretype_node.supervisor import listen

UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
IDLE_SECONDS = 75
"""Longer than most proxies keep a connection."""


def _seconds(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", text.strip().lower())
    if not found or found[2] not in UNITS or float(found[1]) * UNITS[found[2]] < 1:
        raise click.BadParameter("expected a time such as 30m, 1h or 1d")
    return round(float(found[1]) * UNITS[found[2]])


@click.command("live", short_help="Take search events and catalogue changes.")
@store_option
@option("--host", default="127.0.0.1", help="The address to listen on.")
@option("--port", type=click.IntRange(0, 65535), default=8001, help="0 picks a free one.")
@option(
    "--retention-days",
    type=click.IntRange(1),
    help="How many days the history holds, today included.  [default: as before, at first 30]",
)
@option(
    "--trend-clients",
    type=click.IntRange(2),
    default=Options.trend_clients,
    help="Different clients that a trend needs within the window. Never below --min-searches.",
)
@option(
    "--trend-window",
    default="10m",
    callback=_seconds,
    metavar="TIME",
    help="How far back searches count towards a trend.",
)
@option("--kafka", metavar="HOST:PORT,...", help="The brokers to start from.")
@option("--search-topic", metavar="TOPIC", help="Events as JSON, or bare queries.")
@option("--product-topic", metavar="TOPIC", help="Products as JSON, keyed by id.")
@option(
    "--kafka-config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of librdkafka settings, one NAME=VALUE a line: the place for passwords.",
)
@option(
    "--kafka-option",
    multiple=True,
    type=OnePerLine(),
    metavar="NAME=VALUE",
    help="One more librdkafka setting. Repeatable.",
)
@option(
    "--rebuild-every",
    callback=_seconds,
    metavar="TIME",
    help="Build from the history and the inputs below this often, as in 1h.",
)
@shards_option("The shards.yaml, for an empty first version and for rebuilds.")
@click.option("--rebuild-now", is_flag=True, hidden=True)  # how the worker starts each rebuild
@input_options
def command(
    settings: Settings,
    store: str,
    host: str,
    port: int,
    retention_days: int | None,
    trend_clients: int,
    trend_window: int,
    kafka: str | None,
    search_topic: str | None,
    product_topic: str | None,
    kafka_config: Path | None,
    kafka_option: tuple[str, ...],
    rebuild_every: int | None,
    shards: Path | None,
    rebuild_now: bool,
) -> None:
    """Take searches and catalogue changes, and have them suggested within seconds.

    Senders need the token in FORETYPE_TOKEN. Searches are kept in --history, by default a folder
    beside the store. It also takes the inputs and options of `build`, for --rebuild-every.
    """
    # This leaves the consumer group, or removes the scratch folder of a rebuild, which has failed.
    exit_on(signal.SIGTERM, code=1 if rebuild_now else 0)
    token = _token()
    target = open_store(store)
    settings = replace(settings, history=history_for(target, settings.history))
    check_policy(target.live_manifest(), settings)
    if rebuild_every:
        check_sources(target, settings)
    shard_count = len(Cluster.read(shards).shards) if shards else None
    if rebuild_now:
        run_build(settings, store, shards=shard_count)
        return
    has_topic = bool(search_topic or product_topic)
    options = Options(
        trend_clients=trend_clients,
        trend_seconds=trend_window,
        shards=shard_count,
        retention_days=retention_days,
        kafka=_kafka_settings(kafka, kafka_config, kafka_option, has_topic),
        search_topic=search_topic,
        product_topic=product_topic,
        rebuild_every=rebuild_every,
        rebuild_command=[sys.executable, *sys.orig_argv[1:], "--rebuild-now"],
    )
    _serve(store, settings, options, token, Address(host, port))


def _token() -> str:
    if token := os.environ.get("FORETYPE_TOKEN", "").strip():
        return token
    raise ForetypeError(
        "set FORETYPE_TOKEN to the secret that senders of events must give. To make one: "
        "export FORETYPE_TOKEN=$(openssl rand -hex 32)"
    )


def _kafka_settings(
    brokers: str | None, file: Path | None, extra: tuple[str, ...], has_topic: bool
) -> dict[str, str]:
    settings = {}
    for line in [*(file.read_text("utf-8-sig", "replace").splitlines() if file else ()), *extra]:
        name, equals, value = map(str.strip, line.partition("="))
        if name and not name.startswith("#"):
            if not equals:  # not quoted, as it may be a password
                raise ForetypeError("each Kafka setting must be written NAME=VALUE, in UTF-8")
            settings[name] = value
    if brokers:
        settings["bootstrap.servers"] = brokers
    if has_topic != ("bootstrap.servers" in settings):
        raise ForetypeError("give --kafka together with --search-topic, --product-topic or both")
    return settings


def _serve(store: str, settings: Settings, options: Options, token: str, address: Address) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log = logging.getLogger("foretype")
    log.setLevel(logging.INFO)
    assert settings.history
    with listen(*address) as listener:
        secret = os.environ.get("FORETYPE_HISTORY_KEY", "").strip() or token
        history = History(settings.history, secret, options.retention_days)
        worker = Worker(open_store(store), history, settings, options)
        config = uvicorn.Config(
            create_app(worker, token),
            # The default parser takes the body of a request with `Upgrade` for the next request.
            http="h11",
            ws="none",
            log_config=None,
            log_level="error",
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=5,
        )
        with worker.running():
            log.info("Keeping %d days of history in %s", history.retention_days, settings.history)
            log.info("Listening on http://%s", Address(*listener.getsockname()[:2]))
            uvicorn.Server(config).run([listener])
