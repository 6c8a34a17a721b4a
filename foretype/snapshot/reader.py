"""Opens one version."""

import heapq
import mmap
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgpack
import numpy as np

from foretype.errors import SnapshotError
from foretype.snapshot.conversion import converted, products_in
from foretype.snapshot.layout import (
    ARRAYS,
    CONTENTS,
    FILES,
    PHRASE_INDEX,
    PRODUCT_INDEX,
    Blob,
    shard_folder,
)
from foretype.snapshot.lexicon import LEXICON, Lexicon
from foretype.snapshot.manifest import FORMAT_VERSION, MANIFEST_NAME, Manifest, seal, unseal
from foretype.snapshot.shard import Parts, Shard, arrays_at

HUGE_PAGE = 2 << 20
_MADV_COLLAPSE = 25


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Mappings and descriptors go with the last reference, so a lookup can never outlive them."""

    manifest: Manifest
    shards: dict[int, Shard]
    indexes: dict[str, dict[int, Shard]]
    """The shards of the indexes beside the phrases, by name."""
    lexicon: Lexicon

    @classmethod
    def open(cls, directory: Path, shards: Collection[int] | None = None) -> Self:
        """Verifies the given shards, or all, and only then maps them."""
        manifest = Manifest.read(directory)
        count = len(manifest.shards)
        numbers = range(count) if shards is None else sorted(shards)
        if missing := [number for number in numbers if number not in range(count)]:
            raise SnapshotError(
                f"version {manifest.version} has shards 0 to {count - 1}, and no shard {missing[0]}"
            )
        manifest.verify(directory, numbers)
        files = {name: map_file(directory / name) for name in manifest.files(numbers)}
        return cls._of(manifest, files, numbers)

    @classmethod
    def unpack(cls, blob: bytes) -> Self:
        """Opens what `pack_snapshot` made."""
        files = unseal(blob, "a packed snapshot")
        manifest = Manifest.from_bytes(files[MANIFEST_NAME])
        return cls._of(manifest, files, None)

    @classmethod
    def _of(cls, manifest: Manifest, files: dict[str, Blob], shards: Iterable[int] | None) -> Self:
        indexes = {
            name: {number: _shard(files, manifest, name, number) for number in infos}
            for name, infos in manifest.held(shards).items()
            if name != LEXICON
        }
        phrases = indexes.pop(PHRASE_INDEX)
        if manifest.format < FORMAT_VERSION:
            found = (products_in(shard, manifest.top) for shard in phrases.values())
            indexes[PRODUCT_INDEX] = {shard.number: shard for shard in found if shard}
        return cls(manifest, phrases, indexes, Lexicon(files, manifest.lexicon))

    @property
    def products(self) -> dict[int, Shard]:
        """The shards of the product index. A version that was built from no catalogue has none."""
        return self.indexes.get(PRODUCT_INDEX, {})

    def warm(self) -> None:
        """Touches each page, so that no lookup waits for one. NumPy lets go of the GIL for it."""
        shards = [each for held in (self.shards, *self.indexes.values()) for each in held.values()]
        blobs = [blob for shard in shards for blob in shard.parts.files.values()]
        for blob in *blobs, *self.lexicon.blobs:
            _use_huge_pages(blob)
            np.frombuffer(blob, np.uint8)[:: mmap.PAGESIZE].sum()

    def popular(self, count: int) -> list[tuple[str, float]]:
        """The heaviest phrases, with their weights."""
        weights = {
            text: shard.weight(phrase)
            for shard in self.shards.values()
            for phrase, text in enumerate(shard.texts(range(min(count, shard.phrases))))
        }
        return heapq.nsmallest(count, weights.items(), key=lambda item: (-item[1], item[0]))


def pack_snapshot(directory: Path) -> bytes:
    """A small snapshot's files as one object, as an overlay travels."""
    names = MANIFEST_NAME, *Manifest.read(directory).files()
    return seal({name: (directory / name).read_bytes() for name in names})


def _shard(files: dict[str, Blob], manifest: Manifest, index: str, number: int) -> Shard:
    infos = manifest.indexes.get(index, manifest.shards)
    info = infos[number]
    own = {name: files[f"{shard_folder(number, index)}/{name}"] for name in FILES}
    contents = msgpack.unpackb(own[CONTENTS][:])
    arrays = arrays_at(own[ARRAYS], contents["arrays"])
    parts = Parts(own, contents, arrays, info.phrase_bits, info.offset_bits)
    if manifest.format < FORMAT_VERSION:
        parts = converted(parts, manifest.format, manifest.top)
    return Shard(parts, number, len(infos), index == PRODUCT_INDEX)


def map_file(path: Path) -> Blob:
    if not path.stat().st_size:
        return b""  # an empty file cannot be mapped
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _use_huge_pages(blob: Blob) -> None:
    """Lookups are a tenth faster in them. One at a time, since this holds the GIL."""
    if sys.platform == "linux" and isinstance(blob, mmap.mmap):
        with suppress(OSError):  # most kernels cannot do this for files
            for start in range(0, len(blob) - HUGE_PAGE, HUGE_PAGE):
                blob.madvise(_MADV_COLLAPSE, start, HUGE_PAGE)
