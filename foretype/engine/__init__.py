"""The ways of matching, one module each, on the arrays of one shard. All of it is compiled."""
