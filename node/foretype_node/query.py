"""The query string of a suggest call."""

from functools import lru_cache

from foretype.errors import ForetypeError
from foretype.search.request import Request

PATH = "/api/v1/autocomplete"
DEFAULT_LIMIT = 10
MOST_PARAMETERS = 100

_BOOLEANS: dict[str, bool] = {"true": True, "1": True, "false": False, "0": False}
_PERCENT = ord("%")
_PLUS = ord("+")
_SPACE = ord(" ")
_LONGEST_REMEMBERED = 512
_HUGE = 999_999_999
_NO_DIGIT = 16
_HEX: bytes = bytes("0123456789abcdef".find(chr(code).lower()) % 17 for code in range(256))


class QueryError(ForetypeError):
    """The caller's mistake: a 400."""


def parse(query_string: bytes) -> Request:
    """Reads a call. Of a repeated parameter the first counts, as it does for the balancer."""
    end: int = 0
    for at in range(len(query_string)):
        byte: int = query_string[at]
        if byte <= _SPACE or byte == ord("#") or byte == 0x7F:
            # The short cut relies on this check: it does not look inside the query string itself.
            raise QueryError("spaces, control characters and # must be percent-encoded")
        if byte == ord("&") and not end:
            end = at
    end = end or len(query_string)
    if not query_string.startswith(b"q=") or len(query_string) - end > _LONGEST_REMEMBERED:
        return _read(query_string)
    text = decoded(query_string, 2, end)
    if end == len(query_string):
        return Request(text, DEFAULT_LIMIT)
    like: Request = _read_after_text(query_string[end:])
    request = Request(text, like.limit, like.filters, like.detail, like.products)
    request.market = like.market
    return request


@lru_cache(256)
def _read_after_text(others: bytes) -> Request:
    """A site sends the same few of these with every text."""
    return _read(b"q=" + others)


def _read(query_string: bytes) -> Request:
    given: dict[str, str] = {}
    filters: list[str] = []
    start: int = 0
    equals: int = -1
    parameters: int = 0
    for at in range(len(query_string) + 1):
        byte: int = query_string[at] if at < len(query_string) else ord("&")
        if byte == ord("&"):
            if (parameters := parameters + 1) > MOST_PARAMETERS:
                raise QueryError(f"a call takes at most {MOST_PARAMETERS} parameters")
            name = decoded(query_string, start, equals if equals >= start else at)
            value = decoded(query_string, equals + 1, at) if equals >= start else ""
            if name == "filter":
                filters.append(value)
            else:
                given.setdefault(name, value)
            start = at + 1
        elif byte == ord("=") and equals < start:
            equals = at
    if (text := given.get("q")) is None:
        raise QueryError("q is missing: send what was typed, as in ?q=sho")
    limit, products, detail = given.get("limit"), given.get("products"), given.get("detail")
    return Request(
        text,
        DEFAULT_LIMIT if limit is None else _whole_number("limit", limit),
        tuple(filters),
        detail is not None and _boolean("detail", detail),
        None if products is None else _whole_number("products", products),
        given.get("market"),
    )


def decoded(encoded: bytes, start: int, end: int) -> str:
    """As `urllib.parse.unquote_plus` gives it, which takes longer than a whole lookup."""
    at = start
    while at < end and encoded[at] != _PERCENT and encoded[at] != _PLUS:
        at += 1
    try:
        if at == end:
            return encoded[start:end].decode()
        plain = bytearray(encoded[start:end])
        size = at - start
        while at < end:
            byte: int = _SPACE if encoded[at] == _PLUS else encoded[at]
            if byte == _PERCENT and at + 2 < end:
                high, low = _HEX[encoded[at + 1]], _HEX[encoded[at + 2]]
                if high != _NO_DIGIT and low != _NO_DIGIT:
                    byte, at = high * 16 + low, at + 2
            plain[size] = byte
            size, at = size + 1, at + 1
        return plain[:size].decode()
    except UnicodeDecodeError:
        raise QueryError("the query string is not UTF-8") from None


def _whole_number(name: str, text: str) -> int:
    """It stops growing at some point, since it will be clamped."""
    digits: str = text[1:] if text.startswith("-") else text
    if not (digits.isascii() and digits.isdigit()):
        raise QueryError(f"{name} must be a whole number")
    number: int = 0
    for digit in digits:
        number = min(number * 10 + ord(digit) - ord("0"), _HUGE)
    return number if len(digits) == len(text) else -number


def _boolean(name: str, text: str) -> bool:
    if (value := _BOOLEANS.get(text.lower())) is None:
        raise QueryError(f"{name} must be true or false")
    return value
