# cython: wraparound=False
"""Stores a phrase's shown text as edits to its first key. docs/format.md specifies them.

The two mostly differ in a capital, an accent or a comma, so the edits take a quarter of the room.
"""

from foretype.native import Bytes, Int64Buffer, code_at, decode, next_byte, scratch
from foretype.snapshot.layout import LINE_BREAK, SPACE, TAB
from foretype.text.keys import utf8_size

_FIRST_EDIT = LINE_BREAK + 1
"""So that no edit is taken for the end of a key, or of a text that is written out."""
_KINDS = 8
_MOST_KEPT = (256 - _FIRST_EDIT) // _KINDS - 1
_KEEP = 0
_INSERT = 1
_REPLACE = 2
_DELETE = 3
_HYPHEN = 4
_LATIN = 5
_CAPITAL = 6
_KATAKANA = 7
_UNRELATED = -1
_LATIN_BASE = 0xC0 - _FIRST_EDIT
"""One byte is enough for the accented letters from À on."""


def shown_text(records: Bytes, key: int, key_end: int, edits: int, end: int) -> str:
    """Applies a record's edits to its first key."""
    text: bytearray = scratch(key_end - key + end - edits)
    size: int = 0
    while edits < end:
        edit: int = records[edits] - _FIRST_EDIT
        kind, past = edit % _KINDS, key + edit // _KINDS
        edits += 1
        if kind >= _CAPITAL:
            past += _width(records[past])
        while key < past:
            text[size] = records[key]
            size, key = size + 1, key + 1
        if kind >= _CAPITAL:
            _shift(text, size - 1, _distance(kind))
        elif kind >= _REPLACE:
            key += _width(records[key])
        if kind == _HYPHEN:
            text[size] = ord("-")
            size += 1
        elif kind == _LATIN:
            code: int = _LATIN_BASE + records[edits]
            text[size], text[size + 1] = 0xC0 | (code >> 6), 0x80 | (code & 63)
            size, edits = size + 2, edits + 1
        elif _INSERT <= kind <= _REPLACE:
            for _ in range(_width(records[edits])):
                text[size] = records[edits]
                size, edits = size + 1, edits + 1
    while key < key_end:
        text[size] = records[key]
        size, key = size + 1, key + 1
    return text[:size].decode()


def with_edits(records: Bytes, sizes: Int64Buffer) -> bytes:
    """The records, with edits in place of each shown text where those are shorter.

    It lowers the `sizes` to match. Keys stay where they are in their records.
    """
    shortened = bytearray()
    copied: int = 0
    end: int = 0
    for phrase in range(len(sizes)):
        start, end = end, end + sizes[phrase]
        key_end = next_byte(records, LINE_BREAK, start, end)
        if records[end - 1] != TAB or key_end == end:
            continue
        text: int = key_end + 1
        while (line_end := next_byte(records, LINE_BREAK, text, end)) < end:
            text = line_end + 1
        edits = _edits(decode(records, start, key_end), decode(records, text, end - 1))
        if 0 < len(edits) < end - text:
            for at in range(copied, text):
                shortened.append(records[at])
            shortened += edits
            copied = end
            sizes[phrase] = text - start + len(edits)
    return bytes(shortened) + bytes(records[copied:])


def _edits(key: str, text: str) -> bytearray:
    """Any choice of edits gives the right text, so they are chosen greedily."""
    edits = bytearray()
    kept: int = 0
    in_key: int = 0
    in_text: int = 0
    while in_key < len(key) or in_text < len(text):
        kind = _next_edit(key, in_key, text, in_text)
        if kind == _KEEP:
            kept += utf8_size(code_at(key, in_key))
        else:
            while kept > _MOST_KEPT:
                edits.append(_FIRST_EDIT + _MOST_KEPT * _KINDS + _KEEP)
                kept -= _MOST_KEPT
            edits.append(_FIRST_EDIT + kept * _KINDS + kind)
            kept = 0
        if _INSERT <= kind <= _REPLACE:
            edits += text[in_text : in_text + 1].encode()
        elif kind == _LATIN:
            edits.append(code_at(text, in_text) - _LATIN_BASE)
        in_key += kind != _INSERT
        in_text += kind != _DELETE
    return edits


def _next_edit(key: str, in_key: int, text: str, in_text: int) -> int:
    if in_key == len(key) or in_text == len(text):
        return _INSERT if in_key == len(key) else _DELETE
    folded, shown = code_at(key, in_key), code_at(text, in_text)
    if (kind := _relation(folded, shown)) != _UNRELATED:
        return kind
    if in_text + 1 < len(text) and _relation(folded, code_at(text, in_text + 1)) != _UNRELATED:
        return _INSERT
    if shown >= 0x80:
        return _LATIN if _FIRST_EDIT <= shown - _LATIN_BASE <= 0xFF else _REPLACE
    if text[in_text].isalnum():  # folding drops none, so it is still to come in the key
        return _DELETE
    if folded != SPACE:
        return _INSERT
    return _HYPHEN if shown == ord("-") else _REPLACE


def _relation(folded: int, shown: int) -> int:
    """The edit that makes one character of the other, and takes no more than its own byte."""
    if folded == shown:
        return _KEEP
    if utf8_size(folded) == utf8_size(shown):
        for kind in range(_CAPITAL, _KINDS):
            if shown - folded == _distance(kind):
                return kind
    return _UNRELATED


def _distance(kind: int) -> int:
    """In code points. Not `str.upper`, as what that gives changes with Unicode's versions."""
    return -32 if kind == _CAPITAL else 96


def _shift(text: bytearray, last: int, distance: int) -> None:
    """Adds to the code point that ends at that byte. Each byte after its first holds six bits."""
    while (text[last] & 0xC0) == 0x80:
        distance += text[last] & 63
        text[last] = 0x80 | (distance & 63)
        distance, last = distance >> 6, last - 1
    text[last] += distance


def _width(first_byte: int) -> int:
    return 1 if first_byte < 0x80 else 2 if first_byte < 0xE0 else 3 if first_byte < 0xF0 else 4
