"""Blocklists as text: a term a line, then optionally a tab and `exact` or `allowed`."""

import csv
import io
import re

from foretype.errors import ForetypeError
from foretype_builder.publishing.blocking import Kind, Line, checked
from foretype_builder.spreadsheets import decoded, unguarded

HEADER = re.compile(r"(blocked )?(term|word|keyword|phrase)s?|blocklist", re.IGNORECASE)
COMMENT = re.compile(r"#(\s|$)|sep=.?$")  # #hashtag is a term
CONTROL = re.compile(r"[\x00-\x1f]")
TITLE_ROWS = 5


def format_line(line: Line) -> str:
    """A term that looks like a header or a comment states its kind, so that it is read back."""
    is_clear = not (HEADER.fullmatch(line.text) or COMMENT.match(line.text))
    return line.text if line.kind is Kind.WORDS and is_clear else f"{line.text}\t{line.kind}"


def parse_lines(name: str, data: bytes, kind: Kind) -> list[Line]:
    """`kind` is for the lines that state none. A `.csv` file is read as spreadsheets save it."""
    text = decoded(name, data)
    file = io.StringIO(text, newline="")
    if is_csv := name.lower().endswith(".csv"):
        rows = csv.reader(file, delimiter=max(",;\t", key=text.count))
    else:
        rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    lines: list[Line] = []
    numbers = []
    try:
        for row in rows:
            term, *rest = [cell.strip() for cell in row if cell.strip()] or [""]
            if not _states_kind(rest):
                if not term or COMMENT.match(term) or (HEADER.fullmatch(term) and not lines):
                    continue
                if is_csv and HEADER.fullmatch(term) and len(lines) < TITLE_ROWS:
                    raise ForetypeError("this looks like a header: remove the rows above it")
            lines.append(_line(unguarded(term) if is_csv else term, rest, kind))
            numbers.append(rows.line_num)
    except (ForetypeError, csv.Error) as error:
        raise ForetypeError(f"{name}, line {rows.line_num}: {error}") from None
    return checked(lines, lambda position: f"{name}, line {numbers[position]}: ")


def _states_kind(cells: list[str]) -> bool:
    return len(cells) == 1 and cells[0].lower() in [*Kind]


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
    return Line(term, Kind(rest[0].lower()) if rest else kind)
