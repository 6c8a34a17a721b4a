"""Getting a version into a store, from a build or from another store, and making it live."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

lazy import pyarrow as pa

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError, SnapshotError
from foretype.snapshot.manifest import MANIFEST_NAME, Manifest
from foretype.snapshot.reader import Snapshot
from foretype.store import Store
from foretype.store.objects import StoreError
from foretype.store.state import State, Status, new_name
from foretype.store.versions import fetch, verify, version_key
from foretype_builder.logs.safeguards import as_give_up
from foretype_builder.publishing.blocking import built_with, record_built_with
from foretype_builder.publishing.gate import check_lookups, lost_safeguards, objections
from foretype_builder.publishing.pruning import update_and_prune
lazy from foretype_builder.compiler import PHRASES, compile_snapshot
lazy from foretype_builder.live.changes import retire_changes
lazy from foretype_builder.live.overlays import LiveVersion

log = logging.getLogger("foretype.store")


@dataclass(frozen=True)
class Draft:
    version: str
    directory: Path
    """An empty folder, for the snapshot's files and nothing else."""
    blocklist: Blocklist
    """What the build must leave out."""


@contextmanager
def new_version(
    store: Store, *, force: bool = False, publish: bool = True, give_up: Collection[str] = ()
) -> Iterator[Draft]:
    """Gives a build its draft. Leaving the block verifies it, stores it and publishes it.

    It goes live only if the gate agrees. Until that one write, readers of the store see no change.
    """
    blocklist = store.blocklist()
    with TemporaryDirectory(prefix="foretype-draft-") as directory:
        draft = Draft(new_name(), Path(directory), blocklist)
        yield draft
        _store(store, draft, force=force, publish=publish, give_up=give_up)


def finish_version(
    store: Store,
    manifest: Manifest,
    blocklist: Blocklist,
    *,
    force: bool,
    publish: bool,
    give_up: Collection[str] = (),
) -> None:
    """Ends like `new_version`, for a build whose shards' files are in the store already."""
    with removed_on_failure(store, manifest.version):
        _seal(store, manifest, blocklist)
        snapshot = store.snapshot(manifest.version)
        check_lookups(snapshot)
    _enter(store, snapshot, force=force, publish=publish, give_up=give_up)


def publish(
    store: Store,
    version: str,
    *,
    source: Store | None = None,
    force: bool = False,
    give_up: Collection[str] = (),
) -> None:
    """Puts a version of this store, or of `source`, through the same checks as a build."""
    store.blocklist()  # raises if it is lost or damaged
    if source is None or version in store.state().versions:
        require_version(store, store.existing_state(), version)
        verify(store.objects, version)
        snapshot = store.snapshot(version)
        check_lookups(snapshot)
        announce(store, snapshot, force=force, new=False, give_up=give_up)
        return
    with TemporaryDirectory(prefix="foretype-draft-") as directory:
        draft = Draft(version, Path(directory), built_with(source, version).blocklist())
        fetch(source.objects, source.manifest(version), draft.directory)
        _store(store, draft, force=force, publish=True, give_up=give_up)


@contextmanager
def removed_on_failure(store: Store, version: str) -> Iterator[None]:
    """Deletes a half-stored version, so that blocking and rolling back work on a full disk."""
    try:
        yield
    except BaseException:
        with suppress(StoreError, OSError):
            if version not in store.state().versions:
                written = store.objects.entries(version_key(version, ""))
                store.objects.delete(entry.key for entry in written)
        raise


def _store(
    store: Store, draft: Draft, *, force: bool, publish: bool, give_up: Collection[str]
) -> None:
    snapshot = Snapshot.open(draft.directory)
    manifest = snapshot.manifest
    if manifest.version != draft.version:
        raise SnapshotError(f"the draft of {draft.version} holds version {manifest.version}")
    check_lookups(snapshot)
    store.create()
    with removed_on_failure(store, draft.version):
        for name in manifest.files():
            store.objects.upload(version_key(draft.version, name), draft.directory / name)
        _seal(store, manifest, draft.blocklist)
    _enter(store, snapshot, force=force, publish=publish, give_up=give_up)


