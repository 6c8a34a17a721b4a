"""The small documents that change without a rebuild, and their formats."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import orjson

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError
from foretype.offers import OfferTable
from foretype.overlay import CatalogChanges, Trends
from foretype.rules import Rules
from foretype.snapshot.manifest import seal, unseal
from foretype.snapshot.reader import Snapshot
from foretype.store.objects import DamagedError, StoreError

BLOCKLIST = "blocklist"
RULES = "rules"
TRENDS = "trends"
CHANGES = "changes"
OFFERS = "offers"
UPDATES = "updates"
REQUIRED = BLOCKLIST, CHANGES
"""The documents that hide things. Nothing starts to serve without one that the state names."""
BLOCKLIST_FORMAT = 1
OVERLAY_FORMAT = 1
_PARTS = "terms", "exact", "allowed"

Documents = Mapping[str, Any]
"""Decoded, by name. A change makes a new mapping."""


def check_format(name: str, found: object, readable: int) -> None:
    if found != readable:
        raise StoreError(
            f"{name} has format {found}, and this release reads format {readable}: upgrade Foretype"
        )


def encode_blocklist(blocklist: Blocklist) -> bytes:
    return encode_terms([*map(sorted, blocklist.parts)])


def encode_terms(parts: Sequence[list[str]], order: str | None = None) -> bytes:
    fields = {"format": BLOCKLIST_FORMAT, **dict(zip(_PARTS, parts, strict=True))}
    return orjson.dumps(fields | ({"order": order} if order else {}), option=orjson.OPT_INDENT_2)


def decode_terms(data: bytes) -> tuple[list[list[str]], str | None]:
    """A blocklist's terms, exact terms and allowed texts, and the order that they are in."""
    fields = orjson.loads(data)
    check_format("the blocklist", fields["format"], BLOCKLIST_FORMAT)
    return [fields[name] for name in _PARTS], fields.get("order")


def decode_blocklist(data: bytes) -> Blocklist:
    return Blocklist.of(*decode_terms(data)[0])


def decode_rules(data: bytes) -> Rules:
    return Rules.parse(data.decode(errors="replace"))


def pack_overlay(**fields: Any) -> bytes:
    """Nodes read the fields that the decoders below name. The rest are the live worker's."""
    return seal({"format": OVERLAY_FORMAT, **fields})


def unpack_overlay(name: str, data: bytes) -> dict[str, Any]:
    fields = unseal(data, f"the {name} document")
    check_format(f"the {name} document", fields.pop("format"), OVERLAY_FORMAT)
    return fields


def decode_trends(data: bytes) -> Trends | None:
    fields = unpack_overlay(TRENDS, data)
    if fields["snapshot"] is None:
        return None
    return Trends(Snapshot.unpack(fields["snapshot"]), fields["expires"])


def decode_changes(data: bytes) -> CatalogChanges:
    fields = unpack_overlay(CHANGES, data)
    texts = frozenset(fields["removed_texts"])
    roots = fields.get("roots", {})

    def overlay(part: dict[str, Any]) -> CatalogChanges:
        added = None if part["added"] is None else Snapshot.unpack(part["added"])
        return CatalogChanges(added, frozenset(part["removed_ids"]), texts, roots=roots)

    if not (earlier := fields.get("earlier")):
        return overlay(fields)
    versions = frozenset(earlier["versions"])
    return replace(overlay(fields), earlier=overlay(earlier), earlier_versions=versions)


def decode_offers(data: bytes) -> OfferTable:
    return OfferTable.unpack(unpack_overlay(OFFERS, data))


DECODERS: dict[str, Callable[[bytes], Any]] = {
    BLOCKLIST: decode_blocklist,
    RULES: decode_rules,
    TRENDS: decode_trends,
    CHANGES: decode_changes,
    # Rows move from the first of these to the second, so a reader in this order misses none.
    UPDATES: decode_offers,
    OFFERS: decode_offers,
}
"""The documents that nodes follow, each under the name that `Index` takes it by."""


def decode(name: str, data: bytes | None) -> Any:
    try:
        return None if data is None else DECODERS[name](data)
    except ForetypeError, OSError, MemoryError:
        raise
    except Exception as error:  # its checksum was right, so a faulty writer made it
        raise DamagedError(f"cannot read the {name}: {type(error).__name__}: {error}") from None
