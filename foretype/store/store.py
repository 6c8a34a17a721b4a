"""Reading a store, and changing its state so that no two writers lose each other's change."""

import logging
import os
import random
import re
import secrets
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError, SnapshotError
from foretype.snapshot.manifest import Manifest
from foretype.snapshot.reader import Snapshot
from foretype.store.backups import back_up, list_backups
from foretype.store.cache import VersionCache
from foretype.store.documents import (
    BLOCKLIST,
    DECODERS,
    REQUIRED,
    Documents,
    decode,
    decode_blocklist,
    encode_blocklist,
)
from foretype.store.folder import FolderObjects, missing_mount
from foretype.store.objects import (
    ConflictError,
    DamagedError,
    MissingError,
    Objects,
    StoreError,
    UncertainError,
)
from foretype.store.state import (
    DOCUMENTS,
    IDENTITY,
    NAME,
    STATE_KEY,
    Copy,
    Document,
    State,
    new_name,
)
from foretype.store.versions import VERSION_KEY, VERSIONS, read_manifest, version_key

Location = str | os.PathLike[str]

ATTEMPTS = 100
REMEMBERED_CHANGES = 32
EMPTY_BLOCKLIST = encode_blocklist(Blocklist())
IDENTITY_TEXT = b"Its key is the store's id.\n"
DOCUMENT_KEY = re.compile(rf"{DOCUMENTS}([a-z]+)-{NAME}")

log = logging.getLogger("foretype.store")


def open_store(location: Location, *, patient: bool = True) -> Store:
    """Reads and writes nothing yet. A store that is not `patient` gives up on S3 in seconds."""
    location = os.fspath(location)
    if location.startswith("s3://"):
        from foretype.store.s3 import S3Objects  # boto3 is slow to import

        return Store(S3Objects(location, patient=patient))
    if "://" in location or not location:
        raise StoreError(f"{location!r} is not a store: give a folder, or s3://bucket/prefix")
    return Store(FolderObjects(Path(location).expanduser()))


def open_existing_store(location: Location) -> Store:
    """For commands to which a mistyped location would otherwise look like an empty store."""
    store = open_store(location)
    store.existing_state()
    return store


def new_key(name: str) -> str:
    """Where to put a new copy of the document."""
    return f"{DOCUMENTS}{name}-{new_name()}"


