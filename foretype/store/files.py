"""Locks and atomic writes on a local or network file system."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from foretype.snapshot.reader import HUGE_PAGE

_lock_files: set[FileIO] = set()


def _close_inherited_locks() -> None:
    """A forked process shares its parent's locks, and would keep them if the parent died."""
    while _lock_files:
        _lock_files.pop().close()


os.register_at_fork(after_in_child=_close_inherited_locks)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Excludes other threads and processes, and ends with its holder, however that dies.

    Raises BlockingIOError if the lock is taken and `wait` is false. The holder may delete the file.
    """
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            _lock_files.add(file)
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                if os.fstat(file.fileno()).st_nlink:
                    yield
                    return
            finally:
                _lock_files.discard(file)
                if not file.closed:  # closing alone would leave it locked in a process forked in C
                    fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which then takes the place of `path` atomically and durably."""
    _make_folder(path.parent)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        _sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _sync(path.parent)


def copy(source: Path, target: Path) -> None:
    """Linux keeps what is written in large pieces in huge pages, where lookups are faster."""
    with source.open("rb") as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer, HUGE_PAGE)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
