"""Redis: one sorted set for each prefix, holding its ten heaviest phrases."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from time import perf_counter
from typing import Any

import duckdb
import redis
import redis.asyncio

from bench.builds import Build
from bench.peers.gateway import Lookup, gateway, serve
from bench.peers.peer import LIMIT, Peer, version_of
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
from foretype.cluster import Address

LONGEST_PREFIX = 20
"""Longer text is looked for among the ten of its first 20 characters."""
BULK = r"CREATE MACRO bulk(text) AS '$' || strlen(text) || E'\r\n' || text || E'\r\n'"
COMMANDS = rf"""
    SELECT '*' || 2 + 2 * len(members) || E'\r\n' || bulk('ZADD') || bulk(prefix)
           || array_to_string(members, '')
    FROM (
        SELECT left(key, $length) AS prefix,
               max_by(bulk(score::VARCHAR) || bulk(text), score, {LIMIT}) AS members
        FROM ranked WHERE length(key) >= $length GROUP BY prefix
    )
"""


class Redis(Peer):
    name = "Redis sorted sets"

    def version(self) -> str:
        return version_of("redis-server")

    def _build(self) -> Build:
        """The size is the memory that it takes."""
        with (
            self._running(TWO_CORES) as server,
            redis.Redis(*server.address, socket_timeout=None) as client,
        ):
            commands = self.folder / "commands"
            with commands.open("wb") as file, duckdb.connect() as db:
                db.register("ranked", self.ranked)
                db.execute(BULK)
                for length in range(1, LONGEST_PREFIX + 1):
                    for batch in db.sql(COMMANDS, params={"length": length}).to_arrow_reader():
                        file.write("".join(batch[0].to_pylist()).encode())
            pipe = [program("redis-cli"), "-h", server.address.host, "-p", str(server.address.port)]
            started = perf_counter()
            with commands.open("rb") as file:
                output_of([*pipe, "--pipe"], stdin=file)
            seconds = perf_counter() - started
            commands.unlink()
            client.save()
            return Build(seconds, client.info("memory")["used_memory"])

    def measure(self) -> Figures:
        with self._running([SERVER_CORE]) as server:
            with gateway(__name__, server.address) as front:
                served = self.through_api(front.address)
            with redis.Redis(*server.address, decode_responses=True) as client:
                return served | self.in_process(lambda text: _narrowed(text, _ask(client, text)))

    @contextmanager
    def _running(self, cores: list[int]) -> Iterator[Server]:
        address = free_address()
        command = pinned(
            cores, program("redis-server"), "--bind", address.host, "--port", address.port
        )
        # The sets stay in their compact encoding however long a phrase is.
        command += ["--save", "", "--rdbcompression", "no", "--zset-max-listpack-value", "1024"]
        with running(command, address, _is_loaded, cwd=self.folder) as server:
            yield server


def _is_loaded(server: Server) -> bool:
    with suppress(redis.ConnectionError), redis.Redis(*server.address) as client:
        return bool(client.ping())
    return False


def _ask(client: redis.Redis | redis.asyncio.Redis, text: str) -> Any:
    return client.zrevrange(text.lower()[:LONGEST_PREFIX], 0, LIMIT - 1)


def _narrowed(text: str, found: list[str]) -> list[str]:
    if len(key := text.lower()) <= LONGEST_PREFIX:
        return found
    return [phrase for phrase in found if phrase.lower().startswith(key)]


@asynccontextmanager
async def _connect(address: Address) -> AsyncIterator[Lookup]:
    async def lookup(text: str, category: str | None) -> list[str]:
        return _narrowed(text, await _ask(client, text))

    host, port = address
    # A timeout would cost a timer for each call.
    async with redis.asyncio.Redis(
        host=host, port=port, decode_responses=True, socket_timeout=None, max_connections=1000
    ) as client:
        yield lookup


if __name__ == "__main__":
    serve(_connect)
