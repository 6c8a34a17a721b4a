"""Real nodes in a cluster, HAProxy in front of them, and a shop with every way of matching."""

import signal
import subprocess
from contextlib import ExitStack
from itertools import product

from foretype.text.folding import fold
from foretype.text.routing import shard_of
from tests.support.processes import FORETYPE, Node, Server, free_port, wait_until
from tests.support.programs import require

COLOURS = "red", "blue", "green", "white", "yellow", "Đỏ"
THINGS = "kettle", "lamp", "sofa", "t-shirt", "áo thun", "Kühlschrank", "抹茶ラテ", "운동화"
SHOP = [
    (
        f"{colour} {thing}",
        100 - number,
        {
            "kind": "product",
            "id": str(number),
            "url": f"/{number}",
            "tags": [f"colour:{colour.lower()}"],
        }
        if number % 3
        else {},
    )
    for number, (colour, thing) in enumerate(product(COLOURS, THINGS))
]
TEXTS = [word[:3] for word in (*COLOURS, *THINGS)]


def text_of(shard, shards=2):
    """Something to type that only this shard can answer."""
    return next(text for text in TEXTS if text.isascii() and shard_of(fold(text), shards) == shard)


class Nodes(ExitStack):
    """Writes a shards.yaml, and starts its nodes when told to. All end with the `with` block."""

    def __init__(self, store, file, shards=2, replicas=2):
        super().__init__()
        self.store, self.file = store, file
        self.places = [*product(range(shards), range(replicas))]
        self.ports = {place: free_port() for place in self.places}
        self._running = {}
        lists = [
            [f"127.0.0.1:{self.ports[shard, replica]}" for replica in range(replicas)]
            for shard in range(shards)
        ]
        file.write_text("shards:\n" + "".join(f"  - nodes: {nodes}\n" for nodes in lists))

    def start(self, *places, store=None, options=(), ready=True, program=FORETYPE):
        # A busy test machine must not be taken for a shard that is down.
        options = "--shards", self.file, "--shard-timeout=15", *options
        for place in places or self.places:
            own = *options, "--shard", place[0]
            node = Node(store or self.store, *own, port=self.ports[place], program=program)
            self._running[place] = self.push(node)
        for place in places or self.places:
            self[place].wait_for("/readyz" if ready else "/healthz")
        return self

    def __getitem__(self, place):
        return self._running[place]

    def running(self):
        return [node for node in self._running.values() if node.popen.poll() is None]

    def total(self, metric):
        return sum(node.metrics()[f"foretype_{metric}_total"] for node in self.running())

    def wait_for_version(self, version):
        wait_until(lambda: all(n.get("/readyz").json["version"] == version for n in self.running()))


class Balancer(Server):
    """HAProxy, with the configuration that `foretype balancer` prints, and a `retries` header."""

    def __init__(self, nodes, options=("--shard-timeout=1",), program=FORETYPE):
        self._options = options
        haproxy, self.port = require("haproxy"), free_port()
        self._file = nodes.file.with_name("haproxy.cfg")
        self._configure(nodes, program)
        super().__init__(haproxy, "-W", "-f", self._file, port=self.port, probe="/readyz")

    def switch_to(self, nodes):
        self._configure(nodes)
        self.popen.send_signal(signal.SIGUSR2)

    def _configure(self, nodes, program=FORETYPE):
        command = program, "balancer", "--shards", nodes.file, f"--bind=127.0.0.1:{self.port}"
        text = subprocess.check_output([*command, *self._options], text=True)
        counting = "    http-response set-header retries %rc\n    bind "
        self._file.write_text(text.replace("    bind ", counting))
