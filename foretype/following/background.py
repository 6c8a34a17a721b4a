"""Work that may hang on the store, and so must hold up neither a poll nor the process's exit."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future


def in_background[Result](work: Callable[[], Result]) -> Future[Result]:
    """An executor would not do: Python joins its threads at exit."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            # The frames would keep whatever they had mapped alive, in a cycle.
            future.set_exception(error.with_traceback(None))

    threading.Thread(target=run, name="foretype-store", daemon=True).start()
    return future


def lower_priority() -> None:
    """For the rest of its life, this thread gets a fifth of a core that is answering requests."""
    if sys.platform == "linux":  # elsewhere, it would be the whole process
        os.nice(6)
