"""Ranked phrases in, snapshot files out.

`records` folds each batch, `chunks` finds its word starts, `indexing` sorts a shard's entries,
`prefixes` walks them for hot prefixes, `details` adds weights and tags, and `shard` writes the
files. Meanwhile `lexicon` collects the rows of `word_forms`, and `front_coding` packs them.
"""

from foretype_builder.compiler.ranked import PHRASES, PRODUCTS, ranked_batches
from foretype_builder.compiler.snapshot import (
    compile_shard,
    compile_snapshot,
    compile_whole,
    manifest_of,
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
