"""The keys under which a phrase is found, and the keys that typed text may stand for."""

import re
from collections.abc import Sequence
from typing import final
from unicodedata import normalize

from foretype.text.characters import (
    HAN,
    INVISIBLES,
    IS_ACCENT,
    IS_DROPPED,
    IS_UNSPACED,
    IS_WORD_ALONE,
    KANA,
    PLACE_SHIFT,
    STROKE,
    UNSPACED,
    has_any,
    starts_with,
    traits_of,
)
from foretype.text.folding import fold_each, fold_lines, is_plain
from foretype.text.routing import has_route
from foretype.text.spelling import MAX_LENGTH

LONGEST_KEY = 5 * MAX_LENGTH
"""Only ligatures of whole sentences fold to more. Such text is looked for just as it is."""

_DIGRAPHS = {"a\u0308": "ae", "o\u0308": "oe", "u\u0308": "ue", "o" + STROKE: "oe", "a\u030a": "aa"}
_DIGRAPH = re.compile("|".join(_DIGRAPHS))
_OPTIONAL_SPACE = re.compile(f" (?<=[{UNSPACED}] )(?=[{UNSPACED}])")
_HYPHEN_AT_EDGE = re.compile(
    f"-(?<=[{UNSPACED}]-)(?![{UNSPACED}])|-(?<![{UNSPACED}]-)(?=[{UNSPACED}])"
)
"""Folding always parts an unspaced script from another, so this one joins nothing."""
_FRACTION_BAR = re.compile(
    r"-(?:(?<=[1-7]-)(?<!\d..)(?=[2348](?!\d))|(?<=[13579]-)(?<!\d\d..)(?=(?:16|32|64)(?!\d)))"
)
_INVISIBLES = re.compile(f"[{INVISIBLES}]")
_PENDING = re.compile(f"(.*[{HAN}{KANA}]) [b-df-hj-np-tv-z]{{1,3}}")
WORD = re.compile(f"[{UNSPACED}]|[^ {UNSPACED}]+")


@final
class Key:
    """Folded text without its accents, as it is looked up."""

    def __init__(self, text: str, accents: list[int]) -> None:
        self.text: str = text
        self.letters: bytes = text.encode()
        self.accents: list[int] = accents
        """In order, each as `end << PLACE_SHIFT | accent`. Its letter ends at that byte."""


def is_unspaced(text: str) -> bool:
    """Whether text starts in a script where any character may start a word."""
    return starts_with(text, IS_UNSPACED)


def spellings_of_all(texts: Sequence[str]) -> list[list[str]]:
    """For each phrase, the folded ways to type it, accents still on."""
    return [ways_of(folded) for folded in fold_each(texts)]


def ways_of(folded: str) -> list[str]:
    """With and without its hyphens and apostrophes, and with ue for ü."""
    is_ascii = folded.isascii()
    if not is_ascii and ("-" in folded or " " in folded) and has_any(folded, IS_UNSPACED):
        folded = _OPTIONAL_SPACE.sub("-", _HYPHEN_AT_EDGE.sub(" ", folded))
    folded = _apart_in_fractions(folded)
    ways = [folded]
    if "-" in folded:
        ways = _apart_and_joined(ways, "-")
    if "'" in folded:
        ways = _apart_and_joined(ways, "'")
    if not is_ascii and has_any(folded, IS_ACCENT) and _DIGRAPH.search(folded):
        ways += [*map(with_digraphs, ways)]
    return ways


def _apart_and_joined(ways: list[str], joint: str) -> list[str]:
    return [way.replace(joint, between) for way in ways for between in (" ", "")]


def _apart_in_fractions(folded: str) -> str:
    """A slash folds as a hyphen does, but 1/2 is not 12."""
    return _FRACTION_BAR.sub(" ", folded) if "-" in folded else folded


def with_digraphs(folded: str) -> str:
    return _DIGRAPH.sub(lambda found: _DIGRAPHS[found[0]], folded)


def to_key(spelling: str) -> Key:
    """Takes the accents off folded text."""
    if spelling.isascii() or not has_any(spelling, IS_ACCENT):
        return Key(spelling, [])
    pieces: list[str] = []
    accents: list[int] = []
    size: int = 0
    start: int = 0
    for at in range(len(spelling)):
        code: int = ord(spelling[at])
        if traits_of(code) & IS_ACCENT:
            pieces.append(spelling[start:at])
            accents.append((size << PLACE_SHIFT) | code)
            start = at + 1
        else:
            size += utf8_size(code)
    pieces.append(spelling[start:])
    accents.sort()
    return Key("".join(pieces), accents)


