"""On a release of uvicorn that is untested, a node uses none of its internals."""

import pytest

from foretype_node.worker import uvicorn_is_tested
from tests.node.clusters import SHOP, Nodes, text_of
from tests.support.clients import Nginx
from tests.support.processes import Visitors, suggest_path, wait_until
from tests.support.stores import publish

ANOTHER_RELEASE = """
import sys, uvicorn
uvicorn.__version__ = "0.590.0"
sys.modules["uvicorn.protocols.http.httptools_impl"] = None
"""


@pytest.fixture
def nodes(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(ANOTHER_RELEASE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    publish(tmp_path / "store", SHOP, shards=2)
    with Nodes(tmp_path / "store", tmp_path / "shards.yaml", 2, 1) as nodes:
        yield nodes.start()


def test_the_locked_release_is_the_tested_one():
    assert uvicorn_is_tested()


def test_a_cluster_serves_safely_says_so_and_drains(nodes, tmp_path):
    node, path = nodes[0, 0], suggest_path(text_of(1))
    assert node.log.count("uvicorn 0.590.0 is untested") == 1
    assert node.suggest(text_of(1)) == nodes[1, 0].suggest(text_of(1)) != []
    with Nginx(tmp_path, node.port) as nginx:
        assert nginx.answers_after_upgrades(path, "/healthz") == {node.get(path).body}
    with Visitors(node.port, [text_of(1)]) as visitors:
        node.popen.terminate()
        wait_until(lambda: node.get(path).headers["connection"] == "close")
        visitors.wait_for_more(10)
    assert not visitors.failures
    assert node.popen.wait(20) == 0
