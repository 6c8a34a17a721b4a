"""Which corrections of a mistyped text count. Each is then looked up like typed text."""

import re

from rapidfuzz.distance import Indel

from foretype.engine.typos import TypoSearch
from foretype.snapshot.shard import Shard
from foretype.text.characters import PLACE_SHIFT, alphabet_of, script_of
from foretype.text.keys import Key
from foretype.text.routing import shard_of

_NUMBER = re.compile(r"\d+")
_LARGE_ALPHABETS = {"CJK", "ETHIOPIC", "CANADIAN", "YI"}


def allowed_edits(typed_characters: int, letters: str) -> int:
    """How many edits a text may need. Two square the work, so they need a small alphabet."""
    length = min(typed_characters, len(letters))
    if length < 9:
        return 1 if length >= 4 else 0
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
            covered = correction
            if shard_of(correction, shard.of_shards) == shard.number:
                keys.append(Key(correction, _kept_accents(key, correction) if key.accents else []))
    return keys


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
