"""Counts one part of the logs: the searches to replay, and the baseline's queries."""

from collections.abc import Sequence
from pathlib import Path

from foretype.text.folding import fold
from foretype.text.spelling import MAX_LENGTH
from foretype_builder.evaluation.scores import Search
from foretype_builder.reading.roles import NO_CLIENT
from foretype_builder.workspace import Workspace


def common_queries(work: Workspace, files: Sequence[Path]) -> list[str]:
    """Those above the privacy floor, the most searched first. Keeps all as the table `seen`."""
    _count(work, files, "NULL")
    work.db.execute("CREATE TABLE seen AS SELECT query FROM totals")
    found = work.db.execute(
        "SELECT query FROM totals WHERE people >= ? ORDER BY searches DESC, query",
        [work.settings.min_searches],
    )
    return [query for (query,) in found.fetchall()]


def sample_searches(work: Workspace, files: Sequence[Path], size: int) -> list[Search]:
    """A priority sample: frequent queries are all in it, and each rare one stands for others.

    Its totals are unbiased, and exact if there are no more than `size` different queries.
    """
    _count(work, files, "market")
    work.db.execute("CREATE TABLE IF NOT EXISTS seen (query VARCHAR)")
    found = work.db.execute(
        """SELECT query, searches, people, market, query IN (FROM seen),
                  searches / ((md5_number_lower(concat(query, market)) + 1.0::DOUBLE) / 2**64)
                      AS priority
           FROM totals ORDER BY priority DESC, query, market LIMIT ?""",
        [size + 1],
    ).fetchall()
    least = found.pop()[-1] if len(found) > size else 0
    return [
        Search(query, max(searches, least), people, market, is_seen)
        for query, searches, people, market, is_seen, _ in found
        if fold(query)
    ]


def _count(work: Workspace, files: Sequence[Path], market: str) -> None:
    """Makes `totals`. A client counts once for each query and day, so a bot does not decide."""
    work.db.execute(
        rf"""CREATE OR REPLACE TABLE totals AS
            WITH searches AS (
                SELECT trim(regexp_replace(lower(nfc_normalize(query)), '[\s\pZ]+', ' ', 'g'))
                       AS query, count, timestamp,
                       users, nullif(lower(trim({market}::VARCHAR)), '') AS market,
                       CASE WHEN lower(trim(client_id)) NOT IN {NO_CLIENT} THEN client_id END
                       AS client,
                       bool_or(client IS NOT NULL) OVER (PARTITION BY filename) AS has_ids
                FROM (FROM read_parquet(?, filename = true, union_by_name = true)
                      UNION ALL BY NAME  -- a part has only the columns that its log had
                      SELECT NULL::VARCHAR AS client_id, NULL::DOUBLE AS users,
                             NULL::VARCHAR AS market WHERE false)
            )
            SELECT query, market,
                   count(DISTINCT (client, timestamp)) FILTER (client IS NOT NULL)
                       + sum(if(client IS NULL, count, 0)) AS searches,
                   greatest(count(DISTINCT client), max(users),
                            sum(if(has_ids OR users IS NOT NULL, 0, count))) AS people
            FROM searches WHERE length(query) BETWEEN 2 AND ? GROUP BY query, market""",
        [[*map(str, files)], MAX_LENGTH],
    )
