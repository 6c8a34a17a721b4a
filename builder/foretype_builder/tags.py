"""Cells of the columns chosen with `--tag`, as the `name:value` tags that filters match."""

import html
import re

import pyarrow as pa

from foretype_builder.reading.cells import each_distinct, listed, unjoined

UNION = "list_sort(list_distinct(flatten(list(tags) FILTER (tags IS NOT NULL))))"
"""The SQL aggregate for rows that merge."""


def with_tag_lists(rows: pa.RecordBatch) -> pa.RecordBatch:
    lists = each_distinct(rows["tags"], tags_of, pa.list_(pa.string()))
    return rows.drop_columns("tags").append_column("tags", lists)


def tags_of(joined: str) -> list[str]:
    tags = []
    for name, cell in unjoined(joined):
        # A comma can be part of a brand or a category, but never of one of a product's "tags".
        cell = html.unescape("|".join(listed(cell)))
        values = re.split("[|>,]" if name == "tags" else r"\|| > ", cell)
        tags += [f"{name}:{' '.join(value.split())}" for value in values if value.strip()]
    return sorted(set(tags))
