"""The store's `changes` document: what has happened to products since their export.

A launch or a rename stands until a newer version has the product so (it is absorbed) or its export
newly hides the product. A deletion stands until the product is sent again.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self
from unicodedata import normalize

import msgpack

from foretype.index import Index
from foretype.names import MOST_WORDS
from foretype.offers import LINKS, OFFERED
from foretype.snapshot.reader import Snapshot
from foretype.snapshot.shard import Details
from foretype.store import Store
from foretype.store.documents import CHANGES, pack_overlay, unpack_overlay
from foretype.store.state import Status
from foretype.text.folding import fold, fold_each
from foretype.text.keys import spellings_of_all
from foretype.text.routing import shard_of
from foretype.text.spelling import identity_all
from foretype_builder.catalog.hidden import OVERRULED, HiddenProducts, cause_code
from foretype_builder.languages import Language
from foretype_builder.live.ledger import Mark, Marks, Messages, unseen
from foretype_builder.live.offers import publish_offers, retire_offers, stored_marks
from foretype_builder.live.overlays import LiveVersion, packed
from foretype_builder.live.products import Change

MOST_NEW = 50_000
"""Past this, the oldest new products are left to the catalogue. Removals are never forgotten."""
ABSENT, LISTED = -1, -2
LISTED_BUT_OVERRULED = cause_code(OVERRULED)

log = logging.getLogger("foretype.live")


class ProductState(NamedTuple):
    """A product as one version has it."""

    built: float
    """When that version was built."""
    status: int
    """ABSENT, LISTED, or the code of the cause for which it is hidden."""
    name: str | None = None
    weight: float = 0
    details: Details | None = None

    def has_name(self, name: str) -> bool:
        return self.name is not None and not _other_than([self.name], [name])


@dataclass
class ChangesDocument:
    """The worker's own record of the changes, from which the nodes' overlay is compiled."""

    on_sale: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By id, oldest change first, as the compiler takes a phrase."""
    former: dict[str, list[str]] = field(default_factory=dict)
    """By id, the known names that a renamed or deleted product no longer has."""
    sent_under: dict[str, tuple[float, int]] = field(default_factory=dict)
    """For those on sale, `built` and `status` in the version that was live when they were sent."""
    absorbed: dict[str, float] = field(default_factory=dict)
    """Those on sale that a build has taken in, with its time. Only `earlier_versions` need them."""
    earlier_versions: list[str] = field(default_factory=list)
    """A node may still serve one of these, or be rolled back to it."""
    marks: Marks = field(default_factory=dict)

    @classmethod
    def from_bytes(cls, data: bytes | None) -> Self:
        return cls(**msgpack.unpackb(unpack_overlay(CHANGES, data)["worker"])) if data else cls()

    def to_bytes(self, live: Snapshot) -> bytes:
        top = live.manifest.top
        earlier = (
            self._overlay((), top) | {"versions": self.earlier_versions} if self.absorbed else None
        )
        return pack_overlay(
            **self._overlay(self.absorbed, top),
            earlier=earlier,
            **self.removed_names(live),
            worker=msgpack.packb(vars(self)),  # apart, so that nodes do not spend time on it
        )

    def removed_names(self, live: Snapshot) -> dict[str, Any]:
        """The former names that no product on sale has, and the forms of their words.

        A twin of the same name keeps it in use.
        """
        in_use = [product["text"] for product in self.on_sale.values()]
        names = _other_than(in_use, [name for names in self.former.values() for name in names])
        changed = {None, *self.on_sale, *self.former}
        texts = [name for name in names if _ids_named(live, name) <= changed]
        return {"removed_texts": texts, "roots": _roots(texts, live) if texts else {}}

    def apply(self, change: Change, live: ProductState, lowest: float) -> bool:
        """Records one change. Returns False if nothing changes here, as for a new price."""
        before = self._entry(change.id)
        product, old_names = self.on_sale.get(change.id), self.former.get(change.id)
        names = [*(old_names or ()), live.name, product and product["text"], change.name]
        known = [name for name in names if name]  # oldest first, so the last is the current one
        former = _other_than(known[-1:] if change.on_sale else [], known)
        is_published = change.on_sale and live.has_name(known[-1])
        if is_published and change.id in self.absorbed and former == (old_names or []):
            return False
        self._forget(change.id)
        if former or not change.on_sale:
            self.former[change.id] = former
        if change.on_sale and (former or not is_published):
            # A renamed product keeps its weight, and a new one starts below all else.
            weight = live.weight if live.name else product["weight"] if product else lowest / 2
            entry = {"id": change.id, "text": change.name, "weight": weight}
            self.on_sale[change.id] = entry | _details(change, product, live.details)
            self.sent_under[change.id] = live.built, live.status
            if is_published:
                self.absorbed[change.id] = live.built
        return self._entry(change.id) != before

    def settle(self, id: str, live: ProductState, has_catalog: bool) -> bool:
        """Weighs a launch or rename against a newer version. Returns whether it has changed."""
        before = self._entry(id)
        sent, status_then = self.sent_under.get(id, (0, ABSENT))
        if live.built <= max(sent, self.absorbed.get(id, 0)):
            return False
        has_it = live.has_name(self.on_sale[id]["text"])
        if live.status == LISTED_BUT_OVERRULED:
            self.absorbed.pop(id, None)  # its build began before the product was named back
        elif id in self.absorbed:
            if not (has_it and id in self.former):  # a former name stays out of queries
                self._forget(id)
        elif has_it:
            self.absorbed[id] = live.built
        elif has_catalog and _is_newly_hidden(status_then, live.status):
            self._forget(id)
        elif live.details:  # only its name is behind
            terms = {name: getattr(live.details, name) for name in OFFERED if name not in LINKS}
            self.on_sale[id] = self.on_sale[id] | terms
        return self._entry(id) != before

    def catch_up_with(self, marks: Marks) -> None:
        """Takes each of these marks that is later than its own."""
        for partition, fields in marks.items():
            own, other = Mark(*self.marks.get(partition, fields)), Mark(*fields)
            if (other.latest, other.offset) >= (own.latest, own.offset):
                self.marks[partition] = fields

    def forget_oldest(self) -> None:
        if surplus := [key for key in self.on_sale if key not in self.former][:-MOST_NEW]:
            if needed := [key for key in surplus if key not in self.absorbed]:
                log.warning("%d older new products now need a build's --catalog", len(needed))
            for key in surplus:
                self._forget(key)

    def _entry(self, id: str) -> tuple[object, ...]:
        _, status = self.sent_under.get(id, (0, ABSENT))
        return self.on_sale.get(id), self.former.get(id), status, id in self.absorbed

    def _forget(self, id: str) -> None:
        for by_id in self.on_sale, self.former, self.sent_under, self.absorbed:
            by_id.pop(id, None)

    def _overlay(self, without: Collection[str], top: int) -> dict[str, Any]:
        products = [product for id, product in self.on_sale.items() if id not in without]
        ids = {*self.on_sale, *self.former}.difference(without)
        return {"added": packed(products, "product", CHANGES, top), "removed_ids": sorted(ids)}


