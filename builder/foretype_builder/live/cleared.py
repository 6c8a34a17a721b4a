"""The searches behind trends that an operator has cleared. Later builds leave them out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from foretype_builder.live.upkeep import PERIOD_SECONDS
from foretype_builder.logs.unpublished import name_hashes
from foretype_builder.reading.formats import explained


class Cleared(NamedTuple):
    query: int
    """A hash, so that the store does not keep a planted phrase."""
    start: int
    end: int
    """Seconds since the epoch, both included."""


def leave_out(cleared: Sequence[Cleared], files: Sequence[str]) -> int:
    """Removes those searches from copies of a history's files. Returns how many there were."""
    # Merging files dates a search by the first one in its period.
    spans = [(query, start - start % PERIOD_SECONDS, end) for query, start, end in cleared]
    removed = 0
    for name in files if spans else ():
        with explained(name):
            rows = pq.read_table(name)
        moments = rows["timestamp"].cast(pa.timestamp("s", "UTC")).cast(pa.int64()).to_numpy()
        first, last = moments.min(), moments.max()
        if near := [span for span in spans if span[1] <= last and first <= span[2]]:
            texts = rows["query"].combine_chunks().dictionary_encode()
            queries = name_hashes(texts.dictionary.to_pylist())[texts.indices.to_numpy()]
            gone = np.zeros(len(rows), np.bool_)
            for query, start, end in near:
                gone |= (queries == np.uint64(query)) & (start <= moments) & (moments <= end)
            removed += int(rows["count"].to_numpy()[gone].sum())
            if gone.all():
                Path(name).unlink()
            elif gone.any():
                pq.write_table(rows.filter(~gone), name)
    return removed
