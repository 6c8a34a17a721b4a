"""What a store holds, read for people."""

import time
from dataclasses import dataclass, field
from typing import Any

from rich.filesize import decimal

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError
from foretype.offers import OfferTable
from foretype.overlay import CatalogChanges, Trends
from foretype.snapshot.manifest import Manifest
from foretype.store import Store
from foretype.store.documents import BLOCKLIST, CHANGES, OFFERS, RULES, TRENDS, UPDATES, decode
from foretype.store.state import Status
from foretype.store.versions import verify
from foretype.wording import counted, duration, moment

DOCUMENT_ROWS = {
    "Blocklist": [BLOCKLIST],
    "Rules": [RULES],
    "Trends": [TRENDS],
    "Live products": [CHANGES],
    "Live prices and stock": [UPDATES, OFFERS],
}


@dataclass
class StoreStatus:
    rows: list[list[str]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    live: str | None = None
    shards: int | None = None


def read_store(store: Store) -> StoreStatus:
    """Describes a store. A part that cannot be read is a fault, and hides no other."""
    try:
        state = store.existing_state()
    except ForetypeError as error:
        return StoreStatus(faults=[str(error)])
    found = StoreStatus(live=state.live)
    found.rows += ["Store", store.location], ["Live", state.live or "nothing yet"]
    try:
        if state.live:
            manifest = store.manifest(state.live)
            found.rows += _about_version(manifest)
            found.shards = len(manifest.shards)
            verify(store.objects, state.live)
    except ForetypeError as error:
        found.faults.append(str(error))
    found.rows.append(["Previous", state.previous or "none"])
    found.rows.append(["Held", "yes, until `foretype resume`" if state.held else "no"])
    for status in Status:
        if versions := state.with_status(status):
            found.rows.append([f"{status.capitalize()} versions", ", ".join(versions)])
    for title, names in DOCUMENT_ROWS.items():
        try:
            about = _about_documents([decode(name, store.document(name)) for name in names])
        except ForetypeError as error:
            about = "unreadable"
            found.faults.append(str(error))
        found.rows.append([title, about])
    return found


def _about_version(manifest: Manifest) -> list[list[str]]:
    age = duration(time.time() - manifest.created)
    counts = counted(manifest.phrases, "phrase"), counted(len(manifest.shards), "shard")
    return [
        ["Built", f"{moment(manifest.created)} UTC, {age} ago"],
        ["Size", ", ".join([*counts, decimal(manifest.size)])],
    ]


def _about_documents(documents: list[Any]) -> str:
    match [document for document in documents if document is not None]:
        case []:
            return "none"
        case [Blocklist(terms=terms, allowed=allowed)]:
            return f"{counted(len(terms), 'term')}, {len(allowed):,} allowed"
        case [Trends(snapshot=snapshot, expires=expires)]:
            left = expires - time.time()
            phrases = counted(snapshot.manifest.phrases, "phrase")
            return f"{phrases}, good for {duration(left)}" if left > 0 else "expired"
        case [CatalogChanges(names=added, removed_ids=ids)]:
            return f"{len(added):,} new or renamed, {len(ids - added.keys()):,} removed"
        case [OfferTable(), *_] as tables:
            offered = {id for table in tables for id in table.ids.tolist()}
            return counted(len(offered), "product") if offered else "none"
    return "yes"
