"""A Google Merchant feed, as RSS or Atom. It is streamed, and no entity is ever expanded."""

from collections.abc import Iterator, Sequence
from xml.parsers import expat

import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.reading.exports import MERCHANT
from foretype_builder.reading.table import File, Report, Table, batches_of

GOOGLE = "base.google.com/ns/1.0"
ITEMS = "item", "entry"
CHUNK_BYTES = 1 << 20

Item = dict[str, str]


def open_feed(file: File) -> Table:
    # Any item may be the first with a sale price, so all of them are looked at.
    columns = list({name: None for item in _items(file) for name in item})

    def read(columns: Sequence[str], report: Report) -> Iterator[pa.RecordBatch]:
        return batches_of(([item.get(name) for name in columns] for item in _items(file)), columns)

    return Table(file.name, columns, read, format=MERCHANT.name)


class _Collector:
    """Keeps the direct children of each item, so that a shipping price is not the product's."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.has_products = False
        self._depth = 0
        """1 in an item, 2 in one of its fields, and 0 outside."""
        self._plain: Item = {}
        self._google: Item = {}
        self._text: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(" ")[2]
        if self._depth or name in ITEMS:
            self._depth += 1
        if self._depth == 2:
            is_link = name == "link" and attributes.get("rel", "alternate") == "alternate"
            self._text = [attributes.get("href", "")] if is_link else []

    def text(self, text: str) -> None:
        if self._depth >= 2:
            self._text.append(text)

    def end(self, tag: str) -> None:
        namespace, _, name = tag.rpartition(" ")
        if self._depth == 2 and (value := "".join(self._text).strip()):
            fields = self._google if GOOGLE in namespace else self._plain
            is_repeated = name in fields and name in ("product_type", "gtin")
            fields[name] = f"{fields[name]}|{value}" if is_repeated else fields.get(name, value)
        elif self._depth == 1:
            self.has_products |= bool(self._google) or "price" in self._plain
            self.items.append(self._plain | self._google)
            self._plain, self._google = {}, {}
        self._depth = max(self._depth - 1, 0)


def _items(file: File) -> Iterator[Item]:
    def refuse_doctype(*_: object) -> None:
        raise ForetypeError(f"{file.name} has a DOCTYPE, which a product feed never needs")

    collector, parser = _Collector(), expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse_doctype  # entities can only be declared there
    parser.StartElementHandler = collector.start
    parser.CharacterDataHandler = collector.text
    parser.EndElementHandler = collector.end
    try:
        with file.raw() as raw:
            chunk = raw.read(CHUNK_BYTES).lstrip()  # templates leave empty lines at the top
            while chunk:
                parser.Parse(chunk)
                yield from collector.items
                collector.items.clear()
                chunk = raw.read(CHUNK_BYTES)
        parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise ForetypeError(f"{file.name} cannot be read as XML: {error}") from None
    yield from collector.items
    if not collector.has_products:
        raise ForetypeError(
            f"{file.name} is XML, but no Google Merchant feed: no item or entry in it has a "
            "product's fields. Export the products as CSV or JSON"
        )
