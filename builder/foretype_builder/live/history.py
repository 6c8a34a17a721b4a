"""The searches of the last weeks as daily Parquet, which any number of workers add to.

A commit writes new files, and then lists them in the ledger, together with the Kafka offsets and
inbox files that they came from, by one conditional write. So it happens wholly or not at all, and
doing it again adds nothing.
"""

import hashlib
import logging
import random
import re
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from tempfile import mkdtemp

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from foretype.errors import ForetypeError, SnapshotError
from foretype.snapshot.manifest import seal, unseal
from foretype.store import open_store
from foretype.store.documents import check_format
from foretype.store.objects import ConflictError, DamagedError, MissingError, Objects, StoreError
from foretype.store.state import NAME, new_name
from foretype.store.store import ATTEMPTS, Location
from foretype_builder.live.events import Search
from foretype_builder.live.ledger import LEDGER_FORMAT, LEDGER_KEY, Ledger, Messages, Part, unseen
from foretype_builder.reading.dates import DAY_SECONDS, date_of

DAYS = "days/"
INBOX = "_inbox/"
INBOX_KEY = re.compile(INBOX + NAME)
COMMIT_ROWS = 200_000
"""A longer inbox takes several commits."""
SEARCHES = pa.schema(
    [
        ("query", pa.string()),
        ("client_id", pa.uint64()),
        ("timestamp", pa.timestamp("s", "UTC")),
        ("results", pa.int8()),
        ("count", pa.int64()),
        ("market", pa.string()),
        ("clicks", pa.int8()),
        ("orders", pa.int8()),
        ("follow_up", pa.bool_()),
        ("typed_length", pa.int16()),
        ("pick_position", pa.int8()),
        ("pick_match", pa.string()),
    ]
)

log = logging.getLogger("foretype.live")


class History:
    def __init__(self, location: Location, secret: str, retention_days: int | None = None) -> None:
        """Opens the history, or starts one. The key for client ids is derived, and never stored.

        The retention stays as it was unless given, so that a forgotten option deletes nothing.
        """
        self.objects = open_store(location).objects
        self.clock: Callable[[], float] = time.time
        self.was_shortened = False
        """Whether this start lowered the retention, which makes many days due at once."""
        if self.objects.folder:
            self.objects.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not Ledger.read(self.objects):
            self._start(secret)
        self.key, check = _derive(secret, self.ledger().id)

        def adopt(ledger: Ledger) -> int:
            if ledger.key_check != check:
                raise ForetypeError(
                    f"the client ids in {self.objects.location} were hashed under another secret, "
                    "so one person would count as two: set FORETYPE_HISTORY_KEY to the token or "
                    "key that it was started with, or start another --history"
                )
            days = retention_days or ledger.retention_days
            self.was_shortened, ledger.retention_days = days < ledger.retention_days, days
            return ledger.retention_days

        self.retention_days = self.update(adopt)

    def ledger(self) -> Ledger:
        return self._read_ledger()[0]

    def receive(self, searches: Sequence[Search]) -> None:
        """Writes searches to the inbox. The next commit, by any worker, takes them in."""
        self.objects.write(
            INBOX + new_name(), seal({"format": LEDGER_FORMAT, "searches": searches})
        )

    def commit(self, messages: Messages[Search] = ()) -> int:
        """Stores the inbox, and those of the messages that are new. Returns how many in all."""

        def add(ledger: Ledger) -> tuple[int, list[str]]:
            self.objects.delete(ledger.taken)
            searches, ledger.taken = self._read_inbox()
            searches += unseen(messages, ledger.marks)
            if searches:
                ledger.commit += 1
                ledger.parts += self.write(table_of(searches), ledger.commit)
            return len(searches), ledger.taken

        stored, taken = self.update(add)
        with suppress(StoreError, OSError):  # the next commit begins with that
            self.objects.delete(taken)
        return stored

    def update[Result](self, change: Callable[[Ledger], Result]) -> Result:
        """Lets `change` edit the ledger in place, again on a fresh one if another worker won."""
        for _ in range(ATTEMPTS):
            ledger, etag = self._read_ledger()
            before = ledger.to_bytes()
            result = change(ledger)
            with suppress(ConflictError):
                if (after := ledger.to_bytes()) != before:
                    self.objects.swap(LEDGER_KEY, after, etag)
                return result
            time.sleep(random.uniform(0, 0.1))
        raise StoreError(f"other workers changed {self.objects.location} {ATTEMPTS} times running")

    def read_since(self, commit: int, most_rows: int) -> tuple[pa.Table, int]:
        """Returns the searches that came after that commit, and the last commit's number.

        Of more than about `most_rows`, it returns the newest.
        """
        ledger, tables = self.ledger(), [SEARCHES.empty_table()]
        for part in sorted(ledger.parts, key=lambda part: (-part.commit, -part.day)):
            if part.commit > commit and most_rows > 0:
                most_rows -= part.rows
                try:
                    tables.append(self.read(part))
                except (MissingError, DamagedError) as error:
                    log.warning("Trends do without a file: %s", error)
        return pa.concat_tables(reversed(tables)), ledger.commit

    def read(self, part: Part) -> pa.Table:
        return read_part(self.objects, part)

    def exists(self, part: Part) -> bool:
        folder = part.key.rpartition("/")[0] + "/"
        return any(entry.key == part.key for entry in self.objects.entries(folder))

    def write(self, searches: pa.Table, commit: int) -> list[Part]:
        """Writes one file for each day. They count only once they are in the ledger."""
        days = pc.divide(searches["timestamp"].cast(pa.int64()), DAY_SECONDS)
        parts = []
        for day in days.unique().to_pylist():
            rows, file = searches.filter(pc.equal(days, day)), pa.BufferOutputStream()
            pq.write_table(rows, file, compression="zstd", write_statistics=False)
            key = f"{DAYS}{date_of(day)}/{new_name()}.parquet"
            self.objects.write(key, file.getvalue().to_pybytes())
            parts.append(Part(key, day, len(rows), commit, self.clock()))
        return parts

    def _start(self, secret: str) -> None:
        # Looking again, since another worker may have started it meanwhile.
        if self.objects.entries(DAYS) and not Ledger.read(self.objects):
            raise StoreError(
                f"{self.objects.location} has files in {DAYS} and no {LEDGER_KEY}: restore that, "
                "or give a --history of its own"
            )
        name = secrets.token_hex(16)
        ledger = Ledger(name, _derive(secret, name)[1])
        with suppress(ConflictError):
            self.objects.swap(LEDGER_KEY, ledger.to_bytes(), None)

    def _read_ledger(self) -> tuple[Ledger, str]:
        if found := Ledger.read(self.objects):
            return found
        raise StoreError(f"{self.objects.location}/{LEDGER_KEY} is missing")

    def _read_inbox(self) -> tuple[list[Search], list[str]]:
        searches: list[Search] = []
        taken = []
        for key in sorted(entry.key for entry in self.objects.entries(INBOX)):
            if len(searches) < COMMIT_ROWS and INBOX_KEY.fullmatch(key):
                try:
                    fields = unseal(self.objects.read(key).data, key)
                except MissingError:  # another worker has taken it
                    continue
                except SnapshotError as error:
                    log.error("Dropping searches: %s", error)
                else:
                    check_format(key, fields["format"], LEDGER_FORMAT)
                    searches += starmap(Search, fields["searches"])
                taken.append(key)
        return searches, taken


