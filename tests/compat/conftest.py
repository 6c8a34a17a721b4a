import pytest

from tests.compat.shop import BOTH, build_shop
from tests.support.processes import Node


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return build_shop(tmp_path_factory.mktemp("compat"))


@pytest.fixture(scope="session")
def node(store):
    with Node(store, *BOTH, "--allow-origin=*") as node:
        yield node
