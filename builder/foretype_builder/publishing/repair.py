"""Mending a store's state and documents from its backups, and from what else is left in it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from foretype.errors import ForetypeError, SnapshotError
from foretype.store import Store
from foretype.store.backups import STATE, Backup, back_up, list_backups, read_intact
from foretype.store.documents import BLOCKLIST, CHANGES, DECODERS, REQUIRED, decode
from foretype.store.objects import DamagedError, MissingError, StoreError
from foretype.store.state import DOCUMENTS, IDENTITY, NAME, STATE_KEY, Document, State, Status
from foretype.store.store import DOCUMENT_KEY, IDENTITY_TEXT, new_key
from foretype.store.versions import VERSION_KEY, VERSIONS, verify
from foretype.wording import moment

AT_STAKE = {BLOCKLIST: "blocks", CHANGES: "recalls and product changes"}


@dataclass
class Repair:
    """One run of `foretype repair`. Nothing is written to a store that is whole."""

    store: Store
    force: bool = False
    """Whether an earlier copy may stand in for the blocklist or the catalogue changes."""
    done: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What is still wrong, each with its remedy."""

    def run(self) -> None:
        backups = list_backups(self.store.objects)
        self._mend_state(backups)
        state = self.store.existing_state()
        for name, source in state.documents.items():
            self._mend_document(name, source, [each for each in backups if each.name == name])
        if BLOCKLIST not in state.documents:
            self.faults.append(_lost(BLOCKLIST, None))
        self._check_live(state)

    def _mend_state(self, backups: list[Backup]) -> None:
        objects, etag = self.store.objects, None
        backed_up = backups[0].serial if backups else 0
        try:
            found = objects.read(STATE_KEY)
            etag = found.etag
            state = State.from_bytes(found.data)
            if BLOCKLIST in state.documents and not 0 < state.serial < backed_up:
                return
        except MissingError:
            if not self.store.was_used():
                raise StoreError(f"there is no store at {self.store.location}") from None
        except DamagedError:
            pass
        state, since = next(self._earlier_states(backups), (State(), 0.0))
        self._take_later_documents(state, backups, since)
        self._take_stored_versions(state)
        state.serial = backed_up + 1
        # The documents first, so that no node meets a state that names a lost one.
        for name, source in state.documents.items():
            self._restore(name, source, [each for each in backups if each.name == name])
        objects.swap(STATE_KEY, state.to_bytes(), etag)
        back_up(objects, state, backups, {})
        origin = f"its backup of {moment(since)} UTC" if since else "the files in the store"
        self.done.append(f"Restored {STATE_KEY} from {origin}.")

    def _earlier_states(self, backups: list[Backup]) -> Iterator[tuple[State, float]]:
        for backup in backups:
            if backup.name == STATE and (data := read_intact(self.store.objects, [backup.source])):
                yield State.from_bytes(data), backup.modified

    def _take_later_documents(self, state: State, backups: list[Backup], since: float) -> None:
        """Takes in the changes after that state: their backups are lost, or 0.2.0 made none."""
        objects = self.store.objects
        stored = sorted(objects.entries(DOCUMENTS), key=lambda entry: entry.modified)
        keys = {entry.key for entry in stored}
        for name in IDENTITY, *DECODERS:
            named = state.documents.get(name)
            copy = next((backup for backup in backups if backup.name == name), None)
            if copy and copy.serial > state.serial:
                named = state.documents[name] = Document(new_key(name), copy.checksum)
            if named and named.key in keys:  # so it has not been replaced
                continue
            later = [
                entry.key
                for entry in stored
                if (match := DOCUMENT_KEY.fullmatch(entry.key))
                and match[1] == name
                and entry.modified >= since
            ]
            if later:
                state.documents[name] = Document.of(later[-1], objects.read(later[-1]).data)
        # Named, so that nodes keep their copy and `block replace` can give it anew.
        state.documents.setdefault(BLOCKLIST, Document(new_key(BLOCKLIST), ""))

    def _take_stored_versions(self, state: State) -> None:
        """Lists the versions that the state lacks. None is served, as it may have been refused."""
        matches = (VERSION_KEY.fullmatch(e.key) for e in self.store.objects.entries(VERSIONS))
        stored = {match[1] for match in matches if match}
        for version in {*state.versions} - stored:
            state.forget(version)
        for version in sorted(stored - {*state.versions}):
            with suppress(SnapshotError):
                verify(self.store.objects, version)
                state.set_aside(version, Status.STORED)
                self.done.append(f"Found version {version}, which is now listed as stored.")

    def _restore(self, name: str, source: Document, copies: list[Backup]) -> bytes | None:
        """Returns the document, which is put back if it is lost and a backup is the same."""
        objects = self.store.objects
        if (data := read_intact(objects, [source])) is not None:
            return data
        same = [copy.source for copy in copies if copy.checksum == source.checksum]
        data = read_intact(objects, same) if name in DECODERS else _identity(source)
        if data is not None:
            objects.write(source.key, data)
            self.done.append(f"Restored the {name}, with nothing lost.")
        return data

    def _mend_document(self, name: str, source: Document, copies: list[Backup]) -> None:
        data = self._restore(name, source, copies)
        if name not in DECODERS or _is_usable(name, data):
            return
        if self.store.state().documents.get(name) != source:  # a writer has just replaced it
            return
        candidates = ((copy, read_intact(self.store.objects, [copy.source])) for copy in copies)
        earlier, data = next((c for c in candidates if _is_usable(name, c[1])), (None, None))
        if (name in REQUIRED and not self.force) or (name == BLOCKLIST and not earlier):
            self.faults.append(_lost(name, earlier))
            return
        self.store.put(name, data)
        if earlier:
            when = f"{moment(earlier.modified)} UTC"
            self.done.append(f"Went back to the {name} of {when}: redo what changed since.")
        else:
            self.done.append(f"Dropped the {name}, of which no copy is left.")

    def _check_live(self, state: State) -> None:
        if state.live:
            try:
                verify(self.store.objects, state.live)
            except SnapshotError as error:
                self.faults.append(f"{error}. Build again, or run `foretype rollback`")
        elif state.versions:
            self.faults.append(
                "no version is live: choose one from `foretype versions`, and `foretype publish` it"
            )