def table_of(searches: Iterable[Search]) -> pa.Table:
    rows = pa.array(searches, pa.struct([*map(SEARCHES.field, Search._fields)]))
    table = pa.Table.from_struct_array(rows).append_column("count", pa.repeat(1, len(rows)))
    return table.select(SEARCHES.names).cast(SEARCHES)


def read_part(objects: Objects, part: Part) -> pa.Table:
    """Reads one file. The columns that an earlier release did not write are null."""
    data = pa.BufferReader(objects.read(part.key).data)
    try:
        table = pq.ParquetFile(data).read(use_threads=False)
        for column in list(SEARCHES)[table.num_columns :]:
            table = table.append_column(column, pa.nulls(len(table), column.type))
        return table.cast(SEARCHES)
    except (pa.ArrowException, OSError) as error:
        raise DamagedError(f"{objects.location}/{part.key} is damaged: {error}") from None


def copy_history(location: Location, scratch: Path) -> Path | None:
    """Copies the files that count to a new folder, for a build. None if there are none yet."""
    objects = open_store(location).objects
    folder = Path(mkdtemp(dir=scratch, prefix="history-"))

    def copy(parts: list[Part]) -> Path | None:
        paths = {folder / Path(part.key).name: part.key for part in parts}
        for replaced in {*folder.iterdir()} - paths.keys():
            replaced.unlink()
        for path, key in paths.items():
            if not path.exists():
                objects.download(key, path.with_suffix(".partial"))
                path.with_suffix(".partial").rename(path)
        return folder if parts else None

    return with_kept_parts(objects, copy)


def with_kept_parts[Result](objects: Objects, read: Callable[[list[Part]], Result]) -> Result:
    """Calls `read` with the files that count, and again if a worker merges one away meanwhile."""
    parts = kept_parts(objects)
    while True:
        try:
            return read(parts)
        except MissingError:
            before, parts = parts, kept_parts(objects)
            if {*before} <= {*parts}:
                raise


def kept_parts(objects: Objects) -> list[Part]:
    found = Ledger.read(objects)
    return found[0].kept(time.time()) if found else []


def _derive(secret: str, history_id: str) -> tuple[bytes, str]:
    """The key and its check. scrypt makes it slow to guess the secret from the check."""
    derived = hashlib.scrypt(
        secret.encode(errors="surrogateescape"), salt=history_id.encode(), n=2**14, r=8, p=1
    )
    return derived[:32], derived[32:40].hex()
