"""Where machine code is kept between runs.

Numba's own cache would not do. It misses a change in a function that a loop calls, it does not
read from a folder that it cannot write to, and it has no checksum.
"""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
import xxhash
from numba.core.registry import cpu_target

import foretype
from foretype.errors import SnapshotError
from foretype.snapshot.manifest import seal, unseal
from foretype.store.cache import default_root
from foretype.store.files import replacing

_SOURCES = "engine/**/*.py", "snapshot/layout.py", "text/characters.py"


def read(name: str) -> bytes | None:
    for path in _paths(name):
        with suppress(OSError, SnapshotError):
            return bytes(unseal(path.read_bytes(), path.name)["code"])
    return None


def keep(name: str, code: bytes) -> bytes:
    """In the first folder that can be written, if any."""
    for path in _paths(name):
        with suppress(OSError):
            with replacing(path) as partial:
                partial.write_bytes(seal({"code": code}))
            break
    return code


def _paths(name: str) -> list[Path]:
    chosen = os.getenv("NUMBA_CACHE_DIR")
    folders = (
        [Path(chosen)] if chosen else [Path(__file__).with_name("__pycache__"), default_root()]
    )
    return [folder / f"{name}-{_stamp()}.code" for folder in folders]


@cache
def _stamp() -> str:
    """Changes with all that the code depends on: the source, the releases and the processor."""
    package = Path(foretype.__file__).parent
    files = sorted(path for pattern in _SOURCES for path in package.glob(pattern))
    machine = sys.version, numba.__version__, cpu_target.target_context.codegen().magic_tuple()
    return xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, files)) + repr(machine).encode())
