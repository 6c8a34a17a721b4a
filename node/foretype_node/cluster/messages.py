"""What nodes say to each other: after a greeting, msgpack messages that are answered in order.

It shares the HTTP port but is not HTTP, so no proxy will pass it on for a visitor. Hits carry
scores, which are not for the public.
"""

from typing import NamedTuple

import msgpack

from foretype.matching.questions import Hit, Question

GREETING = b"\x00foretype 1\n"
"""Is answered with nil, which tells the asker that a node is listening."""
LONGEST_MESSAGE = 4 << 20


class Ask(NamedTuple):
    version: str
    shard: int
    shard_count: int
    question: Question


class Told(NamedTuple):
    """A node that cannot answer says nil instead."""

    version: str
    """The one asked for if the node has it, or else its current one."""
    edition: int
    """A hash of the version, blocklist, rules and removed products that gave these hits."""
    hits: list[Hit]


def unpacker() -> msgpack.Unpacker:
    return msgpack.Unpacker(use_list=False, max_buffer_size=LONGEST_MESSAGE)
