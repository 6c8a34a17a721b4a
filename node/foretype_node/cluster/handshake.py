"""How a link between two nodes begins, and how the caller proves that it belongs to the cluster.

A link carries msgpack values. The caller sends 0, which no HTTP request starts with, and then
`[PROTOCOL, tokens]`. The other node replies `true`, or says why not and closes. After that each
request is bytes, or nil as a ping, and gets bytes or nil in reply, in order.

A token is the hash of a version's manifest, which holds a random nonce and the files' checksums.
So only those who can read the store have one, and they can read every score anyway.
"""

import hashlib
import hmac
from contextlib import suppress
from typing import Any

import msgpack

from foretype.errors import ForetypeError
from foretype.snapshot.manifest import MANIFEST_NAME, Manifest
from foretype.store import Store
from foretype.store.versions import version_key

PROTOCOL = 2
"""Raise it in a release that changes this handshake or anything in messages.py."""
FIRST_BYTE = b"\x00"
MOST_TOKENS = 32
LONGEST_GREETING = 2048
LONGEST_MESSAGE = 4 << 20
SERVED_VERSIONS = 8


def unpacker() -> msgpack.Unpacker:
    return msgpack.Unpacker(
        max_buffer_size=LONGEST_MESSAGE, max_array_len=MOST_TOKENS, max_map_len=0
    )


class Credentials:
    """The tokens of the latest versions. Two nodes need only one of them in common."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._version: str | None = None
        self._stored: dict[str, bytes | None] = {}
        self.tokens: list[bytes] = []

    def learn(self, manifest: Manifest) -> None:
        """Takes note of the version that this node serves. A new one makes it read the store."""
        if manifest.version == self._version:
            return
        self._version = manifest.version
        # A peer may lag behind all that this node has served, so the store's line of versions
        # counts too. While the store is away, the node's own copy has to do.
        served: list[str] = []
        with suppress(ForetypeError, OSError):
            served = self._store.state().served[-SERVED_VERSIONS:]
        self._stored = {each: self._stored.get(each) or self._read(each) for each in served}
        newest = [*filter(None, self._stored.values()), _token(manifest.to_bytes())]
        older = [token for token in self.tokens if token not in newest]
        self.tokens = [*dict.fromkeys(older + newest)][-MOST_TOKENS:]

    def greeting(self) -> bytes:
        return FIRST_BYTE + msgpack.packb([PROTOCOL, self.tokens])

    def why_refused(self, greeting: Any) -> str | None:
        match greeting:
            case [protocol, [*tokens]] if protocol == PROTOCOL:
                if any(hmac.compare_digest(a, b) for a in tokens for b in self.tokens):
                    return None
                return "it has no version of the same store"
            case _:
                return f"it speaks only shard protocol {PROTOCOL}"

    def _read(self, version: str) -> bytes | None:
        with suppress(ForetypeError, OSError):
            return _token(self._store.objects.read(version_key(version, MANIFEST_NAME)).data)
        return None


def _token(manifest: bytes) -> bytes:
    return hashlib.sha256(manifest).digest()
