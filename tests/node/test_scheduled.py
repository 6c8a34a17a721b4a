import time
from datetime import UTC, datetime

from foretype.store import open_store
from foretype.store.documents import RULES
from tests.support.processes import Node, wait_until
from tests.support.stores import publish


def test_a_node_starts_and_ends_dated_rules_by_itself(tmp_path):
    publish(tmp_path, [("lamp shade", 9), ("lamp oil", 1)])
    with Node(tmp_path) as node:
        start = time.time() + 1
        first, last = (datetime.fromtimestamp(t, UTC).isoformat() for t in (start, start + 2))
        rules = f"scheduled: {{from: '{first}', until: '{last}', boost: {{lamp oil: 99}}}}"
        open_store(tmp_path).put(RULES, rules.encode())
        wait_until(lambda: node.suggest("lam")[0] == "lamp oil")
        assert time.time() >= start
        wait_until(lambda: node.suggest("lam")[0] == "lamp shade")
        assert time.time() >= start + 2
