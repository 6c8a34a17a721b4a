"""The other protocols in the Starlette app: whatever the short cut leaves, and every error."""

import zlib
from collections.abc import Callable
from urllib.parse import quote

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from foretype_node.answers import Answers, Later
from foretype_node.compat import ALGOLIA, OPENSEARCH
from foretype_node.compat.answers import has_secured_key, key_for, key_start
from foretype_node.compat.calls import LONGEST_BODY, CompatError

UNCACHEABLE = {"cache-control": "no-store"}
EXCEPTIONS = {404: "index_not_found_exception", 503: "no_shard_available_action_exception"}


def algolia_error(status: int, message: str) -> Response:
    return JSONResponse({"message": message, "status": status}, status, UNCACHEABLE)


def opensearch_error(status: int, message: str) -> Response:
    cause = {"type": EXCEPTIONS.get(status, "illegal_argument_exception"), "reason": message}
    error = {"root_cause": [cause], **cause}
    return JSONResponse({"error": error, "status": status}, status, UNCACHEABLE)


ROUTES: dict[str, tuple[str, Callable[[int, str], Response]]] = {
    ALGOLIA: ("/1/{rest:path}", algolia_error),
    OPENSEARCH: ("/{index}/_search", opensearch_error),
}
"""By protocol, its path and how it words an error."""


async def reply_to(protocol: str, request: Request, answers: Answers) -> bytes | Later:
    query_string: bytes = request.scope["query_string"]
    path = quote(ROUTES[protocol][0].replace(":path", "").format(**request.path_params), "/*")
    start = key_start(path.encode() + (query_string and b"?" + query_string), [protocol])
    if start is None or (protocol == ALGOLIA and request.method != "POST"):
        calls = "POST /1/indexes/*/queries" if protocol == ALGOLIA else "/suggestions/_search"
        raise CompatError(f"Foretype does not answer this call, only those such as {calls}", 404)
    header = request.headers.get("x-algolia-api-key", "")
    if has_secured_key(query_string + f"&x-algolia-api-key={header}".encode()):
        raise CompatError(
            "Foretype would not apply a secured API key's filters: use any other", 403
        )
    return answers.answer(key_for(start, await _body(request)))


async def _body(request: Request) -> bytes:
    too_long = CompatError(f"The body is over {LONGEST_BODY} bytes", 413)
    if int(request.headers.get("content-length", 0)) > LONGEST_BODY:
        raise too_long
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > LONGEST_BODY:
                raise too_long
        if request.headers.get("content-encoding") == "gzip":
            body = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(body, LONGEST_BODY + 1)
    except ClientDisconnect, zlib.error:
        raise CompatError("The body is cut short or damaged") from None
    if len(body) > LONGEST_BODY:
        raise too_long
    return body
