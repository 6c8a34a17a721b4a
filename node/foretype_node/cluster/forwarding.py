"""Runs lookups over this node's shard and the others', without mixing versions.

Nodes do not swap at the same instant. So each keeps its previous version for a while, to answer
a node that is behind, and to fall back on when it is itself ahead.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, starmap
from time import monotonic
from typing import Self

from xxhash import xxh3_64_intdigest

from foretype.errors import FilterError
from foretype.index import Index
from foretype.search.fanout import Replies, Round, ShardsNeeded
from foretype.search.filters import checked
from foretype.search.request import Hit, Request, Result, ShardQuery
from foretype.search.searcher import ShardSearcher
from foretype.snapshot.shard import Details
from foretype_node.cluster.messages import ProductsByTitle, ShardReply, ShardRequest
from foretype_node.cluster.peers import Peers

PREVIOUS_VERSION_SECONDS = 120
MOST_PRODUCTS = 50
"""A title is taken to be hidden if so many of its products are."""


class Edition:
    """An Index, and a hash of all that its shards' hits depend on. Trends are no part of that."""

    def __init__(self, index: Index, earlier: Self | None) -> None:
        self.index = index
        changes = index.changes
        # Hashing many removals is slow, and new trends make a new Edition every few seconds.
        self._removed: int
        if earlier and earlier.index.changes is changes:
            self._removed = earlier._removed
        else:
            removed = ((each, changes.names.get(each)) for each in changes.removed_ids)
            self._removed = _hash_of(chain(removed, changes.removed_texts))
        self.hiding = _hash_of([(index.blocklist.checksum, self._removed)])
        overlays = self._removed, index.offers.serials
        self.hash = _hash_of([(index.version, index.rules, index.blocklist.checksum, overlays)])

    def reply(self, shard: int, query: ShardQuery, hiding: int) -> ShardReply:
        """A shard's answer to a node that goes by `hiding`."""
        index = self.index
        hits, by_title = index.ask(shard, query), {}
        if hiding != self.hiding and not query.of_products:
            searcher = next(each for each in index.searchers() if each.shard.number == shard)
            by_title = _products_by_title(searcher, hits)
        return ShardReply(index.version, self.hash, hits, by_title)

    def without_hidden(self, hits: list[Hit], by_title: ProductsByTitle) -> list[Hit]:
        """Screens hits that were found under another edition, which may hide less."""
        self.index.layers.censor(hits)
        return [
            hit
            for hit in hits
            if self._shows(hit.text, hit.details)
            and (not by_title.get(hit.text) or any(starmap(self._shows, by_title[hit.text])))
        ]

    def _shows(self, text: str, details: Details | None) -> bool:
        brand = details.brand if details else None
        [is_blocked] = self.index.blocklist.hides_products([text], [brand])
        return not is_blocked and not self.index.changes.removes(text, details)


def _products_by_title(searcher: ShardSearcher | None, hits: list[Hit]) -> ProductsByTitle:
    if searcher is None or searcher.products is None:
        return {}
    find = searcher.products.hiding.products_behind
    return {hit.text: find(searcher.shard, hit.text, MOST_PRODUCTS) for hit in hits if hit.is_title}


def _hash_of(parts: Iterable[object]) -> int:
    """Hashes parts in any order, since sets come in another order in each process."""
    return sum(xxh3_64_intdigest(repr(part).encode()) for part in parts) % 2**64


@dataclass
class Found:
    """A result, and where it came from."""

    version: str = ""
    result: Result = field(default_factory=lambda: Result([]))
    missing: set[int] = field(default_factory=set)
    """Shards that did not answer, or not from this version."""
    in_step: bool = True
    """Every hit came from the edition that this node serves."""
    asked_others: bool = False
    by_title: ProductsByTitle = field(default_factory=dict)


