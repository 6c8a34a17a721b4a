"""Reads a call in another protocol from its key, and writes its reply. `Answers` does the rest.

A key is a request line with only what bears on the answer, and then the body. No suggest call has
such a key, as a query string never holds ` HTTP/1.`.
"""

import re
from collections.abc import Collection
from urllib.parse import unquote

from foretype.search.request import Result
from foretype_node.compat import ALGOLIA, OPENSEARCH
from foretype_node.compat.algolia import AlgoliaCall
from foretype_node.compat.calls import Call
from foretype_node.compat.opensearch import OpenSearchCall

_SECURED_KEY = re.compile(rb"x-algolia-api-key=[^&]{80}")
_TARGET = re.compile(
    rb"(?:(/1/indexes/[\w*%-]+/quer(?:y|ies))|/[\w%-]+/_search)(?:\?[!\"$-~]*)?",
)
_LINE_END: bytes = b" HTTP/1.1\n"
_FLAT_TOKEN = re.compile(rb',"userToken":"[\w-]*"')
_ENCODED_TOKEN = re.compile(rb'("params":"[^"\\]*?)&userToken=[\w-]*(?=[&"])')
_EMPTY_ENDING: bytes = b"\n"
"""Follows the JSON of an answer with no hit, so that a cached one can be counted."""


def key_start(target: bytes, protocols: Collection[str]) -> bytes | None:
    """How the key of a call to this path and query string starts, if it is one to answer."""
    found = _TARGET.fullmatch(target)
    if not found or (ALGOLIA if found[1] else OPENSEARCH) not in protocols:
        return None
    # Algolia's query string only names the client.
    return b"POST " + (found[1] or target) + _LINE_END


def has_secured_key(query_string: bytes) -> bool:
    """Such a key of Algolia's carries filters of its own. A plain one has 32 characters."""
    return _SECURED_KEY.search(query_string.lower()) is not None


def key_for(start: bytes, body: bytes) -> bytes:
    """Leaves out the token that Algolia's libraries give each visitor, who then share replies."""
    if b"userToken" in body:
        body = _ENCODED_TOKEN.sub(rb"\1", _FLAT_TOKEN.sub(b"", body))
    return start + body


def is_compat_key(key: bytes) -> bool:
    return key.startswith(b"POST ")


def call_for(key: bytes) -> Call:
    line, _, body = key.partition(_LINE_END)
    path, _, query_string = line.decode().partition("?")
    parts: list[str] = path.split("/")
    if parts[-1] == "_search":
        return OpenSearchCall(unquote(parts[1]), query_string, body)
    return AlgoliaCall(unquote(parts[3]) if parts[-1] == "query" else None, body)


def reply_to(call: Call, results: list[Result], version: str, missing: set[int]) -> bytes:
    """Returns the whole reply. No cache on the way may keep it, as it would go by the URL alone."""
    body: bytes = call.body(results, bool(missing))
    if not [result for result in results if result.suggestions or result.products]:
        body += _EMPTY_ENDING
    degraded = f"foretype-degraded: {', '.join(map(str, sorted(missing)))}\r\n" if missing else ""
    headers = (
        f"foretype-version: {version}\r\n{degraded}cache-control: no-store\r\n"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    )
    return headers.encode() + body


def is_empty(reply: bytes) -> bool:
    return reply.endswith(_EMPTY_ENDING)
