"""The state: the one object in a store that ever changes. docs/store.md specifies it."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

import orjson
import xxhash

from foretype.store.objects import StoreError

STATE_KEY = "state.json"
STATE_FORMAT = 1


def checked_name(name: str) -> str:
    """Names become paths, in the store and in every node's cache."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise StoreError(f"{name!r} is not a version's name: `foretype versions` lists them")
    return name


class Status(StrEnum):
    """Why a version is kept and yet not in the line of served ones."""

    STORED = "stored"
    REFUSED = "refused"
    HELD = "held"
    WITHDRAWN = "rolled back"


@dataclass(frozen=True)
class Document:
    key: str
    checksum: str

    @classmethod
    def of(cls, key: str, data: bytes) -> Self:
        return cls(key, xxhash.xxh3_128_hexdigest(data))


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

    @property
    def live(self) -> str | None:
        return self.served[-1] if self.served else None

    @property
    def previous(self) -> str | None:
        return self.served[-2] if len(self.served) > 1 else None

    @property
    def versions(self) -> list[str]:
        return [*self.served, *self.shelved]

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
            )
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StoreError(f"{STATE_KEY} is damaged: {type(error).__name__}: {error}") from None
