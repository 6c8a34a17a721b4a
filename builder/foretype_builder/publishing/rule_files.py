"""The rules' file as a flat list of entries, which can be added and removed one at a time."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from foretype.errors import ForetypeError
from foretype.rules import MARKET_SECTIONS, Rules, compose
from foretype.text.spelling import MAX_LENGTH, identity_of, tidy_all
from foretype_builder.publishing.yaml_edits import data_of, with_data
from foretype_builder.spreadsheets import read_csv
lazy from foretype_builder.reading.dates import date_of, read_date

SECTIONS = *MARKET_SECTIONS, "typos_below"
COLUMNS = "rule", "text", "value", "market", "from", "until"
_MAPPINGS = "boost", "boost_all", "redirect"
_is_whole_day = re.compile(r"\d{5}|\w+\W+\w+\W+\w+").fullmatch
"""A spreadsheet's serial number, or three parts."""

type Scope = dict[str, Any]
"""The sections of the file itself, of a market or of a period."""


class Entry(NamedTuple):
    """One rule."""

    section: str
    text: str
    """A phrase, a tag, or synonyms with commas between them."""
    value: str = ""
    """A pin's prefix, a factor, a redirect's address, or what a word finds one way."""
    market: str = ""
    start: str = ""
    until: str = ""

    @property
    def scope(self) -> tuple[str, str, str]:
        return identity_of(self.market), self.start, self.until

    @property
    def subject(self) -> tuple[str, ...]:
        """What it is about. A new entry replaces an old one of the same scope and subject."""
        if self.section == "typos_below":
            return (self.section,)
        section = "boost" if self.section == "bury" else self.section
        value = self.value if self.section in ("pin", "synonyms") else ""
        return section, identity_of(self.text), identity_of(value)

    def __str__(self) -> str:
        text, value = f"“{self.text}”", f"“{self.value}”"
        what = {
            "pin": f"pin {text} at {value}",
            "boost": f"boost {text} × {self.value}",
            "boost_all": f"boost all of {text} × {self.value}",
            "synonyms": f"{text} also finds {value}" if self.value else f"synonyms {text}",
            "redirect": f"redirect {text} to {self.value}",
            "empty": f"show {text} in the empty box",
        }.get(self.section, f"{self.section} {text}")
        limits = {"in": self.market, "from": self.start, "until": self.until}
        return " ".join([what, *(f"{word} {limit}" for word, limit in limits.items() if limit)])


def entry_of(cells: Sequence[str]) -> Entry:
    """Tidies what a person wrote, in the order of COLUMNS, and checks it as a rule by itself."""
    entry = Entry(*tidy_all(cells))
    entry = entry._replace(section=entry.section.lower())
    if entry.section not in SECTIONS:
        raise ForetypeError(f"unknown rule {entry.section!r}; known rules: {', '.join(SECTIONS)}")
    if not (written := entries_of(edited("", add=[entry]))):
        raise ForetypeError(f"expected 1 to {MAX_LENGTH} characters of text")
    return written[0]


def entries_of(text: str) -> list[Entry]:
    """Returns the rules of a valid file, in its order."""
    scopes = _scopes(data_of(compose(text)))
    return [entry for scope, *at in scopes for entry in _entries_in(scope, *at)]


def parse_entries(name: str, data: bytes) -> list[Entry]:
    """Reads a CSV file that has COLUMNS, or the first two and any others of them."""
    entries = []
    for number, row in read_csv(name, data, COLUMNS[:2]):
        try:
            row |= {end: _as_iso(row.get(end, "")) for end in ("from", "until")}
            entries.append(entry_of([row.get(column, "") for column in COLUMNS]))
        except ForetypeError as error:
            raise ForetypeError(f"{name}, line {number}: {error}") from None
    return entries


def edited(text: str, *, add: Iterable[Entry] = (), remove: Iterable[Entry] = ()) -> str:
    """Returns the valid file `text` with these changes. It raises if they make it invalid."""
    data, add, unwanted = data_of(compose(text)), [*add], {*remove}
    for section, place in {(entry.section, entry.scope): None for entry in add}:
        _scope_at(data, *place).setdefault(section, "")
    for scope, *at in _scopes(data):
        old, here = _entries_in(scope, *at), Entry("", "", "", *at).scope
        added = {entry.subject: entry for entry in add if entry.scope == here}
        add = [entry for entry in add if entry.scope != here]
        new = [added.pop(entry.subject, entry) for entry in old if entry not in unwanted]
        new += added.values()
        for section in SECTIONS:
            entries = [entry for entry in new if entry.section == section]
            if entries != [entry for entry in old if entry.section == section]:
                scope[section] = _section_of(entries)
                if not entries:
                    del scope[section]
    _drop_empty_scopes(data)
    result = with_data(text, data)
    try:
        Rules.parse(result)
    except ForetypeError as error:  # its line is one that nobody has seen
        raise ForetypeError(str(error).partition(": ")[2]) from None
    return result


