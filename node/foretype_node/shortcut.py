"""The short cut: answers a suggest call straight from the socket's bytes.

The way through ASGI costs several times more than a lookup. So a plain GET, or a plain POST in
another engine's protocol, is answered here, by the handler that the app uses too. All that is
unusual or wrong is left to the app.
"""

import asyncio
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, final

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from foretype_node.answers import Answers
from foretype_node.compat.answers import (
    has_secured_key,
    is_compat_key,
    key_for,
    key_start,
)
from foretype_node.compat.calls import LONGEST_BODY
from foretype_node.node import Node
from foretype_node.query import PATH

if TYPE_CHECKING:
    from foretype_node.connection import Connection

LONGEST_HEAD = 16 * 1024
_SUGGEST_CALL: bytes = f"GET {PATH}?".encode()
_VERSION: bytes = b" HTTP/1."
_IN_A_ROW = 32
CLOSING = b"\r\nconnection: close\r\n\r\n"
# HTTP's minor version, then well-formed header lines up to the blank one, with no body to follow
# and no secured key of Algolia's.
PLAIN_HEADERS = re.compile(
    rb"""([01])\r\n(?:(?:
        (?!(?i:
            (?:origin|if-none-match|connection|content-(?:length|encoding)):
            | transfer-encoding: | upgrade: | x-algolia-api-key:.{80}
        ))[-\w]++:[\t -~\x80-\xff]*+
        | (?i:connection:\ (?:keep-alive|(close)))
        | (?i:origin):\ ([!-~]++)
        | (?i:if-none-match):\ ([!-~]++)
    )\r\n)*\r\n""",
    re.VERBOSE,
)
_LONGEST_REMEMBERED = 2048
BODY_LENGTH = re.compile(rb"\r\n[Cc]ontent-[Ll]ength: (\d{1,5})(?=\r\n)")


@final
class Batch:
    """The calls that missed the cache in one turn of the event loop.

    A lookup that follows another takes two thirds of the time of one that follows a system call,
    which leaves the processor's caches and predictors cold. So they are made in a row.
    """

    def __init__(self) -> None:
        self._waiting: list[ShortCut] = []

    def add(self, caller: "ShortCut") -> None:  # noqa: UP037
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self.answer)
        self._waiting.append(caller)

    def answer(self) -> None:
        waiting: list[ShortCut] = self._waiting
        self._waiting = []
        for first in range(0, len(waiting), _IN_A_ROW):
            some: list[ShortCut] = waiting[first : first + _IN_A_ROW]
            for caller in some:
                caller.look_up()
            for caller in some:
                caller.deliver()


