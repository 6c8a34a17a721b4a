"""The ranked file, which the stages of a build leave and the compiler takes.

It is an Arrow file of tidied, merged phrases or products: heaviest first, then by text.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

PHRASES = pa.schema(
    [
        ("text", pa.string()),
        ("weight", pa.float64()),
        *[(name, pa.string()) for name in ("kind", "source", "id", "url", "image")],
        ("tags", pa.list_(pa.string())),
        ("categories", pa.list_(pa.string())),
        ("aliases", pa.list_(pa.string())),
        ("keywords", pa.list_(pa.string())),
        ("markets", pa.list_(pa.struct({"market": pa.string(), "weight": pa.float64()}))),
    ]
)
"""Only text and weight are required. A tag is `name:value`. An alias is another text that finds the
phrase. Its weight in a market is above its overall one. Its categories are the main ones of its
products, best first."""
PRODUCTS = pa.schema(
    [
        *map(PHRASES.field, ("text", "weight", "kind", "source", "id", "url", "image", "tags")),
        PHRASES.field("keywords"),
        ("brand", pa.string()),
        ("price", pa.float64()),
        ("currency", pa.string()),
        ("in_stock", pa.bool_()),
        ("fields", pa.map_(pa.string(), pa.string())),
    ]
)
"""Products with one weight and text are in the order of `Hit.product`. Keywords, such as a
brand or a SKU, find a product as the later words of its title do."""


def open_ranked(ranked: Path) -> pa.RecordBatchFileReader:
    return pa.ipc.open_file(pa.memory_map(str(ranked)))


def batch_numbers(ranked: Path) -> range:
    """A file with no batch counts as having an empty one: a site may start so, and learn."""
    return range(open_ranked(ranked).num_record_batches or 1)


def ranked_batch(ranked: Path, number: int) -> pa.RecordBatch:
    file = open_ranked(ranked)
    if not file.num_record_batches:
        return pa.RecordBatch.from_pylist([], PHRASES)
    return file.get_batch(number)


def ranked_batches(ranked: Path) -> Iterator[pa.RecordBatch]:
    return map(partial(ranked_batch, ranked), batch_numbers(ranked))
