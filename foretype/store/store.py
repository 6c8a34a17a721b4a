"""Reading a store, and changing its state so that no two writers lose each other's change."""

import logging
import os
import random
import secrets
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import TypeVar

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError, SnapshotError
from foretype.snapshot.manifest import Manifest
from foretype.snapshot.reader import Snapshot
from foretype.store.cache import VersionCache
from foretype.store.documents import (
    BLOCKLIST,
    DECODERS,
    Documents,
    decode,
    decode_blocklist,
    encode_blocklist,
)
from foretype.store.folder import FolderObjects
from foretype.store.objects import ConflictError, MissingError, Objects, StoreError
from foretype.store.state import STATE_KEY, Copy, Document, State
from foretype.store.versions import VERSIONS, read_manifest, version_key

Location = str | os.PathLike[str]
Result = TypeVar("Result")

DOCUMENTS = "documents/"
ATTEMPTS = 100
REMEMBERED_CHANGES = 32
EMPTY_BLOCKLIST = encode_blocklist(Blocklist())

log = logging.getLogger("foretype.store")


def open_store(location: Location, *, patient: bool = True) -> "Store":
    """Reads and writes nothing yet. A store that is not `patient` gives up on S3 in seconds."""
    location = os.fspath(location)
    if location.startswith("s3://"):
        from foretype.store.s3 import S3Objects  # boto3 is slow to import

        return Store(S3Objects(location, patient=patient))
    if "://" in location or not location:
        raise StoreError(f"{location!r} is not a store: give a folder, or s3://bucket/prefix")
    return Store(FolderObjects(Path(location).expanduser()))


def open_existing_store(location: Location) -> "Store":
    """For commands to which a mistyped location would otherwise look like an empty store."""
    store = open_store(location)
    store.existing_state()
    return store


