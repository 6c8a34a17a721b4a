"""What both overlays need: the live version to compare with, and a small snapshot of their own."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from foretype.index import Index
from foretype.snapshot.reader import Snapshot, pack_snapshot
from foretype.store import Store
from foretype.text.spelling import identity_all
from foretype_builder.compiler import PHRASES, PRODUCTS, compile_snapshot
from foretype_builder.logs.privacy import parts_held, personal_parts


class LiveVersion:
    """The live version as it was built: under no blocklist, rule or overlay."""

    def __init__(self, store: Store, likely: Snapshot | None = None) -> None:
        """`likely` is a version at hand, which saves loading it while it is the live one."""
        self._store = store
        self._index: Index | None = Index(likely) if likely else None

    def index(self) -> Index:
        index, live = self._index, self._store.live()
        if index is None or index.version != live:
            index = self._index = Index(self._store.snapshot(live))
        return index

    def publishes(self, query: str) -> bool:
        """Whether the version last seen has this query, or has its numbers in products' names."""
        if (index := self._index) is None:
            return False
        parts = set(personal_parts(query))
        names = [product.text for part in parts for product in index.products(part, 1)]
        return parts_held(parts, names) == parts or index.weight_of(query) is not None


def heaviest_spellings(phrases: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """The heaviest spelling of each, in the compiler's order."""
    ranked = sorted(phrases, key=lambda phrase: (-phrase["weight"], phrase["text"]))
    heaviest: dict[str, dict[str, Any]] = {}
    for identity, phrase in zip(identity_all([p["text"] for p in ranked]), ranked, strict=True):
        heaviest.setdefault(identity, phrase)
    return [*heaviest.values()]


def packed(phrases: list[dict[str, Any]], kind: str, source: str, top: int = 10) -> bytes | None:
    """Compiles an overlay's snapshot from the columns of `PHRASES`, or `PRODUCTS` for products."""
    if not phrases:
        return None
    rows: list[dict[str, Any]] = [phrase | {"kind": kind, "source": source} for phrase in phrases]
    with TemporaryDirectory(prefix="foretype-overlay-") as scratch:
        directory, products = Path(scratch, "snapshot"), None
        directory.mkdir()
        ranked = _written(Path(scratch, "phrases"), heaviest_spellings(rows), PHRASES)
        if kind == "product":
            rows.sort(key=lambda row: (-row["weight"], row["text"], row["id"]))
            products = _written(Path(scratch, "products"), rows, PRODUCTS)
        compile_snapshot(ranked, directory, version=source, top=top, products=products)
        return pack_snapshot(directory)


def _written(path: Path, rows: list[dict[str, Any]], schema: pa.Schema) -> Path:
    with pa.ipc.new_file(path, schema) as file:
        file.write_batch(pa.RecordBatch.from_pylist(rows, schema))
    return path
