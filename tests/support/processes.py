"""Real processes for tests: any program, a node, and visitors who keep typing at it."""

import contextlib
import http.client
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import psutil

FORETYPE = str(Path(sys.executable).with_name("foretype"))


def wait_until(condition, timeout=20):
    """Returns the condition's first true value. A refused connection counts as not yet."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with contextlib.suppress(ConnectionError):
            if value := condition():
                return value
        time.sleep(0.01)
    raise AssertionError(f"still not true after {timeout} s")


def is_alive(process):
    """Takes a psutil process. One that has ended and awaits its parent is not."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


_given_ports = set()


def free_port():
    """Never the same one twice, as its taker may not be listening yet."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return port


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def version(self):
        return self.headers["foretype-version"]


def suggest_path(text, **parameters):
    return "/api/v1/autocomplete?" + urlencode({"q": text, **parameters}, doseq=True)


def connect(port):
    return contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20))


def ask(connection, path, headers=None, method="GET", body=None):
    connection.request(method, path, body, headers or {})
    response = connection.getresponse()
    return Reply(response.status, response.headers, response.read())


class Process:
    """A program in a process group of its own, which ends with the `with` block."""

    def __init__(self, *command, env=None):
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115
        self.popen = subprocess.Popen(
            [str(part) for part in command],
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def signal_all(self, number):
        """Reaches its children too: SIGKILL is a crash of the machine, SIGSTOP a freeze."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def stop(self):
        """Sends SIGTERM, as an operator would, and returns the exit code."""
        self.popen.terminate()
        return self.popen.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.signal_all(signal.SIGKILL)
        self.popen.wait()
        if failure:
            print(self.log)
        self._log.close()


class Server(Process):
    """A program that answers Foretype's HTTP calls on `port`. Entering waits for `probe`."""

    def __init__(self, *command, port, env=None, probe=None):
        super().__init__(*command, env=env)
        self.port = port
        self._probe = probe

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            if self._probe:
                self.wait_for(self._probe)
            on_failure.pop_all()
        return self

    def get(self, path, headers=None, method="GET", body=None):
        with connect(self.port) as connection:
            return ask(connection, path, headers, method, body)

    def suggest(self, text, **parameters):
        reply = self.get(suggest_path(text, **parameters))
        assert reply.status == 200, reply.body
        return reply.json["suggestions"]

    def version(self):
        return self.get(suggest_path("")).version

    def wait_for(self, path="/readyz"):
        wait_until(lambda: self.popen.poll() is not None or self.get(path).status == 200, 60)
        assert self.popen.poll() is None, self.log
        return self


class Node(Server):
    """`foretype serve`. Entering waits until it is ready or, with `ready=False`, alive."""

    def __init__(self, store, *options, port=None, env=None, ready=True, program=FORETYPE):
        port = port or free_port()
        command = program, "serve", "--store", store, "--port", port, *options
        super().__init__(*command, port=port, env=env, probe="/readyz" if ready else "/healthz")

    def metrics(self):
        """Each sample by its name and labels, as written: `name{label="value"}`."""
        lines = self.get("/metrics").body.decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}


class Seen(NamedTuple):
    text: str
    version: str
    suggestions: tuple


class Visitors:
    """Types `texts` at a port, `pause` seconds apart, for the length of the `with` block.

    `seen` holds one list of answers for each connection, in order. `failures` holds every
    exception, and every reply that was degraded or no 200.
    """

    def __init__(self, port, texts, connections=2, pause=0):
        self._pause = pause
        self.seen = [[] for _ in range(connections)]
        self.failures = []
        self._done = threading.Event()
        self._threads = [
            threading.Thread(target=self._type, args=(port, texts, seen)) for seen in self.seen
        ]

    def _type(self, port, texts, seen):
        with connect(port) as connection:
            for text in itertools.takewhile(self._going, itertools.cycle(texts)):
                try:
                    reply = ask(connection, suggest_path(text))
                except (OSError, http.client.HTTPException) as error:
                    self.failures.append(error)
                    connection.close()
                    continue
                if reply.status == 200 and "foretype-degraded" not in reply.headers:
                    seen.append(Seen(text, reply.version, tuple(reply.json["suggestions"])))
                else:
                    self.failures.append(reply)

    def _going(self, _):
        return not self._done.wait(self._pause)

    def versions(self):
        """For each connection, the versions that it saw, in order."""
        return [[v for v, _ in itertools.groupby(s.version for s in seen)] for seen in self.seen]

    def wait_for_version(self, version):
        wait_until(lambda: all(seen and seen[-1].version == version for seen in self.seen))

    def wait_for_more(self, answers=50):
        goals = [len(seen) + answers for seen in self.seen]
        wait_until(lambda: all(len(s) >= goal for s, goal in zip(self.seen, goals, strict=True)))

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()
