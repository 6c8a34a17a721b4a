"""PostgreSQL: a covering B-tree with `text_pattern_ops`, and a prepared query for its range."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from time import perf_counter

import psycopg
import pyarrow.csv
from psycopg_pool import AsyncConnectionPool

from bench.builds import Build
from bench.peers.gateway import Lookup, gateway, serve
from bench.peers.peer import LIMIT, Peer, unprivileged, version_of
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

DEBIAN = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
POOL = 4
SETTINGS = (
    "shared_buffers=1GB",
    "maintenance_work_mem=1GB",
    "max_wal_size=4GB",
    "random_page_cost=1.1",
    "max_parallel_workers_per_gather=0",
    "jit=off",
    "unix_socket_directories=",
)
# What LIKE 'prefix%' becomes. Written out, it needs no new plan for each prefix.
RANGE = "SELECT text FROM phrases WHERE key ~>=~ %s AND key ~<~ %s"
QUERY = f"{RANGE} ORDER BY score DESC LIMIT {LIMIT}"
FILTERED = f"{RANGE} AND category = %s ORDER BY score DESC LIMIT {LIMIT}"


class PostgreSQL(Peer):
    name = "PostgreSQL"
    filters = True

    def version(self) -> str:
        return version_of(program("postgres", *DEBIAN))

    def _build(self) -> Build:
        options = "--auth=trust", "--username=bench", "--encoding=UTF8", "--no-locale", "--no-sync"
        output_of([program("initdb", *DEBIAN), *options, "data"], **unprivileged(self.folder))
        rows = BytesIO()
        pyarrow.csv.write_csv(self.ranked, rows)
        with self._running(TWO_CORES) as server, _connection(server.address) as db:
            started = perf_counter()
            db.execute("CREATE TABLE phrases (text text, category text, key text, score integer)")
            with db.cursor().copy("COPY phrases FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(rows.getbuffer())
            db.execute(
                "CREATE INDEX ON phrases (key text_pattern_ops) INCLUDE (score, text, category)"
            )
            db.execute("VACUUM ANALYZE phrases")  # lets a query read the index alone
            seconds = perf_counter() - started
            [(size,)] = db.execute("SELECT pg_total_relation_size('phrases')")
            return Build(seconds, size)

    def measure(self) -> Figures:
        with self._running([SERVER_CORE]) as server:
            with gateway(__name__, server.address) as front:
                served = self.through_api(front.address)
            with _connection(server.address) as db:
                return served | self.in_process(
                    lambda text: [found for (found,) in db.execute(QUERY, _range(text))]
                )

    @contextmanager
    def _running(self, cores: list[int]) -> Iterator[Server]:
        address = free_address()
        command = pinned(cores, program("postgres", *DEBIAN), "-Ddata", "-h", address.host)
        command += [f"-p{address.port}", *(f"--{setting}" for setting in SETTINGS)]
        with running(command, address, _is_up, **unprivileged(self.folder)) as server:
            yield server


def _url(address: Address) -> str:
    return f"postgresql://bench@{address}/postgres"


def _connection(address: Address) -> psycopg.Connection:
    return psycopg.connect(_url(address), autocommit=True)


def _is_up(server: Server) -> bool:
    with suppress(psycopg.OperationalError), _connection(server.address):
        return True
    return False


def _range(text: str) -> tuple[str, str]:
    return text.lower(), text.lower() + "\U0010ffff"


@asynccontextmanager
async def _connect(address: Address) -> AsyncIterator[Lookup]:
    async def lookup(text: str, category: str | None) -> list[str]:
        async with pool.connection() as db:
            if category:
                rows = await db.execute(FILTERED, (*_range(text), category))
            else:
                rows = await db.execute(QUERY, _range(text))
            return [found for (found,) in await rows.fetchall()]

    async with AsyncConnectionPool(
        _url(address), min_size=POOL, kwargs={"autocommit": True}, open=False
    ) as pool:
        yield lookup


if __name__ == "__main__":
    serve(_connect)
