"""`foretype status`"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from foretype.cluster import Cluster
from foretype.errors import ForetypeError
from foretype.store import open_store
from foretype_builder.status.nodes import COLUMNS, NodeStatus, read_status
from foretype_builder.status.store import StoreStatus, read_store
from foretype_cli.options import option, shards_option
from foretype_cli.terminal import echo_table


@click.command(short_help="Show the state of a store and its nodes.")
@option("--store", metavar="STORE", help="A folder, or s3://bucket/prefix.")
@option("--node", "nodes", multiple=True, metavar="HOST:PORT", help="A node to ask. Repeatable.")
@shards_option("Ask every node in this shards.yaml.")
def command(store: str | None, nodes: tuple[str, ...], shards: Path | None) -> None:
    """Show what the store has live, and what each node serves and how well.

    Exits with 1 if any part of the store is damaged, or if a node is down, lags or has a problem.
    """
    if not (store or nodes or shards):
        raise click.UsageError("give --store, --node or --shards")
    replicas = [[*map(str, each)] for each in Cluster.read(shards).shards] if shards else []
    shard_of: dict[str, int | None] = dict.fromkeys(nodes)
    shard_of |= {address: shard for shard, each in enumerate(replicas) for address in each}
    with ThreadPoolExecutor(32) as pool:
        asked = pool.map(read_status, shard_of)  # a store that hangs delays no node's answer
        found = read_store(open_store(store)) if store else StoreStatus()
        statuses = dict(zip(shard_of, asked, strict=True))

    echo_table(found.rows)
    faults = found.faults
    if replicas and found.shards not in (None, len(replicas)):
        faults.append(
            f"the live version's shard count is {found.shards}, and that of {shards} is "
            f"{len(replicas)}: build with --shards {shards}"
        )
    if statuses:
        if found.rows:
            click.echo()
        faults += _echo_nodes([*statuses.values()], shard_of, found.live)
    for shard, each in enumerate(replicas):
        if not any(statuses[address].serves(shard) for address in each):
            faults.append(f"no node serves shard {shard}: calls that need it are degraded")
    if faults:
        raise ForetypeError("\n       ".join(faults))


def _echo_nodes(
    nodes: list[NodeStatus], shard_of: dict[str, int | None], live: str | None
) -> list[str]:
    """Prints the table, and returns the faults. With no `live`, the newest version is expected."""
    expected = live or max((version for node in nodes for version in node.versions), default=None)
    rows, faults = [["NODE", "SHARD", "STATE", *COLUMNS]], []
    for node in nodes:
        state, listed = node.state(expected), shard_of[node.address]
        shard = listed if node.shard is None else node.shard
        rows.append([node.address, "-" if shard is None else str(shard), state, *node.cells()])
        reasons = node.problems
        if not reasons and state != "ready":
            reasons = [f"lags behind {expected}" if state == "lags" else state]
        if listed not in (None, shard):
            reasons = [*reasons, f"serves shard {shard}, and is listed under shard {listed}"]
        faults += [f"{node.address}: {reason}" for reason in reasons]
    echo_table(rows)
    return faults
