"""Blocklists as text: a term a line, then optionally a tab and `exact` or `allowed`."""

import csv
import re
from collections.abc import Iterable

from foretype.errors import ForetypeError
from foretype_builder.publishing.blocking import Kind, Line, checked
from foretype_builder.spreadsheets import TITLE_ROWS, Row, decoded, named_rows, rows_of, unguarded

HEADER = re.compile(r"(blocked )?(term|word|keyword|phrase)s?|blocklist", re.IGNORECASE)
COMMENT = re.compile(r"#(\s|$)|sep=.?$")  # #hashtag is a term
CONTROL = re.compile(r"[\x00-\x1f]")
COLUMNS = "term", "kind"
KINDS = {kind.value: kind for kind in Kind}


def format_line(line: Line) -> str:
    """A term that looks like a header or a comment states its kind, so that it is read back."""
    is_clear = not (HEADER.fullmatch(line.text) or COMMENT.match(line.text))
    return line.text if line.kind is Kind.WORDS and is_clear else f"{line.text}\t{line.kind}"


def parse_lines(name: str, data: bytes, kind: Kind) -> list[Line]:
    """`kind` is for the lines that state none. A `.csv` file is read as spreadsheets save it."""
    text, is_csv = decoded(name, data), name.lower().endswith(".csv")
    lines: list[Line] = []
    numbers = []
    for number, row in _rows(name, text, is_csv):
        term, *rest = [*filter(None, map(str.strip, row))] or [""]
        try:
            if not (rest and _states_kind(rest)):
                if not term or COMMENT.match(term) or (not lines and HEADER.fullmatch(term)):
                    continue
                if is_csv and len(lines) < TITLE_ROWS and HEADER.fullmatch(term):
                    raise ForetypeError("this looks like a header: remove the rows above it")
            lines.append(_line(unguarded(term) if is_csv else term, rest, kind))
        except ForetypeError as error:
            raise ForetypeError(f"{name}, line {number}: {error}") from None
        numbers.append(number)
    return checked(lines, lambda position: f"{name}, line {numbers[position]}: ")


def _rows(name: str, text: str, is_csv: bool) -> Iterable[Row]:
    """Under a header with both COLUMNS, any other column is passed over."""
    if not is_csv:
        return rows_of(name, text, delimiter="\t", quoting=csv.QUOTE_NONE)
    if (named := named_rows(name, text, COLUMNS)) is None:
        return rows_of(name, text, delimiter=max(",;\t", key=text.count))
    cells = ((number, row.get("term", ""), row.get("kind", "")) for number, row in named)
    return ((number, [term, kind]) for number, term, kind in cells if term.strip())


def _states_kind(cells: list[str]) -> bool:
    return len(cells) == 1 and cells[0].lower() in KINDS


def _line(term: str, rest: list[str], kind: Kind) -> Line:
    """Whatever else is in a line would become part of the term, which would then block nothing."""
    if "\0" in term:
        raise ForetypeError("this is not UTF-8 text: save it as UTF-8")
    if CONTROL.search(term):
        raise ForetypeError(f"expected one term, found {term[:80]!r}")
    if rest and not _states_kind(rest):
        raise ForetypeError(
            f"expected only `exact` or `allowed` after the term, found {' '.join(rest)[:80]!r}"
        )
    return Line(term, KINDS[rest[0].lower()] if rest else kind)
