"""What a shard keeps beside its text: weights, origins, products, tags and markets."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self

import marisa_trie
import msgpack
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretype.search.filters import normal_tags
from foretype.snapshot import bitmaps, layout
from foretype.snapshot.layout import Integers
from foretype.snapshot.shard import STORED, id_arrays, product_hash
from foretype.text.disguises import suspects

DISGUISED = "disguised"
_DEFAULTS = {"kind": "phrase", "source": "phrases"}
"""For a batch that lacks these columns. Any other that it lacks is empty."""


@dataclass
class Census:
    """What the manifest says about a version's phrases."""

    sources: Counter[str] = field(default_factory=Counter)
    tags: set[str] = field(default_factory=set)
    """Their names."""

    @classmethod
    def of(cls, batch: pa.RecordBatch) -> Self:
        sources = _column(batch, "source").value_counts().to_pylist()
        tags = pc.list_flatten(_column(batch, "tags")).unique().drop_null().to_pylist()
        return cls(
            Counter({row["values"]: row["counts"] for row in sources}),
            {tag.partition(":")[0] for tag in normal_tags(tags)},
        )

    def add(self, other: Self) -> None:
        self.sources += other.sources
        self.tags |= other.tags


def details_of(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A batch without its texts, and with a column that says which may hold a disguised word."""
    shown = batch["text"]
    if "brand" in batch.schema.names:
        shown = pc.binary_join_element_wise(shown, batch["brand"], " ", null_handling="skip")
    disguised = pa.array(suspects(shown.to_pylist()), pa.bool_())
    texts = [name for name in ("text", "aliases", "keywords") if name in batch.schema.names]
    return batch.drop_columns(texts).append_column(DISGUISED, disguised)


class Details:
    """Takes the columns of one batch of phrases after another."""

    def __init__(self, products: BinaryIO) -> None:
        self.origins: dict[tuple[str, str], int] = {}
        """Each (kind, source) that occurs, with its number."""
        self._products_file = products
        self._pieces: dict[str, list[Integers]] = defaultdict(list)
        self._tags: list[pa.Array] = []
        self._markets: list[pa.Array] = []

    def add(self, batch: pa.RecordBatch) -> None:
        kinds, sources, tags = (_column(batch, name) for name in ("kind", "source", "tags"))
        self._pieces["weights"].append(batch["weight"].to_numpy().copy())
        self._pieces["disguised"].append(batch[DISGUISED].to_numpy(zero_copy_only=False))
        self._tags.append(pa.concat_arrays([tags]))  # a copy lets the batch go
        if "markets" in batch.schema.names:
            self._markets.append(pa.concat_arrays([batch["markets"]]))
        pairs = pc.binary_join_element_wise(kinds, sources, "\n").dictionary_encode()
        names = [pair.partition("\n")[::2] for pair in pairs.dictionary.to_pylist()]
        numbers = [self.origins.setdefault(name, len(self.origins)) for name in names]
        self._pieces["origins"].append(np.array(numbers, np.uint16)[pairs.indices.to_numpy()])

        self._add_rows(batch)

    def _add_rows(self, batch: pa.RecordBatch) -> None:
        """Writes the details of the phrases that have any."""
        cells = pa.record_batch({name: _column(batch, name) for name in STORED})
        widths = np.zeros(len(batch), np.uint8)
        for place, column in enumerate(cells.columns):
            widths[np.array(column.is_valid())] = place + 1
        cells = cells.filter(widths > 0)
        columns = {name: cells[name].to_pylist() for name in STORED[: widths.max(initial=1)]}
        if "fields" in columns:
            columns["fields"] = [pairs and dict(pairs) for pairs in columns["fields"]]
        rows = zip(zip(*columns.values(), strict=True), widths[widths > 0].tolist(), strict=True)
        packer = msgpack.Packer()
        sizes = (self._products_file.write(packer.pack(row[:width])) for row, width in rows)
        hashes = (product_hash(each) for each in columns["id"] if each is not None)
        in_stock = _column(batch, "in_stock").cast(pa.bool_()).fill_null(True)
        self._pieces["has_row"].append(widths > 0)
        self._pieces["sizes"].append(np.fromiter(sizes, np.int64))
        self._pieces["has_id"].append(np.array(_column(batch, "id").is_valid()))
        self._pieces["hashes"].append(np.fromiter(hashes, np.uint64))
        self._pieces["sold_out"].append(~np.array(in_stock))

    def has_tags(self) -> bool:
        """Whether a filter can tell its phrases apart, if only by their kinds."""
        return len(self.origins) > 1 or any(len(pc.list_flatten(tags)) for tags in self._tags)

    def markets(self) -> dict[str, tuple[Integers, Integers]]:
        """By market, the phrases that have a weight of their own there, and those weights."""
        if not self._markets:
            return {}
        by_phrase = pa.chunked_array(self._markets)
        rows = pa.Table.from_struct_array(pc.list_flatten(by_phrase))
        rows = rows.append_column("phrase", pc.list_parent_indices(by_phrase))
        lists = rows.group_by("market").aggregate([("phrase", "list"), ("weight", "list")])
        columns = (
            lists.sort_by("market")[name] for name in ("market", "phrase_list", "weight_list")
        )
        return {
            market.as_py(): (phrases.values.to_numpy(), weights.values.to_numpy())
            for market, phrases, weights in zip(*columns, strict=True)
        }

    def finish(self, folder: Path) -> dict[str, Integers]:
        whole = {name: np.concatenate(pieces) for name, pieces in self._pieces.items()}
        self._pieces.clear()
        # Phrases are in order of weight, so each distinct weight is stored once.
        ends = np.flatnonzero(np.diff(whole["weights"], append=-np.inf)) + 1
        origins = whole["origins"] if len(self.origins) > 1 else np.empty(0)
        starts = np.concatenate(([0], whole["sizes"].cumsum()))
        return {
            **_write_tags(folder, pa.chunked_array(self._tags)),
            **id_arrays(whole["hashes"], np.flatnonzero(whole["has_id"])),
            "weights": whole["weights"][ends - 1],
            "weight_ends": ends.astype(np.uint32),
            "origins": origins.astype(np.min_scalar_type(len(self.origins))),
            "disguised": np.flatnonzero(whole["disguised"]).astype(np.uint32),
            "sold_out": bitmaps.stored(np.flatnonzero(whole["sold_out"]), len(whole["weights"])),
            "products": np.flatnonzero(whole["has_row"]).astype(np.uint32),
            "product_starts": starts.astype(np.min_scalar_type(starts[-1])),
        }


def _column(batch: pa.RecordBatch, name: str) -> pa.Array:
    if name in batch.schema.names:
        return batch[name]
    cells = pa.list_(pa.string()) if name == "tags" else pa.string()
    return pa.repeat(pa.scalar(_DEFAULTS.get(name), cells), len(batch))


def _write_tags(folder: Path, by_phrase: pa.ChunkedArray) -> dict[str, Integers]:
    phrases = pc.list_parent_indices(by_phrase).to_numpy()
    tags = pc.list_flatten(by_phrase)
    distinct = tags.unique()
    names = [tag.encode() for tag in normal_tags(distinct.to_pylist())]
    trie = marisa_trie.BinaryTrie(names)
    trie.save(str(folder / layout.TAGS))

    numbers = np.array([trie[name] for name in names], np.int64)
    numbers = numbers[pc.index_in(tags, distinct).to_numpy()]
    ends = np.bincount(numbers, minlength=len(trie)).cumsum()
    lists = np.split(phrases[numbers.argsort(kind="stable")].astype(np.uint32), ends[:-1])
    lists = [bitmaps.stored(members, len(by_phrase)) for members in lists]
    return {
        "tag_starts": np.cumsum([0, *map(len, lists)], dtype=np.uint64),
        "tag_members": np.concatenate(lists),
    }
