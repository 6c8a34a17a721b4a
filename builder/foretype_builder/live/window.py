"""Counts the searches in a sliding window, a client once for each query, in bounded memory."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foretype.text.spelling import identity_all
from foretype_builder.logs.recency import decay
from foretype_builder.reading.dates import DAY_SECONDS

MOST_ROWS = 200_000
"""For queries that came once, and as many again for the others."""
MOST_BUSY = 2000
SKETCH_ROWS, SKETCH_BITS = 3, 20

ROWS = pa.schema(
    {
        "query": pa.int64(),  # a hash of its identity
        "client": pa.uint64(),  # 0 if unknown
        "text": pa.string(),
        "moment": pa.int64(),
        "count": pa.int64(),
    }
)
SCATTER = np.uint64(0x9E3779B97F4A7C15)
"""Spreads a small number over 64 bits, so that it can be mixed into a hash."""


class QueryCount(NamedTuple):
    """One query's searches in the window."""

    text: str
    """The spelling that most clients used."""
    clients: int
    anonymous: int
    """Searches with no client id."""
    latest: int
    usual: float
    """Its baseline, for as long a time as was counted."""


class Baseline:
    """How often each query is usually searched for: a count-min sketch that forgets with time.

    It can overstate a query, which makes a trend harder to start, and never understates one.
    """

    def __init__(self, half_life: float) -> None:
        """`half_life` is in windows."""
        self._half_life = half_life
        self._cells = np.zeros((SKETCH_ROWS, 1 << SKETCH_BITS), np.float32)
        self._window = 0
        self._observed: set[int] = set()

    @property
    def windows(self) -> float:
        """How many windows had searches. Time with no worker is thus not taken as quiet."""
        return sum(decay(self._window - window, self._half_life) for window in self._observed)

    def advance(self, window: int) -> None:
        """Ages the counts up to that window. Windows are numbered from the epoch."""
        if window > self._window:
            self._cells *= decay(window - self._window, self._half_life)
            self._window = window
            self._observed = {w for w in self._observed if window - w < 10 * self._half_life}

    def add(
        self, hashes: NDArray[np.int64], windows: NDArray[np.int64], counts: NDArray[np.int64]
    ) -> None:
        distinct, places = np.unique(windows, return_inverse=True)
        self._observed.update(distinct.tolist())
        factors = np.array([decay(self._window - w, self._half_life) for w in distinct.tolist()])
        weights = (counts * factors[places]).astype(np.float32)
        for row, cells in zip(self._cells, _cells_of(hashes), strict=True):
            np.add.at(row, cells, weights)

    def usual(self, hashes: NDArray[np.int64]) -> NDArray[np.float64]:
        """Returns each query's average number of searches in a window."""
        counts = [row[cells] for row, cells in zip(self._cells, _cells_of(hashes), strict=True)]
        return np.asarray(np.min(counts, axis=0) / max(self.windows, 1), np.float64)


