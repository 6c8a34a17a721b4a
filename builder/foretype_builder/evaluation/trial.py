"""A build on the earlier part of the logs, and the report on replaying the later part."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.wording import counted
from foretype_builder.build import build
from foretype_builder.evaluation import HOLDOUT, SAMPLE
from foretype_builder.evaluation.report import Example, Report
from foretype_builder.evaluation.scores import TOP, Engine, Scores, Search, replay
from foretype_builder.evaluation.searches import common_queries, sample_searches
from foretype_builder.evaluation.split import Split, keep_apart, split_logs
from foretype_builder.reading.columns import Chooser
from foretype_builder.reading.loader import Input
from foretype_builder.reading.roles import QUERIES
from foretype_builder.reading.sources import find_sources
from foretype_builder.settings import Location, Settings
from foretype_builder.summary import Account
from foretype_builder.workspace import Workspace, open_workspace

EXAMPLES = 15
OURS = "Foretype"


class MostPopular:
    """The yardstick: the most searched queries that start with the typed text, just as they are."""

    def __init__(self, queries: Sequence[str]) -> None:
        """`queries` are in lower case, the most searched first."""
        self._queries = queries
        order = sorted(range(len(queries)), key=queries.__getitem__)
        self._sorted = [queries[rank] for rank in order]
        self._ranks = np.array(order, np.int64)

    def suggest(self, text: str, market: str | None = None) -> list[str]:
        start, end = (bisect_left(self._sorted, key) for key in (text, text + "\U0010ffff"))
        ranks = self._ranks[start:end]
        if len(ranks) > TOP:
            ranks = np.partition(ranks, TOP)[:TOP]
        return [self._queries[rank] for rank in sorted(ranks.tolist())]


@dataclass(frozen=True)
class Trial:
    index: Index
    baseline: MostPopular
    searches: list[Search]
    facts: list[str]
    floor: int
    """How many people must have searched for a query that a report names."""

    def compare(self, rivals: Mapping[str, Engine]) -> Report:
        engines = {OURS: engine_of(self.index), **rivals}
        if self.index.snapshot.manifest.markets:
            engines["without markets"] = lambda text, _: self.index.suggest(text)
        scores = {name: replay(engine, self.searches) for name, engine in engines.items()}
        return Report(self.facts, scores, [*self._losses(*scores.values())][:EXAMPLES])

    def _losses(self, ours: Scores, rival: Scores, *_: Scores) -> Iterator[Example]:
        """A report gets passed around, so it names only what the version would show to anyone."""

        def loss(search: Search) -> float:
            return (rival.by_query[search.query] - ours.by_query[search.query]) * search.weight

        by_query = {each.query: each for each in self.searches if each.query in ours.by_query}
        for search in sorted(by_query.values(), key=loss, reverse=True):
            query = search.query
            is_public = search.people >= self.floor and self.index.weight_of(query) is not None
            if is_public and loss(search) > 0:
                yield Example(query, ours.by_query[query], rival.by_query[query])


def engine_of(index: Index) -> Engine:
    return lambda text, market: index.suggest(text, market=market)


def prepare(
    settings: Settings,
    *,
    replayed: Sequence[Location] = (),
    holdout: float = HOLDOUT,
    sample: int = SAMPLE,
    keep: Location | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Trial:
    """Builds into the store `keep`, or else leaves nothing behind.

    With logs or lists to be `replayed`, it builds on all of the inputs and holds nothing back.
    """
    if not (settings.queries or settings.history or replayed):
        raise ForetypeError(
            "nothing to replay: give a log with --queries, or queries with --replay"
        )
    if not settings.has_inputs:
        raise ForetypeError("nothing to build on: give --catalog, --queries or --phrases")
    with TemporaryDirectory(prefix="foretype-eval-") as folder:
        with open_workspace(settings, progress) as work:
            logs, lists = _open_logs(work, replayed)
            if lists:
                split = keep_apart(logs, lists, Path(folder), progress)
            else:
                split = split_logs(logs, holdout, Path(folder), progress)
            earlier = [path for path in split.earlier if path]
            common = common_queries(work, earlier) if earlier else []
            searches = sample_searches(work, split.later, sample)
            if not (searches and (earlier or lists)):
                short = "the log is too short to cut in two: see --holdout"
                raise ForetypeError("--replay has no query" if lists else short)
        store = keep or Path(folder, "store")
        build(_on_earlier_part(settings, split), store, progress=progress)
        index = Index.open(store)
    baseline = MostPopular(common if earlier else _titles_of(index))
    floor = max(settings.min_searches, Settings.min_searches)
    return Trial(index, baseline, searches, _facts(split, searches, index), floor)


def _is_for_logs(column: str) -> bool:
    return column.partition("=")[0] in {role.name for role in QUERIES.roles}


def _open_logs(work: Workspace, replayed: Sequence[Location]) -> tuple[list[Input], list[Input]]:
    columns = [*filter(_is_for_logs, work.settings.columns)]
    chooser = Chooser(replace(work.settings, columns=columns, tags=(), suggest_columns=()))

    def inputs(settings: Settings) -> list[Input]:
        sources = find_sources(settings) if settings.has_inputs else []
        return [
            Input(each, chooser, work.scratch, Account())
            for each in sources
            if each.kind == QUERIES
        ]

    opened = inputs(work.settings), inputs(Settings(queries=replayed))
    chooser.check_all_matched()
    return opened


def _titles_of(index: Index) -> list[str]:
    """With no log, the plain way is to suggest a catalogue's titles or a list's phrases."""
    texts = [
        (shard.weight(phrase), shard.segment.text(phrase).lower())
        for shard in index.snapshot.shards.values()
        for phrase in range(shard.phrases)
        if shard.is_title(phrase) or shard.details(phrase).source == "phrases"
    ]
    return [text for _, text in sorted(texts, reverse=True)]


def _on_earlier_part(settings: Settings, split: Split) -> Settings:
    """The parts have the usual column names, and no tags: no filter is replayed."""
    return replace(
        settings,
        queries=[path for path in split.earlier if path],
        history=None,
        columns=[column for column in settings.columns if not _is_for_logs(column)],
        tags=(),
        market="market" if settings.market and any(split.earlier) else None,
    )


def _facts(split: Split, searches: list[Search], index: Index) -> list[str]:
    known = sum(each.weight for each in searches if index.weight_of(each.query) is not None)
    share = known / sum(each.weight for each in searches)
    seen = sum(each.weight for each in searches if each.is_seen) / sum(
        each.weight for each in searches
    )
    queries = counted(len({each.query for each in searches}), "query", "different queries")
    earlier, later = (
        counted(round(count), "search", "searches")
        for count in (split.earlier_searches, split.later_searches)
    )
    return [
        f"Built on {earlier}, which gave {counted(index.snapshot.manifest.phrases, 'phrase')}.",
        f"Held back {later}: {'; '.join(split.ways)}.",
        f"Replayed {queries}. "
        f"{share:.1%} of the searches are for a phrase that the build has, "
        f"and {seen:.1%} for a query that was seen before.",
    ]
