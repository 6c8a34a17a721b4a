"""Compiles the loops. Run as a program, it also writes the code to standard output."""

import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import serialize
from numba.extending import overload

from foretype.engine.calls import LOOPS
from foretype.engine.native import shelf
from foretype.engine.native.instructions import INSTRUCTIONS
from foretype.engine.native.types import argument_types
from foretype.snapshot.manifest import seal

# Every index is checked, as in Python. Nothing is allocated, so no references need counting.
_OPTIONS: Any = {"boundscheck": True, "_nrt": False, "no_cfunc_wrapper": True}


def compile_all() -> dict[str, bytes]:
    """Each is kept as soon as it is made, so a start that is cut short has not been in vain."""
    codes = {}
    for name, loop in LOOPS.items():
        codes[name] = shelf.read(name) or shelf.keep(name, _compile(loop))
    return codes


def _compile(loop: Callable[..., Any]) -> bytes:
    _declare_callees(loop)
    dispatcher, types = numba.njit(**_OPTIONS)(loop), argument_types(loop)
    dispatcher.compile(types)
    return bytes(serialize.dumps(dispatcher.overloads[types]._reduce()))


def _declare_callees(function: Callable[..., Any]) -> None:
    for name in function.__code__.co_names:
        if inspect.isfunction(callee := function.__globals__.get(name)):
            _declare(callee)


@cache
def _declare(function: Callable[..., Any]) -> None:
    body = INSTRUCTIONS.get(function, function)
    overload(function, _OPTIONS, strict=False)(lambda *types: body)
    _declare_callees(function)


if __name__ == "__main__":
    sys.stdout.buffer.write(seal(compile_all()))
