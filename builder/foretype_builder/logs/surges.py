"""Weighs a query that is taking off by its newest day, as its decayed sum lags by about a week.

One busy day is no surge. A query's searches must have grown day after day, so far that its share of
the newest day is a multiple of its share of all weight.
"""

from foretype.wording import counted
from foretype_builder.logs.recency import DAILY, decay
from foretype_builder.summary import Tally
from foretype_builder.workspace import Workspace

TABLE = "CREATE TABLE newest_day (shown VARCHAR, searches DOUBLE, has_grown BOOLEAN)"
RISES = 3
"""On so many days in a row it had more searches than on the day before."""
LEAST_GAIN = 2
CHANCE = 2
"""So many standard deviations of the newest day's count are put down to chance."""
STEADY = 1 / (1 - decay(1, DAILY[0]))
"""What one search on every day weighs. None counts for more, however few the newest day has."""


def count_newest_day(work: Workspace) -> None:
    """Fills `newest_day` for the queries in `public`. Whoever sets a half-life gets that alone."""
    if work.settings.half_life:
        return
    days = ", ".join(f"coalesce(sum(visits) FILTER (age = {age}), 0)" for age in range(RISES + 1))
    has_grown = " AND ".join(f"days[{age + 1}] > days[{age + 2}]" for age in range(RISES))
    work.db.execute(
        f"""INSERT INTO newest_day
            WITH ages AS (
                -- Undated and stray rows do not decay either, so the newest day is told by its eve.
                SELECT slot, (SELECT max(day) + 1 FROM slots WHERE factor < 1) - day::BIGINT AS age
                FROM slots
            ), visits AS (
                SELECT query, age, if(client IS NULL, sum(count), 1) AS visits
                FROM counted JOIN ages USING (slot)
                WHERE age BETWEEN 0 AND {RISES}
                  AND (client IS NOT NULL OR users IS NOT NULL OR NOT has_ids)
                GROUP BY query, age, client
            )
            SELECT shown, days[1], {has_grown}
            FROM (SELECT query, [{days}] AS days FROM visits GROUP BY query)
            JOIN public USING (query) WHERE days[1] > 0"""
    )


def lift_surges(work: Workspace, tally: Tally) -> None:
    """Changes `logged` and `market_weights` in place. It needs the totals of the whole log."""
    work.db.execute(
        f"""CREATE TABLE surges AS
            SELECT shown, weight AS lagging, printf('%.10g',
                (searches - {CHANCE} * sqrt(searches)) * least(
                    (SELECT sum(weight ORDER BY weight) FROM logged)
                    / (SELECT sum(searches ORDER BY searches) FROM newest_day), {STEADY}
                )
            )::DOUBLE AS lifted
            FROM newest_day JOIN logged USING (shown)
            WHERE has_grown AND lifted >= {LEAST_GAIN} * lagging;

            UPDATE logged SET weight = lifted FROM surges WHERE logged.shown = surges.shown;
            UPDATE market_weights SET weight = weight * lifted / lagging FROM surges
            WHERE market_weights.shown = surges.shown"""
    )
    if surges := work.value("SELECT count(*) FROM surges"):
        tally.note(f"weighed by the newest day: {counted(surges, 'surge')}")
