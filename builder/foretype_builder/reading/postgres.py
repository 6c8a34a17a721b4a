"""A PostgreSQL query, written `postgresql://user@host/database#SELECT ...`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.reading.table import Report, Table, batches_of
from foretype_builder.workspace import BATCH_ROWS

SCHEMES = "postgres://", "postgresql://"
NAME = "PostgreSQL"
"""Stands in for the address in messages, since that may hold a password."""


def open_postgres(location: str) -> Table:
    address, _, query = location.partition("#")
    if not query.strip():
        raise ForetypeError(f"{NAME}: expected postgresql://host/database#SELECT ...")
    with _cursor(address, query) as cursor:
        names = [column.name for column in cursor.description]

    def read(columns: Sequence[str], report: Report) -> Iterator[pa.RecordBatch]:
        places = [names.index(column) for column in columns]
        with _cursor(address, query) as cursor:
            yield from batches_of(([row[place] for place in places] for row in cursor), columns)

    return Table(NAME, names, read)


@contextmanager
def _cursor(address: str, query: str) -> Iterator[Any]:
    """Runs the query read-only, with a cursor that keeps rows on the server until fetched."""
    try:
        import psycopg
    except ImportError:
        raise ForetypeError(f"{NAME} needs Foretype's `postgres` extra installed") from None
    try:
        psycopg.conninfo.conninfo_to_dict(address)
    except psycopg.Error:
        # libpq's own message would quote the address.
        raise ForetypeError(f"{NAME}: malformed address; percent-encode its password") from None
    try:
        with psycopg.connect(address) as connection:
            connection.read_only = True
            with connection.cursor("foretype") as cursor:
                cursor.itersize = BATCH_ROWS
                yield cursor.execute(query.strip().rstrip(";").encode())
    except psycopg.Error as error:
        raise ForetypeError(f"{NAME}: {str(error).splitlines()[0]}") from None
