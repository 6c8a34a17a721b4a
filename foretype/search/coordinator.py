"""What to ask which shards, and how their hits become one answer.

It does no I/O. Where a shard is on another node, it stops with `ShardsNeeded`, and is run again
with the replies. So the same code serves shards that are mapped here and shards that are not.
"""

from collections.abc import Iterator
from typing import final

from foretype.engine.corrections import allowed_edits
from foretype.errors import ForetypeError
from foretype.ranking import FACTORS, HIDDEN, PINNED, START
from foretype.search.completions import Completer
from foretype.search.filters import checked
from foretype.search.layers import Layers
from foretype.search.request import Hit, Lookup, Request, Result, ShardQuery
from foretype.search.searcher import ShardSearcher, interleaved
from foretype.snapshot.manifest import Manifest
from foretype.text.folding import fold
from foretype.text.keys import Key, query_keys, typed_length
from foretype.text.routing import shard_of
from foretype.text.spelling import MAX_LENGTH, identity_of

Round = list[tuple[int, ShardQuery]]
"""Queries that can be asked at once, each with the number of its shard."""
Replies = list[list[Hit]]
"""The hits for each query of a round. A shard that cannot be reached has none."""

_TREND_ROWS = 3
_MATCHES = Lookup.MATCHES


class ShardsNeeded(ForetypeError):  # noqa: N818  (to a node, it is no error)
    def __init__(self, queries: Round) -> None:
        super().__init__("this search needs a shard that is not open here")
        self.queries = queries


