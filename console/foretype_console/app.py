"""The console as an ASGI app."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from foretype.errors import ForetypeError
from foretype.following.background import in_background
from foretype.index import Index
from foretype_console.access import Guard
from foretype_console.pages import blocklist, figures, history, login, rules, search, versions
from foretype_console.settings import Settings
from foretype_console.visit import Console

WARM_SECONDS = 2


def create_app(settings: Settings) -> Starlette:
    console = Console(settings)
    pages = login, search, blocklist, rules, versions, figures, history
    app = Starlette(
        routes=[
            *(route for module in pages for route in module.ROUTES),
            Mount("/static", StaticFiles(packages=[(__package__, "static")])),
        ],
        middleware=[Middleware(Guard, console.sessions)],
        lifespan=_lifespan,
    )
    app.state.console = console
    return app


@asynccontextmanager
async def _lifespan(app: Starlette) -> AsyncIterator[None]:
    task = asyncio.create_task(_keep_warm(app.state.console))
    yield
    task.cancel()


async def _keep_warm(console: Console) -> None:
    """Opens a new version, and reads a changed list, before an editor has to wait for that."""
    warmed: Index | None = None

    def warm() -> None:
        nonlocal warmed
        contents = console.view.contents()
        index = console.view.index(contents)
        _ = contents.keyed_lines, contents.entries  # reading them fills their caches
        is_new_version = warmed is None or index.version != warmed.version
        if is_new_version:
            search.verdict_on("no such phrase", index, contents, "")  # loads the lists of words
            gc.unfreeze()
            gc.collect()
        # A full collection would walk a long blocklist, and hold up a page for 200 ms.
        if is_new_version or (warmed and index.blocklist is not warmed.blocklist):
            gc.freeze()
        warmed = index

    in_background(lambda: figures.latest_figures(console))
    while True:
        with suppress(ForetypeError, OSError):  # the pages say what is wrong
            await asyncio.wrap_future(in_background(warm))
        await asyncio.sleep(WARM_SECONDS)
