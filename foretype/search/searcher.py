"""Answers queries from a shard that is mapped here, with the blocklist and the boosts applied."""

from functools import lru_cache
from typing import Any, final

from foretype.blocklist import Blocklist
from foretype.engine.any_order import match_any_order
from foretype.engine.collector import Collector, Match, borrow_collector
from foretype.engine.corrections import corrections, likelihood, near_words
from foretype.engine.forms import Reading, match_reading
from foretype.engine.prefix import match_prefix
from foretype.offers import Offers, Stock
from foretype.overlay import CatalogChanges
from foretype.ranking import AS_TYPED, FORM, HIDDEN, OTHER_ACCENTS, PENDING, SOLD_OUT, START, TYPO
from foretype.rules import Rules
from foretype.search import filters
from foretype.search.boosts import Boosts, Reweighed
from foretype.search.hiding import Hiding
from foretype.search.request import Hit, Lookup, ShardQuery
from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.segment import Segment
from foretype.snapshot.shard import Shard
from foretype.text.keys import Key, without_pending_letters
from foretype.text.routing import shard_of

_FILTER_BYTES = 8 << 20
_NO_HIT: Hit = Hit(HIDDEN, START, 0, "", "")
_MATCHES = Lookup.MATCHES
_TWO_TYPOS = Lookup.TWO_TYPOS


@final
class Visibility:
    """Which phrases may show, as bitmaps. An empty one hides nothing."""

    def __init__(self, visible: Bits, boosted: Bits | None, sold_out: Bits | None) -> None:
        self.sold_out: Visibility | None = None
        """The products that show only after these."""
        if sold_out is not None and (visible & sold_out).any():
            self.sold_out = Visibility(visible & sold_out, boosted, None)
            visible = visible & ~sold_out
        self.phrases: bytes = b"" if (visible == 255).all() else visible.tobytes()
        self.is_empty: bool = self.sold_out is None and not visible.any()
        self.unboosted: bytes = self.phrases if boosted is None else (visible & ~boosted).tobytes()


