"""`foretype trends`"""

import time

import click

from foretype.store import open_existing_store
from foretype.wording import moment
from foretype_cli.options import store_option
from foretype_cli.terminal import echo_table
lazy from foretype_builder.live.trends import read_trends
lazy from foretype_builder.publishing.editing import Editor


@click.command("trends")
@click.argument("action", type=click.Choice(["list", "clear", "resume"]), default="list")
@store_option
def command(action: str, store: str) -> None:
    """List the trends, clear and pause them, or resume them.

    Clearing needs no worker, and leaves catalogue changes alone. Later builds leave out the
    history's searches that made the cleared trends.
    """
    target = open_existing_store(store)
    if action == "clear":
        Editor(target).clear_trends()
        click.echo("Trends are cleared, and paused until `foretype trends resume`.")
    elif action == "resume":
        resumed = Editor(target).resume_trends()
        click.echo("Searches count from now on." if resumed else "Trends were not paused.")
    else:
        document = read_trends(target)
        if document.paused:
            click.echo(f"Paused since {moment(document.since)} UTC.")
        elif trends := document.trends(time.time()):
            rows = [(f"{t['searches']:,}", f"{t['weight']:.4g}", t["text"]) for t in trends]
            echo_table([("SEARCHES", "WEIGHT", "TREND"), *rows])
        else:
            click.echo("No trends.")
