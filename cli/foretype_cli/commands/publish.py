"""`foretype publish`"""

import click

from foretype.store import open_store
from foretype_builder.publishing.editing import Editor
from foretype_cli.inputs import give_up_option
from foretype_cli.options import option, store_option


@click.command()
@click.argument("version")
@store_option
@option("--from", "source", metavar="STORE", help="Copy the version from this other store.")
@option("--force", is_flag=True, help="Serve it even if the gate refuses it.")
@give_up_option
def command(
    version: str, store: str, source: str | None, force: bool, give_up: tuple[str, ...]
) -> None:
    """Check a stored version and make it live.

    Exits with 3 if the gate refuses it, and with 4 if a rollback holds the store.
    """
    origin = open_store(source) if source else None
    Editor(open_store(store)).publish(version, source=origin, force=force, give_up=give_up)
    click.echo(f"Version {version} is live.")