@final
class Coordinator:
    def __init__(
        self,
        shards: list[ShardSearcher | None],
        layers: Layers,
        tags: tuple[str, ...],
        manifest: Manifest,
        completer: Completer | None,
    ) -> None:
        self._shards: list[ShardSearcher | None] = shards
        self._layers: Layers = layers
        self._completer: Completer | None = completer
        self._tags: tuple[str, ...] = tags
        self._top: int = manifest.top
        self._market_scales: dict[str, float] = manifest.markets
        self._has_products: bool = manifest.has_products or layers.added is not None

    def search(self, request: Request, heard: Iterator[Replies] | None) -> Result:
        """With `heard`, every round is answered from there, and none by the shards at hand."""
        text, keys, market = request.text, query_keys(request.text), request.market
        filters = checked(request.filters, self._tags) if request.filters else ()
        result = Result(keys)
        if request.limit is not None:
            limit = max(1, min(request.limit, self._top))
            query = ShardQuery(_MATCHES, text, keys, limit, filters, request.detail, market)
            result.suggestions = self._answer(query, result, heard)
            if request.detail:
                self._layers.editorial(market).redirect(result.suggestions)
        if request.products is not None and request.products > 0 and self._has_products:
            limit = min(request.products, self._top)
            query = ShardQuery(_MATCHES, text, keys, limit, filters, True, market, True)
            result.products = self._answer(query, result, heard)
        return result

    def _answer(
        self, query: ShardQuery, result: Result, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        editorial = self._layers.editorial(query.market)
        hits: list[Hit] = []
        if query.keys:
            hits = self._exact(query, result, heard)
            if len(hits) < min(self._layers.typos_below, query.limit):
                result.tried_typos = True
                hits = self._with_typos(hits, query, result, heard)
            if self._completer is not None and not query.of_products:
                found, hits = hits, self._completer.added_to(hits, query)
                result.has_completions = hits is not found
            pins = editorial.pinned(query.keys)
        else:
            is_empty = len(query.text) <= MAX_LENGTH and not typed_length(query.text.strip())
            pins = editorial.empty if is_empty else []
        if not pins:
            return hits
        key = query.keys[0].text if query.keys else ""
        pinned = [Hit(PINNED, START, 0, text, key) for text in pins]
        return _distinct(self._as_published(pinned, query, heard) + hits, query.limit, result)

    def _exact(
        self, query: ShardQuery, result: Result, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        """The matches of the text and of its synonyms, in the snapshot and in the overlays."""
        layers = self._layers
        readings: list[ShardQuery] = [query]
        for text in layers.editorial(query.market).rewrites(query.keys):
            readings.append(query.changed(_MATCHES, text, query_keys(text)))
        queries = [(shard, each) for each in readings for shard in self._owners(each.keys)]
        replies = self._ask(queries, heard)
        if layers.added is not None:
            replies = replies + [layers.added.ask(each) for each in readings]
        hits = _merged(replies, query.limit, result)
        # A trend has no tags, so nothing says that a filter would let it pass.
        if layers.trending is None or query.filters or query.of_products:
            return hits
        replies = [layers.trending.ask(each) for each in readings]
        trends: list[Hit] = _merged(replies, _TREND_ROWS, result)
        scale: float = self._market_scales.get(query.market, 1)
        for trend in trends:
            trend.score *= scale
        if len(hits) == query.limit:
            last: Hit = hits[-1]
            trends = [trend for trend in trends if not last.is_before(trend)]
        if not trends:
            return hits
        published = [[each] for each in self._as_published(trends, query, heard)]
        return _merged([hits, *published], query.limit, result)

    def _with_typos(
        self, exact: list[Hit], query: ShardQuery, result: Result, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        hits, text, keys = exact, query.text, query.keys
        for edits in range(1, allowed_edits(typed_length(text), keys[0].text) + 1):
            if edits == 2:
                # Text that only a block or a filter keeps from matching has no two typos.
                owner = shard_of(keys[0].text, len(self._shards))
                if self._ask([(owner, query.changed(Lookup.SPELLED_RIGHT, text, keys))], heard)[0]:
                    break
            mistyped = query.changed(
                Lookup.ONE_TYPO if edits == 1 else Lookup.TWO_TYPOS, text, keys
            )
            # The first letter may be the wrong one, so any shard may have the correction.
            queries = [(shard, mistyped) for shard in range(len(self._shards))]
            replies = [hits, *self._ask(queries, heard)]
            if self._layers.added is not None:
                replies.append(self._layers.added.ask(mistyped))
            hits = _merged(replies, query.limit, result)
            if len(hits) > len(exact):
                break
        return hits

    def _as_published(
        self, hits: list[Hit], query: ShardQuery, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        """Gives each hit the spelling and details of the phrase it names, unless that is hidden.

        Text that no snapshot has is shown too, unless it names a removed product, but has no tags
        with which to pass a filter.
        """
        layers, shards = self._layers, len(self._shards)
        queries = [
            (
                shard_of(fold(hit.text), shards) if shards > 1 else 0,
                query.changed(Lookup.PHRASE, hit.text, []),
            )
            for hit in hits
        ]
        replies = self._ask(queries, heard)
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

    def _ask(self, queries: Round, heard: Iterator[Replies] | None) -> Replies:
        if heard is not None:
            if (told := next(heard, None)) is None:
                raise ShardsNeeded(queries)
            return told
        replies: Replies = []
        for number, query in queries:
            searcher: ShardSearcher | None = self._shards[number]
            if searcher is None:
                raise ShardsNeeded(queries)
            replies.append(searcher.ask(query))
        return replies

    def _owners(self, keys: list[Key]) -> list[int]:
        shards = len(self._shards)
        return [0] if shards == 1 else sorted({shard_of(key.text, shards) for key in keys})


def _merged(replies: list[list[Hit]], limit: int, result: Result) -> list[Hit]:
    hits: list[Hit] = []
    may_repeat = False
    more: list[Hit]
    for more in replies:
        if hits and more:
            hits, may_repeat = interleaved(hits, more), True
        elif more:
            hits = more
    if may_repeat:
        return _distinct(hits, limit, result)
    return hits if len(hits) <= limit else hits[:limit]


def _distinct(hits: list[Hit], limit: int, result: Result) -> list[Hit]:
    """The first hit of each phrase, as an overlay may spell one of the snapshot in its own way.

    Of two that are as good, one by the typed text wins, and then that by the first key.
    """
    kept: list[Hit] = []
    seen: set[str] = set()
    for hit in hits:
        last: Hit | None = kept[-1] if kept else None
        if last is not None and last.text == hit.text and not last.is_before(hit):
            if (result.was_typed(last.key), hit.key) < (result.was_typed(hit.key), last.key):
                kept[-1] = hit
        elif len(kept) == limit:
            break
        elif (identity := identity_of(hit.text) + hit.product) not in seen:
            seen.add(identity)
            kept.append(hit)
    return kept
