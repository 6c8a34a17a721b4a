"""What the reader and the writer of a shard must agree on. docs/format.md specifies it."""

import mmap
import string
from typing import Any

from numpy.typing import NDArray

Integers = NDArray[Any]
Blob = mmap.mmap | bytes

RECORDS = "records.bin"
ARRAYS = "arrays.bin"
CONTENTS = "contents.msgpack"
CROWDS = "crowds.marisa"
ANSWERS = "answers.msgpack"
PRODUCTS = "products.msgpack"
TAGS = "tags.marisa"
FILES = RECORDS, ARRAYS, CONTENTS, CROWDS, ANSWERS, PRODUCTS, TAGS

AS_KEY = bytes.maketrans(
    string.ascii_uppercase.encode() + b"-'", string.ascii_lowercase.encode() + b"  "
)
"""A key that this table makes from the shown text is not stored again. Keys pass unchanged."""

SAMPLE_STRIDE = 16
SAMPLE_BYTES = 8
"""The first bytes of every 16th entry are kept side by side, where a search reads few pages."""

CROWDED = 128
"""A prefix is crowded when more entries than this start with it."""
CROWD_BYTES = 16
"""Longer crowded prefixes get no stored answer: phrases that share 200 bytes would need 3,000."""
# A crowd's row: its entries, the bytes of its answer, then its best entries, with some to spare.
CROWD_COLUMNS = 4
SPARE_ENTRIES = 6

PLACE_SHIFT = 16
"""An accent is stored below the place of the letter that carries it."""
ACCENT_SHIFT = 48
EARLY_SHIFT = 40
EARLY_BYTES = 4
"""Accents this close to the start of a word are also listed by entry."""

PRODUCT_TAG = ":product"
"""Marks products. No filter can name it, as it has no name."""


def shard_folder(number: int) -> str:
    return f"shard-{number}"
