"""The phrases of one shard that the rules boost or bury, as segments with their new weights."""

from typing import final

import numpy as np

from foretype.ranking import BURIED
from foretype.rules import BURY, Rules
from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.layout import Integers
from foretype.snapshot.segment import Segment
from foretype.snapshot.shard import Shard
from foretype.snapshot.subsets import subset

_TOP = 10


@final
class Reweighed:
    def __init__(self, segment: Segment, tier: int) -> None:
        self.segment: Segment = segment
        self.tier: int = tier
        """What it adds to the tier of a match."""


@final
class Boosts:
    def __init__(self, shard: Shard, rules: Rules) -> None:
        self._written: dict[str, dict[str, float]] = rules.factors_by_market()
        texts = {text for factors in self._written.values() for text in factors}
        found = {text: shard.phrase_spelled(text) for text in texts}
        self._factors: dict[str, dict[int, float]] = {}
        for market, factors in self._written.items():
            own = self._factors[market] = {}
            for text in factors:
                if (phrase := found[text]) is not None:
                    own[phrase] = factors[text]
        numbers = np.array(sorted({*found.values()} - {None}), np.int64)  # type: ignore[type-var]
        self.phrases: Bits | None = bitmaps.of(numbers, shard.phrases) if len(numbers) else None
        """Those that have a factor in any market. Every other segment is searched without them."""
        self._overall: list[Reweighed] = []
        self._by_market: dict[str, list[Reweighed]] = {}
        if self.phrases is not None:
            self._reweigh(shard, numbers, self.phrases)

    def are_those_of(self, rules: Rules) -> bool:
        return self._written == rules.factors_by_market()

    def in_market(self, market: str) -> list[Reweighed]:
        return self._by_market.get(market, self._overall) if market else self._overall

    def factor_of(self, phrase: int, market: str) -> float:
        return self._factors.get(market, self._factors[""]).get(phrase) or 1

    def _reweigh(self, shard: Shard, numbers: Integers, boosted: Bits) -> None:
        built = np.array([shard.weight(phrase) for phrase in numbers.tolist()])
        whole = subset(shard.segment, numbers, built, _TOP)  # in the order of `numbers`
        self._overall = _segments(whole, built, self._factors[""])
        for market in {*self._factors, *shard.markets} - {""}:
            weights = built.copy()
            if (own := shard.markets.get(market)) is not None:
                theirs = own.numbers_in_shard()
                for phrase in np.flatnonzero(bitmaps.have(boosted, theirs)).tolist():
                    weights[numbers.searchsorted(theirs[phrase])] = own.weight(phrase)
            if market in self._factors or (weights != built).any():
                factors = self._factors.get(market, self._factors[""])
                self._by_market[market] = _segments(whole, weights, factors)


def _segments(whole: Segment, weights: Integers, factors: dict[int, float]) -> list[Reweighed]:
    factor = np.array([factors.get(phrase, 1) for phrase in whole.numbers_in_shard().tolist()])
    is_buried = factor == BURY
    weights = weights * np.where(is_buried, 1, factor)
    return [
        Reweighed(subset(whole, np.flatnonzero(chosen), weights[chosen], _TOP), tier)
        for chosen, tier in ((~is_buried, 0), (is_buried, BURIED))
        if chosen.any()
    ]
