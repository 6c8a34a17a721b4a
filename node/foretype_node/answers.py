"""The one handler of suggest calls, behind both the short cut and the Starlette app.

A reply is bytes as they go on the wire, from the header lines to the end of the body. The
caller puts the status line, the date and the cross-origin headers in front.
"""

from array import array
from collections.abc import Coroutine
from time import perf_counter
from typing import Any, final

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from foretype.index import Index
from foretype.native import FloatBuffer, Floats, Int64Buffer
from foretype.search.fanout import ShardsNeeded
from foretype.search.request import Request, Result
from foretype_node.bodies import body_for
from foretype_node.cache import Cache
from foretype_node.cluster.forwarding import Forwarder, Found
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

    def answer(self, query_string: bytes) -> bytes | Later:
        """Returns the reply to a suggest call, or a coroutine if other nodes must be asked.

        It raises QueryError or FilterError for a bad call.
        """
        reply = self.cached(query_string)
        if reply is not None:
            return reply
        started: float = _now()
        try:
            reply = self.look_up(query_string)
        except ShardsNeeded:
            return self._forward(query_string)
        self.count_time(started)
        return self._whole(reply)

    def cached(self, query_string: bytes) -> bytes | None:
        """`answer`, if that takes no lookup."""
        reply = self.cache.get(query_string)
        if reply is None:
            return None
        self.count_hit()
        return self._whole(reply)

    def look_up(self, query_string: bytes) -> bytes:
        """Makes and caches a reply. It raises ShardsNeeded if that takes another node."""
        request = parse(query_string)
        result: Result = self._search(request)
        reply = _with_etag(body_for(request, result), self._seed)
        if self.cache.capacity:
            self.cache.put(query_string, reply, result.searched_widely(), self.token)
        return reply

    async def find(self, request: Request) -> Found:
        """Answers a request from whichever shards it needs, and counts it."""
        started = perf_counter()
        if self.forwarder:
            found = await self.forwarder.search(request)
        else:
            found = Found(self.index.version, self.index.search(request))
        self.count_time(started)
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

    async def _forward(self, query_string: bytes) -> bytes:
        request = parse(query_string)
        found = await self.find(request)
        body = body_for(request, found.result, bool(found.missing))
        headers = self.headers_for(found) + _CONTENT
        if found.missing:
            return b"%bcontent-length: %d\r\n\r\n%b" % (headers, len(body), body)
        reply = _with_etag(body, _seed_of(found.version))
        if found.in_step:  # or it would still be served after the other node has caught up
            self.cache.put(query_string, reply, True, self.token)
        return headers + reply

    def count_hit(self) -> None:
        """It is not timed, as the clock would cost as much as the hit."""
        self._counts[_CACHE_HITS] += 1

    def count_time(self, started: float) -> None:
        seconds: float = _now() - started
        bucket: int = 0
        while bucket < len(_BUCKETS) and seconds > _BUCKETS[bucket]:
            bucket += 1
        self._counts[_DURATIONS + bucket] += 1
        self._sums[_SECONDS] += seconds

    def _whole(self, reply: bytes) -> bytes:
        self._counts[_EMPTY_ANSWERS] += reply[-3] == ord("[")
        return self._headers + reply


def _seed_of(version: str) -> object:
    return xxh3_64_intdigest(version.encode())


def _with_etag(body: bytes, seed: Any) -> bytes:
    """A hash is the same on every node, and follows the blocklist and the rules for free."""
    etag: str = _hash(body, seed)
    return f'etag: "{etag}"\r\ncontent-length: {len(body)}\r\n\r\n'.encode() + body
