"""What nodes ask and tell each other. Hits carry scores, which are not for the public."""

from typing import NamedTuple, Self

import msgpack

from foretype.engine.forms import reading_from_wire
from foretype.search.request import Hit, Lookup, ShardQuery, hit_from_wire
from foretype.text.keys import query_keys


class ShardRequest(NamedTuple):
    version: str
    shard: int
    shard_count: int
    query: ShardQuery

    def to_bytes(self) -> bytes:
        query = self.query
        fields = query.lookup.value, query.text, query.limit, query.filters, query.detail
        whole = *fields, query.market, query.of_products
        readings = [reading.to_wire() for reading in query.readings]
        return msgpack.packb((self.version, self.shard, self.shard_count, whole, readings))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        version, shard, shard_count, fields, readings = msgpack.unpackb(data, use_list=False)
        lookup, text, *others = fields
        query = ShardQuery(Lookup(lookup), text, query_keys(text), *others)
        query.readings = [*map(reading_from_wire, readings)]
        return cls(version, shard, shard_count, query)


class ShardReply(NamedTuple):
    version: str
    """The one asked for if the node has it, or else its current one."""
    edition: int
    """A hash of the version, blocklist, rules, removed products and offers that gave these hits."""
    hits: list[Hit]

    def to_bytes(self) -> bytes:
        return msgpack.packb((self.version, self.edition, [hit.to_wire() for hit in self.hits]))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        version, edition, hits = msgpack.unpackb(data)
        return cls(version, edition, [*map(hit_from_wire, hits)])
