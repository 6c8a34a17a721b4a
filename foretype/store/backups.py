"""Copies of the latest states and documents, from which `foretype repair` mends a store.

A copy is made once its change is in the state, so none holds a change that was not made. The
current document has one too: the one before it would lack the last block or recall.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from foretype.store.objects import DamagedError, MissingError, Objects
from foretype.store.state import Document, State

BACKUPS = "backups/"
STATE = "state"
KEPT_OF_EACH = 5
KEY = re.compile(rf"{BACKUPS}([\w-]+)-(\d{{12}})-([0-9a-f]{{32}})")


class Backup(NamedTuple):
    key: str
    name: str
    """That of the document, or STATE."""
    serial: int
    checksum: str
    modified: float

    @property
    def source(self) -> Document:
        return Document(self.key, self.checksum)


def list_backups(objects: Objects) -> list[Backup]:
    """The newest first."""
    found = [
        Backup(entry.key, match[1], int(match[2]), match[3], entry.modified)
        for entry in objects.entries(BACKUPS)
        if (match := KEY.fullmatch(entry.key))
    ]
    return sorted(found, key=lambda backup: -backup.serial)


def read_intact(objects: Objects, sources: Iterable[Document]) -> bytes | None:
    """The bytes of the first that is there and matches its checksum."""
    for source in sources:
        with suppress(MissingError, DamagedError):
            return source.read(objects)
    return None


def back_up(
    objects: Objects, state: State, backups: list[Backup], written: Mapping[str, bytes]
) -> None:
    """Copies the state, and each of its documents that `backups` lacks, and drops older copies.

    `written` holds the documents that the caller has at hand, by key.
    """
    copies = {}
    for name, source in state.documents.items():
        latest = next((backup.checksum for backup in backups if backup.name == name), None)
        if latest != source.checksum:
            copies[name] = written.get(source.key) or read_intact(objects, [source])
    copies[STATE] = state.to_bytes()  # last, so that it names nothing that has no copy yet
    surplus: list[Backup] = []
    for name, data in copies.items():
        if data is not None:
            checksum = Document.of(name, data).checksum
            objects.write(f"{BACKUPS}{name}-{state.serial:012}-{checksum}", data)
            surplus += [backup for backup in backups if backup.name == name][KEPT_OF_EACH - 1 :]
    objects.delete(backup.key for backup in surplus)
