"""The report of `--report`: each query that reached the floor and was dropped or merged."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path

from foretype.errors import ForetypeError
from foretype_builder.logs.privacy import is_personal
from foretype_builder.logs.screening import PERSONAL
from foretype_builder.reading.sources import Source
from foretype_builder.settings import Location
from foretype_builder.spreadsheets import as_text
from foretype_builder.summary import Outcome
from foretype_builder.workspace import Workspace


def create_outcomes(work: Workspace) -> None:
    """Leaves `outcomes`, to which each stage adds the queries that it drops or merges."""
    work.db.execute(
        """CREATE TABLE outcomes (query VARCHAR, weight DOUBLE, action VARCHAR, rule VARCHAR,
                                  reason VARCHAR, merged_into VARCHAR)"""
    )


def read_outcomes(work: Workspace) -> list[Outcome]:
    """Returns `outcomes` heaviest first, less any that names personal data, under any rule."""
    rows = work.db.sql("FROM outcomes ORDER BY weight DESC, query, rule").fetchall()
    return [
        outcome
        for outcome in map(Outcome._make, rows)
        if outcome.rule != PERSONAL.name
        and not (is_personal(outcome.query) or is_personal(outcome.merged_into or ""))
    ]


def check_report(report: Location | None, sources: Sequence[Source]) -> None:
    """Raises before the long part of a build if the report has no place to go."""
    if report is None:
        return
    path = Path(report).resolve()
    if not path.parent.is_dir():
        raise ForetypeError(f"--report {report}: there is no folder {path.parent}")
    if any(Path(name).resolve() == path for source in sources for name in source.files):
        raise ForetypeError(f"--report {report} is one of the inputs: give it a place of its own")


def write_report(report: Location | None, outcomes: Sequence[Outcome]) -> None:
    """Writes CSV that only its owner can read, with the mark by which Excel knows UTF-8."""
    if report is None:
        return
    with open(report, "w", encoding="utf-8-sig", newline="", opener=_private) as file:
        rows = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        rows.writerow(Outcome._fields)
        for query, weight, *labels, merged_into in outcomes:
            rows.writerow([as_text(query), round(weight, 2), *labels, as_text(merged_into or "")])


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
