"""From a product as it was sent to a change, by the column names and statuses of a catalogue."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from foretype.errors import ForetypeError
from foretype.text.folding import fold
from foretype_builder.catalog import cells
from foretype_builder.catalog.links import link_of
from foretype_builder.catalog.listing import MOST_CODES, fields_of
from foretype_builder.live.events import SkippedError, checked_id
from foretype_builder.reading.adapters import adapt, row_adapter
from foretype_builder.reading.cells import JOINT
from foretype_builder.reading.columns import Choice, Chooser
from foretype_builder.reading.dates import read_date, today
from foretype_builder.reading.exports import recognise
from foretype_builder.reading.numbers import currency_of, read_currency, read_price
from foretype_builder.reading.roles import CATALOG
from foretype_builder.reading.table import Table, as_text
from foretype_builder.settings import Settings
from foretype_builder.tags import tags_of

LONGEST_CELL = 4096
MOST_FIELDS = 500

type Derive = Callable[[Callable[[str], str]], dict[str, str]]


class Change(NamedTuple):
    """What was sent about one product."""

    id: str
    name: str | None = None
    """None for a deletion by id, and where only a price, stock or link was sent."""
    on_sale: bool = False
    offer: Mapping[str, Any] = {}
    """Those of its link, image, price, currency and stock that were sent."""
    listing: Mapping[str, Any] = {}
    """Its other columns in the compiler's PRODUCTS."""
    parent: str | None = None
    """The id of the product that it may be a variation of."""

    @property
    def is_only_an_offer(self) -> bool:
        return self.on_sale and self.name is None


class _Row:
    """One product's cells."""

    def __init__(self, product: Mapping[str, Any], choice: Choice, derive: Derive) -> None:
        self.choice = choice
        self._cells = {**product, **derive(lambda column: _text(product.get(column)))}

    def __getitem__(self, role: str) -> str:
        columns = self.choice.roles.get(role)
        return _text(self._cells.get(columns[0])) if columns else ""

    def is_number(self, role: str) -> bool:
        return isinstance(self._cells.get(self.choice.roles.get(role, [""])[0]), int | float)

    def cells(self, columns: Mapping[str, str]) -> dict[str, str]:
        return {label: _text(self._cells.get(column)) for label, column in columns.items()}

    def flags(self, role: str) -> str:
        return self.joined({column: column for column in self.choice.roles.get(role, ())})

    def joined(self, columns: Mapping[str, str]) -> str:
        """What `reading.cells.joined` gives for a row of a catalogue."""
        pairs = self.cells(columns).items()
        return JOINT.join(_text(part).replace(JOINT, " ") for pair in pairs for part in pair)


