"""All that is laid over the shards' answers: the editor's rules, new products and trends.

Every node holds these whole, so the coordinator asks no other node about them.
"""

import math
from collections.abc import Callable, Sequence
from itertools import chain, compress
from typing import Self

from foretype.blocklist import Blocklist
from foretype.matching.beginnings import Beginnings
from foretype.matching.editorial import Editorial
from foretype.matching.hiding import Hiding
from foretype.matching.local import LocalShard
from foretype.overlay import CatalogChanges, Row, Trends
from foretype.rules import Rules
from foretype.snapshot.reader import Snapshot
from foretype.text.keys import Key, read
from foretype.text.spelling import identity_all


class Overlay(LocalShard):
    """A small snapshot under the same blocklist and rules as the live version."""

    def __init__(
        self, snapshot: Snapshot, blocklist: Blocklist, rules: Rules, changes: CatalogChanges
    ) -> None:
        shard = snapshot.shards[0]
        super().__init__(shard, Hiding(shard, blocklist, changes, None), rules.factors)
        self.beginnings = Beginnings(shard.texts(range(shard.phrases)))
        self.may_match = self.beginnings.may_match


class Layers:
    def __init__(
        self,
        blocklist: Blocklist,
        rules: Rules,
        trends: Trends | None,
        changes: CatalogChanges,
        previous: Self | None,
    ) -> None:
        self.rules = rules
        self._blocklist = blocklist
        self._trends = trends
        self._changes = changes
        same = previous if previous and self.is_edited_like(previous) else None
        self.editorial: Editorial = same.editorial if same else Editorial(rules, blocklist)
        pinned = self.editorial.all_pinned()
        self.withdrawn = {
            *compress(pinned, changes.removed_names.hold_all(pinned) if pinned else ())
        }
        """Pins that name a product that is gone."""
        self.added: Overlay | None = None
        if same and same._changes.added is changes.added:
            self.added = same.added
        elif changes.added:
            self.added = Overlay(changes.added, blocklist, rules, CatalogChanges())
        self.trending = trends and Overlay(trends.snapshot, blocklist, rules, changes)

        self._overlays = [overlay for overlay in (self.added, self.trending) if overlay]
        self._is_edited = bool(rules.pins or rules.synonyms or rules.factors)
        self.exist = self._is_edited or bool(self._overlays)

    def rival(self, keys: Sequence[Key]) -> float | None:
        """No match that the layers add for these keys weighs more. None if they change nothing."""
        heaviest = None
        for letters, _ in keys:
            if self._is_edited and self.editorial.may_change(letters):
                return math.inf
            for overlay in self._overlays:
                if (first := overlay.beginnings.first(letters)) is not None:
                    heaviest = max(heaviest or 0.0, overlay.shard.weight(first))
        return heaviest

    def changes_since(self, old: Self, toggled: list[str]) -> Callable[[str, bool], bool] | None:
        """`toggled` are the shards' phrases that were removed or brought back since then."""
        if not self.is_edited_like(old) or self.withdrawn != old.withdrawn:
            return None
        products = toggled
        if self._changes is not old._changes:
            products = [*toggled, *(self._changes.removed_texts ^ old._changes.removed_texts)]
            products += [row[0] for row in self._changes.rows ^ old._changes.rows]
        if products and (self.rules.pins or self.rules.empty):
            shown = {*identity_all(self.editorial.all_pinned())}
            if not shown.isdisjoint(identity_all(products)):
                return None
        trends = [row[0] for row in _rows(self._trends) ^ _rows(old._trends)]
        may_match, rewrites = Beginnings([*products, *trends]).may_match, self.editorial.rewrites

        # Which product an id names is known only to the shards that hold it.
        catalog_changed = products or self._changes.removed_ids != old._changes.removed_ids

        def may_differ(text: str, searched_widely: bool) -> bool:
            if searched_widely and catalog_changed:
                return True
            if keys := read(text):
                keys = [*keys, *chain(*map(read, rewrites(keys[0][0].decode())))]
            return any(may_match(letters) for letters, _ in keys)

        return may_differ

    def is_edited_like(self, other: Self) -> bool:
        # Comparing two long lists takes milliseconds, and they are mostly one object.
        same_list = self._blocklist is other._blocklist or self._blocklist == other._blocklist
        return same_list and self.rules == other.rules


def _rows(trends: Trends | None) -> frozenset[Row]:
    return trends.rows if trends else frozenset()
