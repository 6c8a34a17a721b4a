"""`foretype repair`"""

import click

from foretype.errors import ForetypeError
from foretype.store import open_store
from foretype_builder.publishing.repair import Repair, take_over
from foretype_cli.options import store_option


@click.command(short_help="Restore a lost or damaged state, blocklist, rules or overlay.")
@store_option
@click.option(  # no FORETYPE_FORCE: one that is set for builds must not lose recalls
    "--force",
    is_flag=True,
    help="Go back to an earlier blocklist or catalogue changes if the current ones have no backup.",
)
@click.option(
    "--replaces",
    metavar="ID",
    help="Move the nodes of another store to this one. Their message gives the id.",
)
def command(store: str, force: bool, replaces: str | None) -> None:
    """Restore what is lost or damaged in a store, from the backups that it keeps.

    Exits with 1 if something is still wrong, and says what to do about it.
    """
    repair = Repair(open_store(store), force)
    try:
        repair.run()
    finally:
        for line in repair.done:
            click.echo(line)
    if repair.faults:
        raise ForetypeError("\n       ".join(repair.faults))
    if replaces:
        take_over(repair.store, replaces)
        click.echo(f"Nodes and workers of the store {replaces} now follow this one.")
    elif not repair.done:
        click.echo("Nothing needs repair.")
