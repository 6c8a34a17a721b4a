"""The privacy floor: how many different people are sure to stand behind a query.

Each kind of evidence gives a lower bound. The bounds are never added up, since the same people may
be behind them all:

- the different ids in one id space, which is the history, or all id columns of one name;
- the largest figure in a report's users column, as its other rows may count the same users again;
- the searches in logs that have neither, where each has to count as a person.
"""

from foretype_builder.reading.roles import NO_CLIENT
from foretype_builder.workspace import Workspace

CLIENT = f"""CASE WHEN lower(trim(client_id)) NOT IN {NO_CLIENT}
             THEN (id_space::UBIGINT << 48) | (hash(lower(trim(client_id))) >> 16) END"""
"""A client as one number: 15 bits for its id space, and 48 for its id."""
CLIENTS_AT_LEAST = "coalesce(bit_count(bit_or(1::UBIGINT << (client & 63))), 0)"
"""Each client sets one of 64 bits: a lower bound that costs far less than counting them."""
PEOPLE_AT_LEAST = f"""greatest(
    {CLIENTS_AT_LEAST}, max(users), sum(if(has_ids OR users IS NOT NULL, 0, count))
)"""


def find_above_floor(work: Workspace, table: str, searches: str, keys: str) -> None:
    """Makes `table`, with each value of the columns `keys` that enough of `searches` share."""
    floor = work.settings.min_searches
    work.db.execute(
        f"""CREATE TABLE bounds AS
            SELECT {keys}, {PEOPLE_AT_LEAST} AS people, count(client) AS with_ids
            FROM {searches} GROUP BY {keys}, client >> 48;

            CREATE TABLE {table} AS SELECT DISTINCT {keys} FROM bounds WHERE people >= {floor};

            -- Only where the bound does not settle it are clients counted exactly.
            INSERT INTO {table} SELECT DISTINCT {keys} FROM {searches} SEMI JOIN (
                SELECT {keys} FROM bounds ANTI JOIN {table} USING ({keys}) WHERE with_ids >= {floor}
            ) USING ({keys})
            GROUP BY {keys}, client >> 48 HAVING count(DISTINCT client) >= {floor};

            DROP TABLE bounds"""
    )