def part_of(key: Key, start: int, end: int) -> Key:
    """The characters from `start` to `end`, with their accents."""
    part = Key(key.text[start:end], [])
    if key.accents:
        is_ascii = len(key.letters) == len(key.text)
        skipped: int = start if is_ascii else len(key.text[:start].encode())
        accent: int
        for accent in key.accents:
            if (accent >> PLACE_SHIFT) > skipped + len(part.letters):
                break
            if (accent >> PLACE_SHIFT) > skipped:
                part.accents.append(accent - (skipped << PLACE_SHIFT))
    return part


def as_one_word(key: Key, is_whole: bool) -> Key:
    """Without its spaces, but with one at the end if the word has to end there."""
    joined = Key(key.text.replace(" ", "") + (" " if is_whole else ""), [])
    spaces: int = 0
    at: int = 0
    accent: int
    for accent in key.accents:
        while at < (accent >> PLACE_SHIFT):
            spaces += key.letters[at] == ord(" ")
            at += 1
        joined.accents.append(accent - (spaces << PLACE_SHIFT))
    return joined


def has_space_within(key: Key) -> bool:
    for at in range(1, len(key.letters) - 1):  # noqa: SIM110  (a generator would not be compiled in line)
        if key.letters[at] == ord(" "):
            return True
    return False


def whole_word(word: str) -> str:
    """With the space that makes it end there, unless its script has none."""
    return word if is_unspaced(word[-1]) else word + " "


def utf8_size(code: int) -> int:
    return 1 if code < 0x80 else 2 if code < 0x800 else 3 if code < 0x10000 else 4


def keys_of(phrase: str) -> list[Key]:
    """The keys under which a phrase is stored."""
    return [to_key(way) for way in spellings_of_all([phrase])[0]]


def query_keys(typed: str) -> list[Key]:
    """The keys to look up: none if the text is too short or too long, and mostly one."""
    if len(typed) > MAX_LENGTH:
        return []
    if is_plain(typed):
        return [Key(typed.lower(), [])] if len(typed) > 1 else []
    folded = fold_lines(typed.replace("\n", " "))
    if len(folded) < 6 and not _is_enough(typed, folded):
        return []
    if folded[-1] in "-' ":
        # After an apostrophe, the word so far is whole only if apostrophes part words.
        stem = folded[:-1].replace("'", " " if folded[-1] == "'" else "")
        ways = [stem + " "]
        if stem[-1].isdigit() and normalize("NFKC", _INVISIBLES.sub("", typed))[-1] in ".,٫":
            ways.append(stem + ".")
    elif "-" not in folded and "'" not in folded:
        return [to_key(folded)]
    else:
        ways = [folded.replace("'", "")]
    ways = [_apart_in_fractions(way) for way in ways]
    if "-" in ways[0]:
        ways = _apart_and_joined(ways, "-")
    return [to_key(way) for way in ways]


def _is_enough(typed: str, folded: str) -> bool:
    if starts_with(folded, IS_WORD_ALONE):
        return True
    letters: str = to_key(folded).text
    return has_route(letters) and typed_length(typed) > 1


def typed_length(typed: str) -> int:
    """The characters that the typist sees, whatever the Unicode form and spacing."""
    if is_plain(typed):
        return len(typed)
    visible: str = _INVISIBLES.sub("", typed) if has_any(typed, IS_DROPPED) else typed
    visible = normalize("NFC", visible)
    return len(" ".join(visible.split())) + visible[-1:].isspace()


def without_pending_letters(key: Key) -> Key | None:
    """The key less the consonants that a Japanese input method shows between two kana."""
    if len(key.letters) == len(key.text) or not has_any(key.text, IS_WORD_ALONE):
        return None
    if not ("a" <= key.text[-1] <= "z" and (found := _PENDING.fullmatch(key.text))):
        return None
    size = len(found[1].encode())
    return Key(found[1], [accent for accent in key.accents if accent >> PLACE_SHIFT <= size])
