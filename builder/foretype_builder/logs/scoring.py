"""Counts searches into scored queries, and keeps those that enough people made.

`score_searches` needs only that all searches for one query are together, so Spark can run it on
parts of a log. The steps before and after it see a whole log's days, and no searches.
"""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.logs.recency import UNDATED, Log, day_factors
from foretype_builder.reading.loader import Input
from foretype_builder.reading.roles import NO_CLIENT
from foretype_builder.reading.sources import Source
from foretype_builder.settings import Settings
from foretype_builder.spelling import spell
from foretype_builder.summary import Tally
from foretype_builder.tags import with_tag_lists
from foretype_builder.workspace import Workspace

Calendar = Counter[tuple[int, int, bool]]
"""Rows by the number of their log, their day, and whether they name a client."""

DAYS = pa.schema({"log": "uint16", "day": "int32", "factor": "double", "has_ids": "bool"})

CLIENTS_AT_LEAST = "coalesce(bit_count(bit_or(1::UBIGINT << (client & 63))), 0)"
"""Each client sets one of 64 bits: a lower bound that costs far less than counting them."""
WITHOUT_IDS = "sum(if(has_ids, 0, count))"
"""The searches in logs that name no client, where each has to count as one."""


def score_logs(work: Workspace, inputs: Sequence[Input]) -> None:
    """Makes `logged`, which is empty if there is no log."""
    create_log_tables(work)
    if inputs:
        tally = inputs[0].tally
        for number, log in enumerate(inputs):
            load_searches(work, number, log)
            log.judge()
        days = weigh_days(count_days(work), [log.source for log in inputs], work.settings, tally)
        check_floor(score_searches(work, days, tally), days, work.settings, tally)


def create_log_tables(work: Workspace) -> None:
    """`logged` has one row for each query, whose `rows` is how many input rows it stands for."""
    tags = ", tags VARCHAR[]" * bool(work.settings.tags)
    work.db.execute(
        f"""CREATE TABLE searches (log USMALLINT, text VARCHAR, day INTEGER, count DOUBLE,
                                   client UBIGINT, found BOOLEAN {tags});
            CREATE TABLE logged (shown VARCHAR, identity VARCHAR, weight DOUBLE, rows BIGINT,
                                 tags VARCHAR[])"""
    )


def load_searches(work: Workspace, number: int, log: Input) -> None:
    work.load(
        "searches",
        map(with_tag_lists, log.read(work.progress)),
        f"""{number}, query, coalesce(timestamp, {UNDATED}), coalesce(count, 1),
            CASE WHEN client_id NOT IN {NO_CLIENT} THEN hash(client_id) END,
            results > 0 {", tags" * bool(work.settings.tags)}""",
    )


def count_days(work: Workspace) -> Calendar:
    work.progress("Counting searches")
    counts = work.db.sql("SELECT log, day, client IS NOT NULL, count(*) FROM searches GROUP BY ALL")
    return Counter({(log, day, has_id): rows for log, day, has_id, rows in counts.fetchall()})


def weigh_days(
    calendar: Calendar, sources: Sequence[Source], settings: Settings, tally: Tally
) -> pa.Table:
    """What a search counts on each day inside the window."""
    logs = [Log(source.name, Counter()) for source in sources]
    # Anyone can send events, so in a history those with no client never make a query public.
    has_ids = [source.is_history for source in sources]
    for (log, day, has_id), rows in calendar.items():
        logs[log].rows[day] += rows
        has_ids[log] |= has_id
    days = [
        {"log": log, "day": day, "factor": factor, "has_ids": has_ids[log]}
        for log, factors in enumerate(day_factors(logs, settings, tally))
        for day, factor in factors.items()
    ]
    return pa.Table.from_pylist(days, DAYS)


def score_searches(work: Workspace, days: pa.Table, tally: Tally) -> int:
    """Turns `searches` into `logged`. Returns how many queries passed the privacy floor."""
    work.create("days", days)
    # A slot is a day of any log that weighs it alike: one narrow key where there would be three.
    work.db.execute(
        """CREATE TABLE slots AS
           SELECT *, (row_number() OVER ())::INT AS slot
           FROM (SELECT DISTINCT day, factor, has_ids FROM days);

           CREATE VIEW recent AS FROM searches JOIN (
               SELECT log, day, slot FROM days JOIN slots USING (day, factor, has_ids)
           ) USING (log, day)"""
    )
    _find_common(work, tally)
    _count_clients(work)
    _find_public(work)
    queries, rows, unfound = work.db.execute(
        "SELECT count(*), sum(rows), sum(rows) FILTER (NOT found) FROM public"
    ).fetchall()[0]
    spelled = work.value("SELECT coalesce(sum(rows), 0) FROM typed_spelled")
    rare = f"fewer than {_floor(days, work.settings)} (--min-searches)"
    tally.removed[rare] += spelled - (rows or 0)
    if "no-results" not in work.settings.without:
        tally.removed["found nothing"] += unfound or 0
        work.db.execute("DELETE FROM public WHERE NOT found")
    work.db.execute("INSERT INTO logged SELECT shown, identity, weight, rows, tags FROM public")
    for table in ("searches", "typed", "typed_spellings", "common", "scores", "public"):
        work.db.execute(f"DROP TABLE {table}")
    return int(queries)


