"""The one handler of calls in every protocol, behind both the short cut and the Starlette app.

A call's key is its query string, or what `compat` makes of it. A reply is bytes as they go on the
wire, from the header lines to the end of the body. The caller puts the status line, the date and
the cross-origin headers in front.
"""

from array import array
from asyncio import gather
from collections.abc import Coroutine
from time import perf_counter
from typing import Any, final

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from foretype.index import Index
from foretype.native import FloatBuffer, Floats, Int64Buffer
from foretype.search.fanout import ShardsNeeded
from foretype.search.filters import checked
from foretype.search.request import Request, Result
from foretype_node.bodies import body_for
from foretype_node.cache import Cache
from foretype_node.cluster.forwarding import Forwarder, Found
from foretype_node.compat.answers import call_for, is_compat_key, is_empty, reply_to
from foretype_node.metrics import BUCKETS, Tally
from foretype_node.query import parse
from foretype_node.settings import Settings

_CONTENT: bytes = b"content-type: application/json\r\n"
_BUCKETS: Floats = memoryview(array("d", BUCKETS))
_now = perf_counter
_hash = xxh3_64_hexdigest
# Places in a tally, taken as an array. Through ctypes, counting would cost as much as a cache hit.
_CACHE_HITS: int = Tally.cache_hits.offset // 8
_EMPTY_ANSWERS: int = Tally.empty_answers.offset // 8
_DURATIONS: int = Tally.durations.offset // 8
_SECONDS: int = Tally.seconds.offset // 8

Later = Coroutine[None, None, bytes]