def publish_changes(
    store: Store,
    live: Index,
    changes: Sequence[Change] = (),
    messages: Messages[Change] = (),
) -> None:
    """Stores changes durably, for nodes to follow. A replayed message is passed over."""
    sent = [*changes, *(change for _, its_changes in messages for change in its_changes)]
    states = _states_in(live, {id for change in sent for id in (change.id, change.parent) if id})
    indexes = live.snapshot.shards, live.snapshot.products
    shards = [shard for index in indexes for shard in index.values() if shard.phrases]
    lowest = min((shard.weight(shard.phrases - 1) for shard in shards), default=1)

    def edit(data: bytes | None) -> bytes | None:
        document, changed = ChangesDocument.from_bytes(data), False
        document.catch_up_with(stored_marks(store))
        for change in [*changes, *unseen(messages, document.marks)]:
            if not (change.is_only_an_offer or _is_variation(change, states)):
                changed |= document.apply(change, states[change.id], lowest)
        if not changed:
            return data
        document.forget_oldest()
        return document.to_bytes(live.snapshot)

    if not all(change.is_only_an_offer for change in sent):
        store.edit(CHANGES, edit)
    # Last, as it stores the offsets for both. In `changes` they would have nodes read it all anew.
    listed = {id: standing.details for id, standing in states.items()}
    publish_offers(store, live.snapshot, listed, changes, messages)


