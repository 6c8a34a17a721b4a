"""`foretype resume`"""

import click

from foretype.store import open_store
from foretype_builder.publishing.editing import Editor
from foretype_cli.options import store_option


@click.command(short_help="End a rollback's hold on new builds.")
@store_option
def command(store: str) -> None:
    """End a rollback's hold, and serve the newest build that it held back.

    Exits with 3 if the gate refuses that build; the hold ends all the same.
    """
    opened = open_store(store)
    before = opened.live()
    was_held = Editor(opened).resume()
    live = opened.live()
    click.echo("The hold is over: new builds will be served." if was_held else "There is no hold.")
    if live == before:
        click.echo(f"Version {live} stays live.")
    else:
        click.echo(f"Version {live}, built during the hold, is live in place of {before}.")