@final
class ShortCut:
    """That of one connection, which has one call at a time."""

    def __init__(self, connection: Connection, batch: Batch) -> None:
        self.owes_reply: bool = False
        self._connection: Connection = connection
        self._node: Node = connection.node
        self._server: Any = connection.server_state
        self._write: Any = connection.transport.write
        self._batch: Batch = batch
        # The call that is owed a reply.
        self._request: bytes = b""
        self._key: bytes = b""
        self._reply: object = None
        self._forwarding: asyncio.Task[None] | None = None
        # A browser repeats its headers with every keystroke, so what they meant is remembered.
        self._headers: bytes | None = None
        self._line: bytes = b""
        self._key_start: bytes | None = None
        self._cors: bytes = b""
        self._origin: bytes | None = b""
        self._if_none_match: bytes | None = None
        self._closes: bool = False
        self._dated: object = None
        self._start: bytes = b""

    def take(self, request: bytes) -> bool:
        """Says whether it answers a whole request, now or later."""
        answers: Answers | None = self._node.answers
        if answers is None or self._node.draining or len(request) > LONGEST_HEAD:
            return False
        if (key := self._key_of(request)) is None:
            return False
        reply = answers.cached(key)
        if reply is not None:
            self._send(reply, answers)
        else:
            self._request, self._key, self.owes_reply = request, key, True
            self._connection.clear = False
            self._batch.add(self)
        return True

    def size_of(self, head: bytes) -> int:
        """How many bytes to wait for and offer, of the request that has this head.

        A client that expects a `100 Continue` would not send its body, so that is the app's.
        """
        if self._node.settings.compat and head.startswith(b"POST "):
            length = BODY_LENGTH.search(head)
            if length and int(length[1]) <= LONGEST_BODY and b"\nexpect:" not in head.lower():
                return len(head) + int(length[1])
        return len(head)

    def look_up(self) -> None:
        answers: Answers = self._node.answers  # type: ignore[assignment]
        key = self._key
        try:
            self._reply = answers.answer(key)
        except Exception:
            self._reply = None  # the app will meet the same error, and knows how to word or log it

    def deliver(self) -> None:
        reply, connection = self._reply, self._connection
        self._reply = None
        if reply is None:
            self.owes_reply = False
            connection.give_to_app(self._request)
        elif not isinstance(reply, bytes):
            self._forwarding = connection.loop.create_task(self._deliver_later(reply))
        elif not connection.transport.is_closing():
            self.owes_reply = False
            # Reading is paused if the request came by way of the backlog.
            is_all = not (connection.backlog or connection.is_ending or connection.flow.read_paused)
            connection.clear = is_all
            self._send(reply, self._node.answers)  # type: ignore[arg-type]
            if not is_all:
                connection.on_reply_sent()

    async def _deliver_later(self, later: Any) -> None:
        try:
            self._reply = await later
        except Exception:
            self._connection.logger.exception("Asking other shards failed")
            self._node.tally.faults += 1
            self._connection.refuse(500, "asking other shards failed")
        else:
            self.deliver()

    def _send(self, reply: bytes, answers: Answers) -> None:
        connection = self._connection
        connection.quiet_checks = 0
        if self._dated is not self._server.default_headers:  # uvicorn renews them each second
            self._dated = self._server.default_headers
            self._start = self._start_of(200)
        start = self._start
        if self._if_none_match and (unchanged := answers.revalidate(reply, self._if_none_match)):
            start, reply = self._start_of(304), unchanged
        if self._closes:
            self._write(start + reply.replace(b"\r\n\r\n", CLOSING, 1))
            connection.transport.close()
        else:
            self._write(start + reply)

    def _start_of(self, status: int) -> bytes:
        return STATUS_LINE[status] + self._connection.default_header_lines() + self._cors

    def _key_of(self, request: bytes) -> bytes | None:
        """The call's key in the cache, if it is a plain one."""
        if not request.startswith(_SUGGEST_CALL):
            return self._compat_key(request) if self._node.settings.compat else None
        end: int = request.find(_VERSION)
        if end < 0 or not self._read_headers(request[end + len(_VERSION) :]):
            return None
        key: bytes = request[len(_SUGGEST_CALL) : end]
        return None if is_compat_key(key) else key

    def _compat_key(self, request: bytes) -> bytes | None:
        """The key of a plain POST in another engine's protocol, if it has just its body."""
        line: bytes = request[: max(request.find(_VERSION), 0)]
        if line != self._line:
            self._line, self._key_start = line, None
            if line.startswith(b"POST ") and not has_secured_key(line):
                self._key_start = key_start(line[5:], self._node.settings.compat)
        if self._key_start is None:
            return None
        start: int = len(line) + len(_VERSION)
        end: int = request.find(b"\r\n\r\n", start) + 4
        length = BODY_LENGTH.search(request, start, end)
        if not length or not int(length[1]) == len(request) - end <= LONGEST_BODY:
            return None
        if not self._read_headers(request[start : length.start()] + request[length.end() : end]):
            return None
        return key_for(self._key_start, request[end:])

    def _read_headers(self, headers: bytes) -> bool:
        if headers == self._headers:
            return True
        read = _read_remembered if len(headers) < _LONGEST_REMEMBERED else _read
        meant: tuple[bool, bytes | None, bytes | None] | None = read(headers)
        if meant is None:
            return False
        self._closes, origin, self._if_none_match = meant
        if origin != self._origin:
            self._origin, self._cors, self._dated = origin, self._node.cors.headers(origin), None
        if self._headers is None:
            self._connection.used = True
        self._headers = headers
        return True


def _read(headers: bytes) -> tuple[bool, bytes | None, bytes | None] | None:
    """Of plain headers: whether the connection ends, the origin and the `If-None-Match`."""
    if not (plain := PLAIN_HEADERS.fullmatch(headers)):
        return None
    minor_version, close, origin, if_none_match = plain.groups()
    return minor_version == b"0" or close is not None, origin, if_none_match


# Behind a proxy, visitors take turns on a connection, and each repeats its headers as it types.
_read_remembered = lru_cache(1024)(_read)
