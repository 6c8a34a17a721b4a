"""Asks the shards that own a query, and merges their hits.

It does no I/O. Where a shard is on another node, it stops with `ShardsNeeded`, and the search is
run again with the replies. So the same code serves one machine and a cluster.
"""

from collections.abc import Iterator
from typing import final

from foretype.engine.forms import Reading
from foretype.errors import ForetypeError
from foretype.search.request import Hit, Lookup, Result, ShardQuery
from foretype.search.searcher import ShardSearcher, interleaved
from foretype.text.routing import shard_of
from foretype.text.spelling import identity_of

Round = list[tuple[int, ShardQuery]]
"""Queries that can be asked at once, each with the number of its shard."""
Replies = list[list[Hit]]
"""The hits for each query of a round. A shard that cannot be reached has none."""

_MATCHES = Lookup.MATCHES


class ShardsNeeded(ForetypeError):  # noqa: N818  (to a node, it is no error)
    def __init__(self, queries: Round) -> None:
        super().__init__("this search needs a shard that is not open here")
        self.queries = queries


@final
class Fanout:
    """The rounds of one search."""

    def __init__(
        self,
        shards: list[ShardSearcher | None],
        added: ShardSearcher | None,
        result: Result,
        heard: Iterator[Replies] | None,
    ) -> None:
        """With `heard`, every round is answered from there, and none by the shards at hand."""
        self.result: Result = result
        self._shards: list[ShardSearcher | None] = shards
        self._added: ShardSearcher | None = added
        """The products that were added since the build, which every node holds."""
        self._heard: Iterator[Replies] | None = heard
        is_alone = len(shards) == 1 and added is None and heard is None
        self._only: ShardSearcher | None = shards[0] if is_alone else None
        """The one that has every phrase, and so takes no round."""

    def added_to(self, hits: list[Hit], query: ShardQuery) -> list[Hit]:
        """The best of the hits and of what the query finds."""
        more: list[Hit]
        if self._only is not None:
            more = self._only.ask(query)
            return self.merged(hits, more, query.limit) if hits else more
        replies = self.ask([(shard, query) for shard in self._owners(query)])
        if self._added is not None:
            replies = [*replies, self._added.ask(query)]
        may_repeat = False
        for more in replies:
            if hits and more:
                hits, may_repeat = interleaved(hits, more), True
            elif more:
                hits = more
        return self.distinct(hits, query.limit) if may_repeat else hits

    def with_readings(
        self, hits: list[Hit], readings: list[Reading], query: ShardQuery
    ) -> list[Hit]:
        if not readings:
            return hits
        asked = query.changed(_MATCHES, "", [])
        asked.readings = readings
        return self.added_to(hits, asked)

    def ask_each(self, queries: list[ShardQuery]) -> Replies:
        """One round. Each query's hits come as one ranked list, in which a phrase may repeat."""
        if not queries:
            return []
        owners = [self._owners(query) for query in queries]
        asked = [(shard, queries[at]) for at in range(len(queries)) for shard in owners[at]]
        replies = iter(self.ask(asked))
        found: Replies = []
        for at in range(len(queries)):
            hits: list[Hit] = []
            for _ in owners[at]:
                hits = interleaved(hits, next(replies))
            if self._added is not None:
                hits = interleaved(hits, self._added.ask(queries[at]))
            found.append(hits)
        return found

    def ask(self, queries: Round) -> Replies:
        """One round, of the snapshot alone."""
        if self._heard is not None:
            if (replied := next(self._heard, None)) is None:
                raise ShardsNeeded(queries)
            # Copies, as later steps change hits, and the search may be run again.
            return [[hit.copy() for hit in hits] for hits in replied]
        replies: Replies = []
        for number, query in queries:
            searcher: ShardSearcher | None = self._shards[number]
            if searcher is None:
                raise ShardsNeeded(queries)
            replies.append(searcher.ask(query))
        return replies

    def shard_of(self, key: str) -> int:
        return shard_of(key, len(self._shards))

    def merged(self, hits: list[Hit], more: list[Hit], limit: int) -> list[Hit]:
        """The best of two ranked lists, each phrase once."""
        return self.distinct(interleaved(hits, more), limit) if more else hits

    def distinct(self, hits: list[Hit], limit: int) -> list[Hit]:
        """The first hit of each phrase, as an overlay may spell one of the snapshot in its own way.

        Of two that are as good, one by the typed text wins, and then that by the first key.
        """
        result = self.result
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

    def _owners(self, query: ShardQuery) -> list[int]:
        shards = len(self._shards)
        if shards == 1:
            return [0]
        if query.lookup is Lookup.COUNT:
            return [shard_of(query.text, shards)]
        if query.lookup is not _MATCHES:
            return [*range(shards)]  # the first letter may be the wrong one
        owners = {shard_of(key.text, shards) for key in query.keys}
        for reading in query.readings:
            owners |= reading.owners(shards)
        return sorted(owners)
