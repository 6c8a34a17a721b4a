"""Prices, stock and links that are newer than the live version.

They change far too often to be indexed. So they are kept as sorted arrays that are used as they
arrive, and looked up by id for the few products of an answer. There are two such tables: the
store's `updates`, which is small and rewritten at each change, and its `offers`, into which the
updates are moved now and then.
"""

from dataclasses import dataclass
from typing import Any, Self

import msgpack
import numpy as np

from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.layout import Integers
from foretype.snapshot.segment import Numbers
from foretype.snapshot.shard import Details, Shard, product_hash

LINKS = "url", "image"
OFFERED = *LINKS, "price", "currency", "in_stock"
"""The details that an offer can replace."""
SOLD_OUT, IN_STOCK, NOT_SAID = range(3)
_TYPES = {"ids": "<u8", "serials": "<u8", "stock": "u1", "starts": "<i8"}


@dataclass(frozen=True, eq=False)
class OfferTable:
    """A row for each product, in the order of `ids`."""

    serial: int
    """It rises with each write."""
    ids: Integers
    """Each as its `product_hash`."""
    serials: Integers
    """The serial of the updates in which the row was last sent."""
    stock: Integers
    starts: Integers
    rows: bytes
    """Packed lists. The first item maps names in OFFERED to values; the rest is the worker's."""

    @classmethod
    def unpack(cls, packed: dict[str, Any]) -> Self:
        arrays = {name: np.frombuffer(packed[name], kind) for name, kind in _TYPES.items()}
        return cls(packed["serial"], **arrays, rows=packed["rows"])

    def pack(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).astype(kind).tobytes() for name, kind in _TYPES.items()}
        return {"serial": self.serial, **arrays, "rows": self.rows}

    def row(self, place: int) -> list[Any]:
        return list(msgpack.unpackb(self.rows[self.starts[place] : self.starts[place + 1]]))

    def ids_not_as_in(self, other: OfferTable) -> Integers:
        if not len(other.ids):
            return self.ids
        places = other.ids.searchsorted(self.ids).clip(max=len(other.ids) - 1)
        differs = (other.ids[places] != self.ids) | (other.serials[places] != self.serials)
        ids: Integers = self.ids[differs]
        return ids


NO_OFFERS = OfferTable.unpack(
    {**dict.fromkeys(_TYPES, b""), "serial": 0, "starts": bytes(8), "rows": b""}
)


class Offers:
    """Both tables. A row in the newer takes the place of one in the older."""

    def __init__(self, older: OfferTable | None, newer: OfferTable | None) -> None:
        self.older, self.newer = older or NO_OFFERS, newer or NO_OFFERS
        tables = self.newer, self.older
        self._tables = [(table, Numbers(table.ids)) for table in tables if len(table.ids)]

    def __bool__(self) -> bool:
        return bool(self._tables)

    @property
    def serials(self) -> tuple[int, int]:
        """Equal on two nodes that have the same tables."""
        return self.older.serial, self.newer.serial

    def row_of(self, product_id: str) -> list[Any] | None:
        wanted = product_hash(product_id)
        for table, ids in self._tables:
            place = ids.first_at_least(wanted, 0, ids.count)
            if place < ids.count and ids.at(place) == wanted:
                return table.row(place)
        return None

    def applied_to(self, details: Details, is_product: bool) -> Details:
        """A title among the suggestions takes only the links."""
        if details.id is None or (row := self.row_of(details.id)) is None:
            return details
        offer = row[0] if is_product else {name: row[0][name] for name in LINKS if name in row[0]}
        return details._replace(**offer)

    def changed_since(self, old: Offers) -> Integers | None:
        """The hashed ids whose offers differ, or None if any may."""
        if self.older is not old.older:
            return None
        changed = self.newer.ids_not_as_in(old.newer), old.newer.ids_not_as_in(self.newer)
        return np.union1d(*changed)


class Stock:
    """Which products of one shard are sold out."""

    def __init__(self, shard: Shard, offers: Offers, previous: Self | None) -> None:
        """It takes time in proportion to the newer table alone, unless the older has changed."""
        self._older: OfferTable = offers.older
        self._by_older: Bits
        if previous and previous._older is offers.older:
            self._by_older = previous._by_older
        else:
            self._by_older = _restocked(shard.sold_out, shard, offers.older)
        self.sold_out = _restocked(self._by_older, shard, offers.newer)


def _restocked(sold_out: Bits, shard: Shard, table: OfferTable) -> Bits:
    for state in SOLD_OUT, IN_STOCK:
        if len(ids := table.ids[table.stock == state]):
            products = bitmaps.of(shard.with_ids(ids), shard.phrases)
            sold_out = sold_out | products if state == SOLD_OUT else sold_out & ~products
    return sold_out