class Forwarder:
    def __init__(self, index: Index, peers: Peers, earlier: Forwarder | None) -> None:
        self._peers = peers
        self._current: Edition = Edition(index, earlier._current if earlier else None)
        self._previous: Edition | None = None
        self._previous_until = monotonic() + PREVIOUS_VERSION_SECONDS
        if earlier and earlier._current.index.version != index.version:
            self._previous = earlier._current
        elif earlier:
            self._previous, self._previous_until = earlier._previous, earlier._previous_until

    def drop_expired_version(self) -> None:
        if monotonic() > self._previous_until:
            self._previous = None

    async def search(self, request: Request) -> Found:
        """Searches all shards. Where one lags, that version answers, less what is now hidden."""
        found = await self._search_on(self._current, request)
        if found.in_step:
            return found
        if found.missing and (previous := self._previous):
            with suppress(FilterError):  # a tag that is new in this version
                again = await self._search_on(previous, request)
                if len(again.missing) < len(found.missing):
                    found = again
                    added = _products_by_title(
                        previous.index.layers.added, found.result.suggestions
                    )
                    found.by_title = added | found.by_title
        result, removes = found.result, self._current.index.changes.removes
        if not request.detail and any(removes(hit.text, None) for hit in result.suggestions):
            # Only its details tell a removed product from a brand or another product of its name.
            detailed = Request(
                request.text, request.limit, request.filters, True, request.products, request.market
            )
            return await self.search(detailed)
        result.suggestions = self._current.without_hidden(result.suggestions, found.by_title)
        result.products = self._current.without_hidden(result.products, {})
        return found

    def answer_peer(self, data: bytes) -> bytes | None:
        """Answers another node, from this node's own shard alone."""
        asked, edition = ShardRequest.from_bytes(data), self._current
        if self._previous and self._previous.index.version == asked.version:
            edition = self._previous  # the asker has not swapped yet
        index, query = edition.index, asked.query
        manifest = index.snapshot.manifest
        if asked.shard_count != len(manifest.shards) or asked.shard not in index.snapshot.shards:
            return None
        try:
            checked(query.filters, index.tags)
        except FilterError:
            return None
        query.limit = max(1, min(query.limit, manifest.top))
        return edition.reply(asked.shard, query, asked.hiding).to_bytes()

    async def _search_on(self, edition: Edition, request: Request) -> Found:
        found = Found(in_step=edition is self._current)
        heard: list[Replies] = []
        while True:
            try:
                found.result = edition.index.search(request, heard)
            except ShardsNeeded as needed:
                queries = needed.queries
            else:
                found.version = found.version or edition.index.version
                return found
            heard.append(await self._gather(edition, queries, found))

    async def _gather(self, edition: Edition, queries: Round, found: Found) -> Replies:
        index, hiding = edition.index, self._current.hiding
        shard_count = len(index.snapshot.manifest.shards)
        # The other nodes get their queries first, and work while this one does.
        remote = {
            number: self._peers.ask(
                shard, ShardRequest(index.version, shard, shard_count, query, hiding).to_bytes()
            )
            for number, (shard, query) in enumerate(queries)
            if shard not in index.snapshot.shards and shard not in found.missing
        }
        found.asked_others |= bool(remote)
        replies: dict[int, ShardReply | None] = {
            number: edition.reply(shard, query, hiding)
            for number, (shard, query) in enumerate(queries)
            if shard in index.snapshot.shards
        }
        for number, reply in remote.items():
            data = await reply
            replies[number] = None if data is None else ShardReply.from_bytes(data)
        return [self._accept(shard, replies.get(n), found) for n, (shard, _) in enumerate(queries)]

    def _accept(self, shard: int, reply: ShardReply | None, found: Found) -> list[Hit]:
        """Returns a shard's hits, if they are of the answer's version: that of the first reply."""
        if reply:
            found.version = found.version or reply.version
            found.in_step &= reply.edition == self._current.hash
        if not reply or reply.version != found.version:
            found.missing.add(shard)
            return []
        found.by_title |= reply.products
        return reply.hits
