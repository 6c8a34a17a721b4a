"""All that is laid over the shards' answers: the editor's rules, new products and trends.

Every node holds these whole, so the coordinator asks no other node about them.
"""

from itertools import compress
from typing import final

from foretype.blocklist import Blocklist
from foretype.offers import Offers
from foretype.overlay import CatalogChanges, Trends
from foretype.rules import Rules
from foretype.search.editorial import Editorial
from foretype.search.request import Hit
from foretype.search.searcher import ShardSearcher
from foretype.snapshot.reader import Snapshot

_NO_CHANGES = CatalogChanges()


@final
class Layers:
    def __init__(
        self,
        blocklist: Blocklist,
        rules: Rules,
        trends: Trends | None,
        changes: CatalogChanges,
        offers: Offers,
        previous: Layers | None,
    ) -> None:
        self.blocklist: Blocklist = blocklist
        self.rules: Rules = rules
        self.trends: Trends | None = trends
        self.changes: CatalogChanges = changes
        self.offers: Offers = offers
        self.typos_below: int = rules.typos_below
        same = previous if previous and self.is_edited_like(previous) else None
        self.editorials: dict[str, Editorial] = same.editorials if same else {}
        """By market, for those that the rules name. That of "" is for all others."""
        if not same:
            for market, own in rules.by_market().items():
                self.editorials[market] = Editorial(own, blocklist)
        self._overall: Editorial = self.editorials[""]
        self.pinned: list[str] = [t for each in self.editorials.values() for t in each.all_pinned()]
        """The texts that may show without matching what was typed."""
        pinned = self.pinned
        is_gone = changes.removed_names.hold_all(pinned) if pinned else ()
        self.withdrawn: set[str] = {*compress(pinned, is_gone)}
        """Pins that name a product that is gone."""
        self.added: ShardSearcher | None = None
        if changes.added:
            old = same.added if same and same.changes.added is changes.added else None
            self.added = self._searcher_of(changes.added, _NO_CHANGES, old)
        self.trending: ShardSearcher | None = None
        if trends:
            self.trending = self._searcher_of(trends.snapshot, changes, None)

    def editorial(self, market: str) -> Editorial:
        return self.editorials.get(market, self._overall) if market else self._overall

    def censor(self, hits: list[Hit]) -> None:
        """Takes blocked terms out of the details of hits that may themselves be shown."""
        if self.blocklist.term_count:
            for hit in hits:
                if hit.details is not None:
                    hit.details = self.blocklist.censored(hit.details)

    def is_edited_like(self, other: Layers) -> bool:
        """Whether both have the same blocklist and rules."""
        # Comparing two long lists takes milliseconds, and they are mostly one object.
        same_list = self.blocklist is other.blocklist or self.blocklist == other.blocklist
        return same_list and self.rules == other.rules

    def _searcher_of(
        self, overlay: Snapshot, changes: CatalogChanges, old: ShardSearcher | None
    ) -> ShardSearcher:
        """An overlay is under the same blocklist and rules as the live version."""
        shard, products = overlay.shards[0], overlay.products.get(0)
        return ShardSearcher(shard, products, self.blocklist, self.rules, changes, self.offers, old)
