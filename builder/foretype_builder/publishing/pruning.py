"""Removing old versions. The state forgets one first, so nothing can return to it half deleted."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable

from foretype.store import Store
from foretype.store.objects import Entry, StoreError
from foretype.store.state import DOCUMENTS, NAME, State, Status
from foretype.store.versions import VERSION_KEY, VERSIONS

KEEP_SERVED = 5
KEEP_PER_STATUS = 3
ABANDONED_SECONDS = 24 * 3600
"""Files that the state does not know are being written, until they have been idle this long."""
OUR_DOCUMENT = re.compile(rf"{DOCUMENTS}([a-z]+-{NAME}|\.[a-z]+-{NAME}\.\w+\.partial)")


log = logging.getLogger("foretype.store")


def update_and_prune[Result](store: Store, change: Callable[[State], Result]) -> Result:
    """Changes the state, and then deletes the versions and documents that it no longer needs."""

    def change_and_forget(state: State) -> tuple[Result, list[str]]:
        result = change(state)
        surplus = state.served[:-KEEP_SERVED]
        for status in Status:
            surplus += state.with_status(status)[:-KEEP_PER_STATUS]
        for version in surplus:
            state.forget(version)
        return result, surplus

    result, forgotten = store.update(change_and_forget)
    try:
        _delete_unknown(store, forgotten)
    except (StoreError, OSError) as error:
        log.warning("old versions were not removed, and a later build will try again: %s", error)
    return result


def _delete_unknown(store: Store, forgotten: list[str]) -> None:
    """Deletes only what is named as a writer names it, and goes by the store's own clock."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in store.objects.entries(VERSIONS):
        if match := VERSION_KEY.fullmatch(entry.key):
            groups[match[1]].append(entry)
    for entry in store.objects.entries(DOCUMENTS):
        if OUR_DOCUMENT.fullmatch(entry.key):
            groups[entry.key].append(entry)
    now = store.objects.now()
    # Read after the listing, so that whatever was announced meanwhile is known.
    state = store.existing_state()
    known = {*state.versions, *(document.key for document in state.documents.values())}
    for name, entries in groups.items():
        idle = now - max(entry.modified for entry in entries)
        if name not in known and (name in forgotten or idle > ABANDONED_SECONDS):
            store.objects.delete(entry.key for entry in entries)