class ProductReader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._allows = Chooser(settings).allows
        self._choice = lru_cache(64)(self._choose)

    def read(self, product: Any, key: str | None = None, *, is_deleted: bool = False) -> Change:
        """Returns the change, or raises SkippedError.

        `key` is the id, if that came apart from the product. With it, None is a deletion.
        """
        if product is None and key is not None:
            return Change(_id(key))
        if not isinstance(product, dict) or len(product) > MOST_FIELDS:
            raise SkippedError(f"not a JSON object of at most {MOST_FIELDS} fields")
        row = _Row(product, *self._choice(tuple(product)))
        name = cells.shortened(cells.decoded(row["name"]))
        can_show = bool(fold(name))
        product_id = _id(key or row["id"])
        status, blocked = row.flags("status"), row.flags("blocked")
        if (
            is_deleted
            or (status and cells.hiding_status(status, self._settings.live_statuses))
            or (blocked and cells.hiding_flag(blocked))
        ):
            return Change(product_id, name if can_show else None)
        offer = self._offer(row, product_id, can_show)
        if can_show:
            parent = re.sub("^(id|sku):", "", row["parent"] or row["item_group_id"]) or None
            return Change(product_id, name, True, offer, _listing(row), parent)
        if not offer:
            raise SkippedError("name is missing, and there is no readable price, stock or link")
        return Change(product_id, None, True, offer)

    def _offer(self, row: _Row, product_id: str, is_whole: bool) -> dict[str, Any]:
        """Reads the price, stock and links. An empty price takes the price away.

        Any other cell that is empty or cannot be read changes nothing.
        """
        link, usual_currency = None, self._settings.currency if is_whole else None
        if is_whole and (template := self._settings.url_template):
            link = link_of(template, {"id": product_id} | row.cells(row.choice.linked))
        price_text = row["price"] or row["sale_price"]
        offer = {
            "url": link or row["url"] or None,
            "image": cells.image_of(row["image"]) or None,
            "price": self._price_today(row),
            "currency": currency_of(price_text) or read_currency(row["currency"]) or usual_currency,
            "in_stock": cells.is_in_stock(row["in_stock"]),
        }
        offer = {name: value for name, value in offer.items() if value is not None}
        has_no_price = "price" in row.choice.roles and not price_text
        return offer | {"price": None} if has_no_price else offer

    def _price_today(self, row: _Row) -> float | None:
        day = today()
        starts, ends = (
            read_date(row[role]).values() if row[role] else ()
            for role in ("sale_start", "sale_end")
        )
        is_on = max(starts, default=day) <= day <= min(ends, default=day)
        usual, on_sale = self._price(row, "price"), self._price(row, "sale_price")
        prices = usual, on_sale if is_on and on_sale else None
        return min((price for price in prices if price is not None), default=None)

    def _price(self, row: _Row, role: str) -> float | None:
        readings = read_price(row[role]) if row[role] else {}
        style = "point" if row.is_number(role) else self._settings.decimal
        prices = {readings[style]} if style in readings else {*readings.values()}
        return min(prices) if len(prices) == 1 and min(prices) >= 0 else None

    def id_of(self, fields: dict[str, Any]) -> str | None:
        """Returns the id among these fields. If `--column` names its field, no other counts."""
        if len(fields) > MOST_FIELDS:
            return None
        columns = self._choice(tuple(fields))[0].roles.get("id", [])
        if not columns or not self._allows("id", columns[0]):
            return None
        return _text(fields[columns[0]]) or None

    def _choose(self, fields: tuple[str, ...]) -> tuple[Choice, Derive]:
        for columns in [*fields], [*fields, "name"]:  # a deletion has no name
            with suppress(ForetypeError):
                table = Table("product", columns, lambda columns, report: iter(()))
                export = recognise(CATALOG, columns)
                choice = Chooser(self._settings).choose(
                    CATALOG, adapt(table, export) if export else table
                )
                return choice, row_adapter(export, columns) if export else lambda cell: {}
        raise SkippedError("several fields could play one role: choose with --column")


def _id(value: str | None) -> str:
    if not (value := (value or "").strip()):
        raise SkippedError("id is missing")
    return checked_id(value, "id")


def _text(value: Any) -> str:
    text = (as_text(value) or "").strip()
    if len(text) > LONGEST_CELL:
        raise SkippedError(f"a field is over {LONGEST_CELL} characters")
    return text.encode(errors="replace").decode()


def _listing(row: _Row) -> dict[str, Any]:
    brand, categories = cells.brand_of(row["brand"]), cells.categories_of(row["category"])
    barcodes = row.cells({column: column for column in row.choice.roles.get("barcode", ())})
    codes = [row["sku"], *re.split("[;|,]", ";".join(barcodes.values()))][:MOST_CODES]
    listing = {
        "tags": tags_of(row.joined(row.choice.tags)) if row.choice.tags else [],
        "brand": brand,
        "categories": categories[-1:],
        "keywords": [*filter(None, [*categories, *codes])],
        "fields": row.choice.fields and fields_of(row.joined(row.choice.fields)),
    }
    return {name: cell for name, cell in listing.items() if cell}
