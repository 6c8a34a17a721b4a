"""The store: versions, small live documents, and one state file that says which of them count.

store.py reads and writes it, on top of folder.py or s3.py. It gives plain snapshots and documents,
and knows nothing of `Index`. A process that keeps up with a store uses `foretype.following`.
"""

from foretype.store.store import Store, open_existing_store, open_store

__all__ = ["Store", "open_existing_store", "open_store"]
