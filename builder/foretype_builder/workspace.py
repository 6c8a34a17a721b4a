"""What the stages of a build share: a database that spills to disk, and worker processes.

assembly.py lists the stages, with the tables that each takes and leaves.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.settings import Settings
from foretype_builder.workers import CORES, open_pool

BATCH_ROWS = 65_536
THREAD_MB = 200
"""With less than this each, DuckDB's threads run out of memory before they can spill."""


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    db: duckdb.DuckDBPyConnection
    pool: Executor | None
    """None on one core."""
    scratch: Path
    """Readable by this user alone, and removed at the end: raw queries pass through it."""
    progress: Callable[[str], None]

    def value(self, query: str, *parameters: Any) -> Any:
        return self.db.execute(query, parameters).fetchall()[0][0]

    def column(self, query: str) -> list[Any]:
        return [cell for batch in self.batches(query) for cell in batch.column(0).to_pylist()]

    def create(self, table: str, rows: pa.Table) -> None:
        self.db.from_arrow(rows).create(table)

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """Streams on a cursor of its own, so that `db` stays free to take the results."""
        with self.db.cursor() as cursor:
            yield from cursor.sql(query).to_arrow_reader(BATCH_ROWS)

    def load(self, table: str, batches: Iterable[pa.RecordBatch], *selects: str) -> None:
        """Stores each batch, through these SQL select lists in turn, while the next is read."""
        with self.db.cursor() as cursor, ThreadPoolExecutor(1) as writer:
            storing: Future[None] | None = None
            for batch in batches:
                if storing:
                    storing.result()
                rows = cursor.from_arrow(batch)
                for columns in selects:
                    rows = rows.select(columns)
                storing = writer.submit(rows.insert_into, table)
            if storing:
                storing.result()

    def map(
        self, function: Callable[[pa.RecordBatch], Any], batches: Iterable[pa.RecordBatch]
    ) -> Iterator[Any]:
        """In order, on every core, with few batches in memory. One short batch starts no worker."""
        running: deque[Future[Any]] = deque()
        for batch in batches:
            if not self.pool or (not running and len(batch) < BATCH_ROWS):
                yield function(batch)
                continue
            running.append(self.pool.submit(function, batch))
            if len(running) > 2 * CORES:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def open_workspace(
    settings: Settings, progress: Callable[[str], None] = lambda step: None, cores: int = CORES
) -> Iterator[Workspace]:
    pa.set_cpu_count(min(pa.cpu_count(), CORES))
    lists_alone = not (settings.queries or settings.history or settings.catalog)
    memory_mb = settings.memory_mb or (400 if lists_alone else 2000)
    with (
        TemporaryDirectory(prefix="foretype-") as scratch,
        open_pool(cores) if cores > 1 else nullcontext() as pool,
        duckdb.connect(
            config={
                "memory_limit": f"{memory_mb}MB",
                "temp_directory": f"{scratch}/spill",
                "threads": max(1, min(cores, memory_mb // THREAD_MB)),
                "preserve_insertion_order": False,
                "autoinstall_known_extensions": False,
            }
        ) as db,
    ):
        db.execute("SET enable_progress_bar = false")
        try:
            yield Workspace(settings, db, pool, Path(scratch), progress)
        except duckdb.OutOfMemoryException as error:
            cause = str(error).splitlines()[0]
            raise ForetypeError(f"{cause}: raise --memory-mb, or free disk in TMPDIR") from None
        except duckdb.IOException as error:
            raise ForetypeError(f"{error}: set TMPDIR to a folder with more room") from None
