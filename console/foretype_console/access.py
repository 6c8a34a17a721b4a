"""Who may use the console: the password, sessions, and the guard in front of every route."""

import hmac
import math
import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "foretype_console"
SESSION_SECONDS = 12 * 3600
FAILURE_SECONDS = 60
FAILURES_PER_ADDRESS = 5
FAILURES_IN_ALL = 50
LOGIN = "/login"
PUBLIC = LOGIN, "/static/console.css", "/static/logo.svg"
LONGEST_LOGIN = 8 << 10
LONGEST_BODY = 16 << 20
HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


@dataclass
class Session:
    name: str
    expires: float
    notices: list[str] = field(default_factory=list)
    """For the next page to show."""


class Sessions:
    """Who is signed in. It is in memory alone, so a restart signs everybody out."""

    def __init__(self, password: str) -> None:
        self._password = password.encode(errors="surrogateescape")
        self._sessions: dict[str, Session] = {}
        self._failures: deque[tuple[float, str]] = deque()

    def get(self, token: str) -> Session | None:
        session = self._sessions.get(token)
        return session if session and session.expires > time.time() else None

    def seconds_to_wait(self, address: str) -> int:
        """Returns the wait before the next try. Until then even the right password is refused."""
        now, failures = time.monotonic(), self._failures
        while failures and failures[0][0] <= now - FAILURE_SECONDS:
            failures.popleft()
        own = [moment for moment, source in failures if source == address]
        if len(own) >= FAILURES_PER_ADDRESS:
            return math.ceil(own[0] + FAILURE_SECONDS - now)
        if len(failures) >= FAILURES_IN_ALL:
            return math.ceil(failures[0][0] + FAILURE_SECONDS - now)
        return 0

    def start(self, name: str, password: str, address: str) -> str | None:
        """Returns the new session's token, or None for a wrong password."""
        if not hmac.compare_digest(password.encode(errors="replace"), self._password):
            self._failures.append((time.monotonic(), address))
            return None
        self._sessions = {token: s for token, s in self._sessions.items() if self.get(token)}
        token = secrets.token_urlsafe()
        self._sessions[token] = Session(name, time.time() + SESSION_SECONDS)
        return token

    def end(self, token: str) -> None:
        self._sessions.pop(token, None)


class Guard:
    """Checks each request's session, origin and size. It is before the router, so none escapes."""

    def __init__(self, app: ASGIApp, sessions: Sessions) -> None:
        self._app, self._sessions = app, sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        return await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        session = request.state.session = self._sessions.get(request.cookies.get(COOKIE, ""))
        is_known = session is not None or path in PUBLIC
        if request.method in ("GET", "HEAD"):
            wanted = urlencode({"back": address_of(request)})
            return None if is_known else RedirectResponse(f"{LOGIN}?{wanted}", 303)
        if not _is_same_origin(headers):
            return PlainTextResponse("Only the console's own pages may send this.", 403)
        if not is_known:
            return PlainTextResponse("Sign in again in another tab, then reload this one.", 401)
        length = headers.get("content-length", "")
        longest = LONGEST_BODY if session else LONGEST_LOGIN
        if not length.isdecimal() or "transfer-encoding" in headers:
            return PlainTextResponse("A form must state its length.", 411)
        if int(length) > longest:
            return PlainTextResponse(f"A form has at most {longest >> 10:,} KiB.", 413)
        return None


def address_of(request: Request) -> str:
    path: str = request.scope["path"]
    query = request.scope["query_string"].decode("latin-1")
    return f"{path}?{query}" if query else path


def own_address(address: str) -> str:
    """`address` if it is a path in the console, or else the first page."""
    is_path = address.startswith("/") and address[1:2] not in ("/", "\\") and address.isprintable()
    return address if is_path else "/"


def _is_same_origin(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site only to HTTPS and localhost, and Origin with every POST."""
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    try:
        return urlsplit(headers.get("origin", "")).netloc == headers.get("host", "?")
    except ValueError:
        return False
