"""The edits at one place of a text that the shard does not rule out.

While many keys start as the text does, the prefix filter says which letters may come next. Once few
do, they are read.
"""

from typing import NamedTuple

from foretype.engine.places import SMALL_ALPHABET, Place, Terrain, past_letter
from foretype.engine.prefix_filter import may_hold, terms_of
from foretype.engine.spans import span_from
from foretype.engine.tables import SPACE, Tables, key_byte, number_at, place_of
from foretype.engine.utf8 import letter_at, put_letter, put_text, width_of
from foretype.engine.views import Bytes, Int64s, lowest_bit
from foretype.snapshot.layout import CROWDED

# An edit is a kind, and above it the letter that was guessed, or a space.
_LOST, _WRONG, _EXTRA, _SWAPPED = range(4)
_KIND_BITS = 2
_ZERO, _NINE = b"09"
_LETTERS_PER_WORD = 31


class Draft(NamedTuple):
    """The room for one edit of a text."""

    text: Bytes
    edits: Int64s
    next_letters: Int64s


def guess_of(edit: int) -> int:
    return edit >> _KIND_BITS


def list_edits(terrain: Terrain, text: Bytes, place: Place, is_last: bool, draft: Draft) -> int:
    """Fills `draft.edits`, and counts them."""
    prefixes, at, depth = terrain.prefixes, place.at, place.depth
    letter, after = letter_at(text, at), at + width_of(text[at])
    # What follows an edit says something only if there is no other to come.
    reach = place.reach if is_last else 0
    terms, level = terms_of(prefixes, text[after:], depth, reach)
    may_be_extra = depth >= reach or may_hold(prefixes, level, place.hashed + terms)
    may_be_swapped = after < len(text)
    if may_be_swapped and depth + 2 <= reach:
        terms, level = terms_of(prefixes, text[after + width_of(text[after]) :], depth + 2, reach)
        terms += letter_at(text, after) * prefixes.factors[depth]
        terms += letter * prefixes.factors[depth + 1]
        may_be_swapped = may_hold(prefixes, level, place.hashed + terms)
    count = 0
    # Leaving the last letter out finds all that a guess would, but a digit has to stay.
    if after < len(text) or _ZERO <= letter <= _NINE:
        count = _list_guesses(terrain, text, place, reach, draft)
    for kind, is_possible in (_EXTRA, may_be_extra), (_SWAPPED, may_be_swapped):
        if is_possible:
            draft.edits[count] = SPACE << _KIND_BITS | kind
            count += 1
    return count


def apply_edit(
    terrain: Terrain, text: Bytes, place: Place, edit: int, edited: Bytes
) -> tuple[int, Place]:
    """Writes the edited text. Returns its size and the place after the edit, which may be dead."""
    kind, at = edit & (1 << _KIND_BITS) - 1, place.at
    resume = at if kind == _LOST else at + width_of(text[at])
    if kind != _EXTRA:
        letter = letter_at(text, resume) if kind == _SWAPPED else guess_of(edit)
        place = past_letter(terrain.prefixes, place, letter, put_letter(edited, at, letter) - at)
    if kind == _SWAPPED:
        width = put_text(edited, place.at, text[at:resume]) - place.at
        place = past_letter(terrain.prefixes, place, letter_at(text, at), width)
        resume = place.at
    if place.lo == place.hi:
        return 0, place
    put_text(edited, 0, text[:at])
    return put_text(edited, place.at, text[resume:]), place


def _list_guesses(terrain: Terrain, text: Bytes, place: Place, reach: int, draft: Draft) -> int:
    """Each letter that may belong in the place of this one, or before it."""
    prefixes, at, depth = terrain.prefixes, place.at, place.depth
    letters, is_unknown = terrain.alphabet, depth >= place.reach
    if is_unknown or (place.hi - place.lo <= CROWDED and len(letters) >= SMALL_ALPHABET):
        letters = draft.next_letters[: _read_next_letters(terrain.shard, text, place, draft)]
    if_wrong, wrong_level = terms_of(prefixes, text[at + width_of(text[at]) :], depth + 1, reach)
    if_lost, lost_level = terms_of(prefixes, text[at:], depth + 1, reach)
    typed, factor, count = letter_at(text, at), prefixes.factors[depth], 0
    for first in range(0, len(letters), _LETTERS_PER_WORD):
        some, passed = letters[first : first + _LETTERS_PER_WORD], 0
        for guess in some:  # with no branch and no store, so that the reads overlap
            hashed = place.hashed + guess * factor
            passed = passed << 1 | is_unknown | may_hold(prefixes, wrong_level, hashed + if_wrong)
            passed = passed << 1 | is_unknown | may_hold(prefixes, lost_level, hashed + if_lost)
        while passed:
            bit = lowest_bit(passed)
            passed &= passed - 1
            letter = some[len(some) - 1 - (bit >> 1)]
            if letter != typed:
                draft.edits[count] = letter << _KIND_BITS | (_WRONG if bit & 1 else _LOST)
                count += 1
    return count


def _read_next_letters(shard: Tables, text: Bytes, place: Place, draft: Draft) -> int:
    """Lists the letters that follow in the place's span, and counts them."""
    key, lo, count, letter = draft.text, place.lo, 0, 0
    put_text(key, 0, text[: place.at])
    while True:
        lo = span_from(shard, key[: put_letter(key, place.at, letter + 1)], lo, place.hi)
        if lo == place.hi:
            return count
        following = place_of(shard, number_at(shard.entries, lo)) + place.at
        byte = key_byte(shard, following)
        letter = max(byte, SPACE) if byte < 0x80 else letter_at(shard.records, following)
        draft.next_letters[count] = letter
        count += 1