@final
class Answers:
    """One Index and the replies made from it. A swap replaces both at once.

    Only when nothing but an overlay has changed is the `cache` of the one before carried on.
    """

    def __init__(
        self,
        index: Index,
        settings: Settings,
        tally: Tally,
        forwarder: Forwarder | None,
        cache: Cache | None = None,
    ) -> None:
        self.index: Index = index
        self.forwarder: Forwarder | None = forwarder
        self.cache: Cache = cache or Cache(int(settings.cache_mb * 2**20))
        # Not `self`: in a cycle, the old version would stay mapped until a collection.
        self.token: object = object()
        self.cache.owner = self.token
        self.tally: Tally = tally
        self._counts: Int64Buffer = memoryview(tally).cast("B").cast("q")
        self._sums: FloatBuffer = memoryview(tally).cast("B").cast("d")
        self._search: Any = index.search
        self._max_age: int = settings.max_age
        self._seed: object = _seed_of(index.version)
        # The same in every reply, so left out of the cached ones.
        self._headers: bytes = self.headers_for(Found(index.version)) + _CONTENT

    def answer(self, key: bytes) -> bytes | Later:
        """Returns the reply to a call, or a coroutine if other nodes must be asked.

        It raises QueryError, CompatError or FilterError for a bad call.
        """
        reply = self.cached(key)
        if reply is not None:
            return reply
        started: float = _now()
        try:
            reply = self.look_up(key)
        except ShardsNeeded:
            return self._forward_compat(key) if is_compat_key(key) else self._forward(key)
        self._count_time(started)
        return self._whole(key, reply)

    def cached(self, key: bytes) -> bytes | None:
        """`answer`, if that takes no lookup."""
        reply = self.cache.get(key)
        if reply is None:
            return None
        self._counts[_CACHE_HITS] += 1  # not timed, as the clock would cost as much as the hit
        return self._whole(key, reply)

    def look_up(self, key: bytes) -> bytes:
        """Makes and caches a reply. It raises ShardsNeeded if that takes another node."""
        if is_compat_key(key):
            return self._look_up_compat(key)
        request = parse(key)
        result: Result = self._search(request)
        reply = _with_etag(body_for(request, result), self._seed)
        if self.cache.capacity:
            self.cache.put(key, reply, result.searched_widely(), self.token)
        return reply

    async def find(self, request: Request) -> Found:
        """Answers a request from whichever shards it needs, and counts it."""
        started = perf_counter()
        if self.forwarder:
            found = await self.forwarder.search(request)
        else:
            found = Found(self.index.version, self.index.search(request))
        self._count_time(started)
        self.tally.forwarded_requests += found.asked_others
        self.tally.degraded_answers += bool(found.missing)
        self.tally.empty_answers += not found.result.suggestions
        return found

    def headers_for(self, found: Found) -> bytes:
        """The header lines that say where an answer came from, and for how long it holds."""
        if found.missing:
            shards = ", ".join(map(str, sorted(found.missing)))
            lasting = f"foretype-degraded: {shards}\r\ncache-control: no-store"
        else:
            lasting = f"cache-control: public, max-age={self._max_age}"
        return f"foretype-version: {found.version}\r\n{lasting}\r\n".encode()

    def revalidate(self, reply: bytes, if_none_match: bytes) -> bytes | None:
        """The reply of a 304, if the caller already has this answer."""
        headers = reply.partition(b"content-length:")[0]
        _, has_etag, etag = headers.rstrip().partition(b"etag: ")
        if not has_etag or (etag not in if_none_match and if_none_match != b"*"):
            return None
        self.tally.not_modified += 1
        return headers.replace(_CONTENT, b"") + b"\r\n"

    async def _forward(self, key: bytes) -> bytes:
        request = parse(key)
        found = await self.find(request)
        body = body_for(request, found.result, bool(found.missing))
        headers = self.headers_for(found) + _CONTENT
        if found.missing:
            return b"%bcontent-length: %d\r\n\r\n%b" % (headers, len(body), body)
        reply = _with_etag(body, _seed_of(found.version))
        if found.in_step:  # or it would still be served after the other node has caught up
            self.cache.put(key, reply, True, self.token)
        return headers + reply

    def _look_up_compat(self, key: bytes) -> bytes:
        call = call_for(key)
        if self.forwarder is not None:  # for errors to come now, and not once others are asked
            for request in call.requests:
                checked(request.filters, self.index.tags)
        results: list[Result] = [self._search(request) for request in call.requests]
        reply = reply_to(call, results, self.index.version, set())
        if self.cache.capacity:
            searched_widely = True in [result.searched_widely() for result in results]
            self.cache.put(key, reply, searched_widely, self.token)
        return reply

    async def _forward_compat(self, key: bytes) -> bytes:
        assert self.forwarder
        started, call = perf_counter(), call_for(key)
        found = await gather(*map(self.forwarder.search, call.requests))
        missing = {shard for each in found for shard in each.missing}
        reply = reply_to(call, [each.result for each in found], found[0].version, missing)
        if not missing and all(each.in_step for each in found):
            self.cache.put(key, reply, True, self.token)
        self._count_time(started)
        self.tally.forwarded_requests += 1
        self.tally.degraded_answers += bool(missing)
        return self._whole(key, reply)

    def _count_time(self, started: float) -> None:
        seconds: float = _now() - started
        bucket: int = 0
        while bucket < len(_BUCKETS) and seconds > _BUCKETS[bucket]:
            bucket += 1
        self._counts[_DURATIONS + bucket] += 1
        self._sums[_SECONDS] += seconds

    def _whole(self, key: bytes, reply: bytes) -> bytes:
        if is_compat_key(key):
            self._counts[_EMPTY_ANSWERS] += is_empty(reply)
            return reply
        self._counts[_EMPTY_ANSWERS] += reply[-3] == ord("[")
        return self._headers + reply


def _seed_of(version: str) -> object:
    return xxh3_64_intdigest(version.encode())


def _with_etag(body: bytes, seed: Any) -> bytes:
    """A hash is the same on every node, and follows the blocklist and the rules for free."""
    etag: str = _hash(body, seed)
    return f'etag: "{etag}"\r\ncontent-length: {len(body)}\r\n\r\n'.encode() + body
