"""Whether a query looks mistyped or half-typed beside another. Builds and trends both ask."""

import re

from rapidfuzz.distance import OSA

from foretype.text.keyboards import VOWELS, are_neighbours

RARITY = 20
"""How many times more popular the right form must be."""
GREAT_RARITY = 500
"""The same for any edit at all, where no dictionary has the word. One slip is about so rare."""
SHORTEST = 5
"""Shorter words one edit apart, such as cat and car, are too often both real."""
MOST_MISSING = 4
"""How many letters a half-typed word may lack."""


_is_alphabetic = re.compile("[a-zß-öø-ʯͰ-ԯḀ-ῼ]+").fullmatch
"""Latin, Greek and Cyrillic. Elsewhere a letter is a syllable or a word."""


def is_fragment(query: str, whole: str) -> bool:
    """Whether `query` is `whole` less the end of its last word. Both are in lower case."""
    word, missing = query.rpartition(" ")[2], len(whole) - len(query)
    if not (0 < missing <= MOST_MISSING and whole.startswith(query)):
        return False
    if not _is_alphabetic(word + whole[-missing:]):
        return False
    if word == query:
        return len(word) >= max(4, 2 * missing)
    return len(word) >= 2 and len(word) + missing >= 4


def is_any_slip(word: str, right: str) -> bool:
    """One edit of any kind, but none that may be another ending: a last letter or an s."""
    is_ending = word[:-1] == right[:-1] or word + "s" == right or word == right + "s"
    return not is_ending and OSA.distance(word, right, score_cutoff=1) == 1


def is_typo(word: str, right: str) -> bool:
    """One edit of a kind that fingers make, and that seldom turns a word into another."""
    if OSA.distance(word, right, score_cutoff=1) != 1:
        return False
    if sorted(word) == sorted(right):
        return True
    if len(word) < SHORTEST or word[0] != right[0]:
        return False  # phone and iphone, mouse and house
    if len(word) != len(right):
        # An ending makes a plural or another word. Unfinished words have a rule of their own.
        differs_at_end = word[:-1] == right or word == right[:-1]
        return not differs_at_end or word[-1] == word[-2]
    typed, meant = next((a, b) for a, b in zip(word, right, strict=True) if a != b)
    if len(word) == SHORTEST or word[:-1] == right[:-1]:
        return False  # shirt, short and skirt; symptome and symptoms
    if typed in VOWELS and meant in VOWELS:
        return len(word) > SHORTEST + 1  # better, butter and batter
    return are_neighbours(typed, meant)
