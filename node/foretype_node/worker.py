"""One worker process: uvicorn, with the short cut in front of the app."""

import asyncio
import gc
import math
import multiprocessing
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from types import FrameType
from typing import cast

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from foretype_node.app import app_for
from foretype_node.cluster.service import ShardService
from foretype_node.logs import configure_logging
from foretype_node.metrics import Tally
from foretype_node.node import Node
from foretype_node.settings import Settings

BACKLOG = 4096
LAST_REPLIES_SECONDS = 3
TESTED_UVICORN = "0.59"
"""The release whose internals connection.py and shortcut.py build on."""


def uvicorn_is_tested() -> bool:
    return uvicorn.__version__.startswith(f"{TESTED_UVICORN}.")


def _http_protocol(settings: Settings) -> Callable[..., asyncio.Protocol]:
    if not uvicorn_is_tested():
        # Not its faster one, which takes the body of a request with `Upgrade` for the next request.
        return H11Protocol
    # On another release even these imports may fail.
    from foretype_node.connection import Connection
    from foretype_node.shortcut import Batch

    # The access log is uvicorn's, so it sees only what goes through the app.
    return partial(Connection, None if settings.log_requests else Batch())


class ClosingWhileDraining:
    """Middleware that ends each connection with its next reply once the node is shutting down."""

    def __init__(self, app: ASGIApp, node: Node) -> None:
        self._app, self._node = app, node

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_closing(message: Message) -> None:
            if self._node.draining and message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        await self._app(scope, receive, send_closing)


class Worker(uvicorn.Server):
    def __init__(self, node: Node) -> None:
        settings = node.settings
        protocol = _http_protocol(settings)
        if node.peers:
            protocol = partial(ShardService, node, node.peers.credentials, protocol)
        super().__init__(
            uvicorn.Config(
                ClosingWhileDraining(app_for(node), node),
                http=cast(type[asyncio.Protocol], protocol),
                access_log=settings.log_requests,
                ws="none",
                lifespan="on",
                log_config=None,
                proxy_headers=False,
                server_header=False,
                backlog=BACKLOG,
                timeout_keep_alive=math.ceil(settings.idle_timeout),
                timeout_graceful_shutdown=LAST_REPLIES_SECONDS,
            )
        )
        self._node = node
        self._exit_at = math.inf

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._node.loop = asyncio.get_running_loop()
        await super().startup(sockets)
        if peers := self._node.peers:
            self._pinging = asyncio.create_task(peers.keep_pinging())

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """SIGTERM serves on, not ready, until the balancer has noticed. Ctrl+C does not wait."""
        self._node.draining = True
        wait = 0 if sig == signal.SIGINT else self._node.settings.drain_seconds
        self._exit_at = min(self._exit_at, time.monotonic() + wait)

    async def on_tick(self, counter: int) -> bool:
        supervisor = multiprocessing.parent_process()
        if supervisor and not supervisor.is_alive():
            self.handle_exit(signal.SIGINT, None)  # an orphan would keep the port from a new node
        self.should_exit = time.monotonic() >= self._exit_at
        return await super().on_tick(counter)


def run_worker(
    settings: Settings, listener: socket.socket, tallies: Sequence[Tally], number: int
) -> None:
    for inherited in signal.SIGINT, signal.SIGTERM:
        signal.signal(inherited, signal.SIG_DFL)
    configure_logging(settings)
    # The event loop takes the interpreter lock anew for every request, and while the swapping
    # thread computes it waits this long each time. The default is 5 ms.
    sys.setswitchinterval(0.00005)
    worker = Worker(Node(settings, tallies, number))
    gc.freeze()  # a full collection would otherwise walk every imported module: tens of ms
    worker.run([listener])
