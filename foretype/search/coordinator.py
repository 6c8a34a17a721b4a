"""Puts an answer together, in order: pins, matches, trends, corrections and completions."""

from collections.abc import Iterator
from typing import final

from foretype.ranking import FACTORS, HIDDEN, PINNED, START
from foretype.search.completions import Completer
from foretype.search.editorial import Editorial
from foretype.search.fanout import Fanout, Replies
from foretype.search.filters import checked
from foretype.search.layers import Layers
from foretype.search.readings import readings_of
from foretype.search.recovery import Recovery
from foretype.search.request import Hit, Lookup, Request, Result, ShardQuery
from foretype.search.searcher import ShardSearcher, interleaved
from foretype.search.word_orders import WordOrders
from foretype.snapshot.lexicon import Lexicon
from foretype.snapshot.manifest import Manifest
from foretype.text.folding import fold
from foretype.text.keys import (
    LONGEST_KEY,
    Key,
    has_space_within,
    is_unspaced,
    query_keys,
    typed_length,
)
from foretype.text.spelling import MAX_LENGTH

LARGE = 200_000
"""With more phrases, other forms cost as much again as the words themselves. They are then looked
for only where the typed words `_leave_room`, and any order after a typo only word by word."""

_TREND_ROWS = 3
_FEW_WORDS = 2
_FEW_UNSPACED = 4
_MATCHES = Lookup.MATCHES


