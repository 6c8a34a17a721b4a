"""The least web app that a database needs in front of it: one Starlette route on uvicorn."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager

import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bench.programs import SERVER_CORE, Server, free_address, pinned, running
from foretype.cluster import Address
from foretype_node.query import PATH

Lookup = Callable[[str, str | None], Awaitable[list[str]]]
"""Takes the text and a category."""


@contextmanager
def gateway(module: str, database: Address) -> Iterator[Server]:
    """Runs `module`, which calls `serve`, on the database's core."""
    address = free_address()
    command = pinned(SERVER_CORE, sys.executable, "-m", module, address, database)
    with running(command, address, lambda server: server.answers(f"{PATH}?q=ab")) as server:
        yield server


def serve(connect: Callable[[Address], AbstractAsyncContextManager[Lookup]]) -> None:
    address, database = map(Address.parse, sys.argv[1:])

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Lookup]]:
        async with connect(database) as lookup:
            yield {"lookup": lookup}

    async def autocomplete(request: Request) -> Response:
        text, category = request.query_params["q"], request.query_params.get("category")
        answer = {"query": text, "suggestions": await request.state.lookup(text, category)}
        return Response(orjson.dumps(answer), media_type="application/json")

    app = Starlette(routes=[Route(PATH, autocomplete)], lifespan=lifespan)
    uvicorn.run(app, host=address.host, port=address.port, access_log=False, proxy_headers=False)
