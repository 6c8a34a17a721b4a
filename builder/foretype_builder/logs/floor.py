"""The privacy floor: how many different people are sure to stand behind a query.

Each kind of evidence gives a lower bound. The bounds are never added up, since the same people may
be behind them all:

- the different ids in one id space, which is the history, or all id columns of one name;
- the largest figure in a report's users column, as its other rows may count the same users again;
- the searches in logs that have neither, where each has to count as a person.

Queries below the floor are kept in `rare`, for completions to learn from. They never leave the
build: only a run of words that enough people share is stored.
"""

from foretype_builder.reading.roles import NO_CLIENT
from foretype_builder.workspace import Workspace

TIDY_ID = """lower(if(strlen(client_id) > length(client_id) OR contains(client_id, ' '),
                      trim(client_id), client_id)) AS id"""  # `trim` is slow, and few ids need it
CLIENT = f"if(id NOT IN {NO_CLIENT}, (id_space::UBIGINT << 48) | (hash(id) >> 16), NULL)"
"""A client as one number: 15 bits for its id space, and 48 for its id."""
CLIENTS_AT_LEAST = "coalesce(bit_count(bit_or(1::UBIGINT << (client & 63))), 0)"
"""Each client sets one of 64 bits: a lower bound that costs far less than counting them."""
PEOPLE_AT_LEAST = f"""greatest(
    {CLIENTS_AT_LEAST}, max(users), sum(if(has_ids OR users IS NOT NULL, 0, count))
)"""
"""A lower bound for a group of searches, if its clients are IN_ONE_ID_SPACE."""
IN_ONE_ID_SPACE = "((min(client) >> 48) IS NOT DISTINCT FROM (max(client) >> 48))"

RARE_TABLE = """CREATE TABLE rare (shown VARCHAR, identity VARCHAR, searches DOUBLE, weight DOUBLE,
                              client UBIGINT, has_ids BOOLEAN, users DOUBLE, count DOUBLE)"""
"""A row for each query and client. The last four columns are what the floor counts."""
ALL_QUERIES = "(SELECT identity FROM logged UNION SELECT identity FROM rare)"
MOST_QUERIES = 1_000_000
"""Screening takes most of the time, and further queries would teach little."""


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


def searches_for(queries: str) -> str:
    """Returns SQL for the `recent` searches for these queries, each with its `query`."""
    return f"""(
        SELECT query, recent.* FROM recent
        JOIN (FROM spellings SEMI JOIN {queries} USING (query)) USING (spelling) WHERE count > 0
    )"""


def keep_rare(work: Workspace, parts: int) -> None:
    """Fills `rare` with the most searched `queries` that are not `popular`.

    One of several parts keeps twice its share, as queries fall among them by chance.
    """
    most = min(2 * MOST_QUERIES // parts + 1000, MOST_QUERIES)
    finds = "true" if "no-results" in work.settings.without else "found IS NOT false"
    work.db.execute(
        f"""CREATE TABLE kept AS
            SELECT query FROM queries ANTI JOIN popular USING (query)
            ORDER BY searches DESC, query LIMIT {most};

            INSERT INTO rare BY NAME
            WITH texts AS (
                SELECT query, min(shown) AS shown, any_value(identity) AS identity,
                       sum(searches) AS searches
                FROM spellings SEMI JOIN kept USING (query) GROUP BY query
            ), by_client AS (
                SELECT query, client, has_ids, max(users) AS users, sum(count) AS count,
                       CASE WHEN client IS NOT NULL THEN max(factor)
                            WHEN has_ids AND max(users) IS NULL THEN 0
                            ELSE least(sum(factor * count), {work.settings.min_searches})
                       END AS weight
                FROM {searches_for("kept")} WHERE is_recent AND {finds}
                GROUP BY query, client, has_ids, users IS NULL
            )
            SELECT * EXCLUDE (query) FROM by_client JOIN texts USING (query);

            DROP TABLE kept"""
    )


def keep_most_searched(work: Workspace) -> None:
    """Cuts `rare` down to what one machine would have kept, after several have filled it."""
    work.db.execute(
        f"""DELETE FROM rare WHERE identity NOT IN (
                SELECT identity FROM rare GROUP BY identity
                ORDER BY any_value(searches) DESC, hash(identity) LIMIT {MOST_QUERIES}
            )"""
    )