@final
class Coordinator:
    def __init__(
        self,
        shards: list[ShardSearcher | None],
        layers: Layers,
        tags: tuple[str, ...],
        manifest: Manifest,
        lexicon: Lexicon,
        completer: Completer | None,
    ) -> None:
        self._shards: list[ShardSearcher | None] = shards
        self._layers: Layers = layers
        self._completer: Completer | None = completer
        self._orders: WordOrders | None = completer.orders if completer else None
        self._tags: tuple[str, ...] = tags
        self._lexicon: Lexicon = lexicon
        self._is_large: bool = manifest.phrases > LARGE
        self._top: int = manifest.top
        self._market_scales: dict[str, float] = manifest.markets
        self._has_products: bool = manifest.has_products or layers.added is not None

    def search(self, request: Request, heard: Iterator[Replies] | None) -> Result:
        """`heard` is what other nodes have replied to the rounds so far."""
        text, keys, market = request.text, query_keys(request.text), request.market
        filters = checked(request.filters, self._tags) if request.filters else ()
        result = Result(keys)
        fanout = Fanout(self._shards, self._layers.added, result, heard)
        if request.limit is not None:
            limit = max(1, min(request.limit, self._top))
            query = ShardQuery(_MATCHES, text, keys, limit, filters, request.detail, market)
            result.suggestions = self._answer(query, fanout)
            if request.detail:
                self._layers.editorial(market).redirect(result.suggestions)
                self._layers.censor(result.suggestions)
            if self._orders is not None and keys:
                result.suggestions = self._orders.as_typed(result.suggestions, keys[0])
        if request.products is not None and request.products > 0 and self._has_products:
            limit = min(request.products, self._top)
            query = ShardQuery(_MATCHES, text, keys, limit, filters, True, market, True)
            result.products = self._answer(query, fanout)
            self._layers.censor(result.products)
        return result

    def _answer(self, query: ShardQuery, fanout: Fanout) -> list[Hit]:
        editorial = self._layers.editorial(query.market)
        hits: list[Hit] = []
        if query.keys:
            hits = self._found(query, editorial, fanout)
            pins = editorial.pinned(query.keys)
        else:
            is_empty = len(query.text) <= MAX_LENGTH and not typed_length(query.text.strip())
            pins = editorial.empty if is_empty else []
        if not pins:
            return hits
        key = query.keys[0].text if query.keys else ""
        pinned = [Hit(PINNED, START, 0, text, key) for text in pins]
        return fanout.distinct(self._as_published(pinned, query, fanout) + hits, query.limit)

    def _found(self, query: ShardQuery, editorial: Editorial, fanout: Fanout) -> list[Hit]:
        """Matches and completions. Where there is no match, what the text may have meant."""
        key: Key = query.keys[0]
        forms_wait = self._is_large and not query.of_products
        if forms_wait and editorial.has_synonyms:
            forms_wait = not editorial.synonyms(key)
        if not forms_wait:
            query.readings = readings_of(query.text, key, self._lexicon, editorial)
        hits: list[Hit] = self._exact(query, fanout)
        if forms_wait and _leave_room(hits, key, query.limit):
            query.readings = readings_of(query.text, key, self._lexicon, editorial)
            hits = fanout.with_readings(hits, query.readings, query)
        if len(key.text) > LONGEST_KEY:
            return hits
        has_matches = len(hits) > 0
        recovery: Recovery | None = None
        is_short = len(hits) < min(self._layers.typos_below, query.limit)
        if is_short or not has_matches:
            fanout.result.tried_typos = True
            recovery = Recovery(query, fanout, self._lexicon)
            if is_short:
                hits = recovery.with_corrections(hits, not self._is_large)
            if not has_matches and len(hits) < query.limit:
                hits = recovery.with_other_keyboards(hits, editorial)
        found = hits
        if self._completer is not None and not query.of_products:
            hits = self._completer.added_to(found, query)
            fanout.result.has_completions = hits is not found
        if recovery is not None and not found and len(hits) < query.limit:
            hits = recovery.with_a_word_less(hits)
        return hits

    def _exact(self, query: ShardQuery, fanout: Fanout) -> list[Hit]:
        """The matches of the text and of its readings, in the snapshot and in the overlays."""
        layers = self._layers
        hits = fanout.added_to([], query)
        # A trend has no tags, so nothing says that a filter would let it pass.
        if layers.trending is None or query.filters or query.of_products:
            return hits
        trends: list[Hit] = layers.trending.ask(query)[:_TREND_ROWS]
        scale: float = self._market_scales.get(query.market, 1)
        for trend in trends:
            trend.score *= scale
        if len(hits) == query.limit:
            last: Hit = hits[-1]
            trends = [trend for trend in trends if not last.is_before(trend)]
        if not trends:
            return hits
        for published in self._as_published(trends, query, fanout):
            hits = interleaved(hits, [published])
        return fanout.distinct(hits, query.limit)

    def _as_published(self, hits: list[Hit], query: ShardQuery, fanout: Fanout) -> list[Hit]:
        """Gives each hit the spelling and details of the phrase it names, unless that is hidden.

        Text that no snapshot has is shown too, unless it names a removed product, but has no tags
        with which to pass a filter.
        """
        layers, is_sharded = self._layers, len(self._shards) > 1
        queries = [
            (
                fanout.shard_of(fold(hit.text)) if is_sharded else 0,
                query.changed(Lookup.PHRASE, hit.text, []),
            )
            for hit in hits
        ]
        replies = fanout.ask(queries)
        shown: list[Hit] = []
        for number in range(len(hits)):
            named: Hit = hits[number]
            found: list[Hit] = replies[number]
            if layers.added is not None and (not found or found[0].tier == HIDDEN):
                found = layers.added.ask(queries[number][1]) or found
            if not found:
                if not (query.filters or query.of_products or named.text in layers.withdrawn):
                    shown.append(named)
            elif found[0].tier != HIDDEN:
                stored: Hit = found[0]
                stored.score = max(named.score, stored.score * FACTORS[named.way])
                stored.tier, stored.way, stored.key = named.tier, named.way, named.key
                shown.append(stored)
        return shown


def _leave_room(hits: list[Hit], key: Key, limit: int) -> bool:
    """Whether other forms are worth looking for. Beside a long phrase they add little."""
    starts: int = 0
    for hit in hits:
        starts += hit.way == START
    if starts == 0 or starts == limit:
        return starts == 0
    if is_unspaced(key.text):
        return len(hits) < limit and len(key.text) <= _FEW_UNSPACED
    if has_space_within(key):
        return len(hits) < limit and key.text.rstrip(" ").count(" ") < _FEW_WORDS
    return True
