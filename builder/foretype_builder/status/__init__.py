"""The state of a store and its nodes, read for people."""
