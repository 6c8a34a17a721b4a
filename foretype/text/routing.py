"""Which shard answers folded text."""

import re
from zlib import crc32

from foretype.text.characters import HAN, HANGUL, IS_WORD_ALONE, KANA, starts_with

_ROUTE = re.compile(f"[{HAN}{KANA}{HANGUL}]|.[^ ]?")


def has_route(key: str) -> bool:
    """Whether folded text is long enough that everything starting with it has one route."""
    return len(key) > 1 or starts_with(key, IS_WORD_ALONE)


def route_of(key: str) -> str:
    """The first two characters, cut at a space; one for Han, kana and Hangul."""
    route = _ROUTE.match(key)
    return route[0] if route else ""


def shard_of(key: str, shards: int) -> int:
    """The shard of a key's route, by CRC-32, because HAProxy can compute that too."""
    return crc32(route_of(key).encode()) % shards if shards > 1 else 0
