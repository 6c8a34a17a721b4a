"""`foretype suggest`"""

import click

from foretype.index import Index
from foretype.store import open_store
from foretype_cli.options import option, store_option


@click.command("suggest")
@click.argument("text")
@store_option
@option("--limit", default=10, help="The most suggestions to show.")
@option(
    "--filter",
    "filters",
    multiple=True,
    metavar="TAG:VALUE",
    help="Keep phrases with this tag; -TAG:VALUE drops them. Repeatable.",
)
@option("--market", metavar="MARKET", help="Rank as for visitors in this market.")
@option("--products", is_flag=True, help="List products alone, as the box does beside suggestions.")
@option("--explain", is_flag=True, help="Also show each one's score, source and way of matching.")
def command(
    text: str,
    store: str,
    limit: int,
    filters: tuple[str, ...],
    market: str | None,
    products: bool,
    explain: bool,
) -> None:
    """Print the suggestions for TEXT, one a line."""
    opened = open_store(store)  # for one lookup, `Index.open` would prepare too much
    index = Index(opened.served_snapshot(), **opened.documents())
    search = index.products if products else index.explain
    for found in search(text, limit, filters, market):
        if not explain:
            click.echo(found.text)
            continue
        origin = f"{found.kind} from {found.source}"
        score = f"{found.score:,.1f}" if found.score >= 1 else f"{found.score:.2g}"
        click.echo(f"{score:>12}  {found.match:<10}  {origin:<22}  {found.text}")
