"""Folds a batch of phrases into records: a line for each key, and then the text as it is shown.

Most phrases need no key line, as `AS_KEY` makes their key from the text. A record ends in a tab
if that gives none of its keys. Only the library's folding sees Python strings.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretype.snapshot.layout import AS_KEY, Integers
from foretype.text.characters import PLACE_SHIFT
from foretype.text.keys import spellings_of_all, to_key

ACCENT = np.dtype([("phrase", "u4"), ("offset", "u4"), ("accent", "u2")])
"""`offset` is where the accented letter ends, from the start of the record."""
OWN_KEY = "^[a-zA-Z0-9]+( [a-zA-Z0-9]+)*$"
"""Folding only lowers the case of such a text. Two phrases in three are like this."""


class _Keys(NamedTuple):
    letters: pa.Array
    phrases: Integers
    """The phrase that each key belongs to."""
    accents: Integers
    """A column for each accent: its key's number, its offset in that key, and its code point."""


def encode_records(
    texts: pa.Array, aliases: pa.Array | None = None, keywords: pa.Array | None = None
) -> tuple[bytes, Integers, Integers]:
    """The records end to end, the size of each, and their accents.

    Aliases and keywords give further keys. A keyword's starts with a space, so that even its first
    word counts as a later one.
    """
    is_own_key = np.array(pc.match_substring_regex(texts, OWN_KEY))
    keys, shown = _fold(texts, ~is_own_key, aliases, keywords), texts.cast(pa.binary())
    implied = _split_lines(_join_lines(shown).translate(AS_KEY))
    is_stored = np.array(pc.not_equal(keys.letters, implied.take(keys.phrases)))
    is_own_key[keys.phrases[~is_stored]] = True

    # Keys come before texts here, so a stable sort by phrase ends each record with its text.
    lines = pa.concat_arrays([keys.letters, shown])
    phrases = np.concatenate((keys.phrases, np.arange(len(shown))))
    order = np.flatnonzero(np.concatenate((is_stored, np.ones(len(shown), np.bool_))))
    order = order[phrases[order].argsort(kind="stable")]
    records = np.frombuffer(_join_lines(lines.take(order)), np.uint8).copy()

    line_sizes, line_ends = _sizes(lines), np.zeros(len(lines), np.int64)
    line_ends[order] = line_sizes[order].cumsum()
    ends = line_ends[len(keys.letters) :]
    sizes = np.diff(ends, prepend=0)
    records[ends[~is_own_key] - 1] = ord("\t")

    key, offset, accent = keys.accents[:, is_stored[keys.accents[0]]]
    key_start = (line_ends - line_sizes)[key] - (ends - sizes)[phrases[key]]
    accents = np.empty(len(key), ACCENT)
    accents["phrase"], accents["offset"] = phrases[key], key_start + offset
    accents["accent"] = accent
    return records.tobytes(), sizes, accents


def _fold(
    texts: pa.Array, wanted: Integers, aliases: pa.Array | None, keywords: pa.Array | None
) -> _Keys:
    # Folding skips its costliest steps for a group that is all ASCII.
    is_ascii = np.array(pc.string_is_ascii(texts))
    groups = np.flatnonzero(wanted & is_ascii), np.flatnonzero(wanted & ~is_ascii)
    spellings = [each for rows in groups for each in spellings_of_all(texts.take(rows).to_pylist())]
    owners = np.concatenate(groups)
    for lists, lead in (aliases, ""), (keywords, " "):
        if lists is not None and len(
            flat := pc.list_flatten(lists).fill_null("").dictionary_encode()
        ):
            distinct = spellings_of_all(flat.dictionary.to_pylist())
            keys = [[lead + way for way in ways if way] for ways in distinct]
            spellings += map(keys.__getitem__, flat.indices.to_pylist())
            owners = np.concatenate((owners, pc.list_parent_indices(lists).to_numpy()))
    phrases = owners.repeat([*map(len, spellings)])

    # All spellings at once cost far less than one at a time.
    joined = to_key("\n".join([*chain.from_iterable(spellings), ""]))
    letters = _split_lines(joined.letters)
    places, code_points = np.divmod(np.array(joined.accents, np.int64), 1 << PLACE_SHIFT)
    starts = np.concatenate(([0], _sizes(letters).cumsum()))
    key = starts.searchsorted(places, "right") - 1
    return _Keys(letters, phrases, np.stack((key, places - starts[key], code_points)))


def _join_lines(lines: pa.Array) -> bytes:
    ended = pa.concat_arrays([lines, pa.array([b""])])
    one_list = pa.ListArray.from_arrays([0, len(ended)], ended)
    joined: bytes = pc.binary_join(one_list, b"\n")[0].as_py()
    return joined


def _split_lines(text: bytes) -> pa.Array:
    return pc.split_pattern(pa.array([text]), b"\n").flatten()[:-1]


def _sizes(lines: pa.Array) -> Integers:
    """In bytes, with the line break."""
    return np.array(pc.binary_length(lines), np.int64) + 1
