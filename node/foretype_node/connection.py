"""uvicorn's HTTP protocol, with limits on what one client can cost.

uvicorn parses whatever arrives, and queues pipelined requests without bound. Here bytes wait in a
backlog, which stops the reading, and uvicorn is given one request at a time. Each request
is first offered to the short cut.
"""

import asyncio
import resource
from typing import Any
from urllib.parse import quote_from_bytes

import orjson
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from foretype_node.node import Node
from foretype_node.shortcut import LONGEST_HEAD, Batch, ShortCut

REQUESTS_PER_TURN = 8
ASCII = bytes(range(128))


class Connection(HttpToolsProtocol):
    def __init__(self, batch: Batch | None, **kwargs: Any) -> None:
        """Without a `batch` there is no short cut, and the app answers every request."""
        super().__init__(**kwargs)
        self.node: Node = self.app_state["foretype_node"]
        self.clear = True
        """No request is half read or unanswered, and the client takes what it is sent."""
        self.quiet_checks = 0
        """How often the watchdog has run since the last response."""
        self.used = False
        """A request has come, so the connection may idle for longer."""
        self.backlog = bytearray()
        self.is_ending = False
        """The connection closes once the short cut has sent the reply that it owes."""
        self._batch = batch
        self._short_cut: ShortCut | None = None
        self._head_size = 0
        self._in_request_line = True
        self._header_line = b""
        self._in_body = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._short_cut = self._batch and ShortCut(self, self._batch)
        # Otherwise uvloop holds each reply back until every ready request has been answered.
        transport.set_write_buffer_limits(0)
        self._watch()
        # Descriptors are given out lowest first. The last quarter stays free for the store.
        most, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if transport.get_extra_info("socket").fileno() > most * 3 // 4 > 0:
            transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        self._short_cut = None  # which refers back to this
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:  # type: ignore[override]
        if self.clear and self._short_cut and self._short_cut.take(data):
            return
        if self._in_body:
            super().data_received(data)
        else:
            if self.clear:
                self.quiet_checks = 0  # the time for this request starts now
            self.backlog += data
            self._work_off_backlog()

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client that has said goodbye still gets the reply that is on its way."""
        self.is_ending = self._owes_reply()
        return self.is_ending

    def shutdown(self) -> None:
        if not self.eof_received():
            super().shutdown()

    def on_reply_sent(self) -> None:
        if self.is_ending:
            self.transport.close()
        else:
            self._work_off_backlog()

    def give_to_app(self, request: bytes) -> None:
        """Takes back a request that the short cut could not answer after all."""
        self.backlog[:0] = request
        self._parse_head()
        if self.is_ending:
            super().shutdown()
        self._work_off_backlog()

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._head_size = 0
        self._in_request_line = self._in_body = self.used = True
        if self.parser.should_upgrade():  # CONNECT, whose body the parser would leave unread
            self.cycle.keep_alive = False

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._in_body = False

    def on_response_complete(self) -> None:
        self.quiet_checks = 0
        self._work_off_backlog()

    def pause_writing(self) -> None:
        super().pause_writing()
        self.clear = False

    def resume_writing(self) -> None:
        super().resume_writing()
        self.loop.call_soon(self._work_off_backlog)

    def send_400_response(self, msg: str) -> None:
        self.refuse(400, "this is not a valid HTTP request")

    def default_header_lines(self) -> bytes:
        return b"".join([b"%b: %b\r\n" % header for header in self.server_state.default_headers])

    def must_wait(self) -> bool:
        answering = self.cycle is not None and not self.cycle.response_complete
        is_stopped = self.flow.write_paused or self.transport.is_closing()
        return answering or is_stopped or self._owes_reply()

    def _owes_reply(self) -> bool:
        return self._short_cut is not None and self._short_cut.owes_reply

    def _work_off_backlog(self) -> None:
        backlog, short_cut, awaits_body = self.backlog, self._short_cut, False
        for _ in range(REQUESTS_PER_TURN):
            if not backlog or self.must_wait():
                break
            blank = -1 if self._head_size else backlog.find(b"\r\n\r\n", 0, LONGEST_HEAD)
            size = short_cut.size_of(bytes(backlog[: blank + 4])) if short_cut and blank > 0 else 0
            if awaits_body := size > len(backlog):
                break
            if short_cut and size and short_cut.take(bytes(backlog[:size])):
                del backlog[:size]
            else:
                self._parse_head()
        else:
            self.loop.call_soon(self._work_off_backlog)  # other clients go first

        self.clear = not (backlog or self._head_size or self.must_wait())
        if self.transport.is_closing():
            return
        # Or a half-close would be read before its reply is sent.
        if (backlog and not awaits_body) or self.must_wait():
            self.flow.pause_reading()
        else:
            self.flow.resume_reading()

    def _parse_head(self) -> None:
        """Feeds uvicorn's parser line by line, so as to stop where this request's head does."""
        backlog = self.backlog
        if not self._head_size:
            self.quiet_checks = 0
        while backlog and not self.must_wait():
            end = backlog.find(b"\n") + 1 or len(backlog)
            line = bytes(backlog[:end])
            del backlog[:end]
            self._head_size += end
            if self._head_size > LONGEST_HEAD:
                self.refuse(431, f"the request head is over {LONGEST_HEAD} bytes")
                return
            if self._in_request_line:
                # curl sends `?q=áo` as it was typed, which the parser would refuse.
                line = quote_from_bytes(line, ASCII).encode()
                self._in_request_line = not line.endswith(b"\n")
            else:
                line = self._whole_header(line)
            super().data_received(line)
        if self._in_body:
            # Only the parser knows where a body ends, so this request is the connection's last.
            self.cycle.keep_alive = False
            super().data_received(bytes(backlog))
            backlog.clear()

    def _whole_header(self, part: bytes) -> bytes:
        """Returns a header line once it is whole, renamed if it is `Upgrade`.

        The parser ends a request at the head if it sees that name, and takes the body for the next.
        """
        line, self._header_line = self._header_line + part, b""
        if not line.endswith(b"\n"):
            self._header_line = line
            return b""
        return b"x-" + line if line.lower().startswith(b"upgrade") else line

    def refuse(self, status: int, reason: str) -> None:
        if self.transport.is_closing():
            return
        body = orjson.dumps({"error": reason})
        self.transport.write(
            b"%b%bcontent-type: application/json\r\ncontent-length: %d\r\n"
            b"connection: close\r\n\r\n%b"
            % (STATUS_LINE[status], self.default_header_lines(), len(body), body)
        )
        self.transport.close()

    def _watch(self) -> None:
        """One slow timer for each connection: setting one for each request costs too much."""
        settings = self.node.settings
        period = min(settings.client_timeout, settings.idle_timeout) / 2
        idle = self.used and self.clear and not self.transport.get_write_buffer_size()
        patience = settings.idle_timeout if idle else settings.client_timeout
        if self.quiet_checks * period >= patience:
            self.transport.abort()
        else:
            self.quiet_checks += 1
            self._watchdog = self.loop.call_later(period, self._watch)
