"""Gives the machine code of the loops. Run as a program, it only fills Numba's cache."""

import fcntl
import inspect
import logging
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import xxhash
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.extending import overload

import foretype
from foretype.engine.calls import LOOPS
from foretype.engine.native.instructions import INSTRUCTIONS
from foretype.engine.native.types import argument_types

Loop = Callable[..., Any]

# Every index is checked, as in Python. Nothing is allocated, so no references need counting.
_OPTIONS: Any = {"boundscheck": True, "_nrt": False, "no_cfunc_wrapper": True}
_SOURCES = "engine/**/*.py", "snapshot/layout.py", "text/characters.py"

log = logging.getLogger("foretype.engine")


def native_loops() -> dict[str, Loop]:
    """They do not check the types of their arguments, which would cost more than a lookup."""
    if numba.config.DISABLE_JIT:
        return LOOPS
    try:
        if not all(map(_stored, LOOPS.values())):
            log.info("Compiling the lookups for this machine, which is done once")
            # In a process of its own, as the compiler never gives its 100 MB back.
            subprocess.run([sys.executable, "-P", "-m", __name__], check=True)
        return {
            name: (_stored(loop) or _compiled(loop)).entry_point for name, loop in LOOPS.items()
        }
    except (RuntimeError, OSError, subprocess.CalledProcessError) as error:
        log.warning("Compiling at each start: set NUMBA_CACHE_DIR to a writable folder (%s)", error)
        return {name: _compiled(loop).entry_point for name, loop in LOOPS.items()}


def _stored(loop: Loop) -> Any:
    """`load_overload` would first import all that compiling takes, which is 12 MB."""
    return _cache_of(loop)._load_overload(argument_types(loop), cpu_target.target_context)


@cache
def _cache_of(loop: Loop) -> Any:
    """Numba watches only the file that a function is in, but it files the code under its name."""
    package = Path(foretype.__file__).parent
    files = sorted(path for pattern in _SOURCES for path in package.glob(pattern))
    digest = xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, files)))
    loop.__qualname__ = f"{loop.__name__}_{digest}"
    return FunctionCache(loop)


def _compiled(loop: Loop) -> Any:
    _declare_callees(loop)
    dispatcher, types = numba.njit(**_OPTIONS)(loop), argument_types(loop)
    dispatcher.compile(types)
    return dispatcher.overloads[types]


def _declare_callees(function: Loop) -> None:
    for name in function.__code__.co_names:
        if inspect.isfunction(callee := function.__globals__.get(name)):
            _declare(callee)


@cache
def _declare(function: Loop) -> None:
    body = INSTRUCTIONS.get(function, function)
    overload(function, _OPTIONS, strict=False)(lambda *types: body)
    _declare_callees(function)


def _fill_cache() -> None:
    for loop in LOOPS.values():
        stored = _cache_of(loop)
        with Path(stored.cache_path, "compiling.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # of nodes that start together, one does the work
            if not _stored(loop):
                stored.save_overload(argument_types(loop), _compiled(loop))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _fill_cache()
