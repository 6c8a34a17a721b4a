"""Most popular completion: the yardstick that any suggester should beat."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from foretype_builder.evaluation.scores import TOP


class MostPopular:
    """The most searched queries that start with the typed text. Nothing is cleaned or folded."""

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
