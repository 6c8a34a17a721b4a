"""`foretype console`"""

import os
from pathlib import Path

import click
lazy import uvicorn

from foretype.cluster import Address, Cluster
from foretype.errors import ForetypeError
from foretype_cli.options import option, shards_option, store_option
from foretype_console.settings import PASSWORD_VARIABLE, Settings
lazy from foretype_console.app import create_app
lazy from foretype_node.supervisor import listen

OTHER_SECRETS = "FORETYPE_TOKEN", "FORETYPE_HISTORY_KEY"


@click.command(short_help="Serve the editors' web page.")
@store_option
@option("--history", help="The live worker's, for figures.  [default: as for `foretype live`]")
@option("--node", "nodes", multiple=True, metavar="HOST:PORT", help="A node to show. Repeatable.")
@shards_option("Show every node in this shards.yaml.")
# No variables for these two: FORETYPE_HOST=0.0.0.0 is meant for a node, as in the image.
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8002, show_default=True)
@option("--editor-header", metavar="NAME", help="Take the editor's name from a proxy's header.")
@option(
    "--min-searches",
    type=click.IntRange(1),
    default=Settings.min_searches,
    help="Name only queries that this many people made, or the live version's floor if higher.",
)
def command(
    store: str,
    history: str | None,
    nodes: tuple[str, ...],
    shards: Path | None,
    host: str,
    port: int,
    editor_header: str | None,
    min_searches: int,
) -> None:
    """Serve the page on which editors try, block, pin, publish and see figures.

    Its password is in FORETYPE_CONSOLE_PASSWORD.
    """
    password = os.environ.get(PASSWORD_VARIABLE, "")
    listed = [str(node) for each in Cluster.read(shards).shards for node in each] if shards else []
    addresses = [*dict.fromkeys([*nodes, *listed])]
    settings = Settings(store, password, history, addresses, editor_header, min_searches)
    for variable in OTHER_SECRETS:
        if os.environ.get(variable, "").strip() == password.strip():
            raise ForetypeError(f"{PASSWORD_VARIABLE} is the same as {variable}: give it its own")
    app = create_app(settings)
    with listen(host, port) as listener:
        click.echo(f"The console is at http://{Address(host, listener.getsockname()[1])}/")
        # No access log, since addresses hold what editors look up. Forwarded addresses are not
        # believed either: each made-up one would get its own tries at the password.
        config = uvicorn.Config(
            app, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=5
        )
        uvicorn.Server(config).run([listener])
