"""`foretype rollback`"""

import click

from foretype.store import open_store
from foretype_builder.publishing.editing import Editor
from foretype_cli.inputs import give_up_option
from foretype_cli.options import store_option


@click.command(short_help="Go back to an earlier version, and stay there.")
@click.argument("version", required=False)
@store_option
@give_up_option
def command(version: str | None, store: str, give_up: tuple[str, ...]) -> None:
    """Go back to the version served before, or to VERSION, and stay there."""
    left, live = Editor(open_store(store)).roll_back(version, give_up)
    click.echo(f"Version {live} is live" + ("." if left == live else f", in place of {left}."))
    click.echo("The store is held: later builds are stored but not served until `foretype resume`.")
