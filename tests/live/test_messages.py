"""Products' keys and values, as Kafka Connect, Debezium and typed producers write them."""

import json

import pytest

from foretype_builder.live.events import SkippedError
from foretype_builder.live.messages import read_product
from foretype_builder.live.products import Change, ProductReader
from foretype_builder.settings import Settings

ROW = {"id": 42, "name": "Lamp"}
LAMP = Change("42", "Lamp", True)


def read(key, value=None, **settings):
    parts = [json.dumps(each).encode() if isinstance(each, dict) else each for each in (key, value)]
    return read_product(ProductReader(Settings(**settings)), *parts)


def with_schema(payload):
    return {"schema": {"type": "struct"}, "payload": payload}


def event(op, before=None, after=None):
    return {"before": before, "after": after, "source": {"name": "shop"}, "op": op, "ts_ms": 1}


@pytest.mark.parametrize(
    "key",
    [
        b"42",
        b'"42"',
        b"Struct{id=42}",
        b"Struct{shop=1,id=42}",
        {"id": 42},
        {"ID": "42"},
        {"shop_id": 1, "product_id": 42},
        {"id": '"42"'},
        {"id": '{"$oid": "42"}'},
        with_schema({"id": 42}),
        with_schema("42"),
    ],
)
def test_keys(key):
    for deletion in None, b"", b"null", with_schema(None), event("d"):
        assert read(key, deletion) == Change("42")
    assert read(key, {"name": "Lamp"}) == LAMP


@pytest.mark.parametrize("id", ["007", "1e3", "{3F2504E0-4F89}", "[A]1", "gid://shop/1", "áo"])
def test_a_bare_key_is_the_id_as_it_stands(id):
    assert read(id.encode(), ROW).id == id


@pytest.mark.parametrize(
    "key",
    [
        (42).to_bytes(4),
        (42).to_bytes(8),
        b"\0\0\0\0\1T",
        b"\xff",
        b'{"id": 4',
        b"[42]",
        {},
        {"id": None},
        {"id": {"part": 42}},
        {"shop": 1, "number": 42},
        with_schema(4.2),
    ],
)
def test_an_unreadable_key_is_skipped_unless_the_product_has_its_id(key):
    with pytest.raises(SkippedError, match="the key is not an id"):
        read(key)
    assert read(key, ROW) == LAMP


@pytest.mark.parametrize("wrap", [dict, with_schema])
@pytest.mark.parametrize("key", [None, {"id": 42}])
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (ROW | {"op": "x"}, LAMP),
        (event("r", after=ROW), LAMP),
        (event("u", ROW | {"name": "Old"}, ROW), LAMP),
        (event("u", after=ROW | {"status": "archived"}), Change("42", "Lamp")),
        (event("d", ROW), Change("42", "Lamp")),
        (event("d", ROW | {"name": ""}), Change("42")),
        (event("c", after='{"_id": {"$numberLong": "42"}, "name": "Lamp"}'), LAMP),
        (ROW | {"__deleted": "false"}, LAMP),
        (ROW | {"__deleted": "true"}, Change("42", "Lamp")),
    ],
)
def test_values(wrap, key, value, expected):
    assert read(key, wrap(value)) == expected


@pytest.mark.parametrize("op", ["t", "u"])
def test_an_event_without_its_row_deletes_nothing(op):
    with pytest.raises(SkippedError, match="without the row"):
        read({"id": 42}, event(op))


def test_a_primary_key_is_not_taken_for_another_id_column():
    by_sku = {"columns": ["id=sku"]}
    assert read({"id": 7}, event("d", {"id": 7, "sku": "42"}), **by_sku) == Change("42")
    assert read({"SKU": "42"}, **by_sku) == Change("42")
    for deletion in None, event("d", {"id": 7, "sku": None}), event("d", {"id": 7}):
        with pytest.raises(SkippedError):
            read({"id": 7}, deletion, **by_sku)
