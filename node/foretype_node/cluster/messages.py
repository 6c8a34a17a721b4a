"""What nodes ask and tell each other. Hits carry scores, which are not for the public."""

from typing import NamedTuple, Self

import msgpack

from foretype.engine.forms import reading_from_wire
from foretype.search.request import Hit, Lookup, ShardQuery, hit_from_wire
from foretype.snapshot.shard import Details
from foretype.text.keys import query_keys

type ProductsByTitle = dict[str, list[tuple[str, Details]]]
"""The products that each suggested title stands for, by which a node can tell if it is hidden."""


class ShardRequest(NamedTuple):
    version: str
    shard: int
    shard_count: int
    query: ShardQuery
    hiding: int
    """A hash of what the asker hides."""

    def to_bytes(self) -> bytes:
        query = self.query
        fields = query.lookup.value, query.text, query.limit, query.filters, query.detail
        whole = *fields, query.market, query.of_products
        readings = [reading.to_wire() for reading in query.readings]
        place = self.version, self.shard, self.shard_count
        return msgpack.packb((*place, whole, readings, self.hiding))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        version, shard, shard_count, fields, readings, hiding = msgpack.unpackb(
            data, use_list=False
        )
        lookup, text, *others = fields
        query = ShardQuery(Lookup(lookup), text, query_keys(text), *others)
        query.readings = [*map(reading_from_wire, readings)]
        return cls(version, shard, shard_count, query, hiding)


class ShardReply(NamedTuple):
    version: str
    """The one asked for if the node has it, or else its current one."""
    edition: int
    """A hash of the version, blocklist, rules, removed products and offers that gave these hits."""
    hits: list[Hit]
    products: ProductsByTitle
    """For the titles among them, if the asker may hide what this node does not."""

    def to_bytes(self) -> bytes:
        hits = [hit.to_wire() for hit in self.hits]
        return msgpack.packb((self.version, self.edition, hits, self.products))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        version, edition, hits, by_title = msgpack.unpackb(data)
        for title, products in by_title.items():
            by_title[title] = [(text, Details(*details)) for text, details in products]
        return cls(version, edition, [*map(hit_from_wire, hits)], by_title)
