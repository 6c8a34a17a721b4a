"""The JSON of an answer."""

from typing import Any

import orjson

from foretype.search.layers import Layers
from foretype.search.request import Hit, Request, Result

_dumps = orjson.dumps


def body_for(request: Request, result: Result, layers: Layers, degraded: bool = False) -> bytes:
    fields: dict[str, Any] = {"query": request.text}
    if degraded:
        fields["degraded"] = True
    elif request.detail and (longer := holds_for(request, result, layers)):
        fields["holds_for"] = longer
    if request.products is not None:
        fields["products"] = _objects(result.products, result)
    # Last, so that an empty answer can be told from its ending.
    fields["suggestions"] = (
        _objects(result.suggestions, result) if request.detail else result.texts()
    )
    return _dumps(fields)


def _objects(hits: list[Hit], result: Result) -> list[dict[str, Any]]:
    return [public_fields(hit, result) for hit in hits]


def public_fields(hit: Hit, result: Result) -> dict[str, Any]:
    """A row, in any protocol. Its score would tell how much the site sells and is searched."""
    kind, _, product_id, url, image = hit.details_to_show()
    match, highlights = result.match_of(hit), hit.highlights()
    row = {"text": hit.text, "kind": kind, "match": match, "highlights": highlights}
    if product_id:
        row["id"] = product_id
    if url:
        row["url"] = url
    if image:
        row["image"] = image
    return row


def holds_for(request: Request, result: Result, layers: Layers) -> str | None:
    """How far the typing can go on, in lower case, with these same rows at each keystroke.

    If a list is full and all of it starts with a longer text, the best matches of that text are the
    same rows, so the box need not ask. Only the node can be sure: a pin, a synonym or a trend may
    begin at the longer text.
    """
    typed = request.text
    has_products = request.products is not None and request.products > 0
    if (
        len(result.suggestions) != request.limit
        or (has_products and len(result.products) != request.products)
        or not (result.keys and result.suggestions and typed.isascii())
    ):
        return None
    first: Hit = result.suggestions[0]
    length: int = len(first.text)
    hit: Hit
    for hit in result.suggestions + result.products:
        length = _shared_length(first.text, hit.text, length)
        if length <= len(typed):
            return None
    shared: str = first.text[:length].lower()
    if not shared.startswith(typed.lower()):
        return None
    length = layers.unaltered_length(shared, len(typed), request.market)
    return shared[:length] if length > len(typed) else None


def _shared_length(one: str, other: str, most: int) -> int:
    """How far both start with the same words, of those that fold to their own lower case.

    A letter before a non-ASCII character is left out, as a combining mark belongs to its highlight.
    """
    for at in range(min(most, len(other))):
        letter, after = other[at], other[at + 1] if at + 1 < len(other) else " "
        is_plain = letter.isalnum() or (letter == " " and at > 0 and other[at - 1] != " ")
        is_same = letter == one[at] or (letter.isalpha() and (ord(letter) ^ ord(one[at])) == 32)
        if not (is_plain and is_same and letter <= "~" and after <= "~"):
            return at
    return min(most, len(other))
