"""Runs lookups over this node's shard and the others', without mixing versions.

Nodes do not swap at the same instant. So each keeps its previous version for a while, to answer
a node that is behind, and to fall back on when it is itself ahead.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from time import monotonic
from typing import Self

from xxhash import xxh3_64_intdigest

from foretype.errors import FilterError
from foretype.index import Index
from foretype.matching.filters import checked
from foretype.matching.plan import Asks, Plan, Ranking
from foretype.matching.questions import WHOLE_PHRASE, Hit
from foretype.snapshot.layout import PRODUCT_TAG
from foretype_node.bodies import plans_for
from foretype_node.cluster.messages import Ask, ShardReply
from foretype_node.cluster.peers import Peers
from foretype_node.query import Query

PREVIOUS_VERSION_SECONDS = 120


class Edition:
    """An Index, and a hash of all that its shards' hits depend on. Trends are no part of that."""

    def __init__(self, index: Index, earlier: Self | None) -> None:
        self.index = index
        blocklist, changes = index.blocklist, index.changes
        # Hashing a long list is slow, and new trends make a new Edition every few seconds.
        self._blocked: int
        self._removed: int
        if earlier and earlier.index.blocklist is blocklist:
            self._blocked = earlier._blocked
        else:
            self._blocked = _hash_of(chain(blocklist.terms, blocklist.allowed))
        if earlier and earlier.index.changes is changes:
            self._removed = earlier._removed
        else:
            removed = ((each, changes.names.get(each)) for each in changes.removed_ids)
            self._removed = _hash_of(chain(removed, changes.removed_texts))
        self.hash = _hash_of([(index.version, index.rules, self._blocked, self._removed)])

    def without_hidden(self, ranking: Ranking) -> Ranking:
        """For hits that were found under another edition, which may hide less."""
        index, hits = self.index, ranking.hits
        blocked = index.blocklist.hides_all([hit.text for hit in hits])
        allowed = [
            hit
            for hit, is_blocked in zip(hits, blocked, strict=True)
            if not is_blocked and not index.changes.removes(hit.text, hit.details)
        ]
        return ranking._replace(hits=allowed)


def _hash_of(parts: Iterable[object]) -> int:
    """A sum, because sets come in another order in each process."""
    return sum(xxh3_64_intdigest(repr(part).encode()) for part in parts) % 2**64


@dataclass
class Found:
    version: str = ""
    rankings: list[Ranking] = field(default_factory=list)
    missing: set[int] = field(default_factory=set)
    """Shards that did not answer, or not from this version."""
    in_step: bool = True
    """Every hit came from the edition that this node serves."""
    asked_others: bool = False


class Forwarder:
    def __init__(self, index: Index, peers: Peers, earlier: "Forwarder | None") -> None:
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

    async def run(self, query: Query, plans: list[Plan]) -> Found:
        """Where a shard lags, this falls back on its version and hides what it does not yet."""
        found = await self._run_on(self._current, plans)
        if found.in_step:
            return found
        if found.missing and (previous := self._previous):
            with suppress(FilterError):  # a tag that is new in this version
                again = await self._run_on(previous, plans_for(query, previous.index))
                if len(again.missing) < len(found.missing):
                    found = again
        index, suggestions = self._current.index, found.rankings[0].hits
        if not query.detail and any(index.changes.removes(hit.text, None) for hit in suggestions):
            # Only its details tell a removed product from a brand or another product of its name.
            detailed = replace(query, detail=True)
            return await self.run(detailed, plans_for(detailed, index))
        found.rankings = [*map(self._current.without_hidden, found.rankings)]
        return found

    def tell(self, request: bytes) -> bytes | None:
        """Answers another node, from this node's own shard alone."""
        ask, edition = Ask.from_bytes(request), self._current
        if self._previous and self._previous.index.version == ask.version:
            edition = self._previous  # the asker has not swapped yet
        index = edition.index
        manifest, question = index.snapshot.manifest, ask.question
        if ask.shard_count != len(manifest.shards) or ask.shard not in index.snapshot.shards:
            return None
        if not WHOLE_PHRASE <= question.edits <= 2 or question.limit < 1:
            return None
        if conditions := [each for each in question.filters if each != PRODUCT_TAG]:
            try:
                checked(conditions, index.tags)
            except FilterError:
                return None
        question = question._replace(limit=min(question.limit, manifest.top))
        return ShardReply(index.version, edition.hash, index.ask(ask.shard, question)).to_bytes()

    async def _run_on(self, edition: Edition, plans: list[Plan]) -> Found:
        found = Found(in_step=edition is self._current)
        for steps in plans:
            try:
                asks = next(steps)
                while True:
                    asks = steps.send(await self._gather(edition, asks, found))
            except StopIteration as finished:
                found.rankings.append(finished.value)
        found.version = found.version or edition.index.version
        return found

    async def _gather(self, edition: Edition, asks: Asks, found: Found) -> list[list[Hit]]:
        index = edition.index
        shard_count = len(index.snapshot.manifest.shards)
        # The other nodes get their questions first, and work while this one does.
        remote = {
            number: self._peers.ask(
                shard, Ask(index.version, shard, shard_count, question).to_bytes()
            )
            for number, (shard, question) in enumerate(asks)
            if shard not in index.snapshot.shards and shard not in found.missing
        }
        found.asked_others |= bool(remote)
        replies: dict[int, ShardReply | None] = {
            number: ShardReply(index.version, edition.hash, index.ask(shard, question))
            for number, (shard, question) in enumerate(asks)
            if shard in index.snapshot.shards
        }
        for number, reply in remote.items():
            data = await reply
            replies[number] = None if data is None else ShardReply.from_bytes(data)
        return [self._accept(shard, replies.get(n), found) for n, (shard, _) in enumerate(asks)]

    def _accept(self, shard: int, told: ShardReply | None, found: Found) -> list[Hit]:
        """The first shard to be heard sets the answer's version."""
        if told:
            found.version = found.version or told.version
            found.in_step &= told.edition == self._current.hash
        if not told or told.version != found.version:
            found.missing.add(shard)
            return []
        return told.hits
