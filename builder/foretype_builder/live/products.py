"""From a product as it was sent to a change, by the column names and statuses of a catalogue."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from foretype.errors import ForetypeError
from foretype.text.folding import fold
from foretype_builder.catalog import cells
from foretype_builder.live.events import SkippedError, checked_id
from foretype_builder.reading.cells import JOINT
from foretype_builder.reading.columns import Choice, Chooser
from foretype_builder.reading.roles import CATALOG
from foretype_builder.reading.table import Table, as_text
from foretype_builder.settings import Settings
from foretype_builder.tags import tags_of

LONGEST_CELL = 4096
MOST_FIELDS = 500


class Change(NamedTuple):
    id: str
    name: str | None = None
    """One that is gone need not have it."""
    on_sale: bool = False
    url: str | None = None
    image: str | None = None
    tags: tuple[str, ...] = ()


class ProductReader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._allows = Chooser(settings).allows
        self._choice = lru_cache(64)(self._choose)

    def read(self, product: Any, key: str | None = None, *, is_deleted: bool = False) -> Change:
        """`key` is the id, if that came apart from the product. With it, None is a deletion."""
        if product is None and key is not None:
            return Change(_id(key))
        if not isinstance(product, dict) or len(product) > MOST_FIELDS:
            raise SkippedError(f"not a JSON object of at most {MOST_FIELDS} fields")
        choice = self._choice(tuple(product))

        def cell(role: str) -> str | None:
            columns = choice.roles.get(role)
            return (columns and _text(product.get(columns[0]))) or None

        def flags(role: str) -> str:
            return _joined(product, {column: column for column in choice.roles.get(role, ())})

        name = cells.shortened(cells.decoded(cell("name") or ""))
        can_show = bool(fold(name))
        product_id = _id(key or cell("id"))
        status, blocked = flags("status"), flags("blocked")
        if (
            is_deleted
            or (status and cells.hiding_status(status, self._settings.live_statuses))
            or (blocked and cells.hiding_flag(blocked))
        ):
            return Change(product_id, name if can_show else None)
        if not can_show:
            raise SkippedError("name is missing")
        tags = tags_of(_joined(product, choice.tags)) if choice.tags else []
        image = cells.image_of(cell("image") or "") or None
        return Change(product_id, name, True, cell("url"), image, tuple(tags))

    def id_of(self, fields: dict[str, Any]) -> str | None:
        """Returns the id among these fields. If `--column` names its field, no other counts."""
        if len(fields) > MOST_FIELDS:
            return None
        columns = self._choice(tuple(fields)).roles.get("id", [])
        if not columns or not self._allows("id", columns[0]):
            return None
        return _text(fields[columns[0]]) or None

    def _choose(self, fields: tuple[str, ...]) -> Choice:
        for columns in [*fields], [*fields, "name"]:  # a deletion has no name
            with suppress(ForetypeError):
                table = Table("product", columns, lambda columns, report: iter(()))
                return Chooser(self._settings).choose(CATALOG, table)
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


def _joined(product: Mapping[str, Any], columns: Mapping[str, str]) -> str:
    """What `reading.cells.joined` gives for a row of a catalogue."""
    pairs = ((label, _text(product[column])) for label, column in columns.items())
    return JOINT.join(_text(part).replace(JOINT, " ") for pair in pairs for part in pair)
