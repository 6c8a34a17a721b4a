"""`foretype balancer`"""

from pathlib import Path

import click

from foretype.cluster import Address, Cluster
from foretype_cli.options import option, shards_option
from foretype_node.settings import Settings
lazy from foretype_node.cluster.haproxy import configuration


@click.command("balancer", short_help="Print an HAProxy configuration for a cluster.")
@shards_option("The cluster's shards.yaml.", required=True)
@option("--bind", default="127.0.0.1:8100", metavar="HOST:PORT", help="Where HAProxy listens.")
@option(
    "--follow-dns",
    is_flag=True,
    help="Keep asking DNS for the nodes' names, as containers need, and not only at the start.",
)
@option(
    "--shard-timeout",
    type=click.FloatRange(0, min_open=True),
    default=Settings.shard_timeout,
    help="The nodes' --shard-timeout, from which HAProxy's timeouts follow.",
)
def command(shards: Path, bind: str, shard_timeout: float, follow_dns: bool) -> None:
    """Print an HAProxy configuration that routes each call to its shard."""
    text = configuration(
        Cluster.read(shards), Address.parse(bind), shard_timeout, follow_dns=follow_dns
    )
    click.echo(text, nl=False)