def check_floor(public: int, days: pa.Table, settings: Settings, tally: Tally) -> None:
    if not public and not (settings.catalog or settings.phrases or settings.history):
        cause = (
            f"no query has {_floor(days, settings)}, the privacy floor, so nothing is left. Lower "
            "it with --min-searches, or give a list that is safe to show as it is with --phrases"
        )
        # The notes name the columns, since a count that went unrecognised looks just the same.
        raise ForetypeError("\n  ".join([cause, *tally.notes]))
    if not public:
        tally.note("the privacy floor left no query: see --min-searches")


def _floor(days: pa.Table, settings: Settings) -> str:
    whom = "different clients" if any(days["has_ids"].to_pylist()) else "searches"
    return f"{settings.min_searches} {whom}"


def _find_common(work: Workspace, tally: Tally) -> None:
    """Makes `common`: the spellings of queries with enough searches. Most queries end here."""
    work.db.execute(
        """CREATE TABLE typed AS
           SELECT text, sum(count) AS searches, count(*) AS rows FROM recent GROUP BY text"""
    )
    spell(work, "typed", tally, "rows")
    work.db.execute(
        """CREATE TABLE common AS
           SELECT hash(identity) AS query, * FROM typed_spelled
           WHERE hash(identity) IN (
               SELECT hash(identity) FROM typed_spelled GROUP BY ALL HAVING sum(searches) >= ?
           )""",
        [work.settings.min_searches],
    )


def _count_clients(work: Workspace) -> None:
    """Makes `scores`, where a client counts once for each query and day."""
    work.progress("Scoring queries")
    floor = work.settings.min_searches
    # Rounding makes a weight the same in whichever order the threads add it up.
    work.db.execute(
        f"""CREATE VIEW counted AS
            SELECT query, recent.* FROM recent JOIN common USING (text) WHERE count > 0;

            CREATE TABLE scores AS
            WITH visits AS (
                SELECT query, slot, client, 1::DOUBLE AS count, bool_or(found) AS found
                FROM counted WHERE client IS NOT NULL GROUP BY query, slot, client
                UNION ALL
                SELECT query, slot, client, count, found FROM counted WHERE client IS NULL
            )
            SELECT query, printf('%.10g', sum(factor * count))::DOUBLE AS weight,
                   {CLIENTS_AT_LEAST} >= {floor} OR {WITHOUT_IDS} >= {floor} AS is_public,
                   count(client) AS client_days,
                   -- Whether any search found something, on the last day that says.
                   max(2::BIGINT * day + found::INT) & 1 = 1 AS found
            FROM visits JOIN slots USING (slot) GROUP BY query;

            -- Only where the bound does not settle it are clients counted exactly.
            UPDATE scores SET is_public = true WHERE query IN (
                SELECT query FROM counted
                WHERE query IN (
                    SELECT query FROM scores WHERE NOT is_public AND client_days >= {floor}
                )
                GROUP BY query HAVING count(DISTINCT client) >= {floor}
            )"""
    )


def _find_public(work: Workspace) -> None:
    """Makes `public`: each query above the floor, in the one spelling that will show."""
    tags = "SELECT NULL::UBIGINT AS query, NULL::VARCHAR[] AS tags"
    if work.settings.tags:
        tags = """SELECT query, list_sort(list(tag)) AS tags
                  FROM (SELECT DISTINCT query, unnest(tags) AS tag FROM counted) GROUP BY query"""
    # Each client has one vote on the spelling, so none can choose it by repeating a search.
    work.db.execute(
        f"""CREATE TABLE public AS
            WITH votes AS (
                SELECT text, {CLIENTS_AT_LEAST} + {WITHOUT_IDS} AS votes
                FROM counted JOIN slots USING (slot)
                WHERE query IN (SELECT query FROM common GROUP BY query HAVING count(*) > 1)
                GROUP BY text
            )
            SELECT * FROM (
                SELECT query, identity, sum(rows) AS rows,
                       arg_min(shown, (-coalesce(votes, 0), -searches, shown)) AS shown
                FROM common LEFT JOIN votes USING (text) GROUP BY query, identity
            ) JOIN scores USING (query) LEFT JOIN ({tags}) USING (query) WHERE is_public"""
    )
