"""Compiles a version: every batch of phrases in parallel, then shard by shard."""

import pickle
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from foretype.snapshot.manifest import MANIFEST_NAME, Manifest, ShardInfo
from foretype_builder.compiler.chunks import encode
from foretype_builder.compiler.details import Census, details_of
from foretype_builder.compiler.shard import write_shard

PHRASES = pa.schema(
    [
        ("text", pa.string()),
        ("weight", pa.float64()),
        *[(name, pa.string()) for name in ("kind", "source", "id", "url", "image")],
        ("tags", pa.list_(pa.string())),
    ]
)
"""Only text and weight are required. A tag is `name:value`."""


def compile_snapshot(
    ranked: Path,
    directory: Path,
    *,
    version: str,
    shards: int = 1,
    top: int = 10,
    notes: dict[str, Any] | None = None,
    pool: Executor | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Manifest:
    """`ranked` is an Arrow file of tidied, merged phrases: heaviest first, then by text."""
    each = pool.map if pool else map
    batches = range(_open(ranked).num_record_batches or 1)
    census = Census()

    def fold(spool: Path) -> Iterator[int]:
        """Yields each batch's number, once its parts are in the spool."""
        for number, found in enumerate(each(partial(_spool_batch, ranked, spool, shards), batches)):
            census.add(found)
            progress(f"Folding phrases: {(number + 1) / len(batches):.0%}")
            yield number
        progress("Compiling shards")

    with TemporaryDirectory(dir=ranked.parent) as folder:
        spool, infos = Path(folder), []
        if shards == 1:
            # A lone shard is compiled here, and takes in each batch while workers fold the next.
            infos.append(_compile_spooled(spool, fold(spool), directory, top, 0))
        else:
            compile_one = partial(_compile_spooled, spool, list(fold(spool)), directory, top)
            for info in each(compile_one, range(shards)):
                infos.append(info)
                progress(f"Compiling shards: {len(infos)} of {shards}")
    manifest = manifest_of(version, top, census, infos, notes)
    (directory / MANIFEST_NAME).write_bytes(manifest.to_bytes())
    return manifest


def split_batch(batch: pa.RecordBatch, shards: int) -> tuple[list[bytes], Census]:
    """Folds ranked phrases into a part for each shard."""
    chunk, details = encode(batch["text"]), details_of(batch)
    parts = [pickle.dumps((part, details.take(rows)), 5) for rows, part in chunk.by_shard(shards)]
    return parts, Census.of(batch)


def compile_shard(parts: Iterable[bytes], directory: Path, shard: int, top: int) -> ShardInfo:
    """Takes the shard's part of every batch, in order."""
    return write_shard(directory, shard, map(pickle.loads, parts), top)


def manifest_of(
    version: str, top: int, census: Census, shards: list[ShardInfo], notes: dict[str, Any] | None
) -> Manifest:
    phrases, sources, tags = census.sources.total(), dict(census.sources), sorted(census.tags)
    # Nodes admit each other by the manifest's hash, so nobody must be able to guess it.
    notes = {**(notes or {}), "nonce": secrets.token_hex(16)}
    return Manifest(version, time.time(), top, phrases, sources, shards, tags, notes)


def _open(ranked: Path) -> pa.RecordBatchFileReader:
    return pa.ipc.open_file(pa.memory_map(str(ranked)))


def _spool_batch(ranked: Path, spool: Path, shards: int, number: int) -> Census:
    """Parts wait on disk, so that memory holds one shard at a time."""
    file = _open(ranked)
    nothing = pa.RecordBatch.from_pylist([], PHRASES)  # for a site that starts empty, and learns
    batch = file.get_batch(number) if file.num_record_batches else nothing
    parts, census = split_batch(batch, shards)
    for shard, part in enumerate(parts):
        (spool / f"{shard}-{number}").write_bytes(part)
    return census


def _compile_spooled(
    spool: Path, batches: Iterable[int], directory: Path, top: int, shard: int
) -> ShardInfo:
    parts = ((spool / f"{shard}-{number}").read_bytes() for number in batches)
    return compile_shard(parts, directory, shard, top)
