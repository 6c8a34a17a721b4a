import pytest

from foretype.blocklist import Blocklist
from foretype.store import open_store
from foretype.store.documents import BLOCKLIST, RULES, encode_blocklist
from tests.console.shop import RULES_TEXT, Console, build_shop, send, shop_searches
from tests.support.processes import Node


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    build_shop(folder)
    send(folder / "store-history", *shop_searches())
    return folder


@pytest.fixture
def store(shop):
    """The shop's, with the blocklist and the rules that it starts with."""
    store = open_store(shop / "store")
    store.put(BLOCKLIST, encode_blocklist(Blocklist()))
    store.put(RULES, RULES_TEXT.encode())
    return store


@pytest.fixture(scope="session")
def node(shop):
    with Node(shop / "store") as node:
        yield node


@pytest.fixture(scope="session")
def console(shop, node):
    with Console(shop / "store", "--node", f"127.0.0.1:{node.port}") as console:
        yield console
        assert "Traceback" not in console.log
