"""The live worker: search events and catalogue changes in, overlays and a history out.

`http` and `kafka` receive, and `messages` reads what Kafka brings. A search is read by `events`,
stored by `history`, counted in a `window`, judged by the `detector` and published by `trends`; the
`tracker` drives the last three. A product is read by `products`, and goes to `changes` or, for its
price, stock and links, to `offers`. `worker` runs them all.
"""
