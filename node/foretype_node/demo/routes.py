"""The demo's page, and its routes: one reports searches, and one tells trends from phrases."""

import secrets
from contextlib import closing
from dataclasses import asdict
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

import orjson
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from foretype.store.documents import TRENDS
from foretype.text.spelling import MAX_LENGTH
from foretype_node.settings import Demo

LONGEST_BODY = 4096
PAGE_HEADERS = {
    # A catalogue's pictures may be anywhere.
    "content-security-policy": "default-src 'self'; img-src * data:; frame-ancestors 'none'",
    "cache-control": "no-cache",
}


def demo_routes(demo: Demo) -> list[BaseRoute]:
    page = StaticFiles(packages=[(__package__, "page")])

    async def index(request: Request) -> Response:
        response = await page.get_response("index.html", request.scope)
        response.headers.update(PAGE_HEADERS)
        return response

    async def examples(request: Request) -> Response:
        return JSONResponse(
            {
                "examples": [*map(asdict, demo.examples)],
                "is_sample": demo.is_sample,
                "console_url": demo.console_url,
            }
        )

    return [
        Route("/", index),
        Route("/demo/examples", examples),
        Route("/demo/trends", _trends),
        Route("/demo/searches", partial(_search, demo), methods=["POST"]),
        Mount("/demo", page),
    ]


async def _trends(request: Request) -> Response:
    """Which suggestions for `q` are trends. The API keeps that to itself."""
    answers = request.app.state.node.answers
    rows = answers.index.explain(request.query_params.get("q", "")) if answers else []
    trends = [row.text for row in rows if row.source == TRENDS]
    return JSONResponse(trends, headers={"cache-control": "no-store"})


async def _search(demo: Demo, request: Request) -> Response:
    # This route has no token, so no other site that is open in the browser may use it.
    if request.headers.get("sec-fetch-site") != "same-origin":
        return _error(403, "only the demo's own page may report a search")
    length = request.headers.get("content-length", "")
    try:
        is_small = length.isdigit() and int(length) <= LONGEST_BODY
        query = orjson.loads(await request.body())["query"] if is_small else None
    except ValueError, LookupError, TypeError:
        query = None
    if not isinstance(query, str) or not 0 < len(query) <= MAX_LENGTH:
        return _error(400, f"a search is a query of 1 to {MAX_LENGTH} characters")
    try:
        status, body = await run_in_threadpool(_report, demo, query)
    except OSError, HTTPException:
        return _error(503, "the live worker does not answer")
    if status != HTTPStatus.ACCEPTED:
        return _error(502, f"the live worker answered {status}")
    # The worker also answers 202 when it has skipped the search.
    if skipped := orjson.loads(body)["skipped"]:
        return _error(422, f"the live worker skipped it ({', '.join(skipped)})")
    return Response(status_code=status)


def _report(demo: Demo, query: str) -> tuple[int, bytes]:
    """Each search stands for another visitor, or nobody could start a trend alone."""
    event = {"user_query": query, "client_id": secrets.token_hex()}
    headers = {"authorization": f"Bearer {demo.token}", "content-type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", demo.live_port, timeout=10)) as worker:
        worker.request("POST", "/api/v1/events", orjson.dumps(event), headers)
        response = worker.getresponse()
        return response.status, response.read()


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
