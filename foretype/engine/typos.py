"""Group 4: finds each text that is an edit or two from the typed one, and that a key starts with.

It walks along the text and tries every edit at every place. Nothing is cut short by a budget, so
the result does not depend on what else a shard holds.
"""

from typing import NamedTuple

from foretype.engine.cursors import Cursor, Search, can_wait, next_cursor, with_span
from foretype.engine.edits import Draft, apply_edit, guess_of, list_edits
from foretype.engine.prefix_filter import may_go_on
from foretype.engine.spans import span_of, span_within
from foretype.engine.tables import LINE_BREAK, SPACE, Tables
from foretype.engine.utf8 import LONGEST_LETTER, put_letter, put_text
from foretype.engine.views import Bytes


class Room(NamedTuple):
    first: Draft
    last: Draft
    found: Bytes
    """A line for each correction: the two letters that were guessed, or spaces, and the text."""


def correct(search: Search, typed: Bytes, edits: int, room: Room) -> int:
    """Returns the size of the lines found, or a size that is larger than the room for them."""
    cursor = Cursor(0, 0, 0, search.prefixes.reach, 0, search.shard.entry_count)
    if edits == 1:
        return _edit_last(search, typed, cursor, SPACE, len(typed), room, 0)
    return _edit_twice(search, typed, cursor, room)


def _edit_twice(search: Search, typed: Bytes, cursor: Cursor, room: Room) -> int:
    size, draft, last_bytes = 0, room.first, _unknown_ending(search.shard, typed)
    while cursor.at < len(typed) and cursor.lo < cursor.hi:
        following = next_cursor(search, typed, cursor)
        if not can_wait(search, cursor, following):
            for edit in draft.edits[: list_edits(search, typed, cursor, False, draft)]:
                length, after = apply_edit(search, typed, cursor, edit, draft.text)
                once = draft.text[:length]
                after = with_span(search, once, 0, after)
                size = _edit_last(search, once, after, guess_of(edit), last_bytes, room, size)
        cursor = following
    return size


def _unknown_ending(shard: Tables, typed: Bytes) -> int:
    """How many bytes from the end the last edit can be.

    If no word of the shard starts with the last few typed words, an edit must change them, or the
    space before them, or swap that with the letter before.
    """
    for space in range(len(typed) - 2, 0, -1):
        if typed[space] == SPACE:
            lo, hi = span_of(shard, typed[space + 1 :])
            if lo == hi:
                return len(typed) - space + LONGEST_LETTER
    return len(typed) + LONGEST_LETTER


def _edit_last(
    search: Search, text: Bytes, cursor: Cursor, guess: int, last_bytes: int, room: Room, size: int
) -> int:
    """Tries one edit, from the cursor on and in the `last_bytes`. `size` bytes are found so far."""
    draft = room.last
    while cursor.at < len(text) and cursor.lo < cursor.hi:
        following = next_cursor(search, text, cursor)
        if len(text) - cursor.at <= last_bytes and not can_wait(search, cursor, following):
            for edit in draft.edits[: list_edits(search, text, cursor, True, draft)]:
                length, after = apply_edit(search, text, cursor, edit, draft.text)
                if length and _starts_a_key(search, draft.text[:length], after):
                    size = _keep(draft.text[:length], guess, guess_of(edit), room.found, size)
        cursor = following
    return size


def _starts_a_key(search: Search, text: Bytes, cursor: Cursor) -> bool:
    at, depth, hashed, reach, lo, hi = cursor
    if not may_go_on(search.prefixes, hashed, text[at:], depth, reach):
        return False
    lo, hi = span_within(search.shard, text, 0, lo, hi)
    return lo < hi


def _keep(text: Bytes, first_guess: int, last_guess: int, found: Bytes, size: int) -> int:
    most = size + 2 * LONGEST_LETTER + len(text) + 1
    if most > len(found):
        return most
    size = put_letter(found, put_letter(found, size, first_guess), last_guess)
    return put_letter(found, put_text(found, size, text), LINE_BREAK)
