"""The phrases of one shard that no answer may hold: blocked ones, and products that are gone."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import Self

import numpy as np

from foretype.blocklist import Blocklist
from foretype.overlay import CatalogChanges, Names
from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.shard import Shard
from foretype.text.keys import to_key


class Hiding:
    def __init__(
        self, shard: Shard, blocklist: Blocklist, changes: CatalogChanges, previous: Self | None
    ) -> None:
        """Searches only for the terms and texts that differ from those of `previous`."""
        self._blocklist = blocklist
        self._changes = changes
        self.blocked: Bits = previous.blocked if previous else bitmaps.empty(shard.phrases)
        self.removed: set[int] = previous.removed if previous else set()
        self._phrases: dict[str, list[int]] = previous._phrases if previous else {}
        before = previous._blocklist if previous else Blocklist()
        if blocklist is not before:
            self.blocked = blocklist.hidden_since(before, self.blocked, shard)
        if not previous or changes is not previous._changes:
            self._remove(shard)
        removed = bitmaps.of(np.fromiter(self.removed, np.int64), shard.phrases)
        self.hidden: Bits = self.blocked | removed

    def _remove(self, shard: Shard) -> None:
        changes, known = self._changes, self._phrases
        if shard.phrases < len(changes.removed_texts):  # an overlay: reading it all is quicker
            named = _named_among(shard, range(shard.phrases), changes.removed_names)
        else:
            self._phrases = {
                text: known[text] if text in known else _named(shard, text)
                for text in changes.removed_texts
            }
            named = [*chain.from_iterable(self._phrases.values())]
        suspects = [*{*named, *shard.products_among(changes.removed_ids)}]
        self.removed = {
            phrase
            for phrase, text in zip(suspects, shard.texts(suspects), strict=True)
            if changes.removes(text, shard.details(phrase))
        }


def _named(shard: Shard, name: str) -> list[int]:
    names = Names([name])
    keys = {to_key(spelling).letters for spelling in names.spellings}
    return _named_among(shard, [p for key in keys for p in shard.with_key(key)], names)


def _named_among(shard: Shard, phrases: Sequence[int], names: Names) -> list[int]:
    return [*compress(phrases, names.hold_all(shard.texts(phrases)))] if phrases else []
