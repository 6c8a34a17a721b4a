"""The live worker: search events and catalogue changes in, overlays and a history out.

`http` and `kafka` receive, and `messages` reads what Kafka brings. A search is cleaned by `events`,
stored by `history`, counted in a `window`, judged by `rising` and published by `trends`. A product
goes through `products` to `changes`. `worker` runs them all.
"""
