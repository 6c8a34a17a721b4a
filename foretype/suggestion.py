"""A suggestion with all that is known about it."""

from dataclasses import dataclass, field
from typing import Self

from foretype.engine.highlights import Range
from foretype.search.request import Hit, Result


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str
    kind: str
    """query, phrase, product, brand or category."""
    match: str
    """start, word, any-order, form, synonym, completion, typo, layout, partial or pinned."""
    score: float
    source: str
    highlights: list[Range]
    id: str | None
    url: str | None
    image: str | None
    categories: list[str] = field(default_factory=list)
    """The main categories of the products that a suggestion finds."""
    brand: str | None = None
    price: float | None = None
    currency: str | None = None
    """An ISO 4217 code."""
    in_stock: bool | None = None
    """None where the catalogue does not say."""
    fields: dict[str, str] = field(default_factory=dict)
    """The columns that `--field` chose."""

    @classmethod
    def of(cls, hit: Hit, result: Result) -> Self:
        details = hit.details_to_show()._asdict()
        details["categories"] = details["categories"] or []
        details["fields"] = details["fields"] or {}
        match, ranges = result.match_of(hit), hit.highlights()
        return cls(hit.text, match=match, score=hit.score, highlights=ranges, **details)
