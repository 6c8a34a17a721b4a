"""Compiles the hot path when the package is built. It is no part of the installed package."""
