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
        term, rest = _cells(row)
        try:
            stated = _stated_kind(rest) if rest else None
            if stated is None and (not term or COMMENT.match(term)):
                continue
            if stated is None and len(lines) < TITLE_ROWS and HEADER.fullmatch(term):
                if not lines:
                    continue
                if is_csv:
                    raise ForetypeError("this looks like a header: remove the rows above it")
            if rest or not term.isprintable():
                _check_is_one_term(term, rest)
        except ForetypeError as error:
            raise ForetypeError(f"{name}, line {number}: {error}") from None
        lines.append(Line(unguarded(term) if is_csv else term, stated or kind))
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


def _cells(row: list[str]) -> tuple[str, list[str]]:
    """Returns the first cell that is not empty, and those after it."""
    if len(row) == 1:  # the usual case, and several times quicker
        return row[0].strip(), []
    term, *rest = [*filter(None, map(str.strip, row))] or [""]
    return term, rest


def _stated_kind(cells: list[str]) -> Kind | None:
    return KINDS.get(cells[0].lower()) if len(cells) == 1 else None


def _check_is_one_term(term: str, rest: list[str]) -> None:
    """Whatever else is in a line would become part of the term, which would then block nothing."""
    if "\0" in term:
        raise ForetypeError("this is not UTF-8 text: save it as UTF-8")
    if CONTROL.search(term):
        raise ForetypeError(f"expected one term, found {term[:80]!r}")
    if rest and not _stated_kind(rest):
        raise ForetypeError(
            f"expected only `exact` or `allowed` after the term, found {' '.join(rest)[:80]!r}"
        )
