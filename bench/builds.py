"""Timed builds, and keeping them for the next run."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryFile

import psutil
import xxhash

from bench.programs import FORETYPE, TWO_CORES, family, pinned
from foretype.errors import ForetypeError
from foretype.store import open_store

SAMPLE_SECONDS = 0.1
SHAPING_PACKAGES = "foretype.text", "foretype.engine", "foretype.snapshot", "foretype_builder"


@dataclass(frozen=True)
class Build:
    seconds: float
    size: int
    peak_memory: int | None = None
    phrases: int | None = None


def kept(
    folder: Path, stamp: str | None, build: Callable[[], Build], *, again: bool = False
) -> Build:
    """Builds into an empty `folder`, unless it holds a finished build with the same `stamp`.

    With no stamp, any finished build will do.
    """
    record = folder.with_name(f"{folder.name}.json")
    if not again and folder.exists() and record.exists():
        figures = json.loads(record.read_bytes())
        if stamp in (figures.pop("stamp"), None):
            return Build(**figures)
    record.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    made = build()
    record.write_text(json.dumps(asdict(made) | {"stamp": stamp}))
    return made


def build_store(store: Path, *inputs: object, again: bool = False, reuse: bool = False) -> Build:
    return kept(
        store, None if reuse else _code_stamp(), lambda: _build_store(store, *inputs), again=again
    )


def _build_store(store: Path, *inputs: object) -> Build:
    """Times the whole command, up to the published version. Memory sums its processes."""
    command = pinned(TWO_CORES, FORETYPE, "build", "--store", store, *inputs)
    started, peak = time.perf_counter(), 0
    with TemporaryFile("w+") as log, subprocess.Popen(command, stdout=log, stderr=log) as builder:
        while builder.returncode is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in family(builder.pid)))
            with suppress(subprocess.TimeoutExpired):
                builder.wait(SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        if builder.returncode:
            log.seek(0)
            raise ForetypeError(f"`{' '.join(command)}` failed:\n{log.read()[-2000:]}")
    built = open_store(store)
    manifest = built.manifest(built.live())
    return Build(seconds, manifest.size, peak, manifest.phrases)


@cache
def _code_stamp() -> str:
    """Changes with the code that shapes a snapshot, so that a kept one is never out of date."""
    sources = [path for name in SHAPING_PACKAGES for path in Path(str(files(name))).rglob("*.py")]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sorted(sources)))
