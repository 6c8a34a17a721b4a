"""Starting, watching and stopping a node."""

import json
import signal
import subprocess

import psutil
import pytest

from tests.support.processes import FORETYPE, Node, Visitors, is_alive, suggest_path, wait_until


def workers_of(node):
    return psutil.Process(node.popen.pid).children()


def test_metrics_add_up_across_workers_and_outlive_them(shop):
    with Node(shop, "--workers=2") as node:
        version = node.get("/readyz").json["version"]
        for worker in workers_of(node):
            worker.suspend()  # so that the other one answers
            etag = node.get(suggest_path("shoe")).headers["etag"]
            node.get(suggest_path("shoe"), {"If-None-Match": etag})
            assert node.suggest("zzzz") == node.suggest("zzzz") == []
            node.get("/api/v1/autocomplete")
            worker.resume()
        worker.kill()
        wait_until(lambda: node.metrics()["foretype_worker_restarts_total"] == 1)
        expected = {
            'foretype_requests_total{status="200"}': 6,
            'foretype_requests_total{status="304"}': 2,
            'foretype_requests_total{status="400"}': 2,
            "foretype_request_duration_seconds_count": 10,
            "foretype_cache_hits_total": 4,
            "foretype_empty_answers_total": 4,
            "foretype_failed_loads_total": 0,
            f'foretype_version_info{{version="{version}"}}': 2,
        }
        metrics = node.metrics()
        assert {name: metrics[name] for name in expected} == expected
        assert 0 <= metrics["foretype_store_read_age_seconds"] < 10
        assert 0 < metrics["foretype_version_age_seconds"] < 3600


def test_a_dead_worker_is_replaced_while_new_connections_wait(shop):
    with Node(shop) as node:
        [worker] = workers_of(node)
        worker.kill()
        wait_until(lambda: worker not in workers_of(node))
        assert node.suggest("c++") == ["c++ primer"]


def test_sigterm_turns_not_ready_serves_on_and_exits(shop):
    with Node(shop, "--workers=2", "--drain-seconds=2", "--log-format=json") as node:
        with Visitors(node.port, ["shoe"]) as visitors:
            visitors.wait_for_more()
            node.popen.terminate()
            wait_until(lambda: node.get("/readyz").status == 503)
            visitors.wait_for_more(10)
        assert not visitors.failures
        assert node.popen.wait(20) == 0
        lines = [json.loads(line) for line in node.log.splitlines()]
    assert [line["message"].split()[0] for line in lines] == ["Listening", "Serving", "Shutting"]


def test_ctrl_c_ends_it_quietly(shop):
    with Node(shop, "--drain-seconds=600") as node:
        node.signal_all(signal.SIGINT)
        assert node.popen.wait(20) == 0
        assert "Traceback" not in node.log


def test_workers_do_not_outlive_the_node(shop):
    with Node(shop, "--workers=2") as node:
        workers = workers_of(node)
        node.popen.kill()
        assert wait_until(lambda: not any(map(is_alive, workers)))


def test_a_worker_loads_no_dataframe_library(node):
    node.suggest("shoe")
    paths = " ".join(mapping.path for mapping in workers_of(node)[0].memory_maps())
    assert "marisa" in paths
    assert not [name for name in ("duckdb", "pyarrow", "pandas") if name in paths]


def test_the_cache_can_be_turned_off(shop):
    with Node(shop, env={"FORETYPE_CACHE_MB": "0"}) as node:
        assert node.suggest("shoe") == node.suggest("shoe")
        assert node.metrics()["foretype_cache_hits_total"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Address already in use"),
        (["--allow-origin=shop.example"], "such as https://shop.example"),
        (["--shard=0"], "needs --shards"),
        (["--store=ftp://host/store"], "ftp://"),
    ],
)
def test_a_mistake_at_the_start_is_one_line(shop, node, options, message):
    command = [FORETYPE, "serve", "--store", shop, "--port", str(node.port), *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert message in line
