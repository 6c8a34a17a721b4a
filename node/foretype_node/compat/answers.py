"""Answers a call in another protocol, from the Index and the cache that answer suggest calls.

A call is known by its key: a request line with only what bears on the answer, and then the body.
No suggest call has such a key, as a query string never holds ` HTTP/1.`.
"""

import re
from asyncio import gather
from collections.abc import Collection
from time import perf_counter
from urllib.parse import unquote

from foretype.search.fanout import ShardsNeeded
from foretype.search.filters import checked
from foretype.search.request import Result
from foretype_node.answers import Answers, Later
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


def answer_call(answers: Answers, key: bytes) -> bytes | Later:
    """As `Answers.answer`. It raises CompatError, QueryError or FilterError for a bad call."""
    reply = cached_call(answers, key)
    if reply is not None:
        return reply
    started: float = perf_counter()
    try:
        reply = look_up(answers, key)
    except ShardsNeeded:
        return _forward(answers, key)
    answers.count_time(started)
    return _counted(answers, reply)


def cached_call(answers: Answers, key: bytes) -> bytes | None:
    reply = answers.cache.get(key)
    if reply is None:
        return None
    answers.count_hit()
    return _counted(answers, reply)


def look_up(answers: Answers, key: bytes) -> bytes:
    """Makes and caches a reply. It raises ShardsNeeded if that takes another node."""
    call = call_for(key)
    if answers.forwarder is not None:  # for errors to come now, and not once others are asked
        for request in call.requests:
            checked(request.filters, answers.index.tags)
    results: list[Result] = [answers.index.search(request) for request in call.requests]
    reply = _reply(call, results, answers.index.version, set())
    if answers.cache.capacity:
        searched_widely = True in [result.searched_widely() for result in results]
        answers.cache.put(key, reply, searched_widely, answers.token)
    return reply


async def _forward(answers: Answers, key: bytes) -> bytes:
    assert answers.forwarder
    started, call = perf_counter(), call_for(key)
    found = await gather(*map(answers.forwarder.search, call.requests))
    missing = {shard for each in found for shard in each.missing}
    reply = _reply(call, [each.result for each in found], found[0].version, missing)
    if not missing and all(each.in_step for each in found):
        answers.cache.put(key, reply, True, answers.token)
    answers.count_time(started)
    answers.tally.forwarded_requests += 1
    answers.tally.degraded_answers += bool(missing)
    return _counted(answers, reply)


def _reply(call: Call, results: list[Result], version: str, missing: set[int]) -> bytes:
    """It is never to be stored on the way: a cache there would know it by its URL alone."""
    body: bytes = call.body(results, bool(missing))
    if not [result for result in results if result.suggestions or result.products]:
        body += _EMPTY_ENDING
    degraded = f"foretype-degraded: {', '.join(map(str, sorted(missing)))}\r\n" if missing else ""
    headers = (
        f"foretype-version: {version}\r\n{degraded}cache-control: no-store\r\n"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    )
    return headers.encode() + body


def _counted(answers: Answers, reply: bytes) -> bytes:
    if reply.endswith(_EMPTY_ENDING):
        answers.tally.empty_answers += 1
    return reply
