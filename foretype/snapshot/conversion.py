"""Makes a shard of an earlier format into one of today's, in memory, as it is opened.

Nothing else knows that there were other formats. docs/format.md says how they differ.
"""

from itertools import compress

import numpy as np

from foretype.snapshot.hot_prefixes import SPARE_ENTRIES, best_entries
from foretype.snapshot.layout import Integers
from foretype.snapshot.shard import Parts, Shard
from foretype.text.disguises import suspects

_ROW_HEAD = 4


def converted(parts: Parts, old_format: int, top: int) -> Parts:
    contents, arrays = dict(parts.contents), dict(parts.arrays)
    contents["markets"] = {}
    if old_format < 2:
        contents["reach"] = 7
        arrays["filter_levels"] = np.array([0, len(arrays["prefix_filter"])], np.int64)
    rows = arrays.pop("crowds").reshape(-1, _ROW_HEAD + top + SPARE_ENTRIES)
    ranges, later_shift = map(tuple, rows[:, :2].tolist()), parts.phrase_bits + parts.offset_bits
    arrays |= best_entries(arrays["entries"], later_shift, ranges, top)
    arrays["disguised"] = np.empty(0, np.uint32)
    parts = parts._replace(contents=contents, arrays=arrays)
    arrays["disguised"] = _disguised_in(Shard(parts, 0, 1))
    return parts


def _disguised_in(shard: Shard) -> Integers:
    found: list[int] = []
    for start in range(0, shard.phrases, 1024):
        phrases = range(start, min(start + 1024, shard.phrases))
        found += compress(phrases, suspects(shard.texts(phrases)))
    return np.array(found, np.uint32)
