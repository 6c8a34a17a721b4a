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
from foretype.store.documents import DECODERS, decode
from foretype.store.state import Status
from foretype.store.versions import verify
from foretype.wording import counted, duration, moment


@dataclass
class StoreStatus:
    rows: list[list[str]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    live: str | None = None
    shards: int | None = None


def read_store(store: Store) -> StoreStatus:
    """One part that cannot be read hides no other."""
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
    for name in DECODERS:
        try:
            about = _about_document(decode(name, store.document(name)))
        except ForetypeError as error:
            about = "unreadable"
            found.faults.append(str(error))
        found.rows.append([name.capitalize(), about])
    return found


def _about_version(manifest: Manifest) -> list[list[str]]:
    age = duration(time.time() - manifest.created)
    counts = counted(manifest.phrases, "phrase"), counted(len(manifest.shards), "shard")
    return [
        ["Built", f"{moment(manifest.created)} UTC, {age} ago"],
        ["Size", ", ".join([*counts, decimal(manifest.size)])],
    ]


def _about_document(document: Any) -> str:
    match document:
        case Blocklist(terms=terms, allowed=allowed):
            return f"{counted(len(terms), 'term')}, {len(allowed):,} allowed"
        case Trends(snapshot=snapshot, expires=expires):
            left = expires - time.time()
            phrases = counted(snapshot.manifest.phrases, "phrase")
            return f"{phrases}, good for {duration(left)}" if left > 0 else "expired"
        case CatalogChanges(removed_ids=ids):
            products = counted(document.products.phrases if document.products else 0, "product")
            return f"{products} added, {counted(len(ids), 'id')} changed or removed"
        case OfferTable(ids=offered):
            return f"price, stock or link of {counted(len(offered), 'product')}"
    return "yes" if document else "none"
