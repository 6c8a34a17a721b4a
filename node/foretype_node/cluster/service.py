"""Answers other nodes' requests to this node's shard. It never forwards them."""

import asyncio
import logging
import socket
from collections.abc import Callable
from typing import Any

import msgpack

from foretype_node.cluster.handshake import FIRST_BYTE, LONGEST_GREETING, Credentials, unpacker
from foretype_node.node import Node

logger = logging.getLogger("foretype.node")


class ShardService(asyncio.Protocol):
    """Gets each connection to a sharded node, and hands it on to `http` unless a node is calling.

    uvicorn does not know of the links that stay here, so a draining node answers them to the end.
    """

    def __init__(
        self,
        node: Node,
        credentials: Credentials,
        http: Callable[..., asyncio.Protocol],
        **http_arguments: Any,
    ) -> None:
        self._node, self._credentials = node, credentials
        self._http, self._http_arguments = http, http_arguments
        self._unpacker: msgpack.Unpacker | None = None
        self._admitted = False
        self._received = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport = transport
        timeout = self._node.settings.client_timeout
        self._deadline = asyncio.get_running_loop().call_later(timeout, transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()

    def data_received(self, data: bytes) -> None:
        if self._unpacker is None:
            if not data.startswith(FIRST_BYTE):
                self._hand_over(data)
                return
            self._unpacker, data = unpacker(), data.removeprefix(FIRST_BYTE)
        self._received += len(data)
        try:
            self._unpacker.feed(data)
            for message in self._unpacker:
                if self._admitted:
                    self._transport.write(msgpack.packb(self._reply_to(message)))
                elif not self._admit(message):
                    return
        except ValueError, TypeError, msgpack.UnpackException:
            self._transport.abort()
        if not self._admitted and self._received > LONGEST_GREETING:
            self._transport.abort()

    def pause_writing(self) -> None:
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._transport.resume_reading()

    def _hand_over(self, data: bytes) -> None:
        self._deadline.cancel()
        http = self._http(**self._http_arguments)
        self._transport.set_protocol(http)
        http.connection_made(self._transport)
        http.data_received(data)

    def _admit(self, greeting: object) -> bool:
        if reason := self._credentials.why_refused(greeting):
            self._transport.write(msgpack.packb(reason))
            self._transport.close()
            return False
        self._admitted = True
        self._deadline.cancel()
        # It may idle for ever, so only the kernel can find out that the other side has gone.
        link = self._transport.get_extra_info("socket")
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._transport.write(msgpack.packb(True))
        return True

    def _reply_to(self, request: bytes | None) -> bytes | None:
        answers = self._node.answers
        if request is None or answers is None or answers.forwarder is None:
            return None
        try:
            return answers.forwarder.answer_peer(request)
        except Exception:  # the link's other requests must not fail with it
            logger.exception("Answering another node failed")
            return None
