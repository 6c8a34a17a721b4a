"""A site with a live worker: in this process and step by step, or as real processes."""

import json
import os
import subprocess
import time
from collections import Counter
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from foretype import Index
from foretype.store import open_store
from foretype_builder.live.changes import publish_changes
from foretype_builder.live.events import SearchReader, read_all
from foretype_builder.live.history import History, copy_history
from foretype_builder.live.options import Options
from foretype_builder.live.overlays import LiveVersion
from foretype_builder.live.products import ProductReader
from foretype_builder.live.tracker import TrendTracker
from foretype_builder.publishing.publish import start_empty
from foretype_builder.settings import Settings
from tests.support.processes import FORETYPE, Server, free_port

TOKEN = "a-token-for-tests"


def run(*arguments, token=TOKEN):
    return subprocess.run(
        [FORETYPE, *map(str, arguments)],
        env=os.environ | {"FORETYPE_TOKEN": token},
        capture_output=True,
        text=True,
        timeout=60,
    )


def searches(query, clients=12, **fields):
    """`clients` is how many, or which."""
    clients = range(clients) if isinstance(clients, int) else clients
    return [{"user_query": query, "client_id": f"visitor-{n}", **fields} for n in clients]


def anonymous(query, times):
    return [{"user_query": query}] * times


def rows_of(history):
    with TemporaryDirectory() as scratch:
        folder = copy_history(history, scratch)
        return pq.read_table(folder).to_pylist() if folder else []


def counts_of(history):
    counts = Counter()
    for row in rows_of(history):
        counts[row["query"]] += row["count"]
    return counts


def bytes_under(folder):
    return b"\0".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


class Site:
    """The worker's parts, with no threads and with a clock that tests can put forward."""

    def __init__(self, folder, history="history", **settings):
        self.location, self.history_location = folder / "store", folder / history
        self.store = open_store(self.location)
        start_empty(self.store)
        self.settings = Settings(**settings)
        self.history = History(self.history_location, TOKEN)
        self.live = LiveVersion(self.store)
        self.tracker = TrendTracker(self.store, self.history, self.live, self.settings, Options())

    def send(self, *batches):
        reader = SearchReader(self.history.key, 30, self.live.publishes)
        for events in batches:
            self.history.receive(read_all(reader.read, events, Counter()))
        self.tick()

    def tick(self, later=0):
        self.history.commit()
        self.tracker.step(time.time() + later)

    def change(self, *products):
        changes = [*map(ProductReader(self.settings).read, products)]
        publish_changes(self.store, self.live.index(), changes)

    def suggest(self, text, **options):
        return Index.open(self.location).suggest(text, **options)


class Live(Server):
    """`foretype live`."""

    def __init__(self, store, *options, env=None, program=(FORETYPE,)):
        port = free_port()
        command = *program, "live", "--store", store, "--port", port, *options
        super().__init__(*command, port=port, env={"FORETYPE_TOKEN": TOKEN} | (env or {}))

    def __enter__(self):
        try:
            return self.wait_for()
        except BaseException:
            self.__exit__(True)
            raise

    def post(self, body, path="/api/v1/events", method="POST", token=TOKEN):
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        return self.get(path, {"Authorization": f"Bearer {token}"}, method, data)

    def metric(self, name):
        """The sum of the samples whose line starts so."""
        lines = self.get("/metrics").body.decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))
