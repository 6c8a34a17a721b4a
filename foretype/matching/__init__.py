"""From typed text to an answer, around the engine's loops.

`plan` says what to ask which shards, and merges their hits with the `layers` of rules and overlays.
`local` answers for one mapped shard: `hiding` and `filters` say what may show, `corrections` makes
keys of a typo, and `ranking` has the engine find the best phrases for those keys.
"""
