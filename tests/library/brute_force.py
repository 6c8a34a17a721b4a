"""The matching rules, written as slowly and plainly as can be: filter the whole list, and sort."""

import re
from functools import cache

from rapidfuzz.distance import OSA

from foretype.engine.corrections import allowed_edits
from foretype.search.readings import other_forms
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

FACTORS = {1: 1, 2: 1 / 64, 3: 1 / 128, 4: 1 / 128}
"""At the start, at a later word, in any order, and through other forms."""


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


def typed_words(key):
    """Where each starts and ends, what a phrase must have for it, and its accents."""
    words = [*re.finditer("[^ ]+ ?", key.text)]
    for word in words:
        needle = word[0]
        if word is not words[-1] and is_unspaced(needle[-2]) and has_route(needle[:-1]):
            needle = needle[:-1]
        skipped = len(key.text[: word.start()].encode())
        size = len(needle.encode())
        own = {(end - skipped, a) for end, a in accents_of(key) if 0 < end - skipped <= size}
        yield *word.span(), needle, own


def holds(text, words):
    """Nothing if the text lacks a word of its own for each, or else whether it lacks an accent."""
    lacks = False
    for number, (needle, own) in enumerate(words):
        having = [marks for _, rest, marks in word_starts(text) if rest.startswith(needle)]
        wanted = sum(earlier.startswith(needle) for earlier, _ in words[: number + 1])
        if not having or (wanted > 1 and most_in_one_key(text, needle) < wanted):
            return []
        lacks |= not any(own <= marks for marks in having)
    return [lacks]


def most_in_one_key(text, needle):
    counts = []
    for later, rest, _ in word_starts(text):
        counts += [] if later else [0]
        counts[-1] += rest.startswith(needle)
    return max(counts)


def paths(forms, start, end):
    """Every choice of forms that covers the typed text."""
    if start == end:
        return [[]]
    return [
        [(needle, own), *rest] if needle else rest
        for first, past, needle, own in forms
        if first == start
        for rest in paths(forms, past, end)
    ]


def ways_of(text, key):
    """Each (tier, way) in which a text matches. A tier is (is pending, lacks a typed accent)."""
    typed, accents = key.text, accents_of(key)
    ways = [
        ((False, not accents <= its_accents), 1 + later)
        for later, rest, its_accents in word_starts(text)
        if rest.startswith(typed)
    ]
    words = [(needle, own) for *_, needle, own in typed_words(key)]
    if len(words) > 1:
        ways += [((False, lacks), 3) for lacks in holds(text, words)]
    if settled := without_pending_letters(key):
        ways += [((True, lacks), way) for (_, lacks), way in ways_of(text, settled)]
    return ways


def exact(rows, typed, lexicon=None):
    """`rows` are in the order of their built weights. One with a `score` weighs that now.

    With a lexicon, the forms of the typed words are the product's, and only the search is not.
    """
    places, choices = {}, []
    if lexicon and (keys := query_keys(typed)) and (others := other_forms(typed, keys[0], lexicon)):
        forms = [(form.start, form.end, form.key.text, accents_of(form.key)) for form in others]
        choices = paths([*typed_words(keys[0]), *forms], 0, len(keys[0].text))
    for rank, row in enumerate(rows):
        texts, weight = [row["text"], *row.get("aliases", ())], row.get("score", row["weight"])
        found = [each for key in query_keys(typed) for each in ways_of("\n".join(texts), key)]
        found += [
            ((False, lacks), 4) for words in choices for lacks in holds("\n".join(texts), words)
        ]
        if found:
            places[row["text"]] = min((t, -weight * FACTORS[way], way, rank) for t, way in found)
    return sorted(places, key=places.get)


def corrected(rows, typed):
    """For text without accents or digits."""
    key = query_keys(typed)[0].text
    guessed = {" ", *map(alphabet_of, key)} - {""}
    for edits in range(1, allowed_edits(typed_length(typed), key) + 1):
        starts = {
            rest[: len(key) + more]
            for row in rows
            for _, rest, _ in word_starts(row["text"])
            for more in range(-edits, edits + 1)
        }
        near = [start for start in starts if OSA.distance(key, start) <= edits]
        places = {}
        for start in (each for each in near if {*map(alphabet_of, each)} <= guessed):
            factor = 1 / 8 if edits == 1 and is_far_key(key, start) else 1
            for rank, row in enumerate(rows):
                for _, way in ways_of(row["text"], to_key(start)):
                    if way < 3 or edits == 1:
                        place = -row["weight"] * FACTORS[way] * factor, way, rank
                        places[row["text"]] = min(places.get(row["text"], place), place)
        if places:
            return sorted(places, key=places.get)
    return []


def is_far_key(typed, meant):
    """For the letters a to e: one stands for another that is not beside it, and no like vowel."""
    pairs = [{a, b} for a, b in zip(typed, meant, strict=False) if a != b]
    if len(typed) != len(meant) or len(pairs) != 1 or not pairs[0] <= {*"abcde"}:
        return False
    return pairs[0] not in ({*"ae"}, {*"cd"}, {*"de"})
