"""The processes that share a build's Python work. They import only what their tasks need."""

import gc
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
