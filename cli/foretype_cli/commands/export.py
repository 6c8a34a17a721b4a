"""`foretype export`"""

import click

from foretype.index import Index
from foretype.store import open_store
from foretype_builder.publishing.export import export
from foretype_builder.publishing.publish import require_version
from foretype_cli.options import store_option


@click.command(short_help="Write every suggestion as CSV.")
@click.argument("version", required=False)
@store_option
def command(version: str | None, store: str) -> None:
    """Write every suggestion of the live version, or of VERSION, as CSV on standard output.

    The blocklist, the rules, trends and catalogue changes apply. Completions are not listed,
    since they are made from what is typed.
    """
    opened = open_store(store)
    if version:
        require_version(opened, opened.existing_state(), version)
    snapshot = opened.snapshot(version) if version else opened.served_snapshot()
    for piece in export(Index(snapshot, **opened.documents())):
        click.echo(piece, nl=False)
