"""Brings the loops' machine code into this process, and has it made if there is none yet."""

import fcntl
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from foretype.engine.calls import LOOPS
from foretype.engine.native import compiler, shelf
from foretype.snapshot.manifest import unseal

log = logging.getLogger("foretype.engine")


def native_loops() -> dict[str, Callable[..., Any]]:
    """They do not check the types of their arguments, which would cost more than a lookup."""
    if numba.config.DISABLE_JIT:
        return LOOPS
    codes = {name: code for name in LOOPS if (code := shelf.read(name))}
    if len(codes) < len(LOOPS):
        codes = _compile_apart()
    with global_compiler_lock:
        return {
            name: CompileResult._rebuild(cpu_target.target_context, *pickle.loads(code)).entry_point
            for name, code in codes.items()
        }


def _compile_apart() -> dict[str, bytes]:
    """In a process of its own, as the compiler never gives its 100 MB back."""
    log.info("Compiling the lookups for this machine")
    command = sys.executable, "-P", "-m", compiler.__name__
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with Path(__file__).open("rb") as turn:
        with suppress(OSError):
            fcntl.flock(turn, fcntl.LOCK_EX)  # of nodes that start together, one does the work
        try:
            return unseal(subprocess.check_output(command, env=environment), "the compiled code")
        except (OSError, subprocess.CalledProcessError):  # a host such as uWSGI is no `python`
            return compiler.compile_all()
