"""Group 4: finds each text that is an edit or two from the typed one, and that a key starts with.

It walks along the text and tries every edit at every place. Nothing is cut short by a budget, so
the result does not depend on what else a shard holds.
"""

from typing import NamedTuple

from foretype.engine.edits import Draft, apply_edit, guess_of, list_edits
from foretype.engine.places import Place, Terrain, can_wait, counted, next_place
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


def correct(terrain: Terrain, typed: Bytes, edits: int, room: Room) -> int:
    """Returns the size of the lines found, or a size that is larger than the room for them."""
    place = Place(0, 0, 0, terrain.prefixes.reach, 0, terrain.shard.entry_count)
    if edits == 1:
        return _edit_last(terrain, typed, place, SPACE, len(typed), room, 0)
    return _edit_twice(terrain, typed, place, room)


def _edit_twice(terrain: Terrain, typed: Bytes, place: Place, room: Room) -> int:
    size, draft, within = 0, room.first, _unknown_ending(terrain.shard, typed)
    while place.at < len(typed) and place.lo < place.hi:
        following = next_place(terrain, typed, place)
        if not can_wait(terrain, place, following):
            for edit in draft.edits[: list_edits(terrain, typed, place, False, draft)]:
                length, after = apply_edit(terrain, typed, place, edit, draft.text)
                once = draft.text[:length]
                after = counted(terrain, once, after)
                size = _edit_last(terrain, once, after, guess_of(edit), within, room, size)
        place = following
    return size


def _unknown_ending(shard: Tables, typed: Bytes) -> int:
    """If no word starts with the last few typed words, the last edit is at most this many bytes
    from the end: among them, or at the space or the letter before."""
    for space in range(len(typed) - 2, 0, -1):
        if typed[space] == SPACE:
            lo, hi = span_of(shard, typed[space + 1 :])
            if lo == hi:
                return len(typed) - space + LONGEST_LETTER
    return len(typed) + LONGEST_LETTER


def _edit_last(
    terrain: Terrain, text: Bytes, place: Place, guess: int, within: int, room: Room, size: int
) -> int:
    """Adds what one edit, from `place` on, makes of the text to the `size` bytes found so far."""
    draft = room.last
    while place.at < len(text) and place.lo < place.hi:
        following = next_place(terrain, text, place)
        if len(text) - place.at <= within and not can_wait(terrain, place, following):
            for edit in draft.edits[: list_edits(terrain, text, place, True, draft)]:
                length, after = apply_edit(terrain, text, place, edit, draft.text)
                if length and _starts_a_key(terrain, draft.text[:length], after):
                    size = _keep(draft.text[:length], guess, guess_of(edit), room.found, size)
        place = following
    return size


def _starts_a_key(terrain: Terrain, text: Bytes, place: Place) -> bool:
    at, depth, hashed, reach, lo, hi = place
    if not may_go_on(terrain.prefixes, hashed, text[at:], depth, reach):
        return False
    lo, hi = span_within(terrain.shard, text, lo, hi)
    return lo < hi


def _keep(text: Bytes, first_guess: int, last_guess: int, found: Bytes, size: int) -> int:
    most = size + 2 * LONGEST_LETTER + len(text) + 1
    if most > len(found):
        return most
    size = put_letter(found, put_letter(found, size, first_guess), last_guess)
    return put_letter(found, put_text(found, size, text), LINE_BREAK)
