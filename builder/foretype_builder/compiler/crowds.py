"""Ranks each crowded prefix ahead of time."""

from pathlib import Path

import marisa_trie
import msgpack
import numpy as np

from foretype.engine.spans import Span
from foretype.snapshot import layout
from foretype.snapshot.layout import Integers
from foretype.snapshot.records import Records


def write_crowds(
    folder: Path, records: Records, entries: Integers, crowded: dict[bytes, Span], top: int
) -> Integers:
    """Writes the trie and the answers, and returns the rows that join them."""
    trie = marisa_trie.BinaryTrie([*crowded], num_tries=1)
    trie.save(str(folder / layout.CROWDS))
    kept = top + layout.SPARE_ENTRIES
    rows = np.zeros((len(trie), layout.CROWD_COLUMNS + kept), entries.dtype)
    row_of_span: dict[Span, int] = {}
    with (folder / layout.ANSWERS).open("wb") as answers:
        for prefix, (lo, hi) in crowded.items():
            row = trie[prefix]
            # "coronav" and "coronavi" have the same entries, and share one answer.
            if (twin := row_of_span.setdefault((lo, hi), row)) != row:
                rows[row] = rows[twin]
                continue
            found = _best(records, entries[lo:hi], kept)
            start = answers.tell()
            end = start + answers.write(msgpack.packb(records.texts([*found][:top])))
            best = [*found.values()]
            rows[row] = [lo, hi, start, end, *best, *best[-1:] * (kept - len(best))]
    return rows.ravel()


def _best(records: Records, entries: Integers, count: int) -> dict[int, int]:
    """The first phrases, each with its smallest entry."""
    found: dict[int, int] = {}
    for entry in np.sort(entries).data:
        found.setdefault(records.phrases_of(entry), entry)
        if len(found) == count:
            break
    return found
