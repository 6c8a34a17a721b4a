"""What the store says must stay out of a version, whatever the inputs hold."""

from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from foretype.blocklist import Blocklist
from foretype.names import Names
from foretype.overlay import CatalogChanges
from foretype.store import Store
from foretype.store.documents import CHANGES, DECODERS


@dataclass(frozen=True)
class Exclusions:
    blocklist: Blocklist
    products: pa.Table
    """Each deleted or renamed product's `id`, with the `identity` that it goes by now, if any."""
    names: Names
    """Those that have been withdrawn."""

    @classmethod
    def of(cls, store: Store, blocklist: Blocklist) -> Self:
        document = store.document(CHANGES)
        changes: CatalogChanges = DECODERS[CHANGES](document) if document else CatalogChanges()
        ids = list(changes.removed_ids)
        columns = {"id": ids, "identity": [changes.names.get(id) for id in ids]}
        products = pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))
        return cls(blocklist, products, changes.removed_names)
