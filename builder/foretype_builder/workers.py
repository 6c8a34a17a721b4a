"""The processes that share a build's Python work. They import only what their tasks need."""

import gc
import math
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """Returns the cores that this process may run on, or fewer if a container has a CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1]
    for group in _control_groups(root):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:  # version 2, and 1
            with suppress(OSError, ValueError):  # `max` is no quota, and neither is -1
                numbers = " ".join((group / name).read_text() for name in names).split()
                quota, period = map(int, numbers)
                limits += [math.ceil(quota / period)] if quota > 0 else []
    return min(limits)


def _control_groups(root: Path) -> list[Path]:
    """The folders of this process's group and those above. A container's own is the topmost."""
    groups: list[Path] = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                own = Path(name.lstrip("/"))
                groups += [
                    root / "sys/fs/cgroup" / controllers / each for each in (own, *own.parents)
                ]
    return groups


CORES = usable_cores()


def open_pool(workers: int) -> ProcessPoolExecutor:
    """No process starts before the first task."""
    # Forking would copy the locks of DuckDB's and Arrow's threads.
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)


def _start_worker() -> None:
    # A batch makes many short-lived lists and no cycles, so collecting often only costs time.
    gc.set_threshold(200_000)
    _follow_parent()


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to the build, and ends with it even when that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
