"""The JSON of an answer."""

from typing import Any

import orjson

from foretype.engine.highlights import Range
from foretype.search.request import Hit, Request, Result
from foretype.snapshot.shard import STORED, Details

_dumps = orjson.dumps
_Fragment = orjson.Fragment
_STORED: tuple[str, ...] = STORED
_NOTHING_STORED = (None,) * len(STORED)


def body_for(request: Request, result: Result, degraded: bool = False) -> bytes:
    body: dict[str, object] = {"query": request.text}
    if degraded:
        body["degraded"] = True
    if request.products is not None:
        body["products"] = _rows(result.products, result)
    # Last, so that an empty answer can be told from its ending.
    body["suggestions"] = _rows(result.suggestions, result) if request.detail else result.texts()
    return _dumps(body)


def public_fields(hit: Hit, result: Result) -> dict[str, Any]:
    """A row, for the protocols that reshape it."""
    details, match, highlights = hit.details_to_show(), result.match_of(hit), hit.highlights()
    row = {"text": hit.text, "kind": details.kind, "match": match, "highlights": highlights}
    return _with_stored(row, details)


def _rows(hits: list[Hit], result: Result) -> orjson.Fragment:
    """Writes `public_fields`. Neighbours mostly differ only in their text, and share the rest."""
    pieces: list[bytes] = []
    details: Details | None = None
    match: str = ""
    ranges: list[Range] = []
    rest: bytes = b""
    start: bytes = b'[{"text":"'
    for hit in hits:
        own_details, own_match = hit.details_to_show(), result.match_of(hit)
        own_ranges = hit.highlights()
        if own_details is not details or own_match is not match or own_ranges != ranges:
            details, match, ranges = own_details, own_match, own_ranges
            rest = _after_text(own_details, match, ranges)
        pieces.append(start)
        pieces.append(_escaped(hit.text))
        pieces.append(rest)
        start = b',{"text":"'
    pieces.append(b"]" if hits else b"[]")
    return _Fragment(b"".join(pieces))


def _after_text(details: Details, match: str, ranges: list[Range]) -> bytes:
    marked: str = ",".join([f"[{start},{end}]" for start, end in ranges])
    rest: bytes = f'","kind":"{details.kind}","match":"{match}","highlights":[{marked}]}}'.encode()
    stored: dict[str, Any] = _with_stored({}, details)
    return b"%b,%b" % (rest[:-1], _dumps(stored)[1:]) if stored else rest


def _with_stored(row: dict[str, Any], details: Details) -> dict[str, Any]:
    """Adds the details that it has. A score would tell how much the site sells and is searched."""
    stored: tuple[Any, ...] = details[2:]
    if stored != _NOTHING_STORED:
        for number in range(len(stored)):
            value = stored[number]
            if value is not None and (value or value == 0):
                row[_STORED[number]] = value
    return row


def _escaped(text: str) -> bytes:
    """As it stands between JSON's quotes. orjson takes longer over a short text than this look."""
    for each in text:
        if each < " " or each == '"' or each == "\\":
            return _dumps(text)[1:-1]
    return text.encode()