def take_over(store: Store, store_id: str) -> None:
    """Lets the nodes and workers of the store with that id go on with this one."""
    if not re.fullmatch(NAME, store_id):
        raise ForetypeError(f"{store_id!r} is no store's id: copy it from the node's message")
    store.existing_state()
    document = Document.of(f"{DOCUMENTS}{IDENTITY}-{store_id}", IDENTITY_TEXT)
    store.objects.write(document.key, IDENTITY_TEXT)
    store.update(lambda state: state.documents.update({f"replaces-{store_id}": document}))


def _identity(source: Document) -> bytes | None:
    return IDENTITY_TEXT if Document.of(source.key, IDENTITY_TEXT) == source else None


def _is_usable(name: str, data: bytes | None) -> bool:
    """Whether a document can be read. It raises for a later format, which is no damage."""
    try:
        decode(name, data)
    except ForetypeError as error:
        if type(error) is StoreError:
            raise
        return False
    return data is not None


def _lost(name: str, earlier: Backup | None) -> str:
    remedies = ["`foretype block replace --file FILE` gives it anew"] if name == BLOCKLIST else []
    if earlier:
        when = f"{moment(earlier.modified)} UTC"
        remedies.append(f"--force goes back to {when}, and loses the {AT_STAKE[name]} since")
    elif name == CHANGES:
        remedies.append(f"--force loses all {AT_STAKE[name]}, which must then be sent again")
    return f"no backup has the current {name}: {'; '.join(remedies)}"