class Store:
    """Once it has read a state, it refuses an empty location and any other store in its place."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.location = objects.location
        self._known: State | None = None

    def state(self) -> State:
        """A store that does not exist yet has no versions and no documents."""
        return self._read_state()[0]

    def existing_state(self) -> State:
        return self._read_existing()[0]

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
        """The decoded documents. Like a node, it does without unreadable rules and trends."""
        documents = {}
        for name in [name for name in DECODERS if name not in without]:
            try:
                documents[name] = decode(name, self.document(name))
            except ForetypeError as error:
                if name in REQUIRED:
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
                return Copy(source, source.read(self.objects))
            except (MissingError, DamagedError) as error:
                # A writer deletes the copy that it has replaced.
                earlier, state = state, State.from_bytes(self.objects.read(STATE_KEY).data)
                state.check_continues(earlier, self.location)
                if state.documents.get(name) == source:
                    raise DamagedError(
                        f"cannot read the {name}: {error}. Run `foretype repair`"
                    ) from None
        if name == BLOCKLIST:
            raise DamagedError(f"{STATE_KEY} is damaged: it names no blocklist")
        return None

    def create(self) -> bool:
        """Starts the store, with an empty blocklist. Returns False if it was there already."""
        if self._read_state()[1]:
            return False
        first = {BLOCKLIST: EMPTY_BLOCKLIST, IDENTITY: IDENTITY_TEXT}
        state = State(documents={name: self._write_document(name, first[name]) for name in first})
        try:
            self.objects.swap(STATE_KEY, state.to_bytes(), None)
        except UncertainError:
            return self.state().documents.get(IDENTITY) == state.documents[IDENTITY]
        except ConflictError:
            self._discard(*state.documents.values())
            return False
        return True

    def update[Result](self, change: Callable[[State], Result]) -> Result:
        """Lets `change` edit the state in place, again on a fresh one if another writer won."""
        try:
            return self._commit(change, {})
        except UncertainError:
            state = self.state()
            again = deepcopy(state)
            with suppress(ForetypeError):
                result = change(again)
                if again == state:  # nothing is left to do, whichever try did it
                    return result
            raise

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

    def _commit[Result](
        self, change: Callable[[State], Result], written: Mapping[str, bytes]
    ) -> Result:
        """Raises UncertainError if a reply was lost and the state no longer tells who won."""
        backups = list_backups(self.objects)  # first, so that none can be newer than the state
        backed_up = backups[0].serial if backups else 0
        state, etag = self._read_existing()
        if 0 < state.serial < backed_up:
            raise DamagedError(f"{STATE_KEY} is older than its backups: run `foretype repair`")
        change_id, identity = secrets.token_hex(6), None
        for attempt in range(ATTEMPTS):
            changed = deepcopy(state)
            result = change(changed)
            if changed == state:
                return result
            if IDENTITY not in changed.documents:
                identity = identity or self._write_document(IDENTITY, IDENTITY_TEXT)
                changed.documents[IDENTITY] = identity
            changed.changes = [*changed.changes, change_id][-REMEMBERED_CHANGES:]
            changed.serial = max(state.serial, backed_up) + 1
            try:
                self.objects.swap(STATE_KEY, changed.to_bytes(), etag)
            except ConflictError as conflict:
                time.sleep(random.uniform(0, min(0.5, 0.01 * 2**attempt)))
                earlier, (state, etag) = state, self._read_existing()
                # A request that is resent after a lost reply conflicts with its own first try.
                if change_id not in state.changes:
                    if isinstance(conflict, UncertainError) and _has_forgotten(state, earlier):
                        raise UncertainError(
                            f"a reply from {self.location} was lost, so the change may or may "
                            "not have been made: see `foretype status` before you repeat it"
                        ) from None
                    continue
            try:
                back_up(self.objects, changed, backups, written)
            except (StoreError, OSError) as error:
                log.warning("the change is made, and has no backup until the next one: %s", error)
            return result
        raise StoreError(f"other writers changed {self.location} {ATTEMPTS} times running: retry")

    def _replace(self, name: str, data: bytes | None, basis: Document | None) -> bool:
        """Stores a document, unless the state has moved on from the copy `basis`."""
        written = None if data is None else self._write_document(name, data)

        def point(state: State) -> bool:
            if state.documents.get(name) == basis:
                state.documents.pop(name, None)
                if written:
                    state.documents[name] = written
            return state.documents.get(name) == written

        try:
            replaced = self._commit(point, {written.key: data} if written and data else {})
        except UncertainError:  # nothing is deleted: pruning gets whichever copy is not named
            if self.state().documents.get(name) == written:
                return True
            raise
        if unused := basis if replaced else written:
            self._discard(unused)
        return replaced

    def _write_document(self, name: str, data: bytes) -> Document:
        document = Document.of(new_key(name), data)
        self.objects.write(document.key, data)
        return document

    def _discard(self, *documents: Document) -> None:
        with suppress(StoreError, OSError):  # pruning gets them later
            self.objects.delete(document.key for document in documents)

    def _read_existing(self) -> tuple[State, str]:
        state, etag = self._read_state()
        if etag is None:
            raise StoreError(f"there is no store at {self.location}: `foretype build` makes one")
        return state, etag

    def _read_state(self) -> tuple[State, str | None]:
        known = self._known
        try:
            found = self.objects.read(STATE_KEY)
        except MissingError:
            if not self.was_used():
                if known:
                    raise StoreError(
                        f"the store at {self.location} is gone: is its volume mounted?"
                    ) from None
                if self.objects.folder and (point := missing_mount(self.objects.folder)):
                    raise StoreError(
                        f"there is no store at {self.location}, and /etc/fstab has a volume at "
                        f"{point} that is not mounted: mount it"
                    ) from None
                return State(), None
            try:  # it may have been started since the first look
                found = self.objects.read(STATE_KEY)
            except MissingError as error:
                raise DamagedError(
                    f"{error} from a store that has been used. Run `foretype repair`: "
                    "starting afresh would lose the blocklist"
                ) from None
        state = State.from_bytes(found.data)
        if known:
            state.check_continues(known, self.location)
        self._known = state
        return state, found.etag

    def was_used(self) -> bool:
        """Whether it holds more than the small documents that come before the first state."""
        objects = self.objects
        documents = (e for e in objects.entries(DOCUMENTS) if DOCUMENT_KEY.fullmatch(e.key))
        return (
            any(VERSION_KEY.fullmatch(entry.key) for entry in objects.entries(VERSIONS))
            or any(entry.size > len(EMPTY_BLOCKLIST) for entry in documents)
            or bool(list_backups(objects))
        )


def _has_forgotten(state: State, earlier: State) -> bool:
    """Whether some of the changes since `earlier` may have left the list of the latest."""
    is_full = len(state.changes) >= REMEMBERED_CHANGES
    return is_full and {*earlier.changes}.isdisjoint(state.changes)
