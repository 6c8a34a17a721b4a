"""The phrases of a run, and all that is made of them: each file is made when first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from bench import inputs, visitors
from bench.builds import Build, build_store
from foretype.index import Index

MADE_UP = {
    "vietnamese": inputs.vietnamese_titles,
    "chinese": inputs.chinese,
    "shared-prefix": inputs.shared_prefix,
}
"""Kinds of text that nothing was tuned to."""
MOST_LOGGED = 500_000
"""Few logs have more queries above the privacy floor. A larger shop has the rest as a list."""


@dataclass
class Corpus:
    folder: Path
    make: Callable[[], pa.Table]

    @property
    def file(self) -> Path:
        return _made(self.folder / "phrases.parquet", lambda: inputs.with_categories(self.make()))

    @property
    def phrases(self) -> pa.Table:
        """Text, weight and category."""
        return pq.read_table(self.file)

    @property
    def size(self) -> int:
        return int(pq.read_metadata(self.file).num_rows)

    @property
    def store(self) -> Path:
        self.build()
        return self.folder / "store"

    def build(self, *, again: bool = False) -> Build:
        return build_store(
            self.folder / "store", "--phrases", self.file, "--tag=category", again=again
        )

    @cached_property
    def wanted(self) -> list[str]:
        return visitors.wanted(self.phrases)

    @cached_property
    def prefixes(self) -> list[str]:
        return visitors.prefixes(self.wanted)


@dataclass
class Shop:
    """A corpus as a shop's logs and catalogue. The documents that go with it are in `stores`."""

    name: str
    corpus: Corpus
    phrases_a_product: int
    reuse: bool
    """Whether a kept build will do although the code has changed since."""

    @property
    def inputs(self) -> list[object]:
        def made(name: str, make: Callable[[pa.Table], pa.Table]) -> Path:
            return _made(self.corpus.folder / f"{name}.parquet", lambda: make(self.corpus.phrases))

        catalog = partial(inputs.catalog, every=self.phrases_a_product)
        log = made("log", lambda phrases: inputs.query_totals(phrases[:MOST_LOGGED]))
        searches = made("log-searches", lambda phrases: inputs.searches(phrases[:MOST_LOGGED]))
        has_more = self.corpus.size > MOST_LOGGED
        lists = [made("list", lambda phrases: phrases[MOST_LOGGED:])] if has_more else []
        return [
            f"--queries={log}",
            f"--queries={searches}",
            *(f"--phrases={each}" for each in lists),
            f"--catalog={made('products', catalog)}",
            "--market=country",
            "--tag=category",
        ]

    @property
    def store(self) -> Path:
        self.build()
        return self.corpus.folder / "shop"

    def build(self) -> Build:
        return build_store(self.corpus.folder / "shop", *self.inputs, reuse=self.reuse)


class Source:
    """The given phrase file, or the public corpus. Its corpora are in a folder of its own."""

    def __init__(self, file: Path | None, work: Path) -> None:
        name = f"{file.stem}-{xxhash.xxh32_hexdigest(file.read_bytes())}" if file else "public"
        self.folder = work.absolute() / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.file = file or _made(self.folder / "public.parquet", inputs.public)
        self.full = Corpus(self.folder / "full", self._as_built)

    @property
    def store(self) -> Path:
        self.build()
        return self.folder / "store"

    def build(self, *, again: bool = False) -> Build:
        """The file as it is, with default settings."""
        return build_store(self.folder / "store", "--phrases", self.file, again=again)

    def corpus(self, size: int, text: str | None = None) -> Corpus:
        """That many of the file's phrases, or of a kind in `MADE_UP`."""
        if text:
            return Corpus(self.folder / f"{text}-{size}", partial(MADE_UP[text], size))
        return Corpus(self.folder / str(size), lambda: inputs.resized(self.full.phrases, size))

    def shop(self, size: int, text: str | None = None, *, reuse: bool = False) -> Shop:
        every = 1 if text == "vietnamese" else inputs.PHRASES_A_PRODUCT  # those are all titles
        return Shop(f"{size:,} {text or ''}".strip(), self.corpus(size, text), every, reuse)

    def _as_built(self) -> pa.Table:
        """Heaviest first. The builder reads any format, and merges what is one phrase."""
        return phrases_in(self.store)


def phrases_in(store: str | Path) -> pa.Table:
    snapshot = Index.open(store).snapshot
    return inputs.table_of(snapshot.popular(snapshot.manifest.phrases))


def _made(path: Path, make: Callable[[], pa.Table]) -> Path:
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".draft")
        pq.write_table(make(), draft)
        draft.replace(path)
    return path
