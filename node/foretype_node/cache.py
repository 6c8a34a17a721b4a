"""Replies by query string, bounded in bytes."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, final

# Two bytes objects' headers and padding, and an entry's share of the dict at its emptiest.
ENTRY_OVERHEAD = 220
_LONGEST_KEY = 2048
RECENT_HITS = 8192
_SHORTHANDS: list[tuple[bytes, bytes]] = [
    (b'","kind":"query","match":"start","highlights":[[0,', b"\1"),
    (b'","kind":"phrase","match":"start","highlights":[[0,', b"\2"),
    (b']]},{"text":"', b"\3"),
    (b'","kind":"phrase","match":"', b"\4"),
    (b'","highlights":[[', b"\5"),
]
"""Two thirds of the search box's replies. JSON and headers never hold these control bytes."""
_LONGHANDS: list[bytes] = [b"", *[longhand for longhand, _ in _SHORTHANDS]]
_SHORTENED = 6
"""The first byte of a reply that is kept in shorthand."""


@final
class Cache:
    """First in, first out, so that a hit does no bookkeeping.

    A hot reply is evicted once each time the cache turns over, which costs one more lookup.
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

    def has(self, key: bytes) -> bool:
        return key in self._replies

    def get(self, key: bytes) -> bytes | None:
        reply: bytes | None = self._replies.get(key)
        if reply is None:
            return None
        self._note_hit(key)
        return _written_out(reply) if reply[0] == _SHORTENED else reply

    def put(self, key: bytes, reply: bytes, searched_widely: bool, owner: object) -> None:
        """`searched_widely`: by typos or on other nodes, so any phrase may bear on it."""
        if b'"highlights"' in reply:
            for longhand, shorthand in _SHORTHANDS:
                reply = reply.replace(longhand, shorthand)
            reply = bytes([_SHORTENED]) + reply
        with self._lock:
            if owner is not self.owner or len(key) > _LONGEST_KEY or key in self._replies:
                return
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

    def _evict(self) -> None:
        key = self._order.popleft()
        self._searched_widely.popleft()
        self.size -= len(key) + len(self._replies.pop(key)) + ENTRY_OVERHEAD


def _written_out(reply: bytes) -> bytes:
    pieces: list[bytes] = []
    start: int = 1
    for at in range(1, len(reply)):
        if reply[at] < _SHORTENED:
            pieces.append(reply[start:at])
            pieces.append(_LONGHANDS[reply[at]])
            start = at + 1
    pieces.append(reply[start:])
    return b"".join(pieces)
