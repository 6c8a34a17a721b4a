"""Keeps the queries below the privacy floor, so that completions can learn from them.

They never leave the build. Only a run of words that enough people share is stored.
"""

from foretype_builder.workspace import Workspace

TABLE = """CREATE TABLE rare (shown VARCHAR, identity VARCHAR, searches DOUBLE, weight DOUBLE,
                              client UBIGINT, has_ids BOOLEAN, users DOUBLE, count DOUBLE)"""
"""A row for each query and client. The last four columns are what the floor counts."""
ALL_QUERIES = "(SELECT identity FROM logged UNION SELECT identity FROM rare)"
MOST_QUERIES = 1_000_000
"""Screening takes most of the time, and further queries would teach little."""


def keep_rare(work: Workspace, parts: int) -> None:
    """Fills `rare` with the most searched queries that are not in `popular`.

    One of several parts keeps twice its share, as queries fall among them by chance.
    """
    most = min(2 * MOST_QUERIES // parts + 1000, MOST_QUERIES)
    unfound = "" if "no-results" in work.settings.without else "WHERE found IS NOT false"
    work.db.execute(
        f"""INSERT INTO rare
            WITH queries AS (
                SELECT identity, min(shown) AS shown, sum(searches) AS searches FROM typed_spelled
                WHERE hash(identity) NOT IN (FROM popular)
                GROUP BY identity ORDER BY searches DESC, hash(identity) LIMIT {most}
            ), texts AS (
                SELECT text, queries.* FROM typed_spelled JOIN queries USING (identity)
            )
            SELECT shown, identity, searches,
                   CASE WHEN client IS NOT NULL THEN max(factor)
                        WHEN has_ids AND max(users) IS NULL THEN 0
                        ELSE least(sum(factor * count), {work.settings.min_searches}) END,
                   client, has_ids, max(users), sum(count)
            FROM (FROM recent {unfound}) JOIN texts USING (text) JOIN slots USING (slot)
            WHERE count > 0 AND is_recent
            GROUP BY shown, identity, searches, client, has_ids, users IS NULL"""
    )


def keep_most_searched(work: Workspace) -> None:
    """Cuts `rare` down to what one machine would have kept, after several have filled it."""
    work.db.execute(
        f"""DELETE FROM rare WHERE identity NOT IN (
                SELECT identity FROM rare GROUP BY identity
                ORDER BY any_value(searches) DESC, hash(identity) LIMIT {MOST_QUERIES}
            )"""
    )
