"""Replies by query string, bounded in bytes."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, final

import zstandard  # `compression.zstd` makes a context for each frame, and takes three times as long

# Two bytes objects' headers and padding, and an entry's share of the dict at its emptiest.
ENTRY_OVERHEAD = 220
_LONGEST_KEY = 2048
RECENT_HITS = 8192
_LONGEST_UNCOMPRESSED = 400
_DICTIONARY_BYTES = 8192
_COMPRESSED: int = zstandard.FRAME_HEADER[0]
"""No reply starts with this byte, as no header's name does."""


@final
class Cache:
    """First in, first out, so that a hit does no bookkeeping.

    A hot reply is evicted once each time the cache turns over, which costs one more lookup.
    Long replies are mostly the same names and markup, so they are compressed, with the first few
    as the dictionary.
    """

    def __init__(self, capacity: int) -> None:
        self.size: int = 0
        self.capacity: int = capacity
        self.owner: object = None
        """Only it may add replies: a request that began before a swap may end after it."""
        self._replies: dict[bytes, bytes] = {}
        self._order: deque[bytes] = deque()
        self._searched_widely: deque[bool] = deque()  # in step with the order
        self._recent_hits: deque[bytes] = deque(maxlen=RECENT_HITS)
        self._lock: Any = threading.Lock()  # the thread that swaps also evicts
        self._note_hit: Callable[[bytes], None] = self._recent_hits.append
        self._dictionary: bytes = b""
        self._compress: Any = None
        self._decompress: Any = None

    def has(self, key: bytes) -> bool:
        return key in self._replies

    def get(self, key: bytes) -> bytes | None:
        reply: bytes | None = self._replies.get(key)
        if reply is None:
            return None
        self._note_hit(key)
        if reply[0] == _COMPRESSED:
            with self._lock:
                reply = self._decompress(reply)
        return reply

    def put(self, key: bytes, reply: bytes, searched_widely: bool, owner: object) -> None:
        """`searched_widely`: by typos or on other nodes, so any phrase may bear on it."""
        with self._lock:
            if owner is not self.owner or len(key) > _LONGEST_KEY or key in self._replies:
                return
            if len(reply) > _LONGEST_UNCOMPRESSED:
                reply = self._compressed(reply)
            self._replies[key] = reply
            self._order.append(key)
            self._searched_widely.append(searched_widely)
            self.size += len(key) + len(reply) + ENTRY_OVERHEAD
            while self.size > self.capacity:
                self._evict()

    def hottest(self) -> Iterator[bytes]:
        """The latest hits, which are a sample of the traffic, and then every key."""
        yield from reversed(self._recent_hits.copy())
        for key, _ in self.sweep(lambda key, searched_widely: False):
            yield key

    def sweep(self, is_stale: Callable[[bytes, bool], bool]) -> Iterator[tuple[bytes, bool]]:
        """Looks at one reply a step, and yields its key and whether it was evicted."""
        order, searched_widely = self._order, self._searched_widely
        with self._lock:
            count = len(order)
        for _ in range(count):
            with self._lock:
                if not order:
                    return
                key = order[0]
                if stale := is_stale(key, searched_widely[0]):
                    self._evict()
                else:
                    order.rotate(-1)
                    searched_widely.rotate(-1)
            yield key, stale

    def _compressed(self, reply: bytes) -> bytes:
        if self._compress is not None:
            # The compressor's own bytes keep all the memory that the worst case would need.
            return bytes(memoryview(self._compress(reply)))
        self._dictionary += reply[: _DICTIONARY_BYTES // 2]
        if len(self._dictionary) >= _DICTIONARY_BYTES:
            known = zstandard.ZstdCompressionDict(self._dictionary, zstandard.DICT_TYPE_RAWCONTENT)
            self._compress = zstandard.ZstdCompressor(-1, known).compress
            self._decompress = zstandard.ZstdDecompressor(known).decompress
        return reply

    def _evict(self) -> None:
        key = self._order.popleft()
        self._searched_widely.popleft()
        self.size -= len(key) + len(self._replies.pop(key)) + ENTRY_OVERHEAD
