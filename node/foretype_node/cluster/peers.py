"""Asking another shard: over connections that stay open, and of a second replica if need be."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from time import monotonic

import msgpack

from foretype.cluster import Address, Cluster
from foretype.matching.questions import Hit
from foretype_node.cluster.messages import GREETING, Ask, Told, unpacker

SLOW_SECONDS = 0.025
"""After this long the next replica is asked too."""
AVOID_SECONDS = 1
RECONNECT_SECONDS = 2

OnReply = Callable[[Told | None], None]


class Peers:
    def __init__(self, cluster: Cluster, timeout: float) -> None:
        self._replicas = [deque(map(_Replica, addresses)) for addresses in cluster.shards]
        self._timeout = timeout

    def ask(self, ask: Ask) -> asyncio.Future[Told | None]:
        """Comes to None if no replica answers in time, and at once if all are known to be down."""
        replicas, now = self._replicas[ask.shard], monotonic()
        replicas.rotate()
        usable = [replica for replica in replicas if not replica.is_stalled(now, self._timeout)]
        usable.sort(key=lambda replica: replica.is_doubtful(now))
        return _Call(iter(usable), msgpack.packb(ask), now + self._timeout).result


class _Call:
    """One question, put to each replica in turn until one answers or the deadline passes."""

    def __init__(self, replicas: Iterator["_Replica"], message: bytes, deadline: float) -> None:
        self._loop = asyncio.get_running_loop()
        self.result: asyncio.Future[Told | None] = self._loop.create_future()
        self._replicas, self._message, self._deadline = replicas, message, deadline
        self._unanswered = 0
        self._timer: asyncio.TimerHandle | None = None
        self._ask_next()

    def _ask_next(self) -> None:
        if replica := next(self._replicas, None):
            self._unanswered += 1
            replica.send(self._message, self._on_reply)
            self._timer = self._loop.call_later(SLOW_SECONDS, self._ask_next)
        elif self._unanswered:
            self._timer = self._loop.call_later(self._deadline - monotonic(), self._finish, None)
        else:
            self._finish(None)

    def _on_reply(self, told: Told | None) -> None:
        self._unanswered -= 1
        if self._timer:
            self._timer.cancel()
        if told:
            self._finish(told)
        elif not self.result.done():
            self._ask_next()

    def _finish(self, told: Told | None) -> None:
        if not self.result.done():
            self.result.set_result(told)


class _Replica:
    """Its health is read off the one connection that all of a worker's questions share."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._link: _Link | None = None
        self._avoid_until = 0.0

    def send(self, message: bytes, on_reply: OnReply) -> None:
        if self._link is None or self._link.closed:
            self._link = _Link(self._address, monotonic())
        self._link.send(message, partial(self._note_reply, on_reply))

    def is_doubtful(self, now: float) -> bool:
        slow = self._link is not None and self._link.silence(now) > SLOW_SECONDS
        return slow or now < self._avoid_until

    def is_stalled(self, now: float, timeout: float) -> bool:
        """Such a replica is asked nothing more until it speaks again."""
        link = self._link
        if link is None or (silence := link.silence(now)) < timeout:
            return False
        # Its machine may have been replaced, which an old connection would never find out.
        if now - link.opened > RECONNECT_SECONDS and silence > RECONNECT_SECONDS:
            self._link = _Link(self._address, now - silence)
            link.close()
        return True

    def _note_reply(self, on_reply: OnReply, told: Told | None) -> None:
        if told is None:
            self._avoid_until = monotonic() + AVOID_SECONDS
        on_reply(told)


class _Link(asyncio.Protocol):
    """A connection to one replica. Replies come in the order of the questions."""

    def __init__(self, address: Address, silent_since: float) -> None:
        self.opened = monotonic()
        self.closed = False
        self._silent_since = silent_since
        self._waiting: deque[OnReply] = deque([lambda greeted: None])
        self._unsent = [GREETING]
        self._transport: asyncio.Transport | None = None
        self._unpacker = unpacker()
        self._connecting = asyncio.create_task(self._connect(address))

    def silence(self, now: float) -> float:
        """For how long a reply has been due."""
        return now - self._silent_since if self._waiting else 0

    def send(self, message: bytes, on_reply: OnReply) -> None:
        if not self._waiting:
            self._silent_since = monotonic()
        self._waiting.append(on_reply)
        if self._transport is None:
            self._unsent.append(message)
        elif not self._transport.is_closing():
            self._transport.write(message)

    def close(self) -> None:
        self.closed = True
        self._connecting.cancel()
        if self._transport:
            self._transport.abort()
        while self._waiting:
            self._waiting.popleft()(None)

    async def _connect(self, address: Address) -> None:
        try:
            await asyncio.get_running_loop().create_connection(lambda: self, *address)
        except OSError:
            self.close()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport = transport
        transport.writelines(self._unsent)
        self._unsent = []

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def data_received(self, data: bytes) -> None:
        self._silent_since = monotonic()
        try:
            self._unpacker.feed(data)
            for reply in self._unpacker:
                told = None
                if reply is not None:
                    version, edition, hits = reply
                    told = Told(version, edition, list(map(Hit._make, hits)))
                self._waiting.popleft()(told)
        except (ValueError, TypeError, IndexError, msgpack.UnpackException):
            self.close()  # whatever listens there is no node with a shard
