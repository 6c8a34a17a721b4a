"""Signing in and out."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from foretype_console.access import COOKIE, LOGIN, SESSION_SECONDS
from foretype_console.visit import Visit, route, tidy_name, visit_of


def form(visit: Visit) -> Response:
    return visit.render("login", error=None)


async def sign_in(request: Request) -> Response:
    """Checks the password on the event loop, so that tries sent at once are counted in turn."""
    visit = await visit_of(request)
    sessions, address = visit.console.sessions, request.client.host if request.client else ""
    if seconds := sessions.seconds_to_wait(address):
        error = f"There were too many wrong passwords. Try again in {seconds} s."
        response = visit.render("login", 429, error=error)
        response.headers["retry-after"] = str(seconds)
        return response
    token = sessions.start(tidy_name(visit["name"]) or address, visit["password"], address)
    if token is None:
        return visit.render("login", 401, error="That is not the password.")
    response = RedirectResponse(visit.back("/"), 303)
    # Behind a proxy, only the browser knows whether it is on HTTPS.
    is_secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        COOKIE, token, SESSION_SECONDS, secure=is_secure, httponly=True, samesite="strict"
    )
    return response


def sign_out(visit: Visit) -> Response:
    visit.console.sessions.end(visit.request.cookies[COOKIE])
    response = RedirectResponse(LOGIN, 303)
    response.delete_cookie(COOKIE, httponly=True)
    return response


ROUTES = [
    route("GET", LOGIN, form),
    Route(LOGIN, sign_in, methods=["POST"]),
    route("POST", "/logout", sign_out),
]
