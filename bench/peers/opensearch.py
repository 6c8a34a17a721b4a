"""OpenSearch's completion suggester: one shard, merged into one segment."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, starmap
from pathlib import Path
from time import perf_counter
from typing import Any

import orjson
import pyarrow as pa

from bench import visitors
from bench.builds import Build
from bench.load import full_load
from bench.peers.peer import CATEGORY, LIMIT, Peer, client_of, unprivileged, version_of_jar
from bench.programs import (
    SERVER_CORE,
    TWO_CORES,
    Server,
    free_address,
    output_of,
    pinned,
    program,
    running,
)
from bench.results import Figures
from foretype.errors import ForetypeError
from foretype.text.spelling import MAX_LENGTH

HEAP = "4g"
BULK_ROWS = 100_000
WARM_UP_SECONDS = 30
FIELD = {"type": "completion", "analyzer": "typed", "max_input_length": MAX_LENGTH}
INDEX = {
    "settings": {
        "number_of_shards": 1,
        "number_of_replicas": 0,
        "refresh_interval": -1,
        "translog.flush_threshold_size": "1gb",
        # The default analyzer would drop digits.
        "analysis": {
            "analyzer": {"typed": {"tokenizer": "keyword", "filter": ["lowercase", "asciifolding"]}}
        },
    },
    "mappings": {
        "properties": {
            "phrase": FIELD,
            # A field with contexts cannot be asked without one.
            "in_category": FIELD | {"contexts": [{"name": "category", "type": "category"}]},
        }
    },
}


def home() -> Path:
    return Path(program("opensearch")).resolve().parents[1]


def java() -> Path:
    """The one that was installed with OpenSearch, if any: Lucene needs a recent one."""
    beside = Path(program("opensearch")).with_name("java")
    return Path(beside if beside.exists() else program("java")).resolve()


class OpenSearch(Peer):
    name = "OpenSearch completion"
    filters = True

    @property
    def folder(self) -> Path:
        return self.corpus.folder / "opensearch"

    def version(self) -> str:
        return version_of_jar(home() / "lib", "opensearch-core")

    def _build(self) -> Build:
        (home() / "plugins").mkdir(exist_ok=True)  # it must exist, and conda drops empty folders
        config = shutil.copytree(home() / "config", self.folder / "config")
        # These would write into the installation.
        options = (config / "jvm.options").read_text().splitlines(keepends=True)
        (config / "jvm.options").write_text("".join(o for o in options if "logs/" not in o))
        bodies = [*map(_bulk, self.ranked.to_batches(BULK_ROWS))]
        with self._running(len(TWO_CORES)) as server, client_of(server) as client:

            def send(body: bytes) -> None:
                reply = client.post("/phrases/_bulk?filter_path=errors", content=body)
                if reply.json()["errors"]:
                    raise ForetypeError("OpenSearch refused some phrases")

            started = perf_counter()
            client.put("/phrases", json=INDEX)
            with ThreadPoolExecutor(len(TWO_CORES)) as pool:
                [*pool.map(send, bodies)]
            for step in "_refresh", "_forcemerge?max_num_segments=1", "_refresh", "_flush":
                client.post(f"/phrases/{step}")
            seconds = perf_counter() - started
            [segment] = client.get("/_cat/segments/phrases?format=json&bytes=b").json()
            return Build(seconds, int(segment["size"]))

    def measure(self) -> Figures:
        """It is sized for one core, but has two until the JIT compiler has done its work."""
        with self._running(1) as server:
            mixed = zip(self.corpus.prefixes[::-1], cycle([None, None, CATEGORY]))
            full_load(server.address, [*starmap(self._request, mixed)], WARM_UP_SECONDS)
            output_of([program("taskset"), "--all-tasks", "-pc", str(SERVER_CORE), str(server.pid)])
            return self.over_http(server.address, self._request, _texts)

    def _request(self, text: str, category: str | None) -> bytes:
        """Asks for the texts alone, which spares it reading the documents."""
        completion: dict[str, object] = {"field": "phrase", "size": LIMIT}
        if category:
            completion |= {"field": "in_category", "contexts": {"category": [category]}}
        if self.corrects:
            completion["fuzzy"] = {"unicode_aware": True}
        suggester = {"prefix": text, "completion": completion}
        body = orjson.dumps({"_source": False, "suggest": {"found": suggester}})
        headers = "Content-Type: application/json", f"Content-Length: {len(body)}"
        line = "POST /phrases/_search?filter_path=suggest.found.options.text"
        return visitors.request(line, headers, body)

    @contextmanager
    def _running(self, cores: int) -> Iterator[Server]:
        address = free_address()
        settings = {
            "discovery.type": "single-node",
            "network.host": address.host,
            "http.port": address.port,
            "transport.port": free_address().port,
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "indices.memory.index_buffer_size": "25%",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = os.environ | {
            "OPENSEARCH_JAVA_HOME": str(java().parents[1]),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{HEAP} -Xmx{HEAP} -XX:ActiveProcessorCount={cores}",
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder),
        }
        options = [f"-E{name}={value}" for name, value in settings.items()]
        command = pinned(TWO_CORES, home() / "bin" / "opensearch", *options)
        user = unprivileged(self.folder)
        with running(command, address, _is_green, env=environment, **user) as server:
            yield server


class FuzzyOpenSearch(OpenSearch):
    """The same index, with every call fuzzy: a client cannot know which text has a typo."""

    name = "OpenSearch completion, fuzzy"
    corrects = True


def _is_green(server: Server) -> bool:
    return server.answers("/_cluster/health?wait_for_status=green&timeout=1s")


def _bulk(rows: pa.RecordBatch) -> bytes:
    lines = []
    for row in rows.to_pylist():
        phrase = {"input": row["text"], "weight": row["score"]}
        in_category = phrase | {"contexts": {"category": [row["category"]]}}
        lines += [b'{"index":{}}', orjson.dumps({"phrase": phrase, "in_category": in_category})]
    return b"\n".join([*lines, b""])


def _texts(reply: Any) -> list[str]:
    return [option["text"] for option in reply["suggest"]["found"][0]["options"]] if reply else []
