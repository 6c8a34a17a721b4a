"""Answers other nodes' questions about this node's shard. It never forwards them."""

import asyncio
import socket
from typing import Any

import msgpack

from foretype.matching.questions import Question
from foretype_node.cluster.messages import Ask, unpacker
from foretype_node.node import Node


class ShardService(asyncio.Protocol):
    """Takes over a connection that began with the greeting."""

    def __init__(self, node: Node, transport: asyncio.Transport, connections: set[Any]) -> None:
        self._node = node
        self._transport = transport
        self._connections = connections
        self._unpacker = unpacker()
        connections.add(self)  # uvicorn closes these when it shuts down
        # It may idle for ever, so only the kernel can find out that the other side has gone.
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        transport.set_protocol(self)
        transport.write(msgpack.packb(None))

    def data_received(self, data: bytes) -> None:
        answers = self._node.answers
        forwarder = answers and answers.forwarder
        try:
            self._unpacker.feed(data)
            for version, shard, shard_count, question in self._unpacker:
                ask = Ask(version, shard, shard_count, Question(*question))
                self._transport.write(msgpack.packb(forwarder and forwarder.tell(ask)))
        except (ValueError, TypeError, msgpack.UnpackException):
            self._transport.abort()

    def pause_writing(self) -> None:
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._transport.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.discard(self)

    def retire(self, within: float) -> None:
        """uvicorn calls this at SIGTERM. A draining node answers other nodes to the end."""

    def shutdown(self) -> None:
        self._transport.close()
