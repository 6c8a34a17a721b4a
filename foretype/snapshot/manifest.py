"""The manifest: what a version holds, and the checksums that prove it whole."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import msgpack
import xxhash

from foretype.errors import SnapshotError
from foretype.snapshot.layout import PHRASE_INDEX, PRODUCT_INDEX
from foretype.text.folding import FOLDING_VERSION

FORMAT_VERSION = 3
MANIFEST_NAME = "manifest.msgpack"


@dataclass(frozen=True)
class FileInfo:
    size: int
    checksum: str

    @classmethod
    def of(cls, path: Path) -> Self:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, xxhash.xxh3_128)
            return cls(file.tell(), digest.hexdigest())


@dataclass(frozen=True)
class ShardInfo:
    phrases: int
    phrase_bits: int
    offset_bits: int
    files: dict[str, FileInfo]
    """By path from the version's folder, such as `shard-0/records.bin`."""

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files.values())


@dataclass(frozen=True)
class Manifest:
    version: str
    created: float
    """Seconds since the epoch."""
    top: int
    """The longest list that this version gives."""
    phrases: int
    sources: dict[str, int]
    """How many phrases came from each input."""
    shards: list[ShardInfo]
    tags: list[str] = field(default_factory=list)
    """The names that filters can use."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What the builder wants remembered about its run. Lookups never read it."""
    indexes: dict[str, list[ShardInfo]] = field(default_factory=dict)
    """The shards of the indexes beside the phrases. Every node holds one that has a lone shard."""
    markets: dict[str, float] = field(default_factory=dict)
    """By market, how many times more its phrases weigh there than overall, all taken together."""
    completions: dict[str, Any] = field(default_factory=dict)
    """If it has that index: their `top_score`, and what they must not spell out."""
    lexicon: dict[str, Any] = field(default_factory=dict)
    """If it has that index: its languages, small words and keyboards."""
    format: int = FORMAT_VERSION
    folding: int = FOLDING_VERSION

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files().values())

    @property
    def has_products(self) -> bool:
        """An earlier format may have some among its phrases."""
        return PRODUCT_INDEX in self.indexes or self.format < FORMAT_VERSION

    def held(self, shards: Iterable[int] | None = None) -> dict[str, dict[int, ShardInfo]]:
        """By index, the shards that a node holds if it serves the given ones, or all."""
        numbers = [*range(len(self.shards))] if shards is None else [*shards]
        held = {PHRASE_INDEX: {number: self.shards[number] for number in numbers}}
        for name, infos in self.indexes.items():
            held[name] = {number: infos[number] for number in (numbers if infos[1:] else [0])}
        return held

    def files(self, shards: Iterable[int] | None = None) -> dict[str, FileInfo]:
        """The files of the given shards, or of all."""
        chosen = [info for infos in self.held(shards).values() for info in infos.values()]
        return {name: file for shard in chosen for name, file in shard.files.items()}

    def verify(self, directory: Path, shards: Iterable[int] | None = None) -> None:
        """marisa trusts its bytes and can crash on bad ones, so this comes before any mapping."""
        for name, expected in self.files(shards).items():
            try:
                found = FileInfo.of(directory / name)
            except FileNotFoundError:
                raise SnapshotError(f"version {self.version}: {name} is missing") from None
            if found != expected:
                raise SnapshotError(
                    f"version {self.version}: {name} is damaged: expected {expected.size} bytes "
                    f"with checksum {expected.checksum}, found {found.size} with {found.checksum}"
                )

    def to_bytes(self) -> bytes:
        return seal(asdict(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Manifest:
        """Reads a manifest. Unknown fields are ignored, so that a later release can add some."""
        given = unseal(data, MANIFEST_NAME)
        version, number, folding = map(given.get, ("version", "format", "folding"))
        if number not in range(1, FORMAT_VERSION + 1):
            raise SnapshotError(
                f"version {version} has format {number}, and this release reads up to format "
                f"{FORMAT_VERSION}: upgrade Foretype"
            )
        if folding != FOLDING_VERSION:
            raise SnapshotError(
                f"version {version} has folding {folding}, and this release has only folding "
                f"{FOLDING_VERSION}: serve it with the release that built it, or build it again"
            )
        try:
            given["shards"] = [*map(_shard_info, given["shards"])]
            indexes = given.get("indexes", {}).items()
            given["indexes"] = {name: [*map(_shard_info, shards)] for name, shards in indexes}
            return _known(Manifest, given)
        except (KeyError, TypeError) as error:
            raise SnapshotError(
                f"the manifest of version {version} lacks a field: {error}"
            ) from None

    @classmethod
    def read(cls, directory: Path) -> Manifest:
        try:
            return cls.from_bytes((directory / MANIFEST_NAME).read_bytes())
        except FileNotFoundError:
            raise SnapshotError(f"{directory / MANIFEST_NAME} is missing") from None


def _shard_info(given: dict[str, Any]) -> ShardInfo:
    files = {name: _known(FileInfo, file) for name, file in given["files"].items()}
    return _known(ShardInfo, given | {"files": files})


def _known[Part: ("FileInfo", "ShardInfo", "Manifest")](
    kind: type[Part], given: dict[str, Any]
) -> Part:
    return kind(**{each.name: given[each.name] for each in fields(kind) if each.name in given})


def seal(values: dict[str, Any]) -> bytes:
    """msgpack that carries its own checksum."""
    body = msgpack.packb(values)
    return msgpack.packb([xxhash.xxh3_128_hexdigest(body), body])


def unseal(data: bytes, name: str) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        checksum, body = msgpack.unpackb(data)
        if checksum == xxhash.xxh3_128_hexdigest(body):
            return dict(msgpack.unpackb(body))
    raise SnapshotError(f"{name} is damaged: it does not match its checksum")
