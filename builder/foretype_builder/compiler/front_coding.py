"""Writes one table of the lexicon. docs/format.md specifies the file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretype.snapshot.layout import LEXICON_BLOCK, SAMPLE_BYTES, SPACE, Integers, spans
from foretype.snapshot.lexicon import MOST_FORMS

ROWS = pa.schema({"typed": pa.string(), "stored": pa.string(), "least": pa.int32()})
"""Folded text, and how many characters of `typed` find the row while the word is in hand."""
_MOST_SHARED = SPACE - 1
"""A count must be below every byte of text."""
_LAST_RANK = 0xFFFF


def write_table(path: Path, rows: pa.Table, is_ranked: bool) -> int:
    """Takes ROWS, the best first, and returns how many it kept.

    Only a table that `is_ranked` can be asked about a word in hand.
    """
    rows = _findable(rows)
    typed, stored = (_Texts(rows[name].combine_chunks()) for name in ("typed", "stored"))
    first_bytes = typed.first_bytes()
    shared = _in_common(first_bytes, np.roll(first_bytes, 1, axis=0))
    shared[::LEXICON_BLOCK] = 0
    kept, rest = np.zeros_like(shared), stored.sizes
    if not is_ranked:
        kept = _in_common(first_bytes, stored.first_bytes())
        joined = pc.replace_substring(rows["stored"], " ", "", max_replacements=1)
        is_split = np.array(pc.equal(joined, rows["typed"]))
        is_split &= stored.data.take(stored.starts + kept, mode="clip") == SPACE
        rest = np.where(is_split, 1, stored.sizes - kept)

    # Each row is four pieces of this: a count, the rest of `typed`, a count, the rest of `stored`.
    source = np.concatenate((np.arange(SPACE, dtype=np.uint8), typed.data, stored.data))
    typed_at, stored_at = SPACE + typed.starts, SPACE + len(typed.data) + stored.starts
    starts = np.column_stack((shared, typed_at + shared, kept, stored_at + kept))
    sizes = np.column_stack((np.ones_like(kept), typed.sizes - shared, np.ones_like(kept), rest))

    heads = first_bytes[::LEXICON_BLOCK, :SAMPLE_BYTES][:, ::-1]
    ranks = _ranks(rows, typed) if is_ranked else b""
    blocks = np.concatenate(([0], sizes.sum(axis=1).cumsum()))[:-1][::LEXICON_BLOCK]
    text_start = 8 + heads.size + 4 * len(blocks) + len(ranks)
    with path.open("wb") as file:
        file.write(np.array([len(rows), len(rows) * is_ranked], "<u4").tobytes())
        file.writelines((heads.tobytes(), (text_start + blocks).astype("<u4").tobytes(), ranks))
        file.writelines((source[spans(starts.ravel(), sizes.ravel())].tobytes(), b"\0"))
    return len(rows)


class _Texts:
    """The bytes of a column of strings."""

    def __init__(self, texts: pa.Array) -> None:
        self.sizes: Integers = np.array(pc.binary_length(texts), np.int64)
        self.starts: Integers = self.sizes.cumsum() - self.sizes
        self.data = np.frombuffer(texts.buffers()[2] or b"", np.uint8, self.sizes.sum())

    def first_bytes(self) -> Integers:
        """A row for each text, which ends in at least one zero."""
        padded = np.concatenate((self.data, np.zeros(_MOST_SHARED + 1, np.uint8)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, _MOST_SHARED + 1)
        is_own = np.arange(_MOST_SHARED + 1) < self.sizes.clip(max=_MOST_SHARED)[:, None]
        first: Integers = windows[self.starts] * is_own
        return first


def _in_common(first_bytes: Integers, others: Integers) -> Integers:
    common: Integers = ((first_bytes != others) | (first_bytes == 0)).argmax(axis=1)
    return common


def _findable(rows: pa.Table) -> pa.Table:
    """Sorts the rows, and leaves out repeats and those that MOST_FORMS others always pass."""
    rows = rows.append_column("rank", [np.arange(len(rows))])
    firsts = rows.group_by(["typed", "stored"], use_threads=False).aggregate([("rank", "min")])
    rows = rows.take(np.sort(firsts["rank_min"])).sort_by("typed")
    rivals = (_run_numbers(rows["typed"]) << 32) | rows["least"].to_numpy()
    return rows.filter(_places(rivals, rows["rank"].to_numpy()) < MOST_FORMS)


def _ranks(rows: pa.Table, typed: _Texts) -> bytes:
    """A look-up compares only rows with the same first letter, so 16 bits can order them."""
    ranks = np.empty(len(rows), [("least", "u1"), ("rank", "<u2")])
    letters = np.append(np.flatnonzero((typed.data & 0xC0) != 0x80), len(typed.data))
    past = (letters.searchsorted(typed.starts) + rows["least"].to_numpy()).clip(
        max=len(letters) - 1
    )
    ranks["least"] = np.minimum(letters[past] - typed.starts, typed.sizes)
    initials = _run_numbers(pc.utf8_slice_codeunits(rows["typed"], 0, 1))
    ranks["rank"] = _places(initials, rows["rank"].to_numpy()).clip(max=_LAST_RANK)
    return ranks.tobytes()


def _run_numbers(texts: pa.ChunkedArray) -> Integers:
    """Equal neighbours get the same number."""
    is_new = np.array(pc.not_equal(texts[1:], texts[:-1]), np.bool_)
    return np.concatenate(([0], is_new.cumsum()))[: len(texts)]


def _places(groups: Integers, ranks: Integers) -> Integers:
    """Each row's place in its group, by rank."""
    order = np.lexsort((ranks, groups))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return places
