"""What a store needs from the place that keeps its bytes: a folder, or S3."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from foretype.errors import ForetypeError


class StoreError(ForetypeError):
    """The store cannot be reached, or does not hold what it should."""


class MissingError(StoreError):
    """The store answered, and has nothing under that key."""


class OtherStoreError(MissingError):
    """The location holds a store, and not the one that was there before."""


class DamagedError(StoreError):
    """An object is there, and is not what was written."""


class ConflictError(StoreError):
    """The object has changed since it was read."""


class UncertainError(ConflictError):
    """A conflict for a write that was sent again, so perhaps with its own first try."""


@dataclass(frozen=True)
class Tagged:
    data: bytes
    etag: str


@dataclass(frozen=True)
class Entry:
    key: str
    size: int
    modified: float


class Objects(Protocol):
    """Keys are relative paths with forward slashes. A write is durable once it returns."""

    location: str
    identity: str
    """Differs between stores, also where one location can mean several."""
    folder: Path | None
    """Where the files can be mapped from, if they are on this machine."""
    poll_seconds: float
    """How often a node may ask for the state."""

    def read(self, key: str, known: Tagged | None = None) -> Tagged:
        """Returns `known`, with nothing transferred, if it is still current."""

    def write(self, key: str, data: bytes) -> None:
        """Readers see all of it or none."""

    def swap(self, key: str, data: bytes, etag: str | None) -> None:
        """Writes only if the object still has `etag`, or with None, if there is no object."""

    def upload(self, key: str, source: Path) -> None: ...

    def download(self, key: str, target: Path) -> None: ...

    def entries(self, prefix: str) -> list[Entry]:
        """Everything below `prefix`, which ends in a slash."""

    def delete(self, keys: Iterable[str]) -> None:
        """A key that is already gone is no error."""

    def now(self) -> float:
        """The time by the clock that dates the entries, which need not be this machine's."""
