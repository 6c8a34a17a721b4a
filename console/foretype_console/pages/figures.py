"""Figures that say whether suggestions help."""

import time
from collections import Counter

from starlette.responses import Response

from foretype.index import Index
from foretype_builder.live.figures import LISTED, RECENT_DAYS, Figures, Query
from foretype_builder.logs.safeguards import Safeguards
from foretype_builder.publishing.rule_checks import CORRECTIONS
from foretype_builder.reading.dates import DAY_SECONDS, date_of
from foretype_console.pages.search import WAYS
from foretype_console.visit import Console, Visit, route

POSITIONS = 10


def figures_page(visit: Visit) -> Response:
    figures, is_pending = latest_figures(visit.console)
    if not (figures and figures.days):
        return visit.render("figures", figures=None, pending=is_pending)
    positions, ways = Counter[str](), Counter[str]()
    for position, picks in sorted(figures.positions.items()):
        positions[f"Row {position}" if position <= POSITIONS else "Further down"] += picks
    for match, picks in figures.matches.items():
        ways[WAYS.get(match, "Other")] += picks  # a visitor's form can name any way
    index = visit.index()
    return visit.render(
        "figures",
        figures=figures,
        pending=False,
        days={date_of(day): totals for day, totals in figures.days.items()},
        positions=[*positions.items()],
        ways=ways.most_common(),
        recent_days=RECENT_DAYS,
        unanswered=_unanswered(figures.frequent, index),
    )


def latest_figures(console: Console) -> tuple[Figures | None, bool]:
    """Returns the last figures, and whether newer ones are being counted."""
    live = console.store.live_manifest()
    floor = max(console.settings.min_searches, Safeguards.read(live).min_searches if live else 0)
    basis = console.counter.parts(), time.time() // DAY_SECONDS
    return console.latest("figures", floor).get(basis, lambda: console.counter.count(floor))


def _unanswered(queries: list[Query], index: Index) -> list[Query]:
    """The queries, unless blocked, for which the box shows nothing or only corrections."""
    hidden = index.blocklist.hides_all([query.text for query in queries])
    return [
        query
        for query, is_blocked in zip(queries, hidden, strict=True)
        if not is_blocked and all(row.match in CORRECTIONS for row in index.explain(query.text, 1))
    ][:LISTED]


ROUTES = [route("GET", "/figures", figures_page)]
