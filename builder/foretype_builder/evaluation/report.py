"""The result of an evaluation, as tables of text."""

from dataclasses import dataclass
from typing import NamedTuple

from foretype_builder.evaluation.keystrokes import CLEAN, WAYS
from foretype_builder.evaluation.scores import (
    ALL,
    BANDS,
    EMPTY,
    MRR,
    SAVED,
    SEEN,
    SUCCESS,
    UNSEEN,
    Scores,
)

NOVELTY = "Seen before or not, typed cleanly"

Table = list[list[str]]
"""The first row is the head."""


class Example(NamedTuple):
    query: str
    ours: float
    rival: float


@dataclass(frozen=True)
class Report:
    facts: list[str]
    scores: dict[str, Scores]
    """By engine. The first is the build that is being judged."""
    losses: list[Example]
    """Where the second engine gains the most."""

    def overall(self) -> Table:
        measures = MRR, SUCCESS, SAVED, EMPTY
        return [
            ["input", "engine", *measures],
            *(
                [way, name, *(shown(scores.get(way, ALL, each), each) for each in measures)]
                for way in WAYS
                for name, scores in self.scores.items()
            ),
        ]

    def by_novelty(self) -> Table:
        measures = MRR, SUCCESS, SAVED, EMPTY
        return [
            ["queries", "engine", *measures],
            *(
                [part, name, *(shown(scores.get(CLEAN, part, each), each) for each in measures)]
                for part in (SEEN, UNSEEN)
                for name, scores in self.scores.items()
            ),
        ]

    def by_length(self, measure: str) -> Table:
        return [
            ["input", "engine", *BANDS],
            *(
                [way, name, *(shown(scores.get(way, band, measure), measure) for band in BANDS)]
                for way in WAYS
                for name, scores in self.scores.items()
            ),
        ]

    def tables(self) -> dict[str, Table]:
        """By title."""
        return {"Overall": self.overall(), NOVELTY: self.by_novelty()} | {
            f"{measure} by characters typed": self.by_length(measure)
            for measure in (MRR, SUCCESS, EMPTY)
        }


def shown(value: float | None, measure: str) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if measure == MRR else f"{value:.1%}"
