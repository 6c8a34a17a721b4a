"""What is newer than the live version: small snapshots that are merged into its answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from foretype.names import Names
from foretype.snapshot.reader import Snapshot
from foretype.snapshot.shard import Details, Shard
from foretype.text.spelling import identity_all


class Row(NamedTuple):
    """All that an answer can take from a phrase."""

    text: str
    words: str
    weight: float
    packed_details: bytes
    tags: tuple[str, ...]


@dataclass(frozen=True)
class Trends:
    snapshot: Snapshot
    """One shard, with weights on the live version's scale."""
    expires: float
    """Seconds since the epoch."""

    @cached_property
    def rows(self) -> frozenset[Row]:
        return _rows(self.snapshot.shards[0])


@dataclass(frozen=True)
class CatalogChanges:
    added: Snapshot | None = None
    """New and renamed products, as a version of one shard."""
    removed_ids: frozenset[str] = frozenset()
    """Hides these products of the live version, unless `added` has them by the same name."""
    removed_texts: frozenset[str] = frozenset()
    """Hides trends, pins and phrases so named, but no brand, category or product with an id."""
    earlier: CatalogChanges | None = None
    """The same with the changes that a build has absorbed, which `earlier_versions` lack."""
    earlier_versions: frozenset[str] = frozenset()
    roots: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The forms of the words in `removed_texts`, as `Names` takes them."""

    def for_version(self, version: str) -> CatalogChanges:
        return self.earlier if self.earlier and version in self.earlier_versions else self

    @property
    def products(self) -> Shard | None:
        """Those that are `added`."""
        return self.added.products.get(0) if self.added else None

    @cached_property
    def rows(self) -> frozenset[Row]:
        return _rows(self.products) if self.products else frozenset()

    @cached_property
    def removed_names(self) -> Names:
        return Names(self.removed_texts, self.roots)

    @cached_property
    def names(self) -> dict[str | None, str]:
        """By id, the identity of each added product's name."""
        if (shard := self.products) is None:
            return {}
        products = range(shard.phrases)
        ids = [shard.details(product).id for product in products]
        return dict(zip(ids, identity_all(shard.texts(products)), strict=True))

    def removes(self, text: str, details: Details | None) -> bool:
        """Whether this suggestion is gone. Without its `details`, the name alone decides."""
        kind, _, product_id, *_ = details or (None, None, None)
        if product_id is not None:
            is_added_again = self.names.get(product_id) == identity_all([text])[0]
            return product_id in self.removed_ids and not is_added_again
        if kind == "product":  # Chocolate Milk is another product than Milk Chocolate
            return self.removed_names.spelled_in([text])[0]
        return kind not in ("brand", "category") and self.removed_names.hold_all([text])[0]


def _rows(shard: Shard) -> frozenset[Row]:
    tags = shard.tags_by_phrase()
    return frozenset(
        Row(text, shard.words(n), shard.weight(n), shard.packed_details(n), tags.get(n, ()))
        for n, text in enumerate(shard.texts(range(shard.phrases)))
    )
