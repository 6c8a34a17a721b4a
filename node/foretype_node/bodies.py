"""The JSON of an answer."""

from typing import Any

import orjson

from foretype.search.request import Hit, Request, Result

_dumps = orjson.dumps


def body_for(request: Request, result: Result, degraded: bool = False) -> bytes:
    fields: dict[str, Any] = {"query": request.text}
    if degraded:
        fields["degraded"] = True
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
    kind, _, product_id, url, image, categories, brand, price, currency, in_stock, fields = (
        hit.details_to_show()
    )
    match, highlights = result.match_of(hit), hit.highlights()
    row: dict[str, Any] = {"text": hit.text, "kind": kind, "match": match, "highlights": highlights}
    if product_id:
        row["id"] = product_id
    if url:
        row["url"] = url
    if image:
        row["image"] = image
    if categories:
        row["categories"] = categories
    if brand:
        row["brand"] = brand
    if price is not None:
        row["price"] = price
    if currency:
        row["currency"] = currency
    if in_stock is not None:
        row["in_stock"] = in_stock
    if fields:
        row["fields"] = fields
    return row