def difference(old: str, new: str) -> tuple[list[Entry], list[Entry]]:
    """Returns the entries that `new` adds, and those that it removes."""
    before, after = dict.fromkeys(entries_of(old)), dict.fromkeys(entries_of(new))
    return [e for e in after if e not in before], [e for e in before if e not in after]


def _as_iso(cell: str) -> str:
    """A day as a spreadsheet has saved it. Anything else is left to the rules' own check."""
    if ":" in cell or not _is_whole_day(cell.strip()):
        return cell
    days = sorted(date_of(int(day)).isoformat() for day in {*read_date(cell).values()})
    if len(days) > 1:
        raise ForetypeError(f"{cell} may be {' or '.join(days)}: write it in that form")
    return days[0] if days else cell


def _scopes(data: Scope) -> Iterator[tuple[Scope, str, str, str]]:
    """Yields each scope with its market, start and end."""
    for period in data, *_listed(data.get("scheduled")):
        dates = period.get("from", ""), period.get("until", "")
        yield period, "", *dates
        for market, own in (period.get("markets") or {}).items():
            if own:
                yield own, market, *dates


def _scope_at(data: Scope, market: str, start: str, until: str) -> Scope:
    """Returns the scope for that market and those dates, and adds it if it is missing."""
    scope = data
    if dates := {name: date for name, date in (("from", start), ("until", until)) if date}:
        periods = data["scheduled"] = _listed(data.get("scheduled"))
        alike = (p for p in periods if (p.get("from", ""), p.get("until", "")) == (start, until))
        if (scope := next(alike, dates)) is dates:
            periods.append(dates)
    if not market:
        return scope
    markets = scope["markets"] = scope.get("markets") or {}
    name = next((name for name in markets if identity_of(name) == market), market)
    own: Scope = markets.get(name) or {}
    markets[name] = own
    return own


def _drop_empty_scopes(data: Scope) -> None:
    periods = _listed(data.get("scheduled"))
    for period in data, *periods:
        if markets := period.get("markets"):
            period["markets"] = {name: own for name, own in markets.items() if own != {}}
            if not period["markets"]:
                del period["markets"]
    if kept := [period for period in periods if period.keys() - {"from", "until"}]:
        data["scheduled"] = kept
    elif periods:
        del data["scheduled"]


def _entries_in(scope: Scope, market: str, start: str, until: str) -> list[Entry]:
    return [
        Entry(section, text, value, market, start, until)
        for section, data in scope.items()
        if section in SECTIONS and data
        for text, value in _pairs(section, data)
    ]


def _pairs(section: str, data: Any) -> Iterator[tuple[str, str]]:
    if section in _MAPPINGS:
        yield from data.items()
    elif section == "pin":
        yield from ((text, prefix) for prefix, texts in data.items() for text in _listed(texts))
    elif section == "synonyms":
        for group in _listed(data):
            if isinstance(group, dict):
                yield from ((word, _joined(_listed(others))) for word, others in group.items())
            else:
                yield _joined(group), ""
    else:
        yield from ((text, "") for text in _listed(data))


def _section_of(entries: list[Entry]) -> Any:
    """The reverse of `_pairs`."""
    section = entries[0].section if entries else None
    if section in _MAPPINGS:
        return {entry.text: entry.value for entry in entries}
    if section == "pin":
        pins: dict[str, list[str]] = {}
        for entry in entries:
            pins.setdefault(entry.value, []).append(entry.text)
        return {prefix: texts if texts[1:] else texts[0] for prefix, texts in pins.items()}
    if section == "synonyms":
        return [{e.text: _split(e.value)} if e.value else _split(e.text) for e in entries]
    return entries[0].text if section == "typos_below" else [entry.text for entry in entries]


def _listed(data: Any) -> list[Any]:
    return data if isinstance(data, list) else [data] if data else []


def _joined(words: list[str]) -> str:
    return ", ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"' if "," in word or '"' in word else word


def _split(words: str) -> list[str]:
    cells = next(csv.reader([words], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]
