"""Compiles a version: every batch of phrases in parallel, then shard by shard."""

import pickle
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from foretype.snapshot.layout import PHRASE_INDEX, PRODUCT_INDEX, shard_folder
from foretype.snapshot.lexicon import LEXICON
from foretype.snapshot.manifest import MANIFEST_NAME, Manifest, ShardInfo
from foretype_builder.compiler.chunks import encode
from foretype_builder.compiler.details import Census, details_of
from foretype_builder.compiler.lexicon import write_lexicon
from foretype_builder.compiler.ranked import batch_numbers, ranked_batch
from foretype_builder.compiler.shard import write_shard


def compile_snapshot(
    ranked: Path,
    directory: Path,
    *,
    version: str,
    shards: int = 1,
    top: int = 10,
    notes: dict[str, Any] | None = None,
    products: Path | None = None,
    languages: Sequence[str] = (),
    whole: Mapping[str, Path] = {},
    fields: Mapping[str, Any] = {},
    pool: Executor | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Manifest:
    """Writes a version from the `ranked` file of its phrases, and returns its manifest.

    `products` is such a file for the product index. `whole` has one for each further index, which
    every node will hold in one piece. `fields` go into the manifest.
    """
    make_lexicon = partial(write_lexicon, [*filter(None, [ranked, products])], directory, languages)
    made_lexicon = pool.submit(make_lexicon).result if pool else make_lexicon
    compile_index = partial(_compile_index, directory, shards, top, pool, progress)
    infos, census = compile_index(PHRASE_INDEX, ranked)
    indexes = compile_whole(whole, directory, top, pool)
    if products:
        indexes[PRODUCT_INDEX], of_products = compile_index(PRODUCT_INDEX, products)
        census.tags |= of_products.tags
    tables, lexicon = made_lexicon()
    indexes[LEXICON], fields = [tables], {**fields, LEXICON: lexicon}
    manifest = manifest_of(version, top, census, infos, notes, indexes, fields)
    (directory / MANIFEST_NAME).write_bytes(manifest.to_bytes())
    return manifest


def _compile_index(
    directory: Path,
    shards: int,
    top: int,
    pool: Executor | None,
    progress: Callable[[str], None],
    index: str,
    ranked: Path,
) -> tuple[list[ShardInfo], Census]:
    each = pool.map if pool else map
    batches = batch_numbers(ranked)
    census, rows = Census(), "phrases" if index == PHRASE_INDEX else index

    def fold(spool: Path) -> Iterator[int]:
        """Yields each batch's number, once its parts are in the spool."""
        for number, found in enumerate(each(partial(_spool_batch, ranked, spool, shards), batches)):
            census.add(found)
            progress(f"Folding {rows}: {(number + 1) / len(batches):.0%}")
            yield number
        progress("Compiling shards")

    with TemporaryDirectory(dir=ranked.parent) as folder:
        spool, infos = Path(folder), []
        if shards == 1:
            # A lone shard is compiled here, and takes in each batch while workers fold the next.
            infos.append(_compile_spooled(spool, fold(spool), directory, top, index, 0))
        else:
            compile_one = partial(_compile_spooled, spool, [*fold(spool)], directory, top, index)
            for info in each(compile_one, range(shards)):
                infos.append(info)
                progress(f"Compiling shards: {len(infos)} of {shards}")
    return infos, census


def compile_whole(
    ranked: Mapping[str, Path], directory: Path, top: int, pool: Executor | None = None
) -> dict[str, list[ShardInfo]]:
    """Compiles indexes of one shard each, by name."""
    indexes = {}
    for name, path in ranked.items():
        batches = batch_numbers(path)
        folded = (pool.map if pool and batches[1:] else map)(partial(_fold_whole, path), batches)
        indexes[name] = [compile_shard(folded, directory, 0, top, name)]
    return indexes


def split_batch(batch: pa.RecordBatch, shards: int) -> tuple[list[bytes], Census]:
    """Folds ranked phrases into a part for each shard."""
    others = {name: batch[name] for name in ("aliases", "keywords") if name in batch.schema.names}
    chunk, details = encode(batch["text"], **others), details_of(batch)
    parts = [pickle.dumps((part, details.take(rows)), 5) for rows, part in chunk.by_shard(shards)]
    return parts, Census.of(batch)


def compile_shard(
    parts: Iterable[bytes], directory: Path, shard: int, top: int, index: str = PHRASE_INDEX
) -> ShardInfo:
    """Takes the shard's part of every batch, in order."""
    return write_shard(directory / shard_folder(shard, index), map(pickle.loads, parts), top)


def manifest_of(
    version: str,
    top: int,
    census: Census,
    shards: list[ShardInfo],
    notes: dict[str, Any] | None,
    indexes: dict[str, list[ShardInfo]],
    fields: Mapping[str, Any],
) -> Manifest:
    phrases, sources, tags = census.sources.total(), dict(census.sources), sorted(census.tags)
    # Nodes admit each other by the manifest's hash, so nobody must be able to guess it.
    notes = {**(notes or {}), "nonce": secrets.token_hex(16)}
    return Manifest(
        version, time.time(), top, phrases, sources, shards, tags, notes, indexes, **fields
    )


def _fold_whole(ranked: Path, number: int) -> bytes:
    [part], _ = split_batch(ranked_batch(ranked, number), 1)
    return part


def _spool_batch(ranked: Path, spool: Path, shards: int, number: int) -> Census:
    """Parts wait on disk, so that memory holds one shard at a time."""
    parts, census = split_batch(ranked_batch(ranked, number), shards)
    for shard, part in enumerate(parts):
        (spool / f"{shard}-{number}").write_bytes(part)
    return census


def _compile_spooled(
    spool: Path, batches: Iterable[int], directory: Path, top: int, index: str, shard: int
) -> ShardInfo:
    parts = ((spool / f"{shard}-{number}").read_bytes() for number in batches)
    return compile_shard(parts, directory, shard, top, index)
