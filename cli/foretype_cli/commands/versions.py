"""`foretype versions`"""

import click
from rich.filesize import decimal

from foretype.errors import SnapshotError
from foretype.store import open_store
from foretype.wording import moment
from foretype_cli.options import store_option
from foretype_cli.terminal import echo_table


@click.command()
@store_option
def command(store: str) -> None:
    """List the store's versions, newest first."""
    opened = open_store(store)
    state = opened.existing_state()
    rows = {}
    for version in state.versions:
        start = [version, state.status(version)]
        try:
            manifest = opened.manifest(version)
        except SnapshotError as error:
            rows[0.0, version] = [*start, "-", "-", "-", "-", f"unreadable: {error}"]
            continue
        rows[manifest.created, version] = [
            *start,
            moment(manifest.created),
            decimal(manifest.size),
            f"{manifest.phrases:,}",
            str(len(manifest.shards)),
            ", ".join(f"{source} {count:,}" for source, count in manifest.sources.items()),
        ]
    head = ["VERSION", "STATUS", "BUILT (UTC)", "SIZE", "PHRASES", "SHARDS", "SOURCES"]
    echo_table([head, *(rows[key] for key in sorted(rows, reverse=True))])
    if state.held:
        click.echo("A rollback holds the store: builds are not served until `foretype resume`.")