def new_name() -> str:
    """A name that sorts by time, and that no other writer will choose."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(4)}"


class Store:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.location = objects.location

    def state(self) -> State:
        """A store that does not exist yet has no versions and no documents."""
        return self._read_state()[0]

    def existing_state(self) -> State:
        state, etag = self._read_state()
        if etag is None:
            raise StoreError(f"there is no store at {self.location}: `foretype build` makes one")
        return state

    def live(self) -> str:
        if version := self.existing_state().live:
            return version
        raise StoreError(f"{self.location} has no live version yet: build or publish one")

    def manifest(self, version: str) -> Manifest:
        return read_manifest(self.objects, version)

    def live_manifest(self) -> Manifest | None:
        """None also if it is damaged, which must not stand in the way of a new build."""
        with suppress(SnapshotError):
            if live := self.state().live:
                return self.manifest(live)
        return None

    def snapshot(self, version: str) -> Snapshot:
        """Maps a folder's files in place, and S3's from the cache that commands share."""
        if self.objects.folder:
            self.manifest(version)  # names the version if it is not there
            return Snapshot.open(self.objects.folder / version_key(version, ""))
        cache = VersionCache(self.objects, "commands")
        cache.evict(keep={version, *self.state().served[-2:]}, unused_since=time.time() - 60)
        return cache.open(version)

    def served_snapshot(self) -> Snapshot:
        """The live version or, if that is damaged, the last good one, as on a node."""
        try:
            return self.snapshot(self.live())
        except SnapshotError as error:
            for version in reversed(self.state().served[:-1]):
                with suppress(SnapshotError):
                    snapshot = self.snapshot(version)
                    log.warning("%s; using version %s instead", error, version)
                    return snapshot
            raise

    def documents(self, without: Collection[str] = ()) -> Documents:
        """The decoded documents. Like a node, this does without any but the blocklist."""
        documents = {}
        for name in DECODERS.keys() - without:
            try:
                documents[name] = decode(name, self.document(name))
            except ForetypeError as error:
                if name == BLOCKLIST:
                    raise
                log.warning("%s; going on without the %s", error, name)
        return documents

    def blocklist(self) -> Blocklist:
        return decode_blocklist(self.document(BLOCKLIST) or EMPTY_BLOCKLIST)

    def document(self, name: str) -> bytes | None:
        state, etag = self._read_state()
        copy = self.copy_of(name, state) if etag else None
        return copy.data if copy else None

    def copy_of(self, name: str, state: State) -> Copy | None:
        """The document that `state` names, or the one that has replaced it since."""
        while source := state.documents.get(name):
            try:
                data = self.objects.read(source.key).data
            except MissingError as error:
                state = self.state()  # a writer deletes the copy that it has replaced
                if state.documents.get(name) == source:
                    raise MissingError(f"cannot read the {name}: {error}") from None
                continue
            if Document.of(source.key, data) != source:
                raise StoreError(
                    f"cannot read the {name}: {source.key} does not match its checksum"
                )
            return Copy(source, data)
        if name == BLOCKLIST:
            raise StoreError(f"{STATE_KEY} is damaged: it names no blocklist")
        return None

    def create(self) -> bool:
        """Starts the store, with an empty blocklist. Returns False if it was there already."""
        if self._read_state()[1]:
            return False
        state = State(documents={BLOCKLIST: self._write_document(BLOCKLIST, EMPTY_BLOCKLIST)})
        try:
            self.objects.swap(STATE_KEY, state.to_bytes(), None)
        except ConflictError:
            return False
        return True

    def update(self, change: Callable[[State], Result]) -> Result:
        """Lets `change` edit the state in place, again on a fresh one if another writer won."""
        state, etag = self._read_state()
        for attempt in range(ATTEMPTS):
            if etag is None:
                raise StoreError(f"there is no store at {self.location}")
            changed = deepcopy(state)
            result = change(changed)
            if changed == state:
                return result
            change_id = secrets.token_hex(6)
            changed.changes = [*changed.changes, change_id][-REMEMBERED_CHANGES:]
            try:
                self.objects.swap(STATE_KEY, changed.to_bytes(), etag)
            except ConflictError:
                time.sleep(random.uniform(0, min(0.5, 0.01 * 2**attempt)))
                state, etag = self._read_state()
                # A request that is resent after a lost reply conflicts with its own first try.
                if change_id not in state.changes:
                    continue
            return result
        raise StoreError(f"other writers changed {self.location} {ATTEMPTS} times running: retry")

    def edit(self, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Replaces a document by what `change` makes of it; None stands for no document.

        `change` is called again if another writer changed that document meanwhile.
        """
        self.create()
        while True:
            basis, old = self.copy_of(name, self.state()) or (None, None)
            new = change(old)
            if new == old or self._replace(name, new, basis):
                return

    def put(self, name: str, data: bytes | None) -> None:
        """Never reads the document that it replaces, so it also repairs one that is lost."""
        self.create()
        while not self._replace(name, data, self.state().documents.get(name)):
            pass

    def _replace(self, name: str, data: bytes | None, basis: Document | None) -> bool:
        """Stores a document, unless the state has moved on from the copy `basis`."""
        written = None if data is None else self._write_document(name, data)

        def point(state: State) -> bool:
            if state.documents.get(name) != basis:
                return False
            state.documents.pop(name, None)
            if written:
                state.documents[name] = written
            return True

        replaced = self.update(point)
        if unused := basis if replaced else written:
            with suppress(StoreError, OSError):  # pruning gets it later
                self.objects.delete([unused.key])
        return replaced

    def _write_document(self, name: str, data: bytes) -> Document:
        document = Document.of(f"{DOCUMENTS}{name}-{new_name()}", data)
        self.objects.write(document.key, data)
        return document

    def _read_state(self) -> tuple[State, str | None]:
        try:
            found = self.objects.read(STATE_KEY)
        except MissingError:
            if not self._was_used():
                return State(), None
            try:  # it may have been started since the first look
                found = self.objects.read(STATE_KEY)
            except MissingError as error:
                raise StoreError(
                    f"{error} from a store that has been used. Restore it from a backup: "
                    "starting afresh would lose the blocklist"
                ) from None
        return State.from_bytes(found.data), found.etag

    def _was_used(self) -> bool:
        """All that is written before the first state is the empty blocklist."""
        return bool(self.objects.entries(VERSIONS)) or any(
            entry.size > len(EMPTY_BLOCKLIST) for entry in self.objects.entries(DOCUMENTS)
        )