@final
class ShardSearcher:
    def __init__(
        self,
        shard: Shard,
        products: Shard | None,
        blocklist: Blocklist,
        rules: Rules,
        changes: CatalogChanges,
        offers: Offers,
        previous: ShardSearcher | None,
    ) -> None:
        """`products` is the product index's shard of the same number."""
        self.shard: Shard = shard
        self.products: ShardSearcher | None = None
        if products is not None:
            old: ShardSearcher | None = previous.products if previous else None
            self.products = ShardSearcher(products, None, blocklist, rules, changes, offers, old)
        self.hiding: Hiding = Hiding(
            shard,
            blocklist,
            changes,
            previous.hiding if previous else None,
            self.products.hiding if self.products else None,
        )
        is_alike = previous is not None and previous.boosts.are_those_of(rules)
        self.boosts: Boosts = previous.boosts if previous and is_alike else Boosts(shard, rules)
        self._offers: Offers | None = offers or None
        self.stock: Stock | None = None
        if shard.is_of_products:
            self.stock = Stock(shard, offers, previous.stock if previous else None)
        self._unfiltered: Visibility = self._visibility(~self.hiding.hidden)
        self._filtered: dict[tuple[str, ...], Visibility] = {}
        # The same few pins and trends are asked for again and again.
        self._phrases_spelled: Any = lru_cache(1024)(shard.phrases_spelled)

    def ask(self, query: ShardQuery) -> list[Hit]:
        shard, keys = self.shard, query.keys
        if query.of_products and not shard.is_of_products:
            return [] if self.products is None else self.products.ask(query)
        visibility = self._visible_with(query.filters) if query.filters else self._unfiltered
        if query.lookup is _MATCHES:
            if shard.of_shards > 1:
                keys = [key for key in keys if shard_of(key.text, shard.of_shards) == shard.number]
            return self._best(query, keys, AS_TYPED, visibility)
        if query.lookup is Lookup.PHRASE:
            return self._phrase(query, visibility)
        if query.lookup is Lookup.COUNT:
            count = shard.segment.count(query.text.encode())
            return [Hit(HIDDEN, START, count, "", "")] if count else []
        if query.lookup is Lookup.NEAR_WORDS or query.lookup is Lookup.FAR_WORDS:
            near = near_words(shard, query.text, 1 if query.lookup is Lookup.NEAR_WORDS else 2)
            return [Hit(HIDDEN, START, chance, word, "") for chance, word in near]
        if visibility.is_empty or not keys:
            return []
        edits = 2 if query.lookup is _TWO_TYPOS else 1
        return self._best(query, corrections(shard, keys[0], edits), TYPO, visibility)

    def _phrase(self, query: ShardQuery, visibility: Visibility) -> list[Hit]:
        shard, phrases = self.shard, self._phrases_spelled(query.text)
        shown: Visibility | None = visibility
        while shown is not None:
            for phrase in phrases:
                if shard.segment.shows(shown.phrases, phrase):
                    score = shard.weight(phrase) * self.boosts.factor_of(phrase, query.market)
                    hit = Hit(AS_TYPED, START, score, "", "")
                    hit.weight = shard.weight(phrase)
                    return [self._described(hit, phrase, query.detail)]
            shown = shown.sold_out
        return [Hit(HIDDEN, START, 0, "", "")] if phrases else []

    def _best(
        self, query: ShardQuery, keys: list[Key], tier: int, visibility: Visibility
    ) -> list[Hit]:
        if visibility.is_empty or not (keys or query.readings):
            return []
        shard, best = self.shard, borrow_collector()
        best.start(query.limit)
        self._collect(query, keys, tier, visibility, best)
        if visibility.sold_out is not None and best.count < query.limit:
            self._collect(query, keys, tier + SOLD_OUT, visibility.sold_out, best)

        matches: list[Match] = best.matches
        for place in range(best.count):
            shard.fetch(matches[place].phrase)
        hits: list[Hit] = [_NO_HIT] * best.count  # growing a list costs as much as a hit
        for place in range(best.count):
            match = matches[place]
            hit = Hit(match.tier, match.way, match.score, "", match.key)
            hit.weight = match.weight if match.weight >= 0 else shard.segment.weight(match.phrase)
            if match.way >= FORM:
                hit.key = _words_found(shard.segment, match, query.readings)
            hits[place] = self._described(hit, match.phrase, query.detail)
        best.give_back()
        return hits

    def _collect(
        self, query: ShardQuery, keys: list[Key], tier: int, visibility: Visibility, best: Collector
    ) -> None:
        shard = self.shard
        best.visible = visibility.unboosted
        if query.market and (market := shard.markets.get(query.market)) is not None:
            _match_all(market, query, keys, tier, best)
        _match_all(shard.segment, query, keys, tier, best)
        best.visible = visibility.phrases
        reweighed: Reweighed
        for reweighed in self.boosts.in_market(query.market):
            _match_all(reweighed.segment, query, keys, tier + reweighed.tier, best)

    def _described(self, hit: Hit, phrase: int, detail: bool) -> Hit:
        hit.text = self.shard.shown(phrase)
        hit.is_title = self.shard.is_title(phrase)
        if detail:
            details = self.shard.details(phrase)
            if self._offers is not None:
                details = self._offers.applied_to(details, self.shard.is_of_products)
            hit.details = details
            if self.shard.is_of_products:
                hit.product = details.id or details.url or details.brand or ""
        return hit

    def _visibility(self, visible: Bits) -> Visibility:
        sold_out = None if self.stock is None else self.stock.sold_out
        return Visibility(visible, self.boosts.phrases, sold_out)

    def _visible_with(self, conditions: tuple[str, ...]) -> Visibility:
        shard, boosted = self.shard, self.boosts.phrases
        visibility: Visibility | None = self._filtered.get(conditions)
        if visibility is None:
            size = max(bitmaps.size_for(shard.phrases), 1 << 15) * (1 if boosted is None else 2)
            size *= 1 if self._unfiltered.sold_out is None else 2
            if len(self._filtered) * size * shard.of_shards >= _FILTER_BYTES:
                self._filtered.clear()
            passed = filters.passing(shard, conditions) & ~self.hiding.hidden
            visibility = self._filtered[conditions] = self._visibility(passed)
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


def _match_all(
    segment: Segment, query: ShardQuery, keys: list[Key], tier: int, best: Collector
) -> None:
    """Of two keys that match a phrase equally well, the first counts."""
    if query.lookup is not _MATCHES:
        any_order = query.lookup is Lookup.ONE_TYPO_ANY_ORDER
        for key in keys:
            factor: float = (
                likelihood(query.keys[0].text, key.text) if query.lookup is not _TWO_TYPOS else 1.0
            )
            _match(segment, key, key.text, tier, factor, any_order, best)
        return
    for key in keys:
        _match(segment, key, key.text, tier, 1, True, best)
        if (settled := without_pending_letters(key)) is not None:
            _match(segment, settled, key.text, tier + PENDING, 1, True, best)
    for reading in query.readings:
        match_reading(segment, reading, tier, best)


def _match(
    segment: Segment,
    key: Key,
    typed: str,
    tier: int,
    factor: float,
    any_order: bool,
    best: Collector,
) -> None:
    """Takes one key through each way of matching: with its accents, and then without."""
    lo, hi = segment.find(key.letters)
    for accents in range(2 if key.accents else 1):
        wanted = Key(key.text, []) if accents == OTHER_ACCENTS else key
        best.aim(tier + accents, typed, factor)
        match_prefix(segment, wanted, lo, hi, best)
        if any_order:
            match_any_order(segment, wanted, best)


def _words_found(segment: Segment, match: Match, readings: list[Reading]) -> str:
    """The forms by which a phrase matched, to highlight. Readings come in the order of rank."""
    for reading in readings:
        if reading.way == match.way and (words := reading.found_in(segment, match.phrase)):
            return words
    return ""
