"""A suggestion with all that is known about it."""

from dataclasses import dataclass
from typing import Self

from foretype.engine import tiers
from foretype.matching.highlights import Range, highlights
from foretype.matching.plan import Ranking
from foretype.text.keys import without_pending_letters

_GROUPS = {tiers.START: "start", tiers.LATER_WORD: "word", tiers.ANY_ORDER: "any-order"}


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str
    kind: str
    """query, phrase, product, brand or category."""
    match: str
    """start, word, any-order, typo, synonym or pinned."""
    score: float
    source: str
    highlights: list[Range]
    id: str | None
    url: str | None
    image: str | None

    @classmethod
    def all_of(cls, ranking: Ranking) -> list[Self]:
        suggestions = []
        for tier, negative_weight, text, key, details in ranking.hits:
            group = tier % tiers.PENDING & ~tiers.OTHER_ACCENTS
            if tier == tiers.PINNED:
                match = "pinned"
            elif tier % tiers.BURIED >= tiers.TYPO:
                match = "typo"
            else:
                match = _GROUPS[group] if key in ranking.typed else "synonym"
                if tier % tiers.BURIED >= tiers.PENDING:
                    key, _ = without_pending_letters((key, ())) or (key, ())
            kind, source, *product = details or ("phrase", "rules", None, None, None)
            ranges = highlights(text, key.decode(), group == tiers.ANY_ORDER)
            suggestions.append(
                cls(text, kind, match, abs(negative_weight), source, ranges, *product)
            )
        return suggestions
