"""The small documents that change without a rebuild, and their formats."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import orjson

from foretype.blocklist import Blocklist, Term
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

Documents = Mapping[str, Any]
"""Decoded, by name. A change makes a new mapping."""


def check_format(name: str, found: object, readable: int) -> None:
    if found != readable:
        raise StoreError(
            f"{name} has format {found}, and this release reads format {readable}: upgrade Foretype"
        )


def encode_blocklist(blocklist: Blocklist) -> bytes:
    terms = [term.text for term in blocklist.terms if not term.exact]
    exact = [term.text for term in blocklist.terms if term.exact]
    return encode_terms(terms, exact, blocklist.allowed)


def encode_terms(terms: Iterable[str], exact: Iterable[str], allowed: Iterable[str]) -> bytes:
    fields = {"terms": sorted(terms), "exact": sorted(exact), "allowed": sorted(allowed)}
    return orjson.dumps({"format": BLOCKLIST_FORMAT} | fields, option=orjson.OPT_INDENT_2)


def decode_terms(data: bytes) -> tuple[list[str], list[str], list[str]]:
    """A blocklist's terms, exact terms and allowed texts."""
    fields = orjson.loads(data)
    check_format("the blocklist", fields["format"], BLOCKLIST_FORMAT)
    return fields["terms"], fields["exact"], fields["allowed"]


def decode_blocklist(data: bytes) -> Blocklist:
    terms, exact, allowed = decode_terms(data)
    return Blocklist([*map(Term, terms), *(Term(text, exact=True) for text in exact)], allowed)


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
