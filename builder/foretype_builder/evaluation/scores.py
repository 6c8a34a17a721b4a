"""Replays searches against one engine, and keeps its scores."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from foretype.text.folding import ACCENT, fold_with_accents
from foretype_builder.evaluation.keystrokes import CLEAN, LONGEST, WAYS, keystrokes

Engine = Callable[[str, str | None], Sequence[str]]
"""Takes the typed text and the market."""

TOP = 10
HEAVIEST_TURN = 0.002
"""As a share of all searches."""
BAND_STARTS = 2, 3, 4, 5, 6, 8, 11, 16
BANDS = [
    str(start) if end == start + 1 else f"{start}-{end - 1}"
    for start, end in zip(BAND_STARTS, [*BAND_STARTS[1:], LONGEST + 1], strict=True)
]
"""The prefix lengths that are reported together."""
ALL, SEEN, UNSEEN = "all", "seen", "unseen"
MRR, SUCCESS, SAVED, EMPTY = "MRR@10", "success@10", "keystrokes saved", "empty"


class Search(NamedTuple):
    query: str
    weight: float
    """How many searches it stands for."""
    people: float
    """Different clients, or where the logs name none, searches."""
    market: str | None = None
    is_seen: bool = False
    """Whether the logs that were built on have it at all, even below the floor."""


@dataclass
class Mean:
    total: float = 0
    weight: float = 0

    def add(self, value: float, weight: float) -> None:
        self.total += value * weight
        self.weight += weight


@dataclass
class Scores:
    means: dict[tuple[str, str, str], Mean] = field(default_factory=lambda: defaultdict(Mean))
    """By way of typing, part and measure. A part is ALL, SEEN, UNSEEN or a band of lengths."""
    by_query: dict[str, float] = field(default_factory=dict)
    """Each query's own MRR@10, typed cleanly."""

    def get(self, way: str, band: str, measure: str) -> float | None:
        mean = self.means.get((way, band, measure))
        return mean.total / mean.weight if mean else None


def replay(engine: Engine, searches: Sequence[Search]) -> Scores:
    scores, spelling = Scores(), cache(fold_with_accents)
    answer = lru_cache(100_000)(lambda *call: [*map(spelling, engine(*call)[:TOP])])
    for search, way, turn, weight in _turns(searches):
        query, part = search.query, SEEN if search.is_seen else UNSEEN
        answers = {len(text): answer(text, search.market) for text in keystrokes(query, way, turn)}
        ranks = {length: _rank(spelling(query), found) for length, found in answers.items()}
        for length, rank in ranks.items():
            values = {MRR: rank and 1 / rank, SUCCESS: rank > 0, EMPTY: not answers[length]}
            for band in ALL, part, BANDS[bisect_right(BAND_STARTS, length) - 1]:
                for measure, value in values.items():
                    scores.means[way, band, measure].add(value, weight)
        if ranks:
            # Choosing the suggestion takes a keystroke too.
            needed = min([len(query), *(length + 1 for length in ranks if ranks[length])])
            for band in ALL, part:
                scores.means[way, band, SAVED].add(1 - needed / len(query), weight * len(query))
        if way == CLEAN and ranks:
            scores.by_query[query] = sum(1 / rank for rank in ranks.values() if rank) / len(ranks)
    return scores


def _turns(searches: Sequence[Search]) -> Iterator[tuple[Search, str, int, float]]:
    """A frequent query is mistyped in many ways, or the luck of one typo would decide the score."""
    heaviest = HEAVIEST_TURN * sum(search.weight for search in searches)
    for search in searches:
        for way in WAYS:
            turns = 1 if way == CLEAN else math.ceil(search.weight / heaviest)
            for turn in range(turns):
                yield search, way, turn, search.weight / turns


def _rank(wanted: str, suggestions: list[str]) -> int:
    """From 1, or 0. Who searched without accents is also served by a spelling that has them."""
    for rank, found in enumerate(suggestions, 1):
        if found == wanted or (not found.isascii() and ACCENT.sub("", found) == wanted):
            return rank
    return 0
