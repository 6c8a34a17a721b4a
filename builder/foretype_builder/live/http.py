"""The worker's HTTP API. It answers 202 only once what it accepted is durable."""

import asyncio
import hmac
import json
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from foretype.errors import ForetypeError
from foretype_builder.live.events import WELL_FORMED, read_all
from foretype_builder.live.worker import Worker

MOST_BYTES = 16 << 20

log = logging.getLogger("foretype.live")


class GroupWriter[Item]:
    """Group commit: all that arrives during one write goes into the next."""

    def __init__(self, write: Callable[[list[Item]], None]) -> None:
        self._write = write
        self._turn = asyncio.Lock()
        self._waiting: list[Item] = []
        self._next: asyncio.Task[None] | None = None

    async def put(self, items: list[Item]) -> None:
        self._waiting += items
        self._next = self._next or asyncio.create_task(self._flush())
        await asyncio.shield(self._next)

    async def _flush(self) -> None:
        async with self._turn:
            items, self._waiting, self._next = self._waiting, [], None
            await asyncio.to_thread(self._write, items)


def create_app(worker: Worker, token: str) -> Starlette:
    searches, products = GroupWriter(worker.history.receive), GroupWriter(worker.change_products)

    def authorize(request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), token.encode())
        if scheme.lower() != "bearer" or not matches:
            challenge = {"WWW-Authenticate": "Bearer"}
            raise HTTPException(401, "send Authorization: Bearer <FORETYPE_TOKEN>", challenge)

    async def take[Item](
        kind: str,
        events: list[Any],
        read: Callable[[Any], Item],
        store: Callable[[list[Item]], Awaitable[None]],
    ) -> Response:
        skipped = Counter[str]()
        items = read_all(read, events, skipped)
        try:
            if items:
                await store(items)
        except (ForetypeError, OSError) as error:
            log.error("%s", error)
            raise HTTPException(
                503, "could not store it: try again", {"Retry-After": "1"}
            ) from None
        worker.metrics.count(kind, len(items), skipped)
        reply = {"accepted": len(items), "skipped": skipped}
        if skipped and not items and WELL_FORMED.isdisjoint(skipped):
            return JSONResponse({"error": next(iter(skipped)), **reply}, 400)
        return JSONResponse(reply, 202)

    async def post[Item](
        kind: str, read: Callable[[Any], Item], writer: GroupWriter[Item], request: Request
    ) -> Response:
        authorize(request)
        try:
            events = await _events(request)
        except HTTPException as refusal:
            worker.metrics.count(kind, 0, {f"a body refused with {refusal.status_code}": 1})
            raise
        return await take(kind, events, read, writer.put)

    async def delete(request: Request) -> Response:
        authorize(request)
        read = partial(worker.products.read, None)
        return await take("product", [request.path_params["id"]], read, products.put)

    async def alive(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def metrics(request: Request) -> Response:
        return Response(generate_latest(worker.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    post_searches = partial(post, "search", worker.searches.read, searches)
    post_products = partial(post, "product", worker.products.read, products)
    routes = [
        Route("/api/v1/events", post_searches, methods=["POST"]),
        Route("/api/v1/products", post_products, methods=["POST"]),
        Route("/api/v1/products/{id:path}", delete, methods=["DELETE"]),
        Route("/healthz", alive),
        Route("/readyz", alive),
        Route("/metrics", metrics),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})


async def _events(request: Request) -> list[Any]:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise HTTPException(413, f"the body is over {MOST_BYTES >> 20} MiB: send less")
        # Not orjson, which would refuse a whole batch for half an emoji in one query.
        parsed = json.loads(body)
    except (ValueError, RecursionError, ClientDisconnect) as error:
        raise HTTPException(400, f"the body is not JSON: {error}") from None
    return parsed if isinstance(parsed, list) else [parsed]


async def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
