"""From a request to its result.

The `coordinator` asks each shard's `searcher`, and merges their hits with the `layers` of rules and
overlays. A searcher has `hiding` and `filters` say what may show, and the engine find the best.
"""
