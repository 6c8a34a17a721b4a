"""Decodes queries that were logged as they stood in a URL or a page."""

import html
import re

import pyarrow as pa
import pyarrow.compute as pc

from foretype.text.spelling import MAX_LENGTH
from foretype_builder.reading.cells import each_matching, holding_any

_MAY_BE_ESCAPED = r"%[0-9A-Fa-f]{2}|&#?\w+;|\+[^ +]+\+"
_may_be_escaped = re.compile(_MAY_BE_ESCAPED).search
_ESCAPES = re.compile("(?:%[0-9A-Fa-f]{2})+")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_LONE_PLUS = re.compile(r"(?<!\+)\+(?=[^+])")
_is_joined_by_pluses = re.compile(r"(?=.*[^\W\d]{3})[\w'.-]+(?:\+[\w'.-]+){2,}").fullmatch
_is_never_escaped = re.compile(r"[a-zA-Z0-9\x00-\x1f]").search
_LONGEST = 12 * MAX_LENGTH
"""A character takes up to four escapes. What is longer can never be a suggestion."""


def decoded_all(queries: pa.Array) -> pa.Array:
    """`decoded` for a column. Only the few cells that may be escaped travel to Python."""
    has_sign = holding_any(queries, b"%&+")
    doubtful = queries.filter(has_sign)
    plain = each_matching(doubtful, _MAY_BE_ESCAPED, decoded)
    return queries if plain.equals(doubtful) else pc.replace_with_mask(queries, has_sign, plain)


def decoded(query: str) -> str:
    """Undoes the escapes of URLs and HTML, even if applied twice: `garden%20hose`, `b&amp;q`.

    What no encoder would write stays: `100% cotton`, `2%30ml`, `c++`, `black+decker`.
    """
    if len(query) > _LONGEST or not _may_be_escaped(query):
        return query
    once = _ESCAPES.sub(_unescaped, query)
    # A form writes each space as a plus, so beside a space or a %20 a plus is itself.
    if (once != query and " " not in once) or _is_joined_by_pluses(query):
        once = _ESCAPES.sub(_unescaped, _LONE_PLUS.sub("%20", query))
    twice = _ESCAPES.sub(_unescaped, once)
    return _ENTITY.sub(_character, _ENTITY.sub(_character, twice))


def _unescaped(escapes: re.Match[str]) -> str:
    before = escapes.string[: escapes.start()]
    if before[-1:].isdigit() and " " in escapes.string:  # a percentage: `serum 10%25ml`
        return escapes[0]
    try:
        text = bytes.fromhex(escapes[0].replace("%", "")).decode()
    except UnicodeDecodeError:
        return escapes[0]
    return escapes[0] if _is_never_escaped(text) else text


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0])
    return character if len(character) == 1 else entity[0]  # `&notes;` only starts like `&not;`
