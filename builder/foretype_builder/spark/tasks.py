"""What executors do. Each task opens a workspace and calls the stages of a local build."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from foretype.snapshot.layout import PHRASE_INDEX, PRODUCT_INDEX
from foretype.snapshot.lexicon import LEXICON
from foretype.snapshot.manifest import ShardInfo
from foretype.store import open_store
from foretype.store.versions import version_key
from foretype_builder.assembly import assemble
from foretype_builder.compiler import compile_shard, compile_whole, ranked_batches, split_batch
from foretype_builder.compiler.details import Census
from foretype_builder.compiler.lexicon import write_lexicon
from foretype_builder.exclusions import Exclusions
from foretype_builder.logs import scoring
from foretype_builder.reading.columns import Chooser, Matches
from foretype_builder.reading.loader import Damage, Input
from foretype_builder.reading.roles import QUERIES
from foretype_builder.reading.sources import Source
from foretype_builder.settings import Settings
from foretype_builder.spark.stage import Sending
from foretype_builder.spelling import spell
from foretype_builder.summary import Account, Tally
from foretype_builder.workspace import Workspace, open_workspace


class Share(NamedTuple):
    """The files of one log that one task reads."""

    log: int
    files: list[str]


class Reading(NamedTuple):
    calendar: scoring.Calendar
    tally: Tally
    damage: Damage
    matches: Matches


@dataclass(frozen=True)
class Tasks:
    settings: Settings
    sources: list[Source]
    store: str
    version: str
    shards: int
    width: int
    """How many tasks score queries, and how many fold phrases."""

    @property
    def logs(self) -> list[Source]:
        return [source for source in self.sources if source.kind == QUERIES]

    def read(self, number: int, shares: Iterator[Share]) -> Sending[Reading]:
        """Sends all searches for one query, however it is spelled, to one task."""
        (share,) = shares
        chooser = Chooser(self.settings)
        with self._workspace() as work:
            log = Input(self.logs[share.log], chooser, work.scratch, Account(), share.files)
            scoring.load_searches(work, share.log, log)
            work.db.execute("CREATE TABLE typed AS SELECT DISTINCT text FROM searches")
            spell(work, "typed")
            for batch in work.batches(
                f"""SELECT searches.*, coalesce(hash(identity) % {self.width}, 0) AS task
                    FROM searches LEFT JOIN typed_spelled USING (text) ORDER BY task"""
            ):
                runs = np.unique(batch["task"].to_numpy(), return_index=True, return_counts=True)
                for task, start, length in zip(*(run.tolist() for run in runs), strict=True):
                    yield task, _pack(batch.drop_columns("task").slice(start, length))
            return Reading(scoring.count_days(work), log.tally, log.damage, chooser.matches)

    def score(
        self, days: pa.Table, number: int, searches: Iterator[bytes]
    ) -> Sending[tuple[int, Tally]]:
        with self._workspace() as work:
            tally = Tally()
            work.load("searches", map(_unpack, searches))
            public = scoring.score_searches(work, days, tally, self.width)
            for table in scoring.SCORED:
                yield from ((0, (table, _pack(batch))) for batch in work.batches(f"FROM {table}"))
            return public, tally

    def rank(
        self,
        exclusions: Exclusions,
        account: Account,
        matches: list[Matches],
        number: int,
        scored: Iterator[tuple[str, bytes]],
    ) -> Sending[tuple[Account, dict[str, list[ShardInfo]]]]:
        """The one task that sees every phrase, but of rare queries only a bounded number."""
        chooser = Chooser(self.settings)
        with self._workspace() as work:
            others = [source for source in self.sources if source.kind != QUERIES]
            inputs = [Input(source, chooser, work.scratch, account) for source in others]
            chooser.check_all_matched(*matches)
            for table, batches in groupby(scored, itemgetter(0)):
                work.load(table, (_unpack(batch) for _, batch in batches))
            assembled = assemble(work, inputs, exclusions, account)
            files = {PHRASE_INDEX: assembled.phrases, PRODUCT_INDEX: assembled.products}
            for index, path in files.items():
                for place, batch in enumerate(ranked_batches(path) if path else ()):
                    yield place % self.width, (index, place, _pack(batch))
            indexes = compile_whole(assembled.whole, work.scratch, self.settings.top)
            tables, account.for_nodes[LEXICON] = write_lexicon(
                [*filter(None, files.values())], work.scratch, self.settings.languages
            )
            indexes[LEXICON] = [tables]
            for [info] in indexes.values():
                self._upload(info, work.scratch)
            return account, indexes

    def fold(self, number: int, batches: Iterator[tuple[str, int, bytes]]) -> Sending[Census]:
        census = Census()
        for index, place, batch in batches:
            parts, found = split_batch(_unpack(batch), self.shards)
            census.add(found if index == PHRASE_INDEX else Census(tags=found.tags))
            yield from ((shard, (index, place, part)) for shard, part in enumerate(parts))
        return census

    def compile(
        self, shard: int, parts: Iterator[tuple[str, int, bytes]]
    ) -> Sending[dict[str, ShardInfo]]:
        yield from ()  # the result goes to the store, and not to another task
        infos = {}
        for index, its_parts in groupby(sorted(parts), itemgetter(0)):
            with TemporaryDirectory(prefix="foretype-") as folder:
                in_order = (part for *_, part in its_parts)
                infos[index] = compile_shard(
                    in_order, Path(folder), shard, self.settings.top, index
                )
                self._upload(infos[index], Path(folder))
        return infos

    def _upload(self, info: ShardInfo, folder: Path) -> None:
        objects = open_store(self.store).objects
        for name in info.files:
            objects.upload(version_key(self.version, name), folder / name)

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        with open_workspace(self.settings, cores=1) as work:
            scoring.create_log_tables(work)
            yield work


def _pack(batch: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as stream:
        stream.write_batch(batch)
    return bytes(sink.getvalue())


def _unpack(packed: bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(packed).read_next_batch()
