"""Going back to an earlier version, and ending the hold that this puts on the store."""

import logging
from collections.abc import Collection

from foretype.errors import SnapshotError
from foretype.store import Store
from foretype.store.objects import StoreError
from foretype.store.state import State, Status
from foretype.store.versions import verify
from foretype_builder.logs.safeguards import as_give_up
from foretype_builder.publishing.gate import lost_safeguards
from foretype_builder.publishing.publish import publish, require_version

log = logging.getLogger("foretype.store")


def roll_back(
    store: Store, version: str | None = None, give_up: Collection[str] = ()
) -> tuple[str, str]:
    """Serves an earlier version, and holds the store there. Documents are left alone.

    Returns the version that was live, and the one that is now.
    """

    def go_back(state: State) -> tuple[str, str]:
        target = _named(store, state, version) if version else _previous(store, state)
        live = state.served[-1]
        if lost := lost_safeguards(store, state, store.manifest(target), give_up):
            raise StoreError(
                f"{live} stays live: version {target} was not screened with "
                f"{' '.join(lost.values())}, and could show what that keeps out. To go back "
                f"anyway: `foretype rollback {target} {as_give_up([*give_up, *lost])}`"
            )
        later = state.served[state.served.index(target) + 1 :] if target in state.served else [live]
        for withdrawn in later:
            state.set_aside(withdrawn, Status.WITHDRAWN)
        state.serve(target)
        state.held = True
        return live, target

    store.existing_state()
    return store.update(go_back)


def _named(store: Store, state: State, version: str) -> str:
    require_version(store, state, version)
    if version not in state.served and state.shelved[version] is not Status.WITHDRAWN:
        raise StoreError(f"version {version} has never been live: use `foretype publish`")
    verify(store.objects, version)
    return version


def _previous(store: Store, state: State) -> str:
    for version in reversed(state.served[:-1]):
        try:
            verify(store.objects, version)
        except SnapshotError as error:
            log.warning("Passing over %s", error)
        else:
            return version
    raise StoreError(f"{store.location} has no earlier served version to roll back to")


def resume(store: Store) -> bool:
    """Ends the hold and publishes the newest build that it held. False if there was no hold."""

    def release(state: State) -> tuple[bool, list[str]]:
        was_held, waiting = state.held, state.with_status(Status.HELD)
        state.held = False
        for version in waiting:
            state.set_aside(version, Status.STORED)
        return was_held, waiting

    store.existing_state()
    was_held, waiting = store.update(release)
    if waiting:
        publish(store, waiting[-1])
    return was_held
