"""The edits at one place of a text that the shard does not rule out.

While many keys start as the text does, the prefix filter says which letters may come next. Once few
do, they are read.
"""

from typing import NamedTuple

from foretype.engine.cursors import SMALL_ALPHABET, Cursor, Search, past_letter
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
_LETTERS_AT_ONCE = 31


class Draft(NamedTuple):
    """The room for one edit of a text."""

    text: Bytes
    edits: Int64s
    next_letters: Int64s


def guess_of(edit: int) -> int:
    return edit >> _KIND_BITS


def list_edits(search: Search, text: Bytes, cursor: Cursor, is_last: bool, draft: Draft) -> int:
    """Fills `draft.edits`, and counts them."""
    prefixes, at, depth = search.prefixes, cursor.at, cursor.depth
    letter, after = letter_at(text, at), at + width_of(text[at])
    # The text after an edit rules it out only if no other edit is to come.
    ahead = cursor.reach if is_last else 0
    terms, level = terms_of(prefixes, text[after:], depth, ahead)
    may_be_extra = depth >= ahead or may_hold(prefixes, level, cursor.hashed + terms)
    may_be_swapped = after < len(text)
    if may_be_swapped and letter_at(text, after) == letter:
        # Of like letters in a row, only the last ones are tried as extra.
        may_be_swapped, third = False, after + (after - at)
        may_be_extra = not is_last and (third == len(text) or letter_at(text, third) != letter)
    if may_be_swapped and depth + 2 <= ahead:
        terms, level = terms_of(prefixes, text[after + width_of(text[after]) :], depth + 2, ahead)
        terms += letter_at(text, after) * prefixes.factors[depth]
        terms += letter * prefixes.factors[depth + 1]
        may_be_swapped = may_hold(prefixes, level, cursor.hashed + terms)
    count = 0
    # Leaving the last letter out finds all that a guess would, unless a number ends there.
    if after < len(text) or _ZERO <= letter <= _NINE or _ZERO <= text[at - 1] <= _NINE:
        count = _list_guesses(search, text, cursor, ahead, draft)
    for kind, is_possible in (_EXTRA, may_be_extra), (_SWAPPED, may_be_swapped):
        if is_possible:
            draft.edits[count] = SPACE << _KIND_BITS | kind
            count += 1
    return count


def apply_edit(
    search: Search, text: Bytes, cursor: Cursor, edit: int, edited: Bytes
) -> tuple[int, Cursor]:
    """Writes the edited text. Returns its size and the cursor after the edit, or a size of 0."""
    kind, at = edit & (1 << _KIND_BITS) - 1, cursor.at
    resume = at if kind == _LOST else at + width_of(text[at])
    if kind != _EXTRA:
        letter = letter_at(text, resume) if kind == _SWAPPED else guess_of(edit)
        cursor = past_letter(search.prefixes, cursor, letter, put_letter(edited, at, letter) - at)
    if kind == _SWAPPED:
        width = put_text(edited, cursor.at, text[at:resume]) - cursor.at
        cursor = past_letter(search.prefixes, cursor, letter_at(text, at), width)
        resume = cursor.at
    if cursor.lo == cursor.hi:
        return 0, cursor
    put_text(edited, 0, text[:at])
    return put_text(edited, cursor.at, text[resume:]), cursor


def _list_guesses(search: Search, text: Bytes, cursor: Cursor, ahead: int, draft: Draft) -> int:
    """Each letter that may belong in the place of this one, or before it."""
    prefixes, at, depth = search.prefixes, cursor.at, cursor.depth
    letters, is_unknown = search.alphabet, depth >= cursor.reach
    if is_unknown or (cursor.hi - cursor.lo <= CROWDED and len(letters) >= SMALL_ALPHABET):
        letters = draft.next_letters[: _read_next_letters(search.shard, text, cursor, draft)]
    if_wrong, wrong_level = terms_of(prefixes, text[at + width_of(text[at]) :], depth + 1, ahead)
    if_lost, lost_level = terms_of(prefixes, text[at:], depth + 1, ahead)
    typed, factor, count = letter_at(text, at), prefixes.factors[depth], 0
    for first in range(0, len(letters), _LETTERS_AT_ONCE):
        some, passed = letters[first : first + _LETTERS_AT_ONCE], 0
        # Two bits a letter: may it be the right one, and may it be a lost one? Gathering them in
        # a number takes no branch and no store, so the filter's reads overlap.
        for guess in some:
            hashed = cursor.hashed + guess * factor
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


def _read_next_letters(shard: Tables, text: Bytes, cursor: Cursor, draft: Draft) -> int:
    """Lists the letters that follow in the cursor's span, and counts them."""
    key, lo, count, letter = draft.text, cursor.lo, 0, 0
    put_text(key, 0, text[: cursor.at])
    while True:
        lo = span_from(shard, key[: put_letter(key, cursor.at, letter + 1)], 0, lo, cursor.hi)
        if lo == cursor.hi:
            return count
        following = place_of(shard, number_at(shard.entries, lo)) + cursor.at
        byte = key_byte(shard, following)
        letter = max(byte, SPACE) if byte < 0x80 else letter_at(shard.records, following)
        draft.next_letters[count] = letter
        count += 1
