"""Meilisearch: its own ranking rules and typo tolerance, then the heaviest first."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import httpx
import orjson

from bench import visitors
from bench.builds import Build
from bench.peers.peer import LIMIT, Peer, client_of, version_of
from bench.programs import (
    SERVER_CORE,
    TWO_CORES,
    Server,
    free_address,
    pinned,
    program,
    running,
    wait_until,
)
from bench.results import Figures
from foretype.errors import ForetypeError

INDEX = "/indexes/phrases"
INDEXING_SECONDS = 3600


class Meilisearch(Peer):
    name = "Meilisearch"
    corrects = filters = True

    def version(self) -> str:
        return version_of("meilisearch")

    def _build(self) -> Build:
        """Settings go first and the phrases in one batch, so that nothing is indexed twice."""
        rows = self.ranked.select(["text", "category", "score"]).to_pylist()
        body = orjson.dumps([row | {"id": row["score"]} for row in rows])
        with self._running(TWO_CORES) as server, client_of(server) as client:
            _finish(client, client.post("/indexes", json={"uid": "phrases", "primaryKey": "id"}))
            settings = {
                "searchableAttributes": ["text"],
                "displayedAttributes": ["text"],
                "filterableAttributes": ["category"],
                "rankingRules": [
                    *client.get(f"{INDEX}/settings/ranking-rules").json(),
                    "score:desc",
                ],
            }
            _finish(client, client.patch(f"{INDEX}/settings", json=settings))
            started = perf_counter()
            _finish(client, client.post(f"{INDEX}/documents", content=body))
            return Build(perf_counter() - started, client.get("/stats").json()["databaseSize"])

    def measure(self) -> Figures:
        with self._running([SERVER_CORE]) as server:
            return self.over_http(
                server.address, _request, lambda reply: [hit["text"] for hit in reply["hits"]]
            )

    @contextmanager
    def _running(self, cores: list[int]) -> Iterator[Server]:
        address = free_address()
        options = "--no-analytics", "--log-level=WARN", "--http-payload-size-limit=4Gb"
        threads = f"--max-indexing-threads={len(cores)}"  # by default it leaves half of them idle
        command = pinned(cores, program("meilisearch"), f"--http-addr={address}", threads, *options)
        with running(command, address, lambda s: s.answers("/health"), cwd=self.folder) as server:
            yield server


def _finish(client: httpx.Client, accepted: httpx.Response) -> None:
    task = f"/tasks/{accepted.json()['taskUid']}"
    wait_until(lambda: client.get(task).json()["finishedAt"], task, 0.1, INDEXING_SECONDS)
    if error := client.get(task).json()["error"]:
        raise ForetypeError(f"Meilisearch: {error['message']}")


def _request(text: str, category: str | None) -> bytes:
    line = f"GET {INDEX}/search?{visitors.query_string(text)}&limit={LIMIT}"
    return visitors.request(f"{line}&filter=category%3D{category}" if category else line)
