import pytest
from prometheus_client.samples import Sample

from foretype.store import open_store
from foretype_builder.status.nodes import COLUMNS, NodeStatus
from tests.store.shop import (
    DAMAGES,
    edition,
    largest_file,
    publish_damaged,
    publish_editions,
    truncate,
)
from tests.support.processes import Node, free_port, wait_until
from tests.support.stores import block, publish


def test_status_describes_the_store(location, run):
    first, second = publish_editions(location, 1, 2)
    block(location, "socks", "scarf")
    run("rollback", store=location)
    said = " ".join(run("status", store=location).split())
    for fact in f"Live {first}", "3 phrases", "Held yes", f"back versions {second}", "2 terms":
        assert fact in said


@pytest.mark.parametrize("damage", DAMAGES)
def test_status_fails_on_a_damaged_live_version(location, run, damage):
    (version,) = publish_editions(location, 1)
    damage(open_store(location).objects, largest_file(location, version))
    assert f"Error: version {version}: shard-0/" in run("status", store=location, exit_code=1)


def test_status_shows_which_nodes_lag_or_are_down_and_why(folder, run, tmp_path):
    (first,) = publish_editions(folder, 1)
    with Node(folder) as node:
        address, absent = f"127.0.0.1:{node.port}", f"127.0.0.1:{free_port()}"
        for text in "red", "red", "red", "zzzz":
            node.suggest(text)
        row = run("status", "--node", address, store=folder).splitlines()[-1]
        assert row.split()[:4] == [address, "-", "ready", first]
        assert [cell for cell in row.split() if cell.endswith("%")] == ["50%", "25%"]

        damaged = publish_damaged(folder, 2, truncate)
        wait_until(lambda: node.metrics()["foretype_failed_loads_total"])
        (tmp_path / "shards.yaml").write_text(f'shards:\n  - nodes: ["{address}", "{absent}"]')
        said = run("status", "--shards", tmp_path / "shards.yaml", store=folder, exit_code=1)
    said = " ".join(said.split())
    assert f"{address} 0 lags {first}" in said
    assert f"{absent} 0 down" in said
    assert f"{address}: version {damaged}:" in said


def test_status_finds_a_node_on_the_wrong_shard_and_a_version_of_the_wrong_count(
    folder, run, tmp_path
):
    publish(folder, edition(1), shards=2)
    port, cluster = free_port(), tmp_path / "shards.yaml"
    address, absent = f"127.0.0.1:{port}", f"127.0.0.1:{free_port()}"
    cluster.write_text(f'shards:\n  - nodes: ["{address}"]\n  - nodes: ["{absent}"]')
    with Node(folder, "--shards", cluster, "--shard", 0, port=port):
        said = run("status", "--shards", cluster, store=folder, exit_code=1)
        assert "no node serves shard 1" in said
        assert "shard 0" not in said

        cluster.write_text(f'shards:\n  - nodes: ["{absent}"]\n  - nodes: ["{address}"]')
        publish(folder, edition(2), shards=3)
        said = run("status", "--shards", cluster, store=folder, exit_code=1)
    assert f"{address}: serves shard 0, and is listed under shard 1" in said
    assert "the live version's shard count is 3" in said


def test_a_latency_beyond_the_last_bucket_is_shown_as_over_it():
    name = "foretype_request_duration_seconds"
    buckets = {"0.25": 60, "1.0": 90, "+Inf": 100}
    samples = [Sample(f"{name}_bucket", {"le": le}, count) for le, count in buckets.items()]
    status = NodeStatus("node", [*samples, Sample(f"{name}_count", {}, 100)])
    cells = dict(zip(COLUMNS, status.cells(), strict=True))
    assert (cells["P50"], cells["P99"]) == ("<250 ms", ">1000 ms")