def _seal(store: Store, manifest: Manifest, blocklist: Blocklist) -> None:
    record_built_with(store, manifest.version, blocklist)
    store.objects.write(version_key(manifest.version, MANIFEST_NAME), manifest.to_bytes())
    verify(store.objects, manifest.version)


def _enter(
    store: Store, snapshot: Snapshot, *, force: bool, publish: bool, give_up: Collection[str]
) -> None:
    if publish:
        announce(store, snapshot, force=force, new=True, give_up=give_up)
    else:
        update_and_prune(
            store, lambda state: state.set_aside(snapshot.manifest.version, Status.STORED)
        )


class NotServedError(ForetypeError):
    """The version is sound and is in the store, but visitors do not get it."""


class RefusedError(NotServedError):
    exit_code = 3

    def __init__(self, version: str, live: str | None, reasons: list[str], options: str) -> None:
        super().__init__(
            f"version {version} is stored but refused, and {live} stays live:\n"
            + "".join(f"  {reason}\n" for reason in reasons)
            + f"See `foretype diff {version}`. To serve it anyway: "
            f"`foretype publish {version} {options}`."
        )


class HeldError(NotServedError):
    exit_code = 4

    def __init__(self, version: str, live: str | None) -> None:
        super().__init__(
            f"version {version} is stored but not served: a rollback holds the store at {live} "
            "until `foretype resume`."
        )


def require_version(store: Store, state: State, version: str) -> None:
    if version not in state.versions:
        raise StoreError(f"{store.location} has no version {version}: see `foretype versions`")


def announce(
    store: Store, snapshot: Snapshot, *, force: bool, new: bool, give_up: Collection[str]
) -> None:
    """Makes a stored version live, if the gate agrees and no rollback holds the store.

    The gate compares with whichever version is live at the moment of the write.
    """
    version = snapshot.manifest.version
    gate = cache(lambda live: [] if force else objections(store, live, snapshot))

    def decide(state: State) -> NotServedError | None:
        if not new:
            require_version(store, state, version)  # it may have been pruned meanwhile
        if version == state.live:
            return None
        losses = gate(state.live)
        lost = lost_safeguards(store, state, snapshot.manifest, give_up)
        if losses or lost:
            _put_aside(state, version, Status.REFUSED)
            reasons = [*losses, *(f"it was not screened with {each}" for each in lost.values())]
            force_option = "--force " if losses or force else ""
            options = force_option + as_give_up([*give_up, *lost])
            return RefusedError(version, state.live, reasons, options.strip())
        if state.held:
            _put_aside(state, version, Status.HELD)
            return HeldError(version, state.live)
        state.serve(version)
        return None

    if error := update_and_prune(store, decide):
        raise error
    try:
        retire_changes(store, LiveVersion(store, snapshot))
    except (ForetypeError, OSError, ImportError) as failure:  # the last, in a node's image
        log.warning("%s is live, but catalogue changes were not retired: %s", version, failure)


def _put_aside(state: State, version: str, status: Status) -> None:
    """Marks a version as not served. One that was live is left, so `resume` never picks it."""
    if version not in state.served and state.shelved.get(version) is not Status.WITHDRAWN:
        state.set_aside(version, status)


def start_empty(store: Store, shards: int = 1) -> None:
    """Publishes a version with no phrases, for overlays to lie on, unless one is live."""
    state = store.state()
    if state.live:
        return
    # As after a repair without backups, when nodes are still serving one of these.
    if any(store.manifest(version).phrases for version in state.versions):
        raise StoreError(
            f"{store.location} has versions and none is live: choose one from "
            "`foretype versions`, and `foretype publish` it"
        )
    with new_version(store, publish=False) as draft, NamedTemporaryFile() as ranked:
        pa.ipc.new_file(ranked.name, PHRASES).close()
        compile_snapshot(Path(ranked.name), draft.directory, version=draft.version, shards=shards)

    def serve_if_first(state: State) -> None:
        if not state.live:
            state.serve(draft.version)

    store.update(serve_if_first)
