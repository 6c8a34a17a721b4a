"""The phrases of one shard that no answer may hold: blocked ones, and products that are gone."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import Self

import numpy as np

from foretype.blocklist import Blocklist
from foretype.names import Names
from foretype.overlay import CatalogChanges
from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.shard import Details, Shard


class Hiding:
    def __init__(
        self,
        shard: Shard,
        blocklist: Blocklist,
        changes: CatalogChanges,
        previous: Self | None,
        products: Self | None = None,
    ) -> None:
        """Searches only for the terms and texts that differ from those of `previous`.

        `products` is that of the product index's shard of the same number.
        """
        self._shard = shard
        self._blocklist = blocklist
        self._changes = changes
        self.blocked: Bits = previous.blocked if previous else bitmaps.empty(shard.phrases)
        self._gone: set[int] = previous._gone if previous else set()
        self._phrases: dict[str, list[int]] = previous._phrases if previous else {}
        before = previous._blocklist if previous else Blocklist()
        if blocklist is not before:
            self.blocked = blocklist.hidden_since(before, self.blocked, shard)
        if not previous or changes is not previous._changes:
            self._remove(shard, products)
        self._orphans: set[int] = previous._orphans if previous else set()
        self._hidden_products: Bits | None = products.hidden if products else None
        if products:
            self._follow(products, previous._hidden_products if previous else None)
        self.removed: set[int] = self._gone | self._orphans
        removed = bitmaps.of(np.fromiter(self.removed, np.int64), shard.phrases)
        self.hidden: Bits = self.blocked | removed

    def _follow(self, products: Self, hidden_before: Bits | None) -> None:
        """Finds the `_orphans`: titles whose products are hidden, though their own text is not.

        A title does not show its brand, and one for all colours does not show any product's name.
        """
        shard = self._shard
        changed = products.hidden if hidden_before is None else products.hidden ^ hidden_before
        if changed.any():
            alike = _sharing_a_key(products._shard, bitmaps.members(changed).tolist(), shard)
            titles = {*filter(shard.is_title, alike)}
            orphans = {title for title in titles if products._hides_title(shard, title)}
            self._orphans = (self._orphans - titles) | orphans

    def _hides_title(self, titles: Shard, title: int) -> bool:
        return bool(bitmaps.have(self.hidden, np.array(self._behind(titles, title))).all())

    def _behind(self, titles: Shard, title: int) -> list[int]:
        """The product that a title opens or, with no link, all of its own."""
        shard, row = self._shard, titles.details(title)
        own = [*_sharing_a_key(titles, [title], shard)]
        if row.id or row.url:
            details = zip(own, map(shard.details, own), strict=True)
            own = [n for n, each in details if (each.id, each.url) == (row.id, row.url)] or own
        return own

    def products_behind(self, titles: Shard, text: str, most: int) -> list[tuple[str, Details]]:
        """The products that keep this title from being hidden."""
        title = titles.phrase_spelled(text)
        shown = [] if title is None else self._shown(self._behind(titles, title))[:most]
        return [*zip(self._shard.texts(shown), map(self._shard.details, shown), strict=True)]

    def _shown(self, phrases: list[int]) -> list[int]:
        return [*compress(phrases, ~bitmaps.have(self.hidden, np.array(phrases, np.int64)))]

    def _remove(self, shard: Shard, products: Self | None) -> None:
        changes, known, names = self._changes, self._phrases, self._changes.removed_names
        if shard.phrases < len(changes.removed_texts):  # an overlay: reading it all is quicker
            named = _named_among(shard, range(shard.phrases), names)
        else:
            self._phrases = {
                text: known[text]
                if text in known
                else _named_among(shard, names.suspects(text, shard), names)
                for text in changes.removed_texts
            }
            named = [*chain.from_iterable(self._phrases.values())]
        suspects = [*{*named, *shard.products_among(changes.removed_ids)}]
        self._gone = {
            phrase
            for phrase, text in zip(suspects, shard.texts(suspects), strict=True)
            if changes.removes(text, shard.details(phrase))
            and (shard.is_title(phrase) or not (products and products._sells(text)))
        }

    def _sells(self, text: str) -> bool:
        """Whether the text only rewords a removed name, and is that of a product on sale."""
        if self._changes.removed_names.spelled_in([text])[0]:
            return False
        return not self._gone.issuperset(self._shard.phrases_spelled(text))


def _sharing_a_key(source: Shard, phrases: Sequence[int], shard: Shard) -> set[int]:
    """The phrases of `shard` that have a key of one of these phrases of `source`."""
    keys = {key for phrase in phrases for key in source.keys(phrase)}
    return {phrase for key in keys for phrase in shard.with_key(key)}


def _named_among(shard: Shard, phrases: Sequence[int], names: Names) -> list[int]:
    return [*compress(phrases, names.hold_all(shard.texts(phrases)))] if phrases else []
