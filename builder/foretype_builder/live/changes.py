"""The store's `changes` document: the last word on each product that has changed.

No version, rollback or clearing of trends touches it, and builds obey it.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import msgpack

from foretype.index import Index
from foretype.store import Store
from foretype.store.documents import CHANGES, pack_overlay, unpack_overlay
from foretype.text.spelling import identity_all
from foretype_builder.live.offsets import Marks, Messages, unseen
from foretype_builder.live.overlays import packed
from foretype_builder.live.products import Change

MOST_NEW = 50_000
"""Past this, the oldest new products are left to the catalogue. Removals are never forgotten."""

log = logging.getLogger("foretype.live")


class Published(NamedTuple):
    """A product as the live version has it."""

    name: str
    weight: float


@dataclass
class ChangesDocument:
    on_sale: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By id, oldest change first, as the compiler takes a phrase."""
    former: dict[str, list[str]] = field(default_factory=dict)
    """By id, the known names that a renamed or deleted product no longer has."""
    marks: Marks = field(default_factory=dict)

    @classmethod
    def from_bytes(cls, data: bytes | None) -> Self:
        return cls(**msgpack.unpackb(unpack_overlay(CHANGES, data)["worker"])) if data else cls()

    def to_bytes(self, top: int) -> bytes:
        in_use = [product["text"] for product in self.on_sale.values()]
        names = [name for names in self.former.values() for name in names]
        return pack_overlay(
            added=packed([*self.on_sale.values()], "product", CHANGES, top),
            removed_ids=sorted({*self.on_sale, *self.former}),
            removed_texts=_other_than(in_use, names),
            worker=msgpack.packb(vars(self)),  # apart, so that nodes do not spend time on it
        )

    def apply(self, change: Change, published: Published | None, lowest: float) -> bool:
        """Returns False for what changes no suggestion, as most updates of price or stock do."""
        product, old_names = self.on_sale.get(change.id), self.former.get(change.id)
        names = [*(old_names or ())]
        names += [published.name] if published else []
        names += [product["text"]] if product else []
        names += [change.name] if change.name else []
        former = _other_than(names[-1:] if change.on_sale else [], names)
        if change.on_sale and published and not former and product is None and old_names is None:
            return False
        self.on_sale.pop(change.id, None)
        self.former.pop(change.id, None)
        if former or not change.on_sale:
            self.former[change.id] = former
        if change.on_sale:
            # A renamed product keeps its standing, and a new one starts below all else.
            weight = product["weight"] if product else published.weight if published else lowest / 2
            details = {"url": change.url, "image": change.image, "tags": [*change.tags]}
            self.on_sale[change.id] = {"id": change.id, "text": change.name, "weight": weight}
            self.on_sale[change.id] |= details
        return (product, old_names) != (self.on_sale.get(change.id), self.former.get(change.id))

    def forget_oldest(self) -> None:
        if surplus := [key for key in self.on_sale if key not in self.former][:-MOST_NEW]:
            log.warning("%d older new products now need a build's --catalog", len(surplus))
            for key in surplus:
                del self.on_sale[key]


def publish_changes(
    store: Store,
    live: Index,
    changes: Sequence[Change] = (),
    messages: Messages[Change] = (),
) -> None:
    """They are durable when this returns. Messages that were applied before are passed over."""
    sent = [*changes, *(change for _, its_changes in messages for change in its_changes)]
    published = _published(live, {change.id for change in sent})
    shards = [shard for shard in live.snapshot.shards.values() if shard.phrases]
    lowest = min((shard.weight(shard.phrases - 1) for shard in shards), default=1)

    def edit(data: bytes | None) -> bytes | None:
        document, changed = ChangesDocument.from_bytes(data), False
        marks = dict(document.marks)
        for change in [*changes, *unseen(messages, document.marks)]:
            changed |= document.apply(change, published.get(change.id), lowest)
        if changed:
            document.forget_oldest()
            return document.to_bytes(live.snapshot.manifest.top)
        if marks == document.marks:
            return data
        # Even so the offsets are kept, or a replay could undo a change that came over HTTP.
        fields = unpack_overlay(CHANGES, data or document.to_bytes(live.snapshot.manifest.top))
        return pack_overlay(**fields | {"worker": msgpack.packb(vars(document))})

    store.edit(CHANGES, edit)


def _other_than(in_use: list[str], names: list[str]) -> list[str]:
    """The names that are not in use. Each keeps a spelling, since an identity turns ™ into tm."""
    spellings = dict(zip(identity_all(names), names, strict=True))
    return sorted(spellings[identity] for identity in spellings.keys() - identity_all(in_use))


def _published(live: Index, ids: set[str]) -> dict[str | None, Published]:
    found = {}
    for shard in live.snapshot.shards.values():
        products = shard.products_among(ids)
        for (phrase, product), name in zip(products.items(), shard.texts(products), strict=True):
            found[product] = Published(name, shard.weight(phrase))
    return found
