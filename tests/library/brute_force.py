"""The matching rules, written as slowly and plainly as can be: filter the whole list, and sort."""

import re
from functools import cache

from rapidfuzz.distance import OSA

from foretype.engine.corrections import allowed_edits
from foretype.text.characters import PLACE_SHIFT, alphabet_of
from foretype.text.keys import (
    WORD,
    is_unspaced,
    query_keys,
    spellings_of_all,
    to_key,
    typed_length,
    without_pending_letters,
)
from foretype.text.routing import has_route

FACTORS = {1: 1, 2: 1 / 64, 3: 1 / 128}
"""At the start, at a later word, and in any order."""


def accents_of(key):
    return {divmod(accent, 1 << PLACE_SHIFT) for accent in key.accents}


@cache
def word_starts(text):
    """For each word of each way to type a line: if it is a later one, the rest, its accents."""
    starts = []
    for way in (to_key(way) for ways in spellings_of_all(text.split("\n")) for way in ways):
        key, accents = way.text, accents_of(way)
        for word in WORD.finditer(key):
            skipped = len(key[: word.start()].encode())
            shifted = {(end - skipped, accent) for end, accent in accents}
            starts.append((word.start() > 0, key[word.start() :] + " ", shifted))
    return starts


def ways_of(text, key):
    """Each (tier, way) in which a text matches. A tier is (is pending, lacks a typed accent)."""
    typed, accents = key.text, accents_of(key)
    ways = [
        ((False, not accents <= its_accents), 1 + later)
        for later, rest, its_accents in word_starts(text)
        if rest.startswith(typed)
    ]
    words, lacks = [*re.finditer("[^ ]+ ?", typed)], False
    for word in words if len(words) > 1 else ():
        needle = word[0]
        if word is not words[-1] and is_unspaced(needle[-2]) and has_route(needle[:-1]):
            needle = needle[:-1]
        skipped = len(typed[: word.start()].encode())
        own = {
            (end - skipped, a) for end, a in accents if 0 < end - skipped <= len(needle.encode())
        }
        having = [marks for _, rest, marks in word_starts(text) if rest.startswith(needle)]
        if not having:
            break
        lacks |= not any(own <= marks for marks in having)
    else:
        if len(words) > 1:
            ways.append(((False, lacks), 3))
    if settled := without_pending_letters(key):
        ways += [((True, lacks), way) for (_, lacks), way in ways_of(text, settled)]
    return ways


def exact(rows, typed):
    """`rows` are in the order of their built weights. One with a `score` weighs that now."""
    places = {}
    for rank, row in enumerate(rows):
        texts, weight = [row["text"], *row.get("aliases", ())], row.get("score", row["weight"])
        found = [each for key in query_keys(typed) for each in ways_of("\n".join(texts), key)]
        if found:
            places[row["text"]] = min((t, -weight * FACTORS[way], way, rank) for t, way in found)
    return sorted(places, key=places.get)


def corrected(rows, typed):
    """For text without accents or digits."""
    key = query_keys(typed)[0].text
    guessed = {" ", *map(alphabet_of, key)} - {""}
    for edits in range(1, allowed_edits(typed_length(typed), key) + 1):
        places = {}
        for rank, row in enumerate(rows):
            for later, rest, _ in word_starts(row["text"]):
                for start in (rest[: len(key) + more] for more in range(-edits, edits + 1)):
                    needs_only_guesses = all(alphabet_of(letter) in guessed for letter in start)
                    if needs_only_guesses and OSA.distance(key, start) <= edits:
                        place = -row["weight"] * FACTORS[1 + later], later, rank
                        places[row["text"]] = min(places.get(row["text"], place), place)
        if places:
            return sorted(places, key=places.get)
    return []
