"""Numba compiles the loops to machine code, and keeps it on disk for the next process."""
