"""The store: versions, small live documents, and one state file that says which of them count.

Commands read and write it through store.py, on top of folder.py or s3.py. A node goes through
follower.py, which calls in turn:

1. watcher.py, which keeps the state and the documents fresh;
2. decoding.py, which decodes the documents that changed;
3. loader.py, which copies the live version into cache.py's folder and makes an Index of it.
"""

from foretype.store.opening import open_index
from foretype.store.store import Store, open_existing_store, open_store

__all__ = ["Store", "open_existing_store", "open_index", "open_store"]