def retire_changes(store: Store, live: LiveVersion) -> None:
    """Retires the launches, renames and offers that the live version has absorbed or overrules.

    It goes by the store alone, so it can be repeated, and made up for after a crash.
    """

    def edit(data: bytes | None) -> bytes | None:
        document = ChangesDocument.from_bytes(data)
        if not (data and (document.on_sale or document.former)):
            return data
        index = live.index()
        manifest = index.snapshot.manifest
        has_catalog = bool(manifest.notes.get("inputs", {}).get("catalog"))
        states = _states_in(index, {*document.on_sale})
        settled = [document.settle(id, each, has_catalog) for id, each in states.items()]
        if not any(settled):
            stored, names = unpack_overlay(CHANGES, data), document.removed_names(index.snapshot)
            is_current = all(stored.get(field) == names[field] for field in names)
            return data if is_current else document.to_bytes(index.snapshot)
        state = store.state()
        once_live = [*state.served, *state.with_status(Status.WITHDRAWN)]
        document.earlier_versions = [each for each in once_live if each != index.version]
        return document.to_bytes(index.snapshot)

    store.edit(CHANGES, edit)
    launched = ChangesDocument.from_bytes(store.document(CHANGES)).on_sale
    retire_offers(store, lambda: live.index().snapshot, launched)


def _details(
    change: Change, before: dict[str, Any] | None, listed: Details | None
) -> dict[str, Any]:
    """What was sent, over what the live version has.

    An entry keeps the price, stock and links that it was made with, as the offers hold later ones.
    """
    known = listed._asdict() if listed else {}
    if before:
        offer = {name: before.get(name) for name in OFFERED}
    else:
        offer = {name: change.offer.get(name, known.get(name)) for name in OFFERED}
    details: dict[str, Any] = offer | {name: known.get(name) for name in ("brand", "fields")}
    details |= change.listing
    return details | {"keywords": [details["brand"], *details.get("keywords", ())]}


def _is_variation(change: Change, states: dict[str, ProductState]) -> bool:
    """Whether it would add a size or colour of a listed product, which only a build can fold."""
    has_parent = change.parent is not None and states[change.parent].status == LISTED
    return has_parent and states[change.id].status != LISTED


def _ids_named(live: Snapshot, name: str) -> set[str | None]:
    shard = live.products.get(shard_of(fold(name), len(live.manifest.shards)))
    return {shard.details(each).id for each in shard.phrases_spelled(name)} if shard else set()


def _roots(names: list[str], live: Snapshot) -> dict[str, str]:
    """Maps each form of the names' words to one root, as nodes have no grammar of their own."""
    named = live.manifest.notes.get("languages", ())
    shown = Language.of(named, [text for text, _ in live.popular(200)])
    language = Language([*shown.names, *live.manifest.lexicon.get("languages", ())])
    spellings = (way.split() for ways in spellings_of_all(names) for way in ways)
    roots = dict.fromkeys(fold_each(sorted(language.links)), "")
    for word in sorted({word for words in spellings if len(words) <= MOST_WORDS for word in words}):
        if word not in roots and (others := language.other_forms(normalize("NFC", word))):
            forms = [word, *fold_each(others)]
            root = next(filter(None, map(roots.get, forms)), word)
            roots |= {form: root for form in forms if form not in roots}
    return roots


def _is_newly_hidden(then: int, now: int) -> bool:
    """Whether the export has hidden or dropped the product since the change was sent.

    One that still calls a launched product a draft, or still lacks it, is only behind.
    """
    if now == ABSENT:
        return then in (LISTED, LISTED_BUT_OVERRULED)
    return now not in (LISTED, then)


def _other_than(in_use: list[str], names: list[str]) -> list[str]:
    """The names that are not in use. Each keeps a spelling, since an identity turns ™ into tm."""
    spellings = dict(zip(identity_all(names), names, strict=True))
    return sorted(spellings[identity] for identity in spellings.keys() - identity_all(in_use))


def _states_in(live: Index, ids: set[str]) -> dict[str, ProductState]:
    manifest = live.snapshot.manifest
    hidden = HiddenProducts.read(manifest).among([*ids])
    found = {id: ProductState(manifest.created, hidden.get(id, ABSENT)) for id in ids}
    for shard in live.snapshot.products.values():
        products = shard.products_among(ids)
        for (phrase, id), name in zip(products.items(), shard.texts(products), strict=True):
            found[str(id)] = ProductState(
                manifest.created, LISTED, name, shard.weight(phrase), shard.details(phrase)
            )
    return found
