"""Finds the row of column names, below any titles and empty rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from foretype_builder.reading.numbers import read_number

HEAD_ROWS = 200
TITLE_ROWS = 30

CountKnown = Callable[[Sequence[str]], int]
"""How many of the cells are column names that the input knows."""


class Header(NamedTuple):
    columns: list[str]
    rows: int
    """How many rows come before the data."""
    recognised: int
    present: bool = True


def find_header(head: Sequence[Sequence[str]], count_known: CountKnown) -> Header:
    filled = {number: row for number, row in enumerate(head) if _width(row)}
    if not filled:
        return Header(["1"], 0, 0, present=False)
    usual = Counter(map(_width, filled.values())).most_common(1)[0][0]
    # A title has fewer cells than the table. In a single column, only the top row can be a name.
    candidates = [
        number
        for place, (number, row) in enumerate(filled.items())
        if place < TITLE_ROWS and (_width(row) > 1 or (place == 0 and usual == 1))
    ]
    best = max(candidates, key=lambda number: count_known(head[number]), default=None)
    if best is not None and (recognised := count_known(head[best])):
        return Header(_names(head[best]), best + 1, recognised)
    first = next(number for number, row in filled.items() if _width(row) >= usual)
    if usual > 1 and not any(read_number(cell) for cell in head[first]):
        return Header(_names(head[first]), first + 1, 0)
    return Header([str(place + 1) for place in range(usual)], first, 0, present=False)


def _width(row: Sequence[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _names(row: Sequence[str]) -> list[str]:
    """Made distinct: an empty name is its position, and a repeated one gets it."""
    names: list[str] = []
    for position, cell in enumerate(row[: _width(row)], 1):
        name = " ".join(cell.split()) or f"({position})"
        names.append(f"{name} ({position})" if name in names else name)
    return names
