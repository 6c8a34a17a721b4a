"""Following a store from a serving process. docs/architecture.md lists the states.

follower.py makes an Index of each change. It calls in turn:

1. poller.py, which keeps the state and the documents fresh;
2. loader.py, which copies the live version into the cache and maps it.

A node drives a follower itself. following_index.py does so for `Index.follow`.
"""

from foretype.following.follower import POLL_SECONDS, STARTING_POLL_SECONDS, Follower

__all__ = ["POLL_SECONDS", "STARTING_POLL_SECONDS", "Follower"]
