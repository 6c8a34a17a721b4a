"""A suggestion with all that is known about it."""

from dataclasses import dataclass
from typing import Self

from foretype.engine.highlights import Range
from foretype.search.request import Hit, Result


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str
    kind: str
    """query, phrase, product, brand or category."""
    match: str
    """start, word, any-order, completion, typo, synonym or pinned."""
    score: float
    source: str
    highlights: list[Range]
    id: str | None
    url: str | None
    image: str | None

    @classmethod
    def of(cls, hit: Hit, result: Result) -> Self:
        kind, source, product_id, url, image = hit.details_to_show()
        match, ranges = result.match_of(hit), hit.highlights()
        return cls(hit.text, kind, match, hit.score, source, ranges, product_id, url, image)
