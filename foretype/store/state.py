"""The state: the one object in a store that ever changes. docs/store.md specifies it."""

import re
import secrets
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

import orjson
import xxhash

from foretype.store.objects import DamagedError, Objects, OtherStoreError, StoreError

STATE_KEY = "state.json"
STATE_FORMAT = 1
DOCUMENTS = "documents/"
IDENTITY = "identity"
"""A document that never changes, whose key tells stores apart. Release 0.2.0 would drop a field."""
NAME = r"\d{8}-\d{6}-[0-9a-f]{8}"
"""Matches what `new_name` gives, and so tells our objects from anyone else's."""


def new_name() -> str:
    """A name that sorts by time, and that no other writer will choose."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(4)}"


def checked_name(name: str) -> str:
    """Names become paths, in the store and in every node's cache."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise DamagedError(f"{name!r} is not a version's name: `foretype versions` lists them")
    return name


class Status(StrEnum):
    """Why a version is kept and yet not in the line of served ones."""

    STORED = "stored"
    REFUSED = "refused"
    HELD = "held"
    WITHDRAWN = "rolled back"


@dataclass(frozen=True)
class Document:
    """Where a document is stored."""

    key: str
    checksum: str

    @classmethod
    def of(cls, key: str, data: bytes) -> Self:
        return cls(key, xxhash.xxh3_128_hexdigest(data))

    def read(self, objects: Objects) -> bytes:
        data = objects.read(self.key).data
        if Document.of(self.key, data) != self:
            raise DamagedError(f"{self.key} does not match its checksum")
        return data

    @property
    def id(self) -> str:
        """The end of its key, from `new_name`."""
        return self.key.partition("-")[2]


class Copy(NamedTuple):
    """A document's bytes, and where they came from."""

    source: Document
    data: bytes


@dataclass
class State:
    served: list[str] = field(default_factory=list)
    """Oldest first: the last one is live, and a rollback walks back through the others."""
    shelved: dict[str, Status] = field(default_factory=dict)
    """The other versions, in the order in which they were put aside."""
    held: bool = False
    documents: dict[str, Document] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    """Ids of the latest changes, by which a writer whose reply was lost knows that it won."""
    serial: int = 0
    """Rises with each change, and orders the backups. It is 0 after a change by release 0.2.0."""

    @property
    def live(self) -> str | None:
        return self.served[-1] if self.served else None

    @property
    def previous(self) -> str | None:
        return self.served[-2] if len(self.served) > 1 else None

    @property
    def versions(self) -> list[str]:
        return [*self.served, *self.shelved]

    def continues(self, earlier: State) -> bool:
        """Whether both are states of one store: it has a document or a change of the other."""
        if IDENTITY in earlier.documents:
            return not self._traces().isdisjoint(earlier._traces())
        # Without an identity all of that can be replaced in a minute, so versions count too.
        traces = {*earlier._traces(), *earlier.versions}
        return not earlier.changes or not traces.isdisjoint({*self._traces(), *self.versions})

    def check_continues(self, earlier: State, location: str) -> None:
        if not self.continues(earlier):
            known = earlier.documents.get(IDENTITY) or next(iter(earlier.documents.values()))
            raise OtherStoreError(
                f"{location} holds another store than before, without that one's blocklist and "
                "recalls. If a volume is not mounted, mount it. If this is meant: "
                f"`foretype repair --store {location} --replaces {known.id}`"
            )

    def _traces(self) -> set[str]:
        return {*self.changes, *(document.id for document in self.documents.values())}

    def with_status(self, status: Status) -> list[str]:
        return [version for version, found in self.shelved.items() if found is status]

    def status(self, version: str) -> str:
        if version in self.shelved:
            return self.shelved[version].value
        return {self.live: "live", self.previous: "previous"}.get(version, "served")

    def serve(self, version: str) -> None:
        self.forget(version)
        self.served.append(version)

    def set_aside(self, version: str, status: Status) -> None:
        self.forget(version)
        self.shelved[version] = status

    def forget(self, version: str) -> None:
        self.shelved.pop(version, None)
        self.served = [other for other in self.served if other != version]

    def to_bytes(self) -> bytes:
        return orjson.dumps({"format": STATE_FORMAT} | vars(self), option=orjson.OPT_INDENT_2)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            fields = orjson.loads(data)
            if fields["format"] != STATE_FORMAT:
                raise StoreError(
                    f"{STATE_KEY} has format {fields['format']}, and this release reads format "
                    f"{STATE_FORMAT}: upgrade Foretype"
                )
            return cls(
                served=[checked_name(version) for version in fields["served"]],
                shelved={
                    checked_name(name): Status(why) for name, why in fields["shelved"].items()
                },
                held=fields["held"],
                documents={name: Document(**found) for name, found in fields["documents"].items()},
                changes=list(fields["changes"]),
                serial=int(fields.get("serial", 0)),
            )
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise DamagedError(
                f"{STATE_KEY} is damaged ({type(error).__name__}: {error}): run `foretype repair`"
            ) from None
