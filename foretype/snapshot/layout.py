"""What the reader and the writer of a shard must agree on. docs/format.md specifies it."""

import mmap
import string
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[Any]
Blob = mmap.mmap | bytes
EntryRange = tuple[int, int]
"""The number of the first entry, and of the one after the last."""

RECORDS = "records.bin"
ARRAYS = "arrays.bin"
CONTENTS = "contents.msgpack"
PRODUCTS = "products.msgpack"
TAGS = "tags.marisa"
FILES = RECORDS, ARRAYS, CONTENTS, PRODUCTS, TAGS

TAB = ord("\t")
LINE_BREAK = ord("\n")
SPACE = ord(" ")
AS_KEY = bytes.maketrans(
    string.ascii_uppercase.encode() + b"-'", string.ascii_lowercase.encode() + b"  "
)
"""A key that this table makes from the shown text is not stored again. Keys pass unchanged."""

SAMPLE_STRIDE = 16
SAMPLE_BYTES = 8
"""The first bytes of every 16th entry are kept side by side, where a search reads few pages."""

HOT = 128
"""A prefix is hot when more entries than this start with it."""
HOT_BYTES = 16
"""Longer hot prefixes get no list of best entries, or very similar phrases would need many."""
RANGE_SHIFT = 32

ACCENT_SHIFT = 48
EARLY_SHIFT = 40
EARLY_BYTES = 4
"""Accents this close to the start of a word are also listed by entry."""

REACH = 9
LOOKAHEAD = 5
"""The prefix filter has every prefix of up to REACH letters, and LOOKAHEAD more after a hot one."""

PHRASE_INDEX = "shard"
"""A version's main index. Any other has the same files, in folders of its own name."""
PRODUCT_INDEX = "products"
"""It has a row for each product, and as many shards as the main index."""
LEXICON_BLOCK = 16
"""How many rows of the lexicon are front-coded together."""


def shard_folder(number: int, index: str = PHRASE_INDEX) -> str:
    return f"{index}-{number}"


def spans(starts: Integers, sizes: Integers) -> Integers:
    """The places in each of these ranges, end to end."""
    places: Integers = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)
    return places
