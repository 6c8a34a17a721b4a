"""The words of a key, one after the other, and whether a phrase has them."""

from typing import NamedTuple

from foretype.engine.accents import carries
from foretype.engine.best import Wanted
from foretype.engine.spans import order_at
from foretype.engine.tables import LINE_BREAK, SPACE, Tables, key_byte, number_at, shown_from
from foretype.engine.utf8 import letter_at, width_of
from foretype.engine.views import Bytes, Int64s
from foretype.snapshot.layout import PLACE_SHIFT
from foretype.text.characters import FIRST_IDEOGRAPHIC, UNSPACED_RANGES


class Word(NamedTuple):
    letters: Bytes
    """With the space after them, if the word has to end there. Past the last word, none."""
    accents: Int64s
    start: int
    next_start: int
    starts_anywhere: bool


def word_at(wanted: Wanted, start: int) -> Word:
    letters, accents = wanted.letters, wanted.accents
    stop = start
    while stop < len(letters) and letters[stop] != SPACE:
        stop += 1
    first = past = 0
    for accent in accents:
        first += accent >> PLACE_SHIFT <= start
        past += accent >> PLACE_SHIFT <= stop
    word, next_start = letters[start:stop], min(stop + 1, len(letters))
    is_unspaced = len(word) > 0 and _is_unspaced(letter_at(word, 0))
    # Where a script has no spaces, a word may start and end anywhere. But one Thai letter is no
    # word, and what starts with it is spread over the shards.
    if not is_unspaced or next_start == len(letters) or _is_a_lone_letter(word):
        word = letters[start:next_start]
    return Word(word, accents[first:past], start, next_start, is_unspaced)


def holds_every_word(shard: Tables, phrase: int, wanted: Wanted) -> bool:
    start, end = number_at(shard.starts, phrase), number_at(shard.starts, phrase + 1)
    if shard.records[end - 1] != LINE_BREAK:  # the shown text is no key
        end = shown_from(shard, phrase)
    position = (phrase << shard.offset_bits) - start
    word = word_at(wanted, 0)
    while len(word.letters):
        for place in range(start, end):
            if (
                key_byte(shard, place) == word.letters[0]
                and (word.starts_anywhere or place == start or key_byte(shard, place - 1) <= SPACE)
                and order_at(shard, place, word.letters) == 0
                and carries(shard, position + place - word.start, word.accents)
            ):
                break
        else:
            return False
        word = word_at(wanted, word.next_start)
    return True


def _is_unspaced(letter: int) -> bool:
    is_unspaced = False
    if letter > 0x7F:
        for first, last in UNSPACED_RANGES:
            is_unspaced |= first <= letter <= last
    return is_unspaced


def _is_a_lone_letter(word: Bytes) -> bool:
    return len(word) == width_of(word[0]) and letter_at(word, 0) < FIRST_IDEOGRAPHIC
