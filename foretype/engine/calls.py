"""The loops that the rest of the library calls, and the room that they work in."""

import mmap
import threading
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

from foretype.engine import any_order, best, exact, spans, typos
from foretype.engine.edits import Draft
from foretype.engine.prefix_filter import FACTORS
from foretype.engine.utf8 import LONGEST_LETTER
from foretype.snapshot.layout import CROWDED

_LONGEST_KEY = LONGEST_LETTER * len(FACTORS)
_LARGEST_ALPHABET = 200_000  # more than all the letters in Unicode


LOOPS: dict[str, Callable[..., Any]] = {
    loop.__name__: loop
    for loop in (spans.span_of, exact.match, typos.correct, best.write_texts, best.write_weights)
}
loops = SimpleNamespace(**LOOPS)
"""They run as Python until `compile_loops` is called."""


@cache
def compile_loops() -> None:
    """Takes a moment, so it pays only in a process that makes many lookups."""
    from foretype.engine.native.loading import native_loops

    vars(loops).update(native_loops())


def room_for(size: int) -> memoryview:
    """Bytes that take no memory until they are written."""
    return memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE))


def _numbers(count: int) -> memoryview:
    return room_for(8 * count).cast("q")


def _draft() -> Draft:
    return Draft(room_for(_LONGEST_KEY), _numbers(2 * _LARGEST_ALPHABET), _numbers(CROWDED))


class Scratch(threading.local):
    """Each thread has its own."""

    def __init__(self) -> None:
        self.any_order = any_order.Room(_numbers(1 << 16), room_for(1 << 21))
        self.typos = typos.Room(_draft(), _draft(), room_for(1 << 16))
        self.lines = room_for(1 << 20)


scratch = Scratch()
