"""The short cut: answers a suggest call straight from the socket's bytes.

The way through ASGI costs several times more than a lookup. So a plain GET, or a plain POST in
another engine's protocol, is answered here, by the handler that the app uses too. All that is
unusual or wrong is left to the app.
"""

import asyncio
import re
from functools import lru_cache

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from foretype_node.answers import Answers, Later
from foretype_node.compat import answers as compat
from foretype_node.compat.calls import LONGEST_BODY
from foretype_node.connection import LONGEST_HEAD, Connection
from foretype_node.query import PATH

SUGGEST_CALL = b"GET " + PATH.encode()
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
# Behind a proxy, visitors take turns on a connection, and each repeats its headers as it types.
_match_remembered = lru_cache(1024)(PLAIN_HEADERS.fullmatch)
_LONGEST_REMEMBERED = 2048
BODY_LENGTH = re.compile(rb"\r\n[Cc]ontent-[Ll]ength: (\d{1,5})(?=\r\n)")


class ShortCut(Connection):
    # A browser repeats its headers with every keystroke, so what they meant is remembered.
    _headers: bytes | None = None
    _line = b""
    _key_start: bytes | None = None
    _cors = b""
    _if_none_match: bytes | None = None
    _closes = False
    _dated: object = None
    _ok = b""
    _forwarding: asyncio.Task[None] | None = None

    def take(self, request: bytes) -> bool:
        line, _, headers = request.partition(b" HTTP/1.")
        call, _, query_string = line.partition(b"?")
        answers = self.node.answers
        if answers is None or self.node.draining or len(request) > LONGEST_HEAD:
            return False
        try:
            if call == SUGGEST_CALL and (headers == self._headers or self._read_headers(headers)):
                reply = answers.answer(query_string)
            elif key := self._compat_key(line, headers):
                reply = compat.answer(answers, key)
            else:
                return False
        except Exception:
            return False  # the app will meet the same error, and knows how to word or log it

        if isinstance(reply, bytes):
            self._send(reply, answers)
        else:
            self.clear = False
            self._forwarding = self.loop.create_task(self._send_later(reply, answers))
        return True

    def size_of(self, head: bytes) -> int:
        """A client that expects a `100 Continue` would not send its body, so that is the app's."""
        if self.node.settings.compat and head.startswith(b"POST "):
            length = BODY_LENGTH.search(head)
            if length and int(length[1]) <= LONGEST_BODY and b"\nexpect:" not in head.lower():
                return len(head) + int(length[1])
        return len(head)

    def must_wait(self) -> bool:
        return self._forwarding is not None or super().must_wait()

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client that has said goodbye still gets the reply that is on its way."""
        if self._forwarding is None:
            return False
        self._forwarding.add_done_callback(lambda _: self.transport.close())
        return True

    def shutdown(self) -> None:
        if not self.eof_received():
            super().shutdown()

    def _send(self, reply: bytes, answers: Answers) -> None:
        self.quiet_checks = 0
        if self._dated is not self.server_state.default_headers:  # uvicorn renews them each second
            self._dated = self.server_state.default_headers
            self._ok = STATUS_LINE[200] + self.default_header_lines()
        start = self._ok
        if self._if_none_match and (unchanged := answers.revalidate(reply, self._if_none_match)):
            start, reply = STATUS_LINE[304] + self.default_header_lines(), unchanged
        if self._closes:
            self.transport.write(start + self._cors + reply.replace(b"\r\n\r\n", CLOSING, 1))
            self.transport.close()
        else:
            self.transport.write(start + self._cors + reply)

    async def _send_later(self, later: Later, answers: Answers) -> None:
        try:
            reply = await later
        except Exception:
            self.logger.exception("Asking other shards failed")
            self.node.tally.faults += 1
            self.refuse(500, "asking other shards failed")
            return
        self._forwarding = None
        if not self.transport.is_closing():
            self._send(reply, answers)
            self.on_response_complete()

    def _compat_key(self, line: bytes, rest: bytes) -> bytes | None:
        """The key of a plain POST in another engine's protocol, if `rest` has just its body."""
        end = rest.find(b"\r\n\r\n") + 4
        length = BODY_LENGTH.search(rest, 0, end)
        if not length or not int(length[1]) == len(rest) - end <= LONGEST_BODY:
            return None
        headers = rest[: length.start()] + rest[length.end() : end]
        if line != self._line:
            self._line, self._key_start = line, None
            if line.startswith(b"POST ") and not compat.has_secured_key(line):
                self._key_start = compat.key_start(line[5:], self.node.settings.compat)
        if self._key_start and (headers == self._headers or self._read_headers(headers)):
            return compat.key_for(self._key_start, rest[end:])
        return None

    def _read_headers(self, headers: bytes) -> bool:
        match = _match_remembered if len(headers) < _LONGEST_REMEMBERED else PLAIN_HEADERS.fullmatch
        if not (plain := match(headers)):
            return False
        minor_version, close, origin, self._if_none_match = plain.groups()
        self._closes = minor_version == b"0" or close is not None
        self._cors = self.node.cors.headers(origin)
        self._headers = headers
        self.used = True
        return True
