"""Filters: `category:shoes` keeps the phrases with that tag, and `-category:shoes` drops them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from foretype.errors import FilterError
from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.shard import KIND, Shard
from foretype.text.spelling import identity_all, tidy_all

MAX_FILTERS = 32


def normal_tags(tags: Sequence[str]) -> list[str]:
    """Case, width and spacing matter no more in a tag than in a phrase."""
    return [
        ":".join(part.strip() for part in tag.split(":", 1)) for tag in identity_all(tidy_all(tags))
    ]


def checked(filters: Sequence[str], known: tuple[str, ...]) -> tuple[str, ...]:
    """The filters in their normal form and order."""
    if isinstance(filters, str):
        raise TypeError(f"filters must be a list of strings, such as [{filters!r}]")
    if len(filters) > MAX_FILTERS:
        raise FilterError(f"{len(filters)} filters were given, and the most is {MAX_FILTERS}")
    return _checked(tuple(filters), known)


@lru_cache(maxsize=64)
def _checked(filters: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    normal = normal_tags(filters)
    for condition in normal:
        name, _, value = condition.removeprefix("-").partition(":")
        if not value:
            raise FilterError(f"a filter is tag:value or -tag:value, not {condition!r}")
        if name not in known and name != KIND:
            tags = ", ".join(dict.fromkeys([*known, KIND]))
            raise FilterError(f"unknown tag {name!r}; known tags: {tags}")
    return tuple(sorted({*normal}))


def passing(shard: Shard, filters: Sequence[str]) -> Bits:
    """Values of one tag combine with OR; different tags, and every NOT, with AND."""
    passed = np.full(bitmaps.size_for(shard.phrases), 255, np.uint8)
    by_name: dict[str, Bits] = {}
    for condition in filters:
        tagged = shard.tagged(condition.removeprefix("-"))
        name = condition.partition(":")[0]
        if condition.startswith("-"):
            passed &= ~tagged
        else:
            by_name[name] = by_name[name] | tagged if name in by_name else tagged
    for tagged in by_name.values():
        passed &= tagged
    return passed
