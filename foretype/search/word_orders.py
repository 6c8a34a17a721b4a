"""Shows a query in the order of words that the visitor is typing, if many others typed that too.

`china coronavirus` and `coronavirus china` are one row with one weight, which the build spells in
the commoner order. The others are the phrases of a small index, each with its own weight.
"""

from typing import final

from foretype.engine.collector import Match, borrow_collector
from foretype.engine.prefix import match_way
from foretype.ranking import ANY_ORDER, AS_TYPED, COMPLETION, FACTORS, LATER_WORD, START
from foretype.search.request import Hit
from foretype.search.searcher import interleaved
from foretype.search.vetting import Vetting
from foretype.snapshot.segment import Segment
from foretype.text.keys import Key

ORDERS = "orders"
_MOST = 32


@final
class WordOrders:
    def __init__(self, segment: Segment, vetting: Vetting) -> None:
        self._segment: Segment = segment
        self._vetting: Vetting = vetting

    def as_typed(self, hits: list[Hit], key: Key) -> list[Hit]:
        """Respells hits, and adds none. So a rule for a row holds in each of its orders."""
        later: list[Hit] = [hit for hit in hits if _is_out_of_order(hit)]
        if not later:
            return hits
        lo, hi = self._segment.find(key.letters)
        if lo == hi:
            return hits
        best = borrow_collector()
        best.start(_MOST)
        best.aim(AS_TYPED, "", 1)
        match_way(self._segment, key, lo, hi, START, best)
        matches: list[Match] = best.matches
        for place in range(best.count):
            text = self._segment.text(matches[place].phrase)
            for hit in later:
                if hit in hits and _reorders(text, hit.text):
                    hits = self._with_respelled(hits, hit, text, matches[place].score)
                    break
        best.give_back()
        return hits

    def _with_respelled(self, hits: list[Hit], hit: Hit, text: str, weight: float) -> list[Hit]:
        """It now matches at its start, with the share of its weight that this order brought."""
        others: list[Hit] = [other for other in hits if other is not hit]
        lowered = text.lower()
        if lowered in [other.text.lower() for other in others] or not self._vetting.allows(lowered):
            return hits
        score: float = max(hit.score, hit.score / FACTORS[hit.way] * weight / hit.weight)
        for other in others:
            if other.way == COMPLETION and other.tier == AS_TYPED:
                score = max(score, other.score)
        respelled: Hit = hit.copy()  # the hit itself leaves the list, so it is respelled only once
        respelled.text, respelled.way, respelled.score = text, START, score
        return interleaved(others, [respelled])


def _is_out_of_order(hit: Hit) -> bool:
    return hit.tier == AS_TYPED and LATER_WORD <= hit.way <= ANY_ORDER and hit.weight > 0


def _reorders(text: str, other: str) -> bool:
    return len(text) == len(other) and sorted(text.lower().split()) == sorted(other.lower().split())
