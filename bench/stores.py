"""A copy of a built store that a measure may change: new versions, and the documents."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import msgpack
import numpy as np
import yaml

from bench import inputs, visitors
from bench.corpus import Corpus
from foretype.blocklist import Blocklist, Term
from foretype.offers import IN_STOCK, OfferTable
from foretype.snapshot.manifest import MANIFEST_NAME
from foretype.snapshot.shard import product_hash
from foretype.store import documents, open_store
from foretype.store.documents import pack_overlay
from foretype.store.state import new_name
from foretype.store.versions import version_key
from foretype.text.folding import fold
from foretype.text.spelling import MAX_LENGTH
from foretype_builder.live.overlays import packed

BLOCKED, MANY_BLOCKED = 1_000, 100_000
RULES_OF_EACH_KIND = 100
TRENDS = 200
CHANGED_PRODUCTS, NEW_PRICES = 2_000, 10_000


class Documents:
    """A blocklist, rules and overlays that touch the corpus's phrases, ready for a store."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._searched = [text for text in dict.fromkeys(corpus.wanted) if fold(text)]

    @cached_property
    def blocklist(self) -> dict[str, bytes]:
        return self._blocklist(BLOCKED)

    @cached_property
    def large_blocklist(self) -> dict[str, bytes]:
        return self._blocklist(MANY_BLOCKED)

    @cached_property
    def rules(self) -> dict[str, bytes]:
        plain = [text for text in self._searched if fold(text[:3])]
        pinned, boosted, buried = (plain[n::5][:RULES_OF_EACH_KIND] for n in range(3))
        words = visitors.synonyms(self._corpus.wanted)
        rules = {
            "pin": {text[:3].strip(): text for text in pinned},
            "boost": dict.fromkeys(boosted, 3),
            "bury": buried,
            "synonyms": [[*pair] for pair in zip(words[::2], words[1::2], strict=False)],
        }
        return {documents.RULES: yaml.safe_dump(rules).encode()}

    def trends(self, turn: int = 0) -> dict[str, bytes]:
        """Each turn replaces a tenth of them."""
        first = turn * TRENDS // 10
        weight = self._corpus.phrases["weight"].to_numpy().max() / 100
        rising = [_ending_in(" sale", text) for text in self._searched[first : first + TRENDS]]
        snapshot = _snapshot(rising, weight, "query", "trends")
        overlay = pack_overlay(snapshot=snapshot, expires=time.time() + 3600, worker={})
        return {documents.TRENDS: overlay}

    @cached_property
    def changes(self) -> dict[str, bytes]:
        """Renamed and deleted products, but no more than one phrase in twenty of each."""
        old = self._searched[-min(CHANGED_PRODUCTS, len(self._searched) // 20 + 1) :]
        added = _snapshot([_ending_in(" new", text) for text in old], 1, "product", "catalog")
        ids = self._product_ids(CHANGED_PRODUCTS, first=0)
        overlay = {"added": added, "removed_ids": ids, "removed_texts": old}
        return {documents.CHANGES: pack_overlay(**overlay, worker=msgpack.packb({}))}

    @cached_property
    def prices(self) -> dict[str, bytes]:
        ids = np.sort(np.array([*map(product_hash, self._product_ids(NEW_PRICES, 1))], np.uint64))
        row = msgpack.packb([{"price": 9.99, "in_stock": True}])
        starts, ones = np.arange(len(ids) + 1) * len(row), np.ones(len(ids), np.int64)
        table = OfferTable(1, ids, ones, ones * IN_STOCK, starts, row * len(ids))
        return {documents.OFFERS: pack_overlay(**table.pack())}

    @cached_property
    def overlays(self) -> dict[str, bytes]:
        return self.trends() | self.changes | self.prices

    @cached_property
    def everything(self) -> dict[str, bytes]:
        return self.blocklist | self.rules | self.overlays

    def _product_ids(self, most: int, first: int) -> list[str]:
        """Of every twentieth product in a shop's catalogue."""
        every = inputs.PHRASES_A_PRODUCT
        return [f"p{n}" for n in range(first * every, self._corpus.size, 20 * every)[:most]]

    def _blocklist(self, most: int) -> dict[str, bytes]:
        """At most one phrase in twenty, and none so short that it is a common word."""
        count = min(most, self._corpus.size // 20)
        texts = inputs.sample(self._corpus.phrases, 2 * count)["text"].to_pylist()
        terms = [Term(text) for text in texts if len(text) > 5 and fold(text)][-count:]
        return {documents.BLOCKLIST: documents.encode_blocklist(Blocklist(terms))}


class ScratchStore:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._store = open_store(path)

    def hold(self, wanted: Mapping[str, bytes]) -> None:
        """Leaves the store with these documents and no others."""
        wanted = {documents.BLOCKLIST: documents.encode_blocklist(Blocklist()), **wanted}
        for name in documents.DECODERS:
            if self._store.document(name) != wanted.get(name):
                self._store.put(name, wanted.get(name))

    def copy_version(self) -> str:
        """The live version under a new name, which a node cannot tell from a new build."""
        live, version = self._store.live(), new_name()
        copy = self.path / version_key(version, "")
        shutil.copytree(self.path / version_key(live, ""), copy, copy_function=os.link)
        renamed = replace(self._store.manifest(live), version=version)
        (copy / MANIFEST_NAME).unlink()
        (copy / MANIFEST_NAME).write_bytes(renamed.to_bytes())
        return version

    def serve(self, version: str) -> None:
        self._store.update(lambda state: state.serve(version))


@contextmanager
def scratch_copy(store: Path) -> Iterator[ScratchStore]:
    """Hard links cost nothing, and are safe because a store never writes into a file."""
    with TemporaryDirectory(prefix="scratch-", dir=store.parent) as folder:
        yield ScratchStore(shutil.copytree(store, Path(folder, "store"), copy_function=os.link))


def _ending_in(word: str, text: str) -> str:
    return text[: MAX_LENGTH - len(word)].rstrip() + word


def _snapshot(texts: list[str], weight: float, kind: str, source: str) -> bytes | None:
    phrases = [
        {"text": text, "weight": weight, "id": f"new{number}" if kind == "product" else None}
        for number, text in enumerate(texts)
    ]
    return packed(phrases, kind, source)
