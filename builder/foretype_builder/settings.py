"""What to build from, and how. Every default is meant to be left alone."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from os import PathLike

from foretype.errors import ForetypeError

Location = str | PathLike[str]
"""A file, folder, glob, s3://bucket/key, or postgresql://host/database#SELECT ..."""

Policy = Callable[[list[str]], Sequence[bool]]
"""Given logged queries, says for each whether it may be shown."""

OPTIONAL_RULES = (
    "accents",
    "misspellings",
    "fragments",
    "no-results",
    "offensive",
    "spam",
    "leads",
    "duplicates",
    "completions",
)
SAFEGUARDS = ("policy", "floor", "language")
"""What a build must repeat from the live version, unless it is told to give that up."""


@dataclass(frozen=True)
class Settings:
    phrases: Sequence[Location] = ()
    queries: Sequence[Location] = ()
    catalog: Sequence[Location] = ()
    history: Location | None = None
    """The live worker's daily counts: one more log, which may still be empty."""

    columns: Sequence[str] = ()
    """Each `ROLE=COLUMN`. `ROLE=` leaves the role without a column."""
    tags: Sequence[str] = ()
    """Each `COLUMN` or `NAME=COLUMN`."""
    market: str | None = None
    """The column of a log that says in which market a search was made."""
    suggest_columns: Sequence[str] = ()
    fields: Sequence[str] = ()
    """Each `COLUMN` or `NAME=COLUMN`, to publish with a product."""
    url_template: str | None = None
    currency: str | None = None
    """The ISO 4217 code for products that name none."""
    live_statuses: Sequence[str] = ()
    encoding: str = "utf-8"
    decimal: str | None = None
    """`point` or `comma`."""
    date_format: str | None = None
    """`day-first`, `month-first` or a `strptime` pattern."""

    half_life: float | None = None
    window: int | None = None
    """Both in days. None lets the log's own rhythm, daily or monthly, choose."""
    min_searches: int = 5
    languages: Sequence[str] = ()
    policy: Policy | None = None
    without: Collection[str] = ()
    """Names from OPTIONAL_RULES."""

    report: Location | None = None
    """A CSV file to write, of the queries that reached the floor and were dropped or merged."""
    top: int = 10
    memory_mb: int | None = None
    """For grouping and sorting. None is 2000, or 400 for lists alone, which need only a sort."""

    def __post_init__(self) -> None:
        if self.half_life is not None and not self.half_life > 0:
            raise ForetypeError(f"the half-life is a number of days above 0, not {self.half_life}")
        if self.currency and not re.fullmatch("[A-Z]{3}", self.currency):
            raise ForetypeError(f"the currency is a code such as USD or EUR, not {self.currency}")

    @property
    def has_inputs(self) -> bool:
        return any(self.sources.values())

    @property
    def sources(self) -> dict[str, int]:
        """How many inputs of each kind. A manifest keeps this, as `notes["inputs"]`."""
        return {
            "phrases": len(self.phrases),
            "queries": len(self.queries),
            "catalog": len(self.catalog),
            "history": int(bool(self.history)),
        }
