"""Reads Kafka messages: plain JSON, Kafka Connect's wrapping, and Debezium's change events."""

import re
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

import orjson

from foretype_builder.live.events import Search, SearchReader, SkippedError, checked_id, read_all
from foretype_builder.live.products import Change, ProductReader

if TYPE_CHECKING:
    from confluent_kafka import Message

JSON_START = re.compile(r"\{|\[\s*[{\]]")
"""`[sale] shoes` is a bare query."""
NO_BARE_QUERY = re.compile(r"[\x00-\x08]|user_query|client_id")
"""An event in another wrapping, such as Avro. Kept as a query, it would keep its client's id."""
JSON_KEY = re.compile(r'"|\{\s*["}]|\[.*\]$|null$')
"""`{3F2504E0-4F89}` is an id as it stands, and so is `007`."""
STRUCT_KEY = re.compile(r"Struct\{(.*)\}")
"""What Connect's StringConverter makes of a key: `Struct{id=42}`."""
BINARY = re.compile(r"[\x00-\x08\x0b-\x1f]")
UNREADABLE_KEY = "the key is not an id, as text or JSON"


def read_searches(reader: SearchReader, message: Message, skipped: Counter[str]) -> list[Search]:
    text = _decoded(message.value()).strip()
    is_json = JSON_START.match(text) or (text[:1] == text[-1:] == '"' and text.count('"') == 2)
    if not is_json and NO_BARE_QUERY.search(text):
        raise SkippedError("neither JSON nor a bare query")
    parsed = _parsed(text) if is_json else text
    event = {"user_query": parsed} if isinstance(parsed, str) else parsed
    clean = partial(reader.read, sent=message.timestamp()[1] // 1000)
    return read_all(clean, event if isinstance(event, list) else [event], skipped)


def read_product(reader: ProductReader, key: bytes | None, value: bytes | None) -> Change:
    """A key that is a bare id counts first, then the product's own id, then a field of the key."""
    product, is_deleted = _row(_payload(_parsed(_decoded(value))) if value else None)
    own_id = reader.id_of(product) if isinstance(product, dict) else None
    try:
        id = _key_id(reader, key, own_id)
    except SkippedError:
        if not own_id:
            raise SkippedError(UNREADABLE_KEY) from None
        id = own_id
    return reader.read(product, id, is_deleted=is_deleted)


def _key_id(reader: ProductReader, data: bytes | None, own_id: str | None) -> str | None:
    text = _decoded(data)
    if BINARY.search(text):
        raise SkippedError(UNREADABLE_KEY)
    text = text.strip()
    key: Any = text
    if struct := STRUCT_KEY.fullmatch(text):
        key = dict(field.partition("=")[::2] for field in struct[1].split(","))
    elif JSON_KEY.match(text):
        key = _payload(_parsed(text))
    if key is None or type(key) in (str, int):
        return None if key in (None, "") else str(key)
    # A table's primary key need not be the catalogue's id.
    if isinstance(key, dict) and (id := own_id or reader.id_of(key)):
        if JSON_KEY.match(id):  # MongoDB's key holds its id as JSON
            return checked_id(_untyped(_parsed(id)), "id")
        return id
    raise SkippedError(UNREADABLE_KEY)


def _payload(value: Any) -> Any:
    """Takes off what Connect's JsonConverter adds by default."""
    is_wrapped = isinstance(value, dict) and value.keys() == {"schema", "payload"}
    return value["payload"] if is_wrapped else value


def _row(value: Any) -> tuple[Any, bool]:
    """Returns the product in a change event and whether it was deleted. Other values stay."""
    if not (isinstance(value, dict) and "op" in value and value.keys() & {"before", "after"}):
        return value, False
    is_deleted = value["op"] == "d"
    row = value.get("before" if is_deleted else "after")
    if isinstance(row, str) and isinstance(row := _parsed(row), dict):  # MongoDB's document
        row = {name: _untyped(cell) for name, cell in row.items()}
    if row is None and not is_deleted:
        raise SkippedError("a change event without the row")
    return row, is_deleted


def _untyped(cell: Any) -> Any:
    """Returns the value in MongoDB's `{"$oid": value}` or `{"$numberLong": value}`."""
    if isinstance(cell, dict):
        return cell.get("$oid") or cell.get("$numberLong")
    return cell


def _decoded(data: bytes | None) -> str:
    try:
        return (data or b"").decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise SkippedError("not UTF-8") from None


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text)
    except ValueError:
        raise SkippedError("not JSON") from None
