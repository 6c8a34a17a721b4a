"""Numba compiles the loops to machine code, which is kept on disk for the next process."""
