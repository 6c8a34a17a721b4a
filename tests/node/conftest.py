import pytest

from tests.node.clusters import SHOP, Nodes
from tests.support.processes import Node
from tests.support.stores import publish

PHRASES = [
    ("Áo thun nam", 90),
    ("Áo thun cotton", 70),
    ("Áo thun oversize", 50),
    ('27" monitor \\ <b>', 40),
    ("c++ primer", 30),
    ("抹茶ラテ", 20),
    *((f"shoe {number:02}", 19 - number) for number in range(15)),
]


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A store that no test changes."""
    store = tmp_path_factory.mktemp("shop")
    publish(store, PHRASES)
    return store


@pytest.fixture(scope="session")
def node(shop):
    with Node(shop, "--allow-origin", "https://Shop.example:443/") as node:
        yield node


@pytest.fixture
def nodes(tmp_path):
    """Two shards of two replicas, not started yet."""
    publish(tmp_path / "store", SHOP, shards=2)
    with Nodes(tmp_path / "store", tmp_path / "shards.yaml") as nodes:
        yield nodes
