"""Ranked phrases in, snapshot files out.

`records` folds each batch, `chunks` finds its word starts, `indexing` sorts a shard's entries,
`prefixes` walks them for hot prefixes, `details` adds weights and tags, and `shard` writes the
files.
"""

from foretype_builder.compiler.snapshot import (
    PHRASES,
    PRODUCTS,
    compile_shard,
    compile_snapshot,
    compile_whole,
    manifest_of,
    ranked_batches,
    split_batch,
)

__all__ = [
    "PHRASES",
    "PRODUCTS",
    "compile_shard",
    "compile_snapshot",
    "compile_whole",
    "manifest_of",
    "ranked_batches",
    "split_batch",
]
