"""The blocklist: searching it, what a new term would hide, and CSV in and out."""

from starlette.responses import Response

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.text.spelling import MAX_LENGTH
from foretype.wording import counted
from foretype_builder.publishing.blocking import (
    Change,
    Kind,
    Line,
    blocklist_of,
    checked,
    needs_rebuild,
)
from foretype_builder.publishing.term_files import COLUMNS, parse_lines
from foretype_builder.spreadsheets import as_csv
from foretype_console.store_view import plain_key
from foretype_console.visit import Visit, download, route

PATH = "/blocklist"
SHOWN = 20


def listing(visit: Visit) -> Response:
    wanted = plain_key(visit["q"][:MAX_LENGTH])
    lines = visit.contents.keyed_lines
    found = [each for each in lines if wanted in each[0]] if wanted else lines
    return visit.render("blocklist", lines=visit.paged(found))


def preview(visit: Visit) -> Response:
    count, hidden, error = 0, list[str](), None
    try:
        if visit["text"] and (line := _line(visit)).kind is not Kind.ALLOWED:
            allowed = [Line(text, Kind.ALLOWED) for text in visit.contents.blocklist.allowed]
            live, blocklist = visit.index(), blocklist_of([line, *allowed])
            count, hidden = Index(live.snapshot, blocklist).hidden(SHOWN)
            pins = [text for text in {*live.layers.pinned} if live.weight_of(text) is None]
            pins = [text for text in sorted(pins) if blocklist.hides_all([text])[0]]
            count, hidden = count + len(pins), pins + hidden
    except ForetypeError as reason:
        error = reason
    return visit.render("block", count=count, hidden=hidden, error=error)


def add(visit: Visit) -> Response:
    line = _line(visit)
    is_allowed = line.kind is Kind.ALLOWED
    before = visit.contents.blocklist if is_allowed else None
    change = visit.editor.change_blocklist(add=[line])
    verb = "allowed" if is_allowed else "blocked"
    notice = f"“{line.text}” {'is now' if change.added else 'was already'} {verb}."
    return _done(visit, change, notice, before)


def remove(visit: Visit) -> Response:
    change = visit.editor.change_blocklist(remove=[Line(visit["text"], _kind(visit))])
    return _done(visit, change, f"“{visit['text']}” is off the list.")


def import_csv(visit: Visit) -> Response:
    change = visit.editor.change_blocklist(add=parse_lines(*visit.upload(), Kind.WORDS))
    return _done(visit, change, f"Added {counted(len(change.added), 'term')}.")


def export_csv(visit: Visit) -> Response:
    lines = (line for _, line in visit.contents.keyed_lines)
    return download("blocklist.csv", as_csv(COLUMNS, lines))


def _kind(visit: Visit) -> Kind:
    if (kind := visit["kind"] or Kind.WORDS) not in Kind:
        raise ForetypeError(f"a term is one of: {', '.join(Kind)}")
    return Kind(kind)


def _line(visit: Visit) -> Line:
    return checked([Line(visit["text"], _kind(visit))])[0]


def _done(visit: Visit, change: Change, notice: str, before: Blocklist | None = None) -> Response:
    if needs_rebuild(visit.console.store, change, before):
        notice += " What the live version's build left out returns with the next build."
    return visit.done(PATH, notice)


ROUTES = [
    route("GET", PATH, listing),
    route("GET", f"{PATH}/new", preview),
    route("GET", f"{PATH}.csv", export_csv),
    route("POST", f"{PATH}/new", add),
    route("POST", f"{PATH}/remove", remove),
    route("POST", f"{PATH}/import", import_csv),
]
