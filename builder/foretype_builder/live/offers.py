"""The store's `updates` and `offers`: prices, stock and links that were sent since the export.

A value that was sent stands while the export is only behind: while it gives a value that the
product is known to have had before. Once the export agrees, or says something new, it rules again.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import msgpack
import numpy as np
import pyarrow as pa

from foretype.offers import IN_STOCK, NO_OFFERS, NOT_SAID, SOLD_OUT, Offers, OfferTable
from foretype.snapshot.layout import Integers
from foretype.snapshot.reader import Snapshot
from foretype.snapshot.shard import Details, product_hash
from foretype.store import Store
from foretype.store.documents import OFFERS, UPDATES, decode_offers, pack_overlay, unpack_overlay
from foretype.store.state import Document
from foretype_builder.live.ledger import Marks, Messages, unseen
from foretype_builder.live.products import Change

MOST_UPDATES = 10_000
"""Past this many rows, the updates are moved into the offers."""
MOST_FORMER = 8
FORMAT_WITH_PRICES = 3
_NOT_LISTED = Details("product", "")


@dataclass
class Offer:
    """One row of a table."""

    sent: dict[str, Any] = field(default_factory=dict)
    former: dict[str, list[Any]] = field(default_factory=dict)
    """For each detail that was sent, its earlier values. It has none once an export agrees."""
    built: float = 0
    """The build time of the latest version that it has been compared with."""
    predates_prices: bool = False
    """Whether it was sent under a version of 0.2.0 or earlier, which kept no price or stock. The
    first export that gives one may then be as old as that version's."""

    def take(self, values: Mapping[str, Any], listed: Details) -> None:
        """Records values that were sent, and remembers those that they replace."""
        for name, value in values.items():
            exported = getattr(listed, name)
            if value != (before := self.sent.get(name, exported)):
                recent = [*self.former.get(name, ()), before][-MOST_FORMER:]
                self.sent[name], self.former[name] = value, [*dict.fromkeys([exported, *recent])]

    def settle(self, listed: Details, built: float) -> None:
        """Drops the values that a newer export overrules.

        One that the export agrees with is kept for one version more, in case of a rollback.
        """
        if built <= self.built:
            return
        self.built = built
        for name, former in [*self.former.items()]:
            exported = getattr(listed, name)
            if former and exported == self.sent[name]:
                self.former[name] = []
            elif self.predates_prices and former[:1] == [None]:
                former[0] = exported
            elif exported not in former:
                del self.sent[name], self.former[name]
        self.predates_prices &= listed.price is None and listed.in_stock is None


def stored_marks(store: Store) -> Marks:
    """How far each partition of the product topic has been dealt with in full."""
    return _marks_in(store.document(UPDATES))


def publish_offers(
    store: Store,
    live: Snapshot,
    listed: Mapping[str, Details | None],
    changes: Sequence[Change],
    messages: Messages[Change],
) -> None:
    """Adds the changes' prices, stock and links to the updates.

    `listed` has each of these products as the live version does. The cost does not grow with the
    number of offers, except when the updates have to be moved.
    """
    size = 0

    def edit(data: bytes | None) -> bytes | None:
        nonlocal size
        updates, marks = _table(data), _marks_in(data)
        known = Offers(_offers(store, store.state().documents.get(OFFERS)), updates)
        rows: dict[str, Offer] = {}
        for change in [*changes, *unseen(messages, marks)]:
            if change.offer:
                if change.id not in rows:
                    rows[change.id] = Offer(*known.row_of(change.id) or ())
                row, details = rows[change.id], listed[change.id] or _NOT_LISTED
                row.settle(details, live.manifest.created)
                row.take(change.offer, details)
                row.predates_prices |= live.manifest.format < FORMAT_WITH_PRICES
        changed = {
            product_hash(id): row
            for id, row in rows.items()
            if (row.sent, row.former) != tuple(known.row_of(id) or ({}, {}))[:2]
        }
        if not changed and marks == _marks_in(data):
            return data
        if changed:
            serial = max(updates.serial, int(known.older.serials.max(initial=0))) + 1
            updates = _merged(updates, _table_of(changed, serial), serial)
        size = len(updates.ids)
        return pack_overlay(**updates.pack(), marks=marks)

    store.edit(UPDATES, edit)
    if size > MOST_UPDATES:
        _move_updates(store)


