"""Which corrections of a mistyped text count. Each is then looked up like typed text."""

import math
import re

from rapidfuzz.distance import Indel

from foretype.engine.typos import TypoSearch
from foretype.snapshot.shard import Shard
from foretype.text.characters import PLACE_SHIFT, alphabet_of, script_of
from foretype.text.keyboards import VOWELS, are_neighbours
from foretype.text.keys import Key, part_of
from foretype.text.routing import shard_of

UNLIKELY = 1 / 8
"""The factor of a correction that fingers seldom call for."""
MOST_NEAR_WORDS = 8

_LONG_WORD = 9
_NUMBER = re.compile(r"\d+")
_LARGE_ALPHABETS = {"CJK", "ETHIOPIC", "CANADIAN", "YI"}


def allowed_edits(typed_characters: int, letters: str) -> int:
    """How many edits a text may need. Two square the work, so they need a small alphabet."""
    length = min(typed_characters, len(letters))
    if length < 9:
        return 1 if length >= 4 else 0
    return _most_edits(letters)


def allowed_word_edits(word: str, in_company: bool) -> int:
    """A whole word has fewer neighbours than a prefix, and other words rule out most of those."""
    if len(word) < 6:
        return 1 if len(word) >= (3 if in_company else 4) else 0
    return _most_edits(word)


def _most_edits(letters: str) -> int:
    scripts = set() if letters.isascii() else {script_of(each) for each in {*letters}} - {""}
    return 1 if len(scripts) > 1 or scripts & _LARGE_ALPHABETS else 2


def corrections(shard: Shard, key: Key, edits: int) -> list[Key]:
    """The corrections that are routed to this shard, and that no shorter one covers."""
    typed = key.text
    found = sorted(TypoSearch(shard, _alphabets_of(typed)).near(typed, edits))
    keys: list[Key] = []
    numbers, covered = _numbers_in(typed), "\n"
    correction: str
    for correction in found:
        if correction[-1].isdigit() and not typed[-1].isdigit():
            correction += " "  # or "15x" would find 150
        if not correction.startswith(covered) and _numbers_in(correction) == numbers:
            if likelihood(typed, correction) == 1:
                covered = correction
            if shard_of(correction, shard.of_shards) == shard.number:
                keys.append(with_accents_of(key, correction, 0, len(typed)))
    return keys


def near_words(shard: Shard, word: str, edits: int) -> list[tuple[float, str]]:
    """The likeliest corrections of one word that are routed to this shard, each with its chance.

    A word in hand is a prefix for one edit, and taken as finished for two.
    """
    typed: str = word.rstrip(" ") + " " if edits > 1 else word
    is_whole = typed.endswith(" ")
    ranked: list[tuple[float, str]] = []
    found: set[str] = TypoSearch(shard, _alphabets_of(typed)).near(typed, edits)
    near: str
    for near in found:
        if (is_whole and not near.endswith(" ")) or _numbers_in(near):
            continue
        factor: float = likelihood(typed, near)
        if edits > 1:
            # Few letters are left to go by, so the first must be one of them.
            if " " in near[:-1] or (near[0] != typed[0] and len(typed) <= _LONG_WORD):
                continue
            distance: int = Indel.distance(typed, near)
            factor = math.pow(UNLIKELY, distance)
        if shard_of(near, shard.of_shards) == shard.number:
            ranked.append((-factor * shard.segment.count(near.encode()), near))
    ranked.sort()
    return [(-chance, text) for chance, text in ranked[:MOST_NEAR_WORDS]]


def likelihood(typed: str, correction: str) -> float:
    """A letter is seldom typed for one that neither lies beside it nor sounds like it."""
    if len(typed) != len(correction):
        return 1
    wrong: int = -1
    for at in range(len(typed)):
        if typed[at] != correction[at]:
            if wrong >= 0:
                return 1
            wrong = at
    letter: str = typed[wrong]
    meant: str = correction[wrong]
    if not ("a" <= letter <= "z" and "a" <= meant <= "z") or are_neighbours(letter, meant):
        return 1
    return 1.0 if letter in VOWELS and meant in VOWELS else UNLIKELY


def with_accents_of(typed: Key, text: str, start: int, end: int) -> Key:
    """The text that replaces some typed characters, with the accents of those that it keeps."""
    return Key(text, _kept_accents(part_of(typed, start, end), text) if typed.accents else [])


def _alphabets_of(text: str) -> set[str]:
    alphabets = {" "}
    for letter in text:
        alphabets.add("LATIN" if "a" <= letter <= "z" else alphabet_of(letter))
    alphabets.discard("")
    return alphabets


def _numbers_in(text: str) -> list[str]:
    for each in text:
        if each.isdigit():
            return _NUMBER.findall(text)
    return []


def _kept_accents(typed: Key, correction: str) -> list[int]:
    """The accents of the letters that no edit touched."""
    kept = []
    for block in Indel.opcodes(typed.letters, correction.encode()):
        if block.tag == "equal":
            moved = (block.dest_start - block.src_start) << PLACE_SHIFT
            for accent in typed.accents:
                if block.src_start < (accent >> PLACE_SHIFT) <= block.src_end:
                    kept.append(accent + moved)
    return kept
