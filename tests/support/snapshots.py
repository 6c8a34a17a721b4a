"""Snapshots straight from a list of phrases, without the builder's reading and scoring."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from foretype import Index
from foretype.snapshot.reader import Snapshot
from foretype.text.folding import fold
from foretype.text.spelling import identity_all, tidy_all
from foretype_builder.compiler import PHRASES, PRODUCTS, compile_snapshot


def ranked_rows(phrases):
    """Each phrase is (text, weight), and optionally a dict of other columns."""
    rows = {}
    for text, weight, *others in sorted(phrases, key=lambda phrase: -phrase[1]):
        [text] = tidy_all([text])
        if fold(text):
            row = {"text": text, "weight": 0, "kind": "phrase", "source": "phrases"}
            rows.setdefault(identity_all([text])[0], row | dict(*others))["weight"] += weight
    return sorted(rows.values(), key=lambda row: (-row["weight"], row["text"]))


def write_snapshot(directory, phrases, shards=1, version="test", batch_rows=65_536, **options):
    """A phrase that has an id or a link, or is of that kind, is a product too."""
    rows = ranked_rows(phrases)
    products = [row for row in rows if row["kind"] == "product" or row.keys() & {"id", "url"}]
    Path(directory).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:

        def written(name, rows, schema):
            with pa.ipc.new_file(Path(scratch, name), schema) as file:
                file.write_table(pa.Table.from_pylist(rows, schema), max_chunksize=batch_rows)
            return Path(scratch, name)

        ranked = written("phrases", rows, PHRASES)
        options["products"] = written("products", products, PRODUCTS) if products else None
        return compile_snapshot(ranked, Path(directory), version=version, shards=shards, **options)


def snapshot_of(phrases, **options):
    """The files are gone when it returns, and the mappings keep them alive."""
    with TemporaryDirectory() as directory:
        write_snapshot(directory, phrases, **options)
        return Snapshot.open(Path(directory))


def index_of(phrases, blocklist=None, rules=None, trends=None, changes=None, **options):
    return Index(snapshot_of(phrases, **options), blocklist, rules, trends, changes)
