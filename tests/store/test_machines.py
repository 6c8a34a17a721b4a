"""Nodes and workers on machines with a wrong clock, or with no file descriptors left."""

import contextlib
import resource
import socket
import sys
import time

import psutil
import pytest

from tests.live.site import Live, Site, counts_of, searches
from tests.store.shop import publish_editions
from tests.support.processes import Node, ask, connect, suggest_path, wait_until
from tests.support.stores import block

DAY = 86400
WITH_WRONG_CLOCK = """
import time
right = time.time
time.time = lambda: right() + {seconds}
from foretype_cli.main import main
main()
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")


@pytest.mark.parametrize(("seconds", "way"), [(40 * DAY, "ahead of"), (-120, "behind")])
def test_a_worker_goes_by_the_clock_of_the_store(tmp_path, seconds, way):
    site = Site(tmp_path)
    site.send(searches("lamp", 2, timestamp=time.time() - 3 * DAY))
    program = sys.executable, "-c", WITH_WRONG_CLOCK.format(seconds=seconds)
    with Live(site.location, "--history", site.history_location, program=program) as worker:
        worker.post(searches("eclipse", timestamp=time.time()))
        wait_until(lambda: site.suggest("ecl") == ["eclipse"])
        wait_until(lambda: b'failing{step="upkeep"} 0' in worker.get("/metrics").body)
        assert f"This clock is {abs(seconds)} s {way} the store's" in worker.log
        assert round(worker.metric("foretype_live_clock_offset_seconds")) == -seconds
    assert counts_of(site.history_location) == {"lamp": 2, "eclipse": 12}


def limit_descriptors(node, most):
    for worker in psutil.Process(node.popen.pid).children():
        _, hard = worker.rlimit(resource.RLIMIT_NOFILE)
        worker.rlimit(resource.RLIMIT_NOFILE, (most, hard))


@linux_only
def test_a_block_lands_however_many_clients_connect(folder):
    publish_editions(folder, 1)
    with Node(folder) as node, connect(node.port) as visitor, contextlib.ExitStack() as crowd:
        ask(visitor, "/readyz")
        limit_descriptors(node, 100)
        for _ in range(150):
            client = crowd.enter_context(socket.create_connection(("127.0.0.1", node.port)))
            with contextlib.suppress(ConnectionError):
                client.sendall(b"GET /healthz HTTP/1.1\r\nHost: shop\r\n\r\n")
        block(folder, "socks")
        wait_until(lambda: b"socks" not in ask(visitor, suggest_path("red")).body)
        assert ask(visitor, "/readyz").status == 200


@linux_only
def test_a_node_with_no_descriptors_is_not_ready_until_it_has_caught_up(folder):
    publish_editions(folder, 1)
    with Node(folder) as node, connect(node.port) as balancer:
        ask(balancer, "/readyz")
        limit_descriptors(node, 3)
        block(folder, "socks")
        wait_until(lambda: b"out of file descriptors" in ask(balancer, "/readyz").body)
        limit_descriptors(node, 1000)
        node.wait_for()
        wait_until(lambda: node.suggest("red") == ["red shoes 1", "red scarf"])
