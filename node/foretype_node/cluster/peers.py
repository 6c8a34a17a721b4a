"""Asks another shard, over links that stay open, and a second replica if need be.

Requests and replies are bytes here: messages.py says what they mean.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from time import monotonic

import msgpack

from foretype.cluster import Address, Cluster
from foretype_node.cluster.handshake import Credentials, unpacker

SLOW_SECONDS = 0.025
"""After this long the next replica is asked too."""
AVOID_SECONDS = 1
RECONNECT_SECONDS = 2
PING = msgpack.packb(None)

OnReply = Callable[[bytes | None], None]

logger = logging.getLogger("foretype.node")


class Peers:
    """The nodes of the other shards, as one worker sees them."""

    def __init__(
        self, cluster: Cluster, own_shard: int, timeout: float, credentials: Credentials
    ) -> None:
        self.credentials = credentials
        self._replicas = {
            shard: deque(_Replica(address, credentials) for address in addresses)
            for shard, addresses in enumerate(cluster.shards)
            if shard != own_shard
        }
        self._timeout = timeout

    def ask(self, shard: int, request: bytes) -> asyncio.Future[bytes | None]:
        """Returns the first reply, or None if none comes in time.

        The time for which the whole shard has been silent counts, so one that is known to be down
        costs no wait.
        """
        replicas, now = self._replicas[shard], monotonic()
        replicas.rotate()
        usable = [replica for replica in replicas if replica.is_usable(now, self._timeout)]
        usable.sort(key=lambda replica: replica.is_doubtful(now))
        silence = min((replica.silence(now) for replica in usable), default=0)
        return _Call(iter(usable), msgpack.packb(request), now + self._timeout - silence).result

    async def keep_pinging(self) -> None:
        """Finds frozen replicas before a visitor has to wait for them. Runs until cancelled."""
        while True:
            await asyncio.sleep(self._timeout / 2)
            for replicas in self._replicas.values():
                for replica in replicas:
                    replica.ping(monotonic(), self._timeout)


class _Call:
    """One request, put to each replica in turn until one answers or the deadline passes."""

    def __init__(self, replicas: Iterator[_Replica], message: bytes, deadline: float) -> None:
        self._loop = asyncio.get_running_loop()
        self.result: asyncio.Future[bytes | None] = self._loop.create_future()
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

    def _on_reply(self, reply: bytes | None) -> None:
        self._unanswered -= 1
        if self._timer:
            self._timer.cancel()
        if reply is not None:
            self._finish(reply)
        elif not self.result.done():
            self._ask_next()

    def _finish(self, reply: bytes | None) -> None:
        if not self.result.done():
            self.result.set_result(reply)


class _Replica:
    """Another node. Its health is read off the one link that all of a worker's requests share."""

    def __init__(self, address: Address, credentials: Credentials) -> None:
        self._address, self._credentials = address, credentials
        self._link: _Link | None = None
        self._avoid_until = 0.0
        self._refusal: str | None = None

    def send(self, message: bytes, on_reply: OnReply) -> None:
        self._open_link().send(message, partial(self._note_reply, on_reply))

    def ping(self, now: float, timeout: float) -> None:
        link = self._link
        just_failed = link is not None and link.closed and now - link.opened < AVOID_SECONDS
        if (silence := self.silence(now)) >= timeout:
            self._replace_dead_link(now)
        elif self._credentials.tokens and not (silence or just_failed):
            self._open_link().send(PING, lambda _: None)

    def silence(self, now: float) -> float:
        return self._link.silence(now) if self._link else 0

    def is_doubtful(self, now: float) -> bool:
        return self.silence(now) > SLOW_SECONDS or now < self._avoid_until

    def is_usable(self, now: float, timeout: float) -> bool:
        """False while the replica is silent, and for a moment after it spoke another protocol."""
        link = self._link
        # An older release logs each attempt, so there must not be one for every visitor.
        if link and link.is_foreign and now - link.opened < AVOID_SECONDS:
            return False
        return self.silence(now) < timeout

    def _open_link(self) -> _Link:
        if self._link is None or self._link.closed:
            self._link = self._new_link(monotonic())
        return self._link

    def _replace_dead_link(self, now: float) -> None:
        """The replica's machine may have been replaced, which an old link would never find out."""
        link, silence = self._link, self.silence(now)
        if link and min(now - link.opened, silence) > RECONNECT_SECONDS:
            self._link = self._new_link(now - silence)
            link.close()

    def _new_link(self, silent_since: float) -> _Link:
        greeting = self._credentials.greeting()
        return _Link(self._address, greeting, silent_since, self._note_greeting)

    def _note_greeting(self, refusal: str | None) -> None:
        if refusal and refusal != self._refusal:
            logger.warning("Answering without the node at %s: %s", self._address, refusal)
        self._refusal = refusal

    def _note_reply(self, on_reply: OnReply, reply: bytes | None) -> None:
        if reply is None:
            self._avoid_until = monotonic() + AVOID_SECONDS
        on_reply(reply)


class _Link(asyncio.Protocol):
    """A connection to one replica. Replies come in the order of the requests."""

    def __init__(
        self,
        address: Address,
        greeting: bytes,
        silent_since: float,
        on_greeted: Callable[[str | None], None],
    ) -> None:
        self.opened = monotonic()
        self.closed = False
        self.is_foreign = False
        """What listens there does not know the handshake."""
        self._silent_since = silent_since
        self._on_greeted = on_greeted
        self._admitted = False
        self._waiting: deque[OnReply] = deque([lambda greeted: None])
        self._unsent = [greeting]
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
                if not (self._admitted or self._admit(reply)):
                    return
                self._waiting.popleft()(reply)
        except ValueError, IndexError, msgpack.UnpackException:
            self.close()

    def _admit(self, reply: object) -> bool:
        """Reads the reply to the greeting, and closes the link unless it is a welcome."""
        self._admitted = reply is True
        if self._admitted:
            self._on_greeted(None)
            return True
        self.is_foreign = not isinstance(reply, str)
        foreign = "it runs an older release, or serves no shard"
        self._on_greeted(foreign if self.is_foreign else str(reply))
        self.close()
        return False
