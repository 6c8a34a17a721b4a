"""Answers queries from a shard that is mapped here, with the blocklist and the boosts applied."""

from functools import lru_cache
from typing import Any, final

import numpy as np

from foretype.engine.any_order import match_any_order
from foretype.engine.collector import Collector, borrow_collector
from foretype.engine.corrections import corrections
from foretype.engine.prefix import match_prefix
from foretype.rules import BURY
from foretype.search import filters
from foretype.search.hiding import Hiding
from foretype.search.request import Hit, Lookup, ShardQuery
from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.layout import Integers
from foretype.snapshot.segment import Segment, is_visible
from foretype.snapshot.shard import Shard
from foretype.text.keys import Key, without_pending_letters
from foretype.text.routing import shard_of
from foretype.tiers import BURIED, HIDDEN, OTHER_ACCENTS, PENDING, START, TYPO

_FILTER_BYTES = 8 << 20
_MATCHES = Lookup.MATCHES


@final
class Reweighed:
    """Boosted or buried phrases. They are kept apart, as search relies on an order by weight."""

    def __init__(self, shard: Shard, factors: dict[int, float], tier: int) -> None:
        weights = {phrase: factor * shard.weight(phrase) for phrase, factor in factors.items()}
        texts = shard.texts(weights)
        ranked = sorted(zip([-weight for weight in weights.values()], texts, weights, strict=True))
        self.tier: int = tier
        self.phrases: Integers = np.array([phrase for _, _, phrase in ranked], np.int64)
        """The number that each has in the shard."""
        new_weights = np.array([-negative for negative, _, _ in ranked], np.float64)
        self.segment: Segment = shard.segment_of(self.phrases, new_weights)


@final
class Visibility:
    """Which phrases may show, as bitmaps. An empty one hides nothing."""

    def __init__(self, visible: Bits, reweighed: list[Reweighed], phrases: int) -> None:
        self.in_shard: bytes = b"" if (visible == 255).all() else visible.tobytes()
        self.is_empty: bool = not visible.any()
        self.in_reweighed: list[bytes] = []
        for each in reweighed:
            passed = bitmaps.have(visible, each.phrases)
            self.in_reweighed.append(np.packbits(passed, bitorder="little").tobytes())
            visible = visible & ~bitmaps.of(each.phrases, phrases)
        self.in_place: bytes = visible.tobytes() if reweighed else self.in_shard
        """Those that have the weight of their build."""


