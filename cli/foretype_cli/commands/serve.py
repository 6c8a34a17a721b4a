"""`foretype serve`"""

from pathlib import Path
from typing import Any

import click

from foretype.cluster import Cluster
from foretype_cli.options import option, shards_option, store_option
from foretype_node.compat import PROTOCOLS
from foretype_node.settings import Settings
lazy from foretype_node.supervisor import Supervisor, listen

SECONDS = click.FloatRange(0, min_open=True)


@click.command("serve", short_help="Answer suggest calls over HTTP.")
@store_option
@option("--host", default=Settings.host, help="The address to listen on.")
@option("--port", type=click.IntRange(0, 65535), default=Settings.port, help="0 picks a free one.")
@option(
    "--workers",
    type=click.IntRange(1),
    default=Settings.workers,
    help="Processes. Start one for each core.",
)
@option(
    "--cache-mb",
    type=click.FloatRange(0, 2**20),
    default=Settings.cache_mb,
    help="Each worker's response cache; 0 turns it off.",
)
@option(
    "--cache-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the node keeps its copies of versions.  [default: ~/.cache/foretype]",
)
@option(
    "--max-age",
    type=click.IntRange(0),
    default=Settings.max_age,
    help="Seconds for which browsers and CDNs may keep an answer.",
)
@option(
    "--allow-origin",
    multiple=True,
    metavar="SITE",
    help="A site whose pages may call this node, or * for all. Repeatable.",
)
@option(
    "--search-url",
    metavar="URL",
    help="Your results page, for address bars: https://shop.example/search?q={searchTerms}",
)
@option("--public-url", metavar="URL", help="Where browsers reach this node, if behind a proxy.")
@option(
    "--compat",
    type=click.Choice(PROTOCOLS),
    multiple=True,
    help="Also answer this engine's clients. Repeatable.",
)
@shards_option("The cluster's shards.yaml.")
@option("--shard", type=int, help="Serve this shard alone, and ask other nodes for the rest.")
@option(
    "--shard-timeout",
    type=SECONDS,
    default=Settings.shard_timeout,
    help="Seconds to wait for another shard before answering without it.",
)
@option(
    "--client-timeout",
    type=SECONDS,
    default=Settings.client_timeout,
    help="Seconds that a client gets to send a request, or to read the reply.",
)
@option(
    "--idle-timeout",
    type=SECONDS,
    default=Settings.idle_timeout,
    help="Seconds until an idle connection is closed. Keep it above your proxy's.",
)
@option(
    "--drain-seconds",
    type=click.IntRange(0),
    default=Settings.drain_seconds,
    help="How long to serve on after SIGTERM, not ready.",
)
@option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default=Settings.log_format,
    help="The format of the log on standard error.",
)
@option("--log-requests", is_flag=True, help="Log every call, with what was typed. Much slower.")
def command(shards: Path | None, **chosen: Any) -> None:
    """Answer suggest calls over HTTP, following the store's live version."""
    settings = Settings(cluster=Cluster.read(shards) if shards else None, **chosen)
    Supervisor(settings, listen(settings.host, settings.port)).run()
