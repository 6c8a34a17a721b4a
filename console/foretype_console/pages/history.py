"""Who changed what and when, and undo."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache, partial

from starlette.responses import Response

from foretype.errors import ForetypeError
from foretype.store import Store
from foretype_builder.publishing.journal import Record, read_record, record_ids
from foretype_console.visit import Visit, route


def listing(visit: Visit) -> Response:
    store = visit.console.store
    page = visit.paged(record_ids(store))
    with ThreadPoolExecutor(16) as pool:  # on S3, each is a request
        records = [*pool.map(partial(_heading, store), page.items)]
    undone = {record.undoes for record in records}
    return visit.render("history", page=page, records=records, undone=undone)


def undo(visit: Visit) -> Response:
    visit.editor.undo(visit["id"])
    return visit.done("/history", "The change is undone.")


def _heading(store: Store, record_id: str) -> Record:
    try:
        return _without_data(store, record_id)
    except ForetypeError as error:
        return Record("unknown", "unknown", "unknown", str(error), None, id=record_id)


@lru_cache(1000)
def _without_data(store: Store, record_id: str) -> Record:
    """The record without its data for undoing, which can be a whole list and too much to cache."""
    record = read_record(store, record_id)
    return replace(record, undo=None if record.undo is None else {})


ROUTES = [route("GET", "/history", listing), route("POST", "/history/undo", undo)]
