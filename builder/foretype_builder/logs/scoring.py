"""Counts searches into scored queries, and keeps those that enough people made.

`score_searches` needs only that all searches for one query are together, so Spark can run it on
parts of a log. The steps before and after it see a whole log's days, and no searches.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.logs import markets, surges
from foretype_builder.logs.floor import (
    CLIENT,
    IN_ONE_ID_SPACE,
    PEOPLE_AT_LEAST,
    RARE_TABLE,
    TIDY_ID,
    find_above_floor,
    keep_rare,
    searches_for,
)
from foretype_builder.logs.recency import UNDATED, Log, day_factors
from foretype_builder.reading.loader import Input
from foretype_builder.reading.sources import Source
from foretype_builder.settings import Settings
from foretype_builder.spelling import spell
from foretype_builder.summary import Tally
from foretype_builder.tags import with_tag_lists
from foretype_builder.workspace import Workspace


class Period(NamedTuple):
    """The rows of one log and day that say alike who searched."""

    log: int
    day: int
    has_id_column: bool
    has_id: bool
    has_users: bool


Calendar = Counter[Period]
"""How many rows each has."""

DAYS = pa.schema(
    {"log": "uint16", "day": "int32", "factor": "double", "is_recent": "bool", "has_ids": "bool"}
)
CLICK, ORDER = 1, 4
"""How many searches more one counts for if it led to a click, and to an order."""
LIFT = " + ".join(
    f"{worth} * least(greatest({column}, 0) / greatest(count, 1), 1)"
    for worth, column in ((CLICK, "clicks"), (ORDER, "orders"))
)
SCORED = "logged", "market_weights", "newest_day", "rare"
BELOW_FLOOR = "below the floor"
"""In a tally, until `check_floor` can say what the floor counted."""


def score_logs(work: Workspace, inputs: Sequence[Input]) -> None:
    """Makes `logged`, which is empty if there is no log."""
    create_log_tables(work)
    if inputs:
        tally = inputs[0].tally
        for number, log in enumerate(inputs):
            load_searches(work, number, log)
            log.judge()
        calendar = count_days(work)
        days = weigh_days(calendar, [log.source for log in inputs], work.settings, tally)
        check_floor(score_searches(work, days, tally), calendar, work.settings, tally)


def create_log_tables(work: Workspace) -> None:
    """Leaves `searches` and the tables of SCORED, all empty.

    A search's `spelling` is the hash of its text, which is quicker to join on. `logged` has one row
    for each query, whose `rows` is how many input rows it stands for.
    """
    tags = ", tags VARCHAR[]" * bool(work.settings.tags)
    market = ", market VARCHAR" * bool(work.settings.market)
    work.db.execute(
        f"""CREATE TABLE searches (log USMALLINT, text VARCHAR, spelling UBIGINT, day INTEGER,
                                   count DOUBLE, client UBIGINT, has_id_column BOOLEAN,
                                   users DOUBLE, found BOOLEAN, lift FLOAT {tags} {market});
            {RARE_TABLE}; {markets.TABLE}; {surges.TABLE};
            CREATE TABLE logged (shown VARCHAR, identity VARCHAR, weight DOUBLE, rows BIGINT,
                                 tags VARCHAR[], found BOOLEAN)"""
    )


def load_searches(work: Workspace, number: int, log: Input) -> None:
    rows: Iterator[pa.RecordBatch] = map(with_tag_lists, log.read(work.progress))
    work.load(
        "searches",
        map(markets.with_market_names, rows) if work.settings.market else rows,
        f"*, {TIDY_ID}",
        f"""{number}, query, hash(query), coalesce(timestamp, {UNDATED}), coalesce(count, 1),
            {CLIENT}, id_space IS NOT NULL, users,
            results > 0, {LIFT} {", tags" * bool(work.settings.tags)}
            {", market" * bool(work.settings.market)}""",
    )


def count_days(work: Workspace) -> Calendar:
    work.progress("Counting searches")
    counts = work.db.sql(
        """SELECT count(*), log, day, has_id_column, client IS NOT NULL, users IS NOT NULL
           FROM searches GROUP BY ALL"""
    )
    return Counter({Period(*period): rows for rows, *period in counts.fetchall()})


def weigh_days(
    calendar: Calendar, sources: Sequence[Source], settings: Settings, tally: Tally
) -> pa.Table:
    """What a search counts on each day inside the window."""
    logs = [Log(source.name, Counter()) for source in sources]
    # Anyone can send events, so in a history those with no client never make a query public.
    has_ids = [source.is_history for source in sources]
    for period, rows in calendar.items():
        logs[period.log].rows[period.day] += rows
        has_ids[period.log] |= period.has_id
    for period in sorted(calendar):
        if period.has_id_column and not (has_ids[period.log] or period.has_users):
            raise ForetypeError(
                f"{sources[period.log].name}: the client_id column is empty or holds only "
                "placeholders, so the privacy floor cannot tell five people from one. Name another "
                "with --column client_id=COLUMN, or count each search as a person with "
                "--column client_id="
            )
    days = [
        {"log": log, "day": day, **worth._asdict(), "has_ids": has_ids[log]}
        for log, factors in enumerate(day_factors(logs, settings, tally))
        for day, worth in factors.items()
    ]
    return pa.Table.from_pylist(days, DAYS)


def score_searches(work: Workspace, days: pa.Table, tally: Tally, parts: int = 1) -> int:
    """Turns `searches`, one of so many `parts` of a log, into the tables of SCORED.

    A pass over the searches is what costs, so each step works on their sums where it can.
    Returns how many queries passed the privacy floor.
    """
    work.create("days", days)
    # A slot is a day of any log that weighs it alike: one narrow key where there would be three.
    work.db.execute(
        """CREATE TABLE slots AS
           SELECT *, (row_number() OVER ())::INT AS slot
           FROM (SELECT DISTINCT day, factor, is_recent, has_ids FROM days);

           CREATE TABLE log_days AS FROM days JOIN slots USING (day, factor, is_recent, has_ids);
           CREATE VIEW recent AS FROM searches JOIN log_days USING (log, day)"""
    )
    _sum_by_spelling(work, tally)
    _find_popular(work)
    _weigh(work)
    _find_public(work)
    surges.count_newest_day(work)
    if work.settings.market:
        markets.weigh_markets(work)
    if "completions" not in work.settings.without:
        keep_rare(work, parts)
    queries, rows = work.db.execute("SELECT count(*), sum(rows) FROM public").fetchall()[0]
    spelled = work.value("SELECT coalesce(sum(rows), 0) FROM spellings")
    tally.removed[BELOW_FLOOR] += spelled - (rows or 0)
    work.db.execute(
        "INSERT INTO logged SELECT shown, identity, weight, rows, tags, found FROM public"
    )
    work.db.execute("DROP VIEW counted; DROP VIEW recent")
    for table in "searches", "spellings", "queries", "popular", "scores", "public":
        work.db.execute(f"DROP TABLE {table}")
    return int(queries)


def check_floor(public: int, calendar: Calendar, settings: Settings, tally: Tally) -> None:
    knows_people = settings.history or any(each.has_id or each.has_users for each in calendar)
    floor = f"{settings.min_searches} {'different clients' if knows_people else 'searches'}"
    tally.removed[f"fewer than {floor} (--min-searches)"] = tally.removed.pop(BELOW_FLOOR, 0)
    has_others = settings.catalog or settings.phrases or settings.history
    if not (public or has_others) and any('" the count? ' in note for note in tally.notes):
        cause = (
            f"no query has {floor}, the privacy floor. Each row counts as one search unless a "
            "column is known to be the count: name it with --column count=COLUMN"
        )
        raise ForetypeError("\n  ".join([cause, *tally.notes]))
    if not public:
        tally.note(
            f"no query has {floor}, the privacy floor. Lower it with --min-searches, or give a "
            "list that is safe to show as it is with --phrases"
        )


def _sum_by_spelling(work: Workspace, tally: Tally) -> None:
    """Makes `spellings`: a row for each text that was typed, with the `query` that it spells.

    Its `votes` are the people who are sure to have typed it. A row that counts no search has none.
    """
    work.db.execute(
        f"""CREATE TABLE typed AS
            SELECT spelling, any_value(text) AS text, sum(count) AS searches, count(*) AS rows,
                   {PEOPLE_AT_LEAST} AS votes,
                   {IN_ONE_ID_SPACE} AND votes >= {work.settings.min_searches} AS passes_floor,
                   -- The last day that says, and in the lowest bit whether anything was found.
                   max(2::BIGINT * day + found::INT) AS last_found
            FROM (
                SELECT * REPLACE (if(count > 0, client, NULL) AS client,
                                  if(count > 0, users, NULL) AS users,
                                  if(count > 0, found, NULL) AS found)
                FROM recent
            ) GROUP BY spelling"""
    )
    spell(work, "typed", tally, "rows")
    work.db.execute(
        """CREATE TABLE spellings AS
           SELECT hash(identity) AS query, * EXCLUDE (text) FROM typed_spelled;
           DROP VIEW typed_spelled; DROP TABLE typed; DROP TABLE typed_spellings"""
    )


def _find_popular(work: Workspace) -> None:
    """Makes `popular`, of the `queries` above the floor, and `counted`, of their searches.

    Most have too few searches, or a spelling that passes alone. Only the rest are counted again.
    """
    work.progress("Scoring queries")
    work.db.execute(
        """CREATE TABLE queries AS
           SELECT query, sum(searches) AS searches, bool_or(passes_floor) AS passes_floor
           FROM spellings GROUP BY query"""
    )
    common = f"FROM queries WHERE searches >= {work.settings.min_searches}"
    find_above_floor(work, "popular", searches_for(f"({common} AND NOT passes_floor)"), "query")
    work.db.execute(
        f"""INSERT INTO popular SELECT query {common} AND passes_floor;
            CREATE VIEW counted AS FROM {searches_for("popular")}"""
    )


def _weigh(work: Workspace) -> None:
    """Makes `scores` for the queries above the floor. A client counts once for each day.

    In a log with ids, anyone can repeat a search that has none, so those at most double a weight.
    """
    # Rounding makes a weight the same in whichever order the threads add it up.
    work.db.execute(
        """CREATE TABLE scores AS
           WITH visits AS (
               SELECT query, slot, 1::DOUBLE + max(lift) AS count, false AS anonymous
               FROM counted WHERE client IS NOT NULL GROUP BY query, slot, client
               UNION ALL
               SELECT query, slot, count * (1::DOUBLE + lift), has_ids AND users IS NULL
               FROM counted WHERE client IS NULL
           ), sums AS (
               SELECT query, sum(factor * count) AS total,
                      sum(if(anonymous, 0, factor * count)) AS accounted
               FROM visits JOIN slots USING (slot) GROUP BY query HAVING bool_or(is_recent)
           )
           SELECT query, printf('%.10g', least(total, 2 * accounted))::DOUBLE AS weight
           FROM sums"""
    )


def _find_public(work: Workspace) -> None:
    """Makes `public`: each query above the floor, in the one spelling that will show."""
    tags = "SELECT NULL::UBIGINT AS query, NULL::VARCHAR[] AS tags"
    if work.settings.tags:
        # A tag says that people there searched for the query, so the floor holds within it.
        tagged = "(SELECT *, unnest(tags) AS tag FROM counted)"
        find_above_floor(work, "popular_tags", tagged, "query, tag")
        tags = "SELECT query, list_sort(list(tag)) AS tags FROM popular_tags GROUP BY query"
    # Each client has one vote on the spelling, so none can choose it by repeating a search.
    work.db.execute(
        f"""CREATE TABLE public AS
            SELECT * FROM (
                SELECT query, identity, sum(rows) AS rows, max(last_found) & 1 = 1 AS found,
                       arg_min(shown, (-votes, -searches, shown)) AS shown
                FROM spellings SEMI JOIN scores USING (query) GROUP BY query, identity
            ) JOIN scores USING (query) LEFT JOIN ({tags}) USING (query)"""
    )
