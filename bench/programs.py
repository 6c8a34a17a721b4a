"""Starting the servers that are measured, on 127.0.0.1 and pinned to a core."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

import psutil
from prometheus_client.parser import text_string_to_metric_families

from bench.visitors import ORIGIN
from foretype.cluster import Address
from foretype.errors import ForetypeError

FORETYPE = str(Path(sys.executable).with_name("foretype"))
CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, LOAD_CORE, TWO_CORES = CORES[0], CORES[-1], CORES[:2]
PATIENCE_SECONDS = 180
ALLOW_ORIGIN = f"--allow-origin={ORIGIN}"
NO_CACHE = "--cache-mb=0"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 1024; }}
http {{
    access_log off; keepalive_requests 1000000000; default_type application/json;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen {address}; return 200 "{reply}"; }}
}}
"""


class NotInstalledError(ForetypeError):
    """Leaves a gap in the results, but is no failure."""


@dataclass(frozen=True)
class Server:
    address: Address
    pid: int

    def get(self, path: str) -> tuple[HTTPResponse, bytes]:
        with closing(HTTPConnection(*self.address, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response, response.read()

    def answers(self, path: str = "/readyz") -> bool:
        with suppress(ConnectionError):
            return self.get(path)[0].status == 200
        return False

    def metric(self, name: str) -> float:
        families = text_string_to_metric_families(self.get("/metrics")[1].decode())
        return sum(s.value for family in families for s in family.samples if s.name == name)

    def worker_memory(self) -> int:
        """Anonymous memory: all but the mapped files, which workers share and the system caches."""
        usages = [process.memory_info() for process in family(self.pid)]
        return max(int(usage.rss - usage.shared) for usage in usages)


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def program(name: str, *also_in: Path) -> str:
    folders = [*os.get_exec_path(), "/usr/sbin", *map(str, also_in)]
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    raise NotInstalledError(f"{name} is not installed")


def pinned(cores: int | Sequence[int], *command: object) -> list[str]:
    listed = str(cores) if isinstance(cores, int) else ",".join(map(str, cores))
    return [program("taskset"), "--cpu-list", listed, *map(str, command)]


def output_of(command: Sequence[str], **options: Any) -> str:
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    if ended.returncode:
        raise ForetypeError(f"`{' '.join(command)}` failed:\n{ended.stderr or ended.stdout}")
    return str(ended.stdout or ended.stderr)


def free_address() -> Address:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return Address(*probe.getsockname())


def wait_until(
    condition: Callable[[], object],
    what: str,
    pause: float = 0.02,
    patience: int = PATIENCE_SECONDS,
) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise ForetypeError(f"waited {patience} s for {what}")
        time.sleep(pause)


@contextmanager
def running(
    command: Sequence[str],
    address: Address,
    is_ready: Callable[[Server], bool] = Server.answers,
    **options: Any,
) -> Iterator[Server]:
    with (
        NamedTemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=log, stderr=log, **options) as process,
    ):
        try:
            server = Server(address, process.pid)
            wait_until(lambda: process.poll() is not None or is_ready(server), " ".join(command))
            if process.returncode is not None:
                said = Path(log.name).read_text()[-2000:]
                raise ForetypeError(f"`{' '.join(command)}` did not start:\n{said}")
            yield server
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()


@contextmanager
def node(
    store: Path,
    *options: object,
    address: Address | None = None,
    cores: int | Sequence[int] = SERVER_CORE,
) -> Iterator[Server]:
    """`foretype serve`, with its copies of versions beside the store."""
    address = address or free_address()
    command = pinned(cores, FORETYPE, "serve", "--store", store, "--port", address.port, *options)
    command += ["--cache-dir", str(store.with_name("cache")), "--drain-seconds=0"]
    with running(command, address) as server:
        yield server
        # Either would make the node look faster than it is.
        for fault in "failed_loads", "degraded_answers":
            if count := server.metric(f"foretype_{fault}_total"):
                raise ForetypeError(f"the node reports {count:.0f} {fault.replace('_', ' ')}")


@contextmanager
def nginx() -> Iterator[Server]:
    """One worker with a fixed reply of 200 bytes: the practical ceiling for HTTP on a core."""
    address = free_address()
    with TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(NGINX.format(address=address, reply="x" * 200))
        command = pinned(SERVER_CORE, program("nginx"), "-p", folder, "-c", "nginx.conf")
        with running(command, address) as server:
            yield server
