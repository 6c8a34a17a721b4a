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
class Factors:
    """What the rules of one market multiply a shard's weights by."""

    def __init__(self, of_phrases: dict[int, float], of_tags: list[tuple[Bits, float]]) -> None:
        self.of_phrases: dict[int, float] = of_phrases
        self.of_tags: list[tuple[Bits, float]] = of_tags
        """The phrases that have each boosted tag, and its factor."""

    def of(self, phrase: int) -> float:
        """A buried phrase keeps its weight."""
        factor: float = self.of_phrases.get(phrase) or 1
        for tagged, more in self.of_tags:
            if (tagged[phrase >> 3] >> (phrase & 7)) & 1:
                factor *= more
        return factor

    def applied(self, whole: Segment, numbers: Integers, weights: Integers) -> list[Reweighed]:
        """`whole` holds the phrases `numbers`, which are sorted, and have these `weights`."""
        factors = np.ones(len(numbers))
        factors[numbers.searchsorted([*self.of_phrases])] = [*self.of_phrases.values()]
        is_buried = factors == BURY
        factors[is_buried] = 1
        for tagged, more in self.of_tags:
            factors[bitmaps.have(tagged, numbers)] *= more
        weights = weights * factors
        return [
            Reweighed(subset(whole, np.flatnonzero(chosen), weights[chosen], _TOP), tier)
            for chosen, tier in ((~is_buried, 0), (is_buried, BURIED))
            if chosen.any()
        ]


@final
class Boosts:
    def __init__(self, shard: Shard, rules: Rules) -> None:
        self._written: dict[str, tuple[dict[str, float], dict[str, float]]] = _written(rules)
        markets = rules.by_market()
        texts = {text for own in markets.values() for text in own.factors}
        found = {text: shard.phrases_spelled(text) for text in texts}
        tagged = {tag: shard.tagged(tag) for own in markets.values() for tag in own.tag_factors}
        self._factors: dict[str, Factors] = {}
        for market, own in markets.items():
            of_phrases: dict[int, float] = {}
            for text in own.factors:
                for phrase in found[text]:
                    of_phrases[phrase] = own.factors[text]
            of_tags = [(tagged[tag], own.tag_factors[tag]) for tag in own.tag_factors]
            self._factors[market] = Factors(of_phrases, of_tags)
        named = [phrase for twins in found.values() for phrase in twins]
        boosted = bitmaps.of(np.array(named, np.int64), shard.phrases)
        for bits in tagged.values():
            boosted |= bits
        self.phrases: Bits | None = boosted if boosted.any() else None
        """Those that have a factor in any market. Every other segment is searched without them."""
        self._overall: list[Reweighed] = []
        self._by_market: dict[str, list[Reweighed]] = {}
        if self.phrases is not None:
            self._reweigh(shard, bitmaps.members(boosted), boosted)

    def are_those_of(self, rules: Rules) -> bool:
        return self._written == _written(rules)

    def in_market(self, market: str) -> list[Reweighed]:
        return self._by_market.get(market, self._overall) if market else self._overall

    def factor_of(self, phrase: int, market: str) -> float:
        factors: Factors = self._factors.get(market, self._factors[""])
        return factors.of(phrase)

    def _reweigh(self, shard: Shard, numbers: Integers, boosted: Bits) -> None:
        built = np.array([shard.weight(phrase) for phrase in numbers.tolist()])
        whole = subset(shard.segment, numbers, built, _TOP)  # in the order of `numbers`
        self._overall = self._factors[""].applied(whole, numbers, built)
        for market in {*self._factors, *shard.markets} - {""}:
            weights = built.copy()
            if (own := shard.markets.get(market)) is not None:
                theirs = own.numbers_in_shard()
                phrases = np.flatnonzero(bitmaps.have(boosted, theirs))
                places = numbers.searchsorted(theirs[phrases])
                weights[places] = [own.weight(phrase) for phrase in phrases.tolist()]
            if market in self._factors or (weights != built).any():
                factors = self._factors.get(market, self._factors[""])
                self._by_market[market] = factors.applied(whole, numbers, weights)


def _written(rules: Rules) -> dict[str, tuple[dict[str, float], dict[str, float]]]:
    return {market: (own.factors, own.tag_factors) for market, own in rules.by_market().items()}
