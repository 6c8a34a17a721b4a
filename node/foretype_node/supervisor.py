"""`foretype serve`'s first process: it holds the port and keeps the workers running."""

import logging
import resource
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.context import ForkProcess, SpawnProcess
from multiprocessing.process import BaseProcess
from multiprocessing.sharedctypes import RawArray
from os import kill, strerror

import uvicorn

from foretype.cluster import Address
from foretype.errors import ForetypeError
from foretype_node.logs import configure_logging
from foretype_node.metrics import Tally
from foretype_node.settings import Settings
from foretype_node.worker import (
    BACKLOG,
    LAST_REPLIES_SECONDS,
    TESTED_UVICORN,
    run_worker,
    uvicorn_is_tested,
)

logger = logging.getLogger("foretype.node")

SHORTEST_LIFE_SECONDS = 1


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        reason = strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise ForetypeError(
            f"cannot listen on {Address(host, port)}: {reason}. Choose another --host or --port"
        ) from None


class Supervisor:
    """The port stays open while a worker is replaced, so new connections wait and none fails."""

    def __init__(self, settings: Settings, listener: socket.socket, *, fork: bool = True) -> None:
        """Forked workers start at once and share memory, but a caller with threads cannot fork."""
        self._process = ForkProcess if fork else SpawnProcess
        self._settings = settings
        self._listener = listener
        self._tallies = RawArray(Tally, settings.workers)
        self._stop_signal: int | None = None

    def run(self) -> None:
        configure_logging(self._settings)
        self._on_stop_signal(lambda _: sys.exit())
        _allow_many_connections()
        self._on_stop_signal(lambda received: setattr(self, "_stop_signal", received))
        logger.info("Listening on http://%s", Address(*self._listener.getsockname()[:2]))
        if not uvicorn_is_tested():
            logger.warning(
                "uvicorn %s is untested, so its own HTTP protocol is used: it is much slower, and "
                "does not cut off slow clients. Install uvicorn %s to get the short cut",
                uvicorn.__version__,
                TESTED_UVICORN,
            )
        workers = [self._start(number) for number in range(self._settings.workers)]
        while self._stop_signal is None:
            self._replace_dead(workers)
            wait([worker.sentinel for worker in workers], timeout=0.1)
        self._stop(workers, self._stop_signal)

    def _on_stop_signal(self, handle: Callable[[int], None]) -> None:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda received, _: handle(received))

    def _start(self, number: int) -> BaseProcess:
        worker = self._process(
            target=run_worker, args=(self._settings, self._listener, self._tallies, number)
        )
        worker.start()
        self._last_start = time.monotonic()
        return worker

    def _replace_dead(self, workers: list[BaseProcess]) -> None:
        for number, worker in enumerate(workers):
            if not worker.is_alive():
                logger.error("Worker %d ended with %s; replacing it", worker.pid, worker.exitcode)
                # Workers that die at once must not spin the machine.
                time.sleep(max(0, self._last_start + SHORTEST_LIFE_SECONDS - time.monotonic()))
                self._tallies[number].worker_restarts += 1
                workers[number] = self._start(number)

    def _stop(self, workers: list[BaseProcess], stop_signal: int) -> None:
        logger.info("Shutting down")
        self._listener.close()
        for worker in workers:
            if worker.pid and worker.is_alive():
                kill(worker.pid, stop_signal)
        deadline = time.monotonic() + self._settings.drain_seconds + LAST_REPLIES_SECONDS + 1
        for worker in workers:
            worker.join(max(0, deadline - time.monotonic()))
            worker.kill()


def _allow_many_connections() -> None:
    """With the usual soft limit, a thousand silent clients would lock everyone else out."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS reports a limit that it does not grant
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
