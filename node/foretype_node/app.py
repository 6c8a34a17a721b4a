"""The Starlette app: the whole API, which another ASGI app can mount."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson
import yaml
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from foretype.errors import FilterError
from foretype_node.answers import Answers
from foretype_node.compat import routes as compat_routes
from foretype_node.compat.calls import CompatError
from foretype_node.demo.routes import demo_routes
from foretype_node.metrics import Report
from foretype_node.node import Node
from foretype_node.query import PATH, QueryError, parse
from foretype_node.settings import Settings
from foretype_node.widget.description import SUGGESTIONS_TYPE
from foretype_node.widget.routes import widget_routes

UNCACHEABLE = {"cache-control": "no-store"}
PREFLIGHT = {
    "access-control-allow-methods": "GET, HEAD",
    "access-control-allow-headers": "*",
    "access-control-max-age": "86400",
}


def create_app(
    store: str | os.PathLike[str],
    *,
    cache_dir: str | os.PathLike[str] | None = None,
    allow_origin: str | Sequence[str] = (),
    compat: str | Sequence[str] = (),
    **settings: Any,
) -> Starlette:
    """An app that serves the store's live version. `settings` are other fields of `Settings`."""
    for name, given in ("allow_origin", allow_origin), ("compat", compat):
        settings[name] = [given] if isinstance(given, str) else given
    folder = None if cache_dir is None else Path(cache_dir)
    return app_for(Node(Settings(store, cache_dir=folder, **settings)))


def app_for(node: Node) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Node]]:
        await node.start()
        yield {"foretype_node": node}  # where the short cut finds it
        node.stop()

    routes: list[BaseRoute] = [
        Route(PATH, autocomplete, methods=["GET", "OPTIONS"]),
        Route("/healthz", healthz),
        Route("/readyz", readyz),
        Route("/metrics", metrics),
        Route("/openapi.json", openapi),
        Route("/opensearch", opensearch, methods=["GET", "OPTIONS"]),
        *widget_routes(node.settings),
    ]
    routes += map(_compat_route, node.settings.compat)
    if node.settings.demo:
        routes += demo_routes(node.settings.demo)
    app = Starlette(
        routes=routes, lifespan=lifespan, exception_handlers={HTTPException: _http_error}
    )
    app.state.node = node
    return app


async def autocomplete(request: Request) -> Response:
    return await _respond(request, _suggest)


async def opensearch(request: Request) -> Response:
    return await _respond(request, _suggest_to_browser)


def _compat_route(protocol: str) -> Route:
    path, word_error = compat_routes.ROUTES[protocol]

    async def suggest(request: Request, answers: Answers) -> Response:
        reply = await compat_routes.reply_to(protocol, request, answers)
        return _response(200, reply if isinstance(reply, bytes) else await reply)

    async def endpoint(request: Request) -> Response:
        return await _respond(request, suggest, word_error)

    return Route(path, endpoint, methods=["GET", "POST", "OPTIONS"])


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status, UNCACHEABLE)


async def _respond(
    request: Request,
    suggest: Callable[[Request, Answers], Awaitable[Response]],
    word_error: Callable[[int, str], Response] = _error,
) -> Response:
    node = await _node(request)
    if request.method == "OPTIONS":
        response = Response(status_code=204, headers=PREFLIGHT)
    elif node.answers is None:
        node.tally.not_ready += 1
        response = word_error(503, "this node has no version to serve yet: see /readyz")
    else:
        try:
            response = await suggest(request, node.answers)
        except (QueryError, FilterError, CompatError) as error:
            node.tally.bad_requests += 1
            status = error.status if isinstance(error, CompatError) else 400
            response = word_error(status, str(error))
        except Exception:
            node.tally.faults += 1
            raise
    response.raw_headers[:0] = _split(node.cors.headers(_header(request, "origin")))
    return response


async def _suggest(request: Request, answers: Answers) -> Response:
    status, reply = 200, answers.answer(request.scope["query_string"])
    if not isinstance(reply, bytes):
        reply = await reply
    if_none_match = _header(request, "if-none-match")
    if if_none_match and (unchanged := answers.revalidate(reply, if_none_match)):
        status, reply = 304, unchanged
    return _response(status, reply)


def _response(status: int, reply: bytes) -> Response:
    headers, _, body = reply.partition(b"\r\n\r\n")
    response = Response(body, status)
    response.raw_headers = _split(headers)
    return response


async def _suggest_to_browser(request: Request, answers: Answers) -> Response:
    """The same answer, in the OpenSearch Suggestions format."""
    search = parse(request.scope["query_string"])
    search.detail, search.products = False, None
    found = await answers.find(search)
    completions = orjson.dumps([search.text, found.result.texts()])
    response = Response(completions, media_type=f"{SUGGESTIONS_TYPE}; charset=utf-8")
    response.raw_headers += _split(answers.headers_for(found))
    return response


async def healthz(request: Request) -> Response:
    return JSONResponse({"alive": True}, headers=UNCACHEABLE)


async def readyz(request: Request) -> Response:
    node = await _node(request)
    if reason := node.why_not_ready():
        return _error(503, reason)
    version = node.tally.version.decode()
    return JSONResponse({"ready": True, "version": version}, headers=UNCACHEABLE)


async def metrics(request: Request) -> Response:
    node = await _node(request)
    report = Report(node.tallies, node.why_not_ready() is None, node.problems)
    return Response(generate_latest(report), 200, UNCACHEABLE, CONTENT_TYPE_PLAIN_0_0_4)


async def openapi(request: Request) -> Response:
    servers = [{"url": request.scope.get("root_path") or "/"}]
    document, served = _openapi_document(), (None, *request.app.state.node.settings.compat)
    paths = {path: it for path, it in document["paths"].items() if it.get("x-compat") in served}
    return JSONResponse(document | {"servers": servers, "paths": paths})


@cache
def _openapi_document() -> dict[str, Any]:
    return dict(yaml.safe_load((files("foretype_node") / "openapi.yaml").read_bytes()))


async def _node(request: Request) -> Node:
    node: Node = request.app.state.node
    await node.start()  # a mounted app gets no lifespan events, so its first request starts it
    return node


async def _http_error(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = _error(error.status_code, f"{error.detail}: suggestions are at GET {PATH}?q=")
    response.headers.update(error.headers or {})
    return response


def _header(request: Request, name: str) -> bytes | None:
    """The last one, if it is repeated, as in the short cut."""
    values = request.headers.getlist(name)
    return values[-1].encode("latin-1") if values else None


def _split(header_lines: bytes) -> list[tuple[bytes, bytes]]:
    return [line.partition(b": ")[::2] for line in header_lines.splitlines()]
