"""What nodes ask and tell each other. Hits carry scores, which are not for the public."""

from typing import NamedTuple, Self

import msgpack

from foretype.matching.questions import Hit, Question


class Ask(NamedTuple):
    version: str
    shard: int
    shard_count: int
    question: Question

    def to_bytes(self) -> bytes:
        return msgpack.packb(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        version, shard, shard_count, question = msgpack.unpackb(data, use_list=False)
        return cls(version, shard, shard_count, Question(*question))


class ShardReply(NamedTuple):
    version: str
    """The one asked for if the node has it, or else its current one."""
    edition: int
    """A hash of the version, blocklist, rules and removed products that gave these hits."""
    hits: list[Hit]

    def to_bytes(self) -> bytes:
        return msgpack.packb(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        version, edition, hits = msgpack.unpackb(data, use_list=False)
        return cls(version, edition, list(map(Hit._make, hits)))
