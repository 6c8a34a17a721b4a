"""How far each Kafka partition has been stored.

A mark is written together with what it stands for, so that a replay, after a crash or by another
worker, is recognised.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Mark(NamedTuple):
    """The last message that was stored."""

    offset: int
    latest: int
    """The latest time of any message so far, in milliseconds."""
    checksum: int | None = None
    """Marks of 0.2.0 have none."""


class Position(NamedTuple):
    """Where a message came from."""

    partition: str
    """With its topic."""
    offset: int
    time: int
    checksum: int
    still_holds: Callable[[Mark], bool]
    """Asks the partition whether it has that message, as it does unless its topic was made anew."""


type Messages[Item] = Sequence[tuple[Position, Sequence[Item]]]
"""Each with the events that it held."""
Marks = dict[str, Sequence[int]]
"""By topic and partition, the fields of a Mark."""


def unseen[Item](messages: Messages[Item], marks: Marks) -> list[Item]:
    """Returns the events that `marks` do not cover, and moves the marks on."""
    items: list[Item] = []
    for position, its_items in messages:
        mark = Mark(*marks.get(position.partition, (-1, -1)))
        may_be_replay = position.offset <= mark.offset and position.time <= mark.latest
        if not (may_be_replay and position.still_holds(mark)):
            latest = max(position.time, mark.latest)
            marks[position.partition] = position.offset, latest, position.checksum
            items += its_items
    return items
