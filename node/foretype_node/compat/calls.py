"""What the protocols have in common: their limits, their errors and the names of the indexes."""

from typing import Any, Protocol, final

import orjson

from foretype.errors import ForetypeError
from foretype.search.request import Hit, Request, Result

LONGEST_BODY = 8192
MOST_SEARCHES = 10
_MOST_NAMES = 64
_LARGEST = 2_147_483_647


class CompatError(ForetypeError):
    """The caller's mistake. routes.py puts it in the protocol's own form."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Call(Protocol):
    """A call that has been read: what to search for, and how to write what is found."""

    requests: list[Request]

    def body(self, results: list[Result], degraded: bool) -> bytes: ...


@final
class IndexName:
    """`suggestions` or `products`, and for a market `suggestions_de` and so on."""

    def __init__(self, name: str) -> None:
        kind, _, market = name.partition("_")
        if kind != "suggestions" and kind != "products":
            known = "suggestions and products, and for a market suggestions_de and so on"
            raise CompatError(f"Index {name} does not exist: there are {known}", 404)
        self.name: str = name
        self.market: str = market
        self.is_products: bool = kind == "products"

    def request(self, text: str, limit: int, filters: tuple[str, ...]) -> Request:
        if self.is_products:
            return Request(text, None, filters, False, limit, self.market)
        return Request(text, limit or None, filters, True, None, self.market)

    def hits_of(self, result: Result) -> list[Hit]:
        return result.products if self.is_products else result.suggestions


def read_body(body: bytes) -> dict[str, Any]:
    try:
        return as_object("The body", orjson.loads(body))
    except orjson.JSONDecodeError as error:
        raise CompatError(f"The body is not valid JSON: {error}") from None


def as_object(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise CompatError(f"{name} must be an object")
    return value


def as_text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise CompatError(f"{name} must be a string")
    return value


def as_texts(name: str, value: object) -> list[str]:
    """Both APIs also take one string, with commas."""
    listed = value if isinstance(value, list) else as_text(name, value).split(",")
    if len(listed) > _MOST_NAMES:
        raise CompatError(f"{name} takes at most {_MOST_NAMES} names")
    return [as_text(f"Each of {name}", each).strip() for each in listed if each != ""]


def as_number(name: str, value: object, least: int) -> int:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 11:
        value = int(value)
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value <= _LARGEST:
        raise CompatError(f"{name} must be a whole number from {least} to {_LARGEST}")
    return value


def as_boolean(name: str, value: object) -> bool:
    if value is True or value == "true":
        return True
    if value is False or value == "false":
        return False
    raise CompatError(f"{name} must be true or false")


def record_id(hit: Hit) -> str:
    """A product's id, or else the text with whatever tells the product from others of its name."""
    return hit.details_to_show().id or (f"{hit.text} {hit.product}" if hit.product else hit.text)


def is_corrected(hit: Hit, result: Result) -> bool:
    """Whether a typo was corrected, for a stored phrase or in the words before a completion."""
    match = result.match_of(hit)
    return match == "typo" or (match == "completion" and not result.was_typed(hit.key))