@final
class ShardSearcher:
    def __init__(
        self,
        shard: Shard,
        hiding: Hiding,
        factors: dict[str, float],
        previous: "ShardSearcher | None" = None,
    ) -> None:
        self.shard: Shard = shard
        self.hiding: Hiding = hiding
        self.factors: dict[str, float] = factors
        is_alike = previous is not None and previous.factors == factors
        self.reweighed: list[Reweighed] = (
            previous.reweighed if previous and is_alike else _reweighed(shard, factors)
        )
        self._unfiltered: Visibility = Visibility(~hiding.hidden, self.reweighed, shard.phrases)
        self._filtered: dict[tuple[str, ...], Visibility] = {}
        # The same few pins and trends are asked for again and again.
        self._phrase_spelled: Any = lru_cache(1024)(shard.phrase_spelled)

    def ask(self, query: ShardQuery) -> list[Hit]:
        shard, keys = self.shard, query.keys
        visibility = self._visible_with(query.filters) if query.filters else self._unfiltered
        if query.lookup is _MATCHES:
            if shard.of_shards > 1:
                keys = [key for key in keys if shard_of(key.text, shard.of_shards) == shard.number]
            return self._best(query, keys, START, visibility)
        if query.lookup is Lookup.PHRASE:
            return self._phrase(query, visibility)
        if not keys:
            return []
        if query.lookup is Lookup.SPELLED_RIGHT:
            lo, hi = shard.segment.find(keys[0].letters)
            return [Hit(HIDDEN, 0, "", "", None)] if lo < hi else []
        if visibility.is_empty:
            return []
        edits = 1 if query.lookup is Lookup.ONE_TYPO else 2
        return self._best(query, corrections(shard, keys[0], edits), TYPO, visibility)

    def _phrase(self, query: ShardQuery, visibility: Visibility) -> list[Hit]:
        shard, phrase = self.shard, self._phrase_spelled(query.text)
        if phrase is None:
            return []
        if not is_visible(visibility.in_shard, phrase):
            return [Hit(HIDDEN, 0, "", "", None)]
        weight = shard.weight(phrase)
        for each in self.reweighed:
            for place in np.flatnonzero(each.phrases == phrase).tolist():
                weight = each.segment.weight(place)
        details = shard.details(phrase) if query.detail else None
        return [Hit(START, weight, shard.segment.text(phrase), "", details)]

    def _best(
        self, query: ShardQuery, keys: list[Key], tier: int, visibility: Visibility
    ) -> list[Hit]:
        if visibility.is_empty or not keys:
            return []
        best = borrow_collector()
        best.start(query.limit, visibility.in_place)
        _match_all(self.shard.segment, keys, tier, best)
        hits = self._hits(best, keys, query.detail, None)
        for number in range(len(self.reweighed)):
            reweighed: Reweighed = self.reweighed[number]
            best.start(query.limit, visibility.in_reweighed[number])
            _match_all(reweighed.segment, keys, tier, best)
            if best.count:
                hits = interleaved(hits, self._hits(best, keys, query.detail, reweighed))
                del hits[query.limit :]
        best.give_back()
        return hits

    def _hits(
        self, best: Collector, keys: list[Key], detail: bool, reweighed: Reweighed | None
    ) -> list[Hit]:
        segment = self.shard.segment if reweighed is None else reweighed.segment
        for place in range(best.count):
            segment.fetch(best.phrase_at(place))
        hits: list[Hit] = []
        for place in range(best.count):
            phrase, tier = best.phrase_at(place), best.tier_at(place)
            text, weight = segment.text(phrase), segment.weight(phrase)
            if reweighed is not None:
                phrase, tier = reweighed.phrases[phrase], tier + reweighed.tier
            key: Key = keys[best.key_at(place)]
            details = self.shard.details(phrase) if detail else None
            hits.append(Hit(tier, weight, text, key.text, details))
        return hits

    def _visible_with(self, conditions: tuple[str, ...]) -> Visibility:
        shard = self.shard
        visibility: Visibility | None = self._filtered.get(conditions)
        if visibility is None:
            size = max(bitmaps.size_for(shard.phrases), 1 << 15) * (2 if self.reweighed else 1)
            if len(self._filtered) * size * shard.of_shards >= _FILTER_BYTES:
                self._filtered.clear()
            passed = filters.passing(shard, conditions) & ~self.hiding.hidden
            visibility = Visibility(passed, self.reweighed, shard.phrases)
            self._filtered[conditions] = visibility
        return visibility


def interleaved(first: list[Hit], second: list[Hit]) -> list[Hit]:
    """Two ranked lists as one. Of two equal hits, that of the first list comes first."""
    hits: list[Hit] = []
    taken: int = 0
    for hit in first:
        while taken < len(second) and second[taken].is_before(hit):
            hits.append(second[taken])
            taken += 1
        hits.append(hit)
    return hits + second[taken:]


def _match_all(segment: Segment, keys: list[Key], tier: int, best: Collector) -> None:
    """Of two keys that match a phrase equally well, the first counts."""
    for number in range(len(keys)):
        key: Key = keys[number]
        _match(segment, key, number, tier, best)
        settled = without_pending_letters(key) if tier == START else None
        if settled is not None:
            _match(segment, settled, number, PENDING, best)


def _match(segment: Segment, key: Key, number: int, tier: int, best: Collector) -> None:
    """Takes one key through groups 1 to 3, in the order of their tiers."""
    plain = Key(key.text, []) if key.accents else None
    lo, hi = segment.find(key.letters)
    best.aim(tier, number)
    match_prefix(segment, key, lo, hi, best)
    if plain is not None:
        best.aim(tier + OTHER_ACCENTS, number)
        match_prefix(segment, plain, lo, hi, best)
    if tier != TYPO:  # a typo and another word order are not combined
        best.aim(tier, number)
        match_any_order(segment, key, best)
        if plain is not None:
            best.aim(tier + OTHER_ACCENTS, number)
            match_any_order(segment, plain, best)


def _reweighed(shard: Shard, factors: dict[str, float]) -> list[Reweighed]:
    boosted: dict[int, float] = {}
    buried: dict[int, float] = {}
    for text, factor in factors.items():
        if (phrase := shard.phrase_spelled(text)) is not None:
            (buried if factor == BURY else boosted)[phrase] = factor or 1
    return [Reweighed(shard, some, tier) for some, tier in ((boosted, 0), (buried, BURIED)) if some]