def _cells_of(hashes: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    return [(hashes >> (row * SKETCH_BITS)) % (1 << SKETCH_BITS) for row in range(SKETCH_ROWS)]


class Window:
    """The searches of the last `seconds`.

    When full it forgets old ones early, so it may count too few clients, never too many.
    """

    def __init__(self, seconds: int) -> None:
        self._seconds = seconds
        self.baseline = Baseline(half_life=DAY_SECONDS / seconds)
        self.since = 0
        """When trends were last cleared. The window forgets what came before."""
        self._rows = ROWS.empty_table()
        """In order of arrival."""
        self._cut = 0
        """Up to when repeated queries were forgotten early."""

    def add(self, searches: pa.Table, now: float) -> None:
        """Takes rows of the history. Those older than the window go to the baseline."""
        texts = searches["query"].combine_chunks().dictionary_encode()
        hashes = pa.array(map(hash, identity_all(texts.dictionary.to_pylist())), pa.int64())
        columns = hashes.take(texts.indices), searches["client_id"].fill_null(0), searches["query"]
        arrived = pa.table([*columns, searches["timestamp"], searches["count"]], ROWS.names)
        self._slide(now)
        rows = pa.concat_tables([self._rows, arrived.cast(ROWS)])
        self._rows = _once_each(rows, now, self._seconds)
        self._slide(now)
        if len(self._rows) > MOST_ROWS:
            self._make_room()

    def busiest(self, at_least: int, now: float) -> list[QueryCount]:
        """The queries with that many searches, those with most clients first."""
        self._slide(now)
        rows = self._rows
        queries, query_of = np.unique(rows["query"].to_numpy(), return_inverse=True)
        searches = np.bincount(query_of, rows["count"].to_numpy())
        clients = np.bincount(query_of, rows["client"].to_numpy() > 0)
        busy = np.flatnonzero(searches >= at_least)
        busy = busy[np.lexsort((-searches[busy], -clients[busy]))[:MOST_BUSY]]
        texts, latest = _spellings(rows.filter(np.isin(query_of, busy)))
        share = min(1, max(now - self._cut, 1) / self._seconds)
        usual = share * self.baseline.usual(queries[busy])
        figures = (column.tolist() for column in (queries[busy], clients[busy], searches[busy]))
        return [
            QueryCount(texts[query], int(known), int(total - known), latest[query], expected)
            for query, known, total, expected in zip(*figures, usual.tolist(), strict=True)
        ]

    def _slide(self, now: float) -> None:
        self.baseline.advance(int(now // self._seconds))
        self._retire(self._rows["moment"].to_numpy() <= now - self._seconds)
        if self.since > now - self._seconds:
            self._rows = self._rows.filter(self._rows["moment"].to_numpy() >= self.since)

    def _make_room(self) -> None:
        """Forgets the oldest rows past the limit.

        One-off and repeated queries each have a limit of their own, so that a flood of either
        cannot push the other out.
        """
        query = self._rows["query"].to_numpy()
        _, query_of, sizes = np.unique(query, return_inverse=True, return_counts=True)
        repeated = sizes[query_of] > 1
        surplus = np.zeros(len(query), np.bool_)
        for kind in repeated, ~repeated:
            surplus[np.flatnonzero(kind)[:-MOST_ROWS]] = True
        self._cut = self._rows["moment"].to_numpy()[surplus & repeated].max(initial=self._cut)
        # Millions of one-off queries would only blur the baseline of every other.
        self._rows = self._rows.filter(repeated | ~surplus)
        self._retire(surplus[repeated | ~surplus])

    def _retire(self, which: NDArray[np.bool_]) -> None:
        if which.any():
            query, moment, count = (
                self._rows[name].to_numpy()[which] for name in ("query", "moment", "count")
            )
            self.baseline.add(query, moment // self._seconds, count)
            self._rows = self._rows.filter(~which)


def _once_each(rows: pa.Table, now: float, seconds: int) -> pa.Table:
    """Keeps a client's first search for a query in a window. The others add up by the second."""
    query, client, moment, count = (
        rows[name].to_numpy() for name in ("query", "client", "moment", "count")
    )
    window = np.where(moment > now - seconds, 0, moment // seconds)
    period = np.where(client > 0, window, moment).view(np.uint64)
    keys = query.view(np.uint64) ^ client ^ (period * SCATTER)
    _, firsts, group_of = np.unique(keys, return_index=True, return_inverse=True)
    firsts.sort()
    counts = np.where(client > 0, 1, np.bincount(group_of, count)[group_of]).astype(np.int64)
    return rows.drop_columns("count").append_column("count", pa.array(counts)).take(firsts)


def _spellings(rows: pa.Table) -> tuple[dict[int, str], dict[int, int]]:
    """By query: the spelling with most clients, and when it was last searched for."""
    rows = rows.append_column("known", pc.greater(rows["client"], pa.scalar(0, pa.uint64())))
    spellings = rows.group_by(["query", "text"], use_threads=False).aggregate(
        [("known", "sum"), ("count", "sum"), ("moment", "max")]
    )
    best = (
        spellings.sort_by([(name, "ascending") for name in ("known_sum", "count_sum", "text")])
        .group_by("query", use_threads=False)
        .aggregate([("text", "last"), ("moment_max", "max")])
        .to_pydict()
    )
    texts, latest = (
        dict(zip(best["query"], best[name], strict=True))
        for name in ("text_last", "moment_max_max")
    )
    return texts, latest