def retire_offers(store: Store, live: Callable[[], Snapshot], launched: Collection[str]) -> None:
    """Drops what the live version's export has caught up with or overruled, and the offers of
    products that neither it nor `launched` has."""
    if not store.state().documents.keys() & {OFFERS, UPDATES}:
        return
    _move_updates(store)
    new = {*map(product_hash, launched)}

    def edit(data: bytes | None) -> bytes | None:
        table, snapshot = _table(data), live()
        built, listed = snapshot.manifest.created, _listed_among(snapshot, table.ids)
        rows = {}
        for place, id in enumerate(table.ids.tolist()):
            if (row := Offer(*table.row(place))).built < built:
                if id in listed or id in new:
                    row.settle(listed.get(id, _NOT_LISTED), built)
                elif snapshot.products:
                    row = Offer()
            if row.sent:
                rows[id] = row
        settled = _table_of(rows, table.serial + 1)
        if settled.rows == table.rows:
            return data
        serials = table.serials[table.ids.searchsorted(settled.ids)]
        return pack_overlay(**replace(settled, serials=serials).pack())

    store.edit(OFFERS, edit)


def _move_updates(store: Store) -> None:
    """Moves the updates into the offers, while other workers may write.

    A row is in both tables for a moment, and never in neither.
    """
    moved = _table(store.document(UPDATES))
    if not len(moved.ids):
        return

    def add(data: bytes | None) -> bytes:
        offers = _table(data)
        return pack_overlay(**_merged(offers, moved, offers.serial + 1).pack())

    def remove(data: bytes | None) -> bytes:
        updates = _table(data)
        left = _rows_at(updates, np.flatnonzero(updates.serials > moved.serial))
        return pack_overlay(**left.pack(), marks=_marks_in(data))

    store.edit(OFFERS, add)
    store.edit(UPDATES, remove)


def _listed_among(snapshot: Snapshot, ids: Integers) -> dict[int, Details]:
    shards = snapshot.products.values()
    found = (shard.details(each) for shard in shards for each in shard.with_ids(ids).tolist())
    return {product_hash(details.id or ""): details for details in found}


@lru_cache(1)
def _offers(store: Store, copy: Document | None) -> OfferTable:
    """Reads the large table again only when the state names another copy."""
    return _table(store.document(OFFERS))


def _table(data: bytes | None) -> OfferTable:
    return decode_offers(data) if data else NO_OFFERS


def _marks_in(data: bytes | None) -> Marks:
    marks = unpack_overlay(UPDATES, data)["marks"] if data else {}
    return {partition: tuple(mark) for partition, mark in marks.items()}


def _table_of(rows: Mapping[int, Offer], serial: int) -> OfferTable:
    ids = sorted(rows)
    packed = [msgpack.packb([*vars(rows[id]).values()]) for id in ids]
    states = {True: IN_STOCK, False: SOLD_OUT, None: NOT_SAID}
    return OfferTable(
        serial,
        np.array(ids, np.uint64),
        np.full(len(ids), serial, np.uint64),
        np.array([states[rows[id].sent.get("in_stock")] for id in ids], np.uint8),
        np.cumsum([0, *map(len, packed)]),
        b"".join(packed),
    )


def _merged(old: OfferTable, new: OfferTable, serial: int) -> OfferTable:
    """Joins two tables. Of two rows for one product, the later stays.

    If their serials are equal the old one stays, as a version may have settled it since.
    """
    both = OfferTable(
        serial,
        np.concatenate((new.ids, old.ids)),
        np.concatenate((new.serials, old.serials)),
        np.concatenate((new.stock, old.stock)),
        np.concatenate((new.starts[:-1], old.starts + len(new.rows))),
        new.rows + old.rows,
    )
    order = np.lexsort((both.serials, both.ids))
    ids = both.ids[order]
    return _rows_at(both, order[np.append(ids[1:] != ids[:-1], True)])


def _rows_at(table: OfferTable, places: Integers) -> OfferTable:
    buffers = [None, pa.py_buffer(table.starts), pa.py_buffer(table.rows)]
    rows = pa.Array.from_buffers(pa.large_binary(), len(table.ids), buffers).take(places)
    starts = np.concatenate(([0], np.diff(table.starts)[places].cumsum()))
    columns = table.ids[places], table.serials[places], table.stock[places]
    return OfferTable(table.serial, *columns, starts, rows.buffers()[2].to_pybytes()[: starts[-1]])
