"""Which products a version's catalogues had and it left out, and why, without naming any."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from foretype.snapshot.manifest import Manifest

OVERRULED = "deleted or renamed since"
"""The cause for a product that is on sale in its catalogue, but not so by a catalogue change."""
ENTRY = np.dtype("<u8")
CAUSE_BITS = 16


def cause_code(cause: str) -> int:
    """Returns a number that tells `status is draft` from `status is archived`. Never negative."""
    return xxh3_64_intdigest(cause.encode()) % (1 << CAUSE_BITS)


@dataclass(frozen=True)
class HiddenProducts:
    entries: bytes = b""
    """Sorted, 8 bytes a product: a hash of its id, and below that its cause's code."""

    @classmethod
    def of(cls, causes: Iterable[tuple[str, str]]) -> Self:
        """Takes each product's id and cause."""
        entries = (_hashed(id) << CAUSE_BITS | cause_code(cause) for id, cause in causes)
        return cls(np.sort(np.fromiter(entries, ENTRY)).tobytes())

    @classmethod
    def read(cls, version: Manifest) -> Self:
        return cls(version.notes.get("hidden_products", b""))

    def among(self, ids: Sequence[str]) -> dict[str, int]:
        """Returns the code of each of these products that is hidden."""
        if not self.entries:
            return {}
        entries, hashes = np.frombuffer(self.entries, ENTRY), [*map(_hashed, ids)]
        places = entries.searchsorted(np.array(hashes, ENTRY) << CAUSE_BITS)
        nearest = entries.take(places, mode="clip").tolist()
        return {
            id: entry % (1 << CAUSE_BITS)
            for id, hashed, entry in zip(ids, hashes, nearest, strict=True)
            if entry >> CAUSE_BITS == hashed
        }


def _hashed(id: str) -> int:
    return xxh3_64_intdigest(id.encode()) >> CAUSE_BITS
