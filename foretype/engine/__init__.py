"""The inner loops: one module for each way of matching, on the flat arrays of one shard.

They are plain Python, and `native` has Numba compile that same source. So they use only numbers,
tuples and memoryviews, and they allocate nothing: the caller brings the room. `calls` is the face
that the rest of the library sees.
"""
