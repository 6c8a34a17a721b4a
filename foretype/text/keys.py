"""The keys under which a phrase is found, and the keys that typed text may stand for."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from unicodedata import normalize

from foretype.text.characters import HAN, HANGUL, INVISIBLES, KANA, STROKE, UNSPACED
from foretype.text.folding import ACCENT, fold_each, fold_lines, is_plain
from foretype.text.routing import has_route
from foretype.text.spelling import MAX_LENGTH

Accents = tuple[tuple[int, int], ...]
"""For each accent: the byte of the key at which its letter ends, and its code point."""
Key = tuple[bytes, Accents]
"""Folded text in UTF-8, and the accents that were taken off it."""

_DIGRAPHS = {"a\u0308": "ae", "o\u0308": "oe", "u\u0308": "ue", "o" + STROKE: "oe", "a\u030a": "aa"}
_DIGRAPH = re.compile("|".join(_DIGRAPHS))
_OPTIONAL_SPACE = re.compile(f" (?<=[{UNSPACED}] )(?=[{UNSPACED}])")
_HYPHEN_AT_EDGE = re.compile(
    f"-(?<=[{UNSPACED}]-)(?![{UNSPACED}])|-(?<![{UNSPACED}]-)(?=[{UNSPACED}])"
)
"""Folding always parts an unspaced script from another, so this one joins nothing."""
_has_ways = re.compile(f"[-'\u0308\u030a{STROKE}{UNSPACED}]").search
_INVISIBLES = re.compile(f"[{INVISIBLES}]")
_is_a_word_alone = re.compile(f"[{HAN}{KANA}{HANGUL}]").match
_PENDING = re.compile(f"(.*[{HAN}{KANA}]) [b-df-hj-np-tv-z]{{1,3}}")
is_unspaced = re.compile(f"[{UNSPACED}]").match
"""Whether text starts in a script where any character may start a word."""
WORD = re.compile(f"[{UNSPACED}]|[^ {UNSPACED}]+")


def spellings_of_all(texts: Sequence[str]) -> list[list[str]]:
    """For each phrase, the folded ways to type it, accents still on."""
    return [ways_of(folded) if _has_ways(folded) else [folded] for folded in fold_each(texts)]


def ways_of(folded: str) -> list[str]:
    """With and without its hyphens and apostrophes, and with ue for ü."""
    if not folded.isascii():
        folded = _OPTIONAL_SPACE.sub("-", _HYPHEN_AT_EDGE.sub(" ", folded))
    ways = [folded]
    for joint in "-'":
        if joint in folded:
            ways = [way.replace(joint, between) for way in ways for between in (" ", "")]
    if _DIGRAPH.search(folded):
        ways += [*map(with_digraphs, ways)]
    return ways


def with_digraphs(folded: str) -> str:
    return _DIGRAPH.sub(lambda found: _DIGRAPHS[found[0]], folded)


def to_key(spelling: str) -> Key:
    if spelling.isascii() or len(parts := ACCENT.split(spelling)) == 1:
        return spelling.encode(), ()
    pieces = [*map(str.encode, parts[::2])]
    ends = accumulate(map(len, pieces))
    return b"".join(pieces), tuple(zip(ends, map(ord, parts[1::2]), strict=False))


def read(typed: str) -> Sequence[Key]:
    """The keys to look up: none if the text is too short or too long, and mostly one."""
    if len(typed) > MAX_LENGTH:
        return []
    if is_plain(typed):
        return [(typed.lower().encode(), ())] if len(typed) > 1 else []
    return _read_by_the_rules(typed)


@lru_cache(maxsize=4)  # each step of a plan reads the text again
def _read_by_the_rules(typed: str) -> Sequence[Key]:
    folded = fold_lines(typed.replace("\n", " "))
    if len(folded) < 6 and not _is_enough(typed, folded):
        return []
    if folded.endswith(("-", "'", " ")):
        # After an apostrophe, the word so far is whole only if apostrophes part words.
        stem = folded[:-1].replace("'", " " if folded[-1] == "'" else "")
        ways = [stem + " "]
        if stem[-1].isdigit() and normalize("NFKC", _INVISIBLES.sub("", typed))[-1] in ".,٫":
            ways.append(stem + ".")
    else:
        ways = [folded.replace("'", "")]
    if "-" in ways[0]:
        ways = [way.replace("-", between) for way in ways for between in (" ", "")]
    return [to_key(way) for way in ways]


def _is_enough(typed: str, folded: str) -> bool:
    if not has_route(ACCENT.sub("", folded)):
        return False
    return typed_length(typed) > 1 or bool(_is_a_word_alone(folded))


def typed_length(typed: str) -> int:
    """The characters that the typist sees, whatever the Unicode form and spacing."""
    visible = normalize("NFC", _INVISIBLES.sub("", typed))
    return len(" ".join(visible.split())) + visible[-1:].isspace()


def without_pending_letters(key: Key) -> Key | None:
    """Between two kana, a Japanese input method shows the consonants typed so far."""
    if not (found := _PENDING.fullmatch(key[0].decode())):
        return None
    settled = found[1].encode()
    return settled, tuple((end, accent) for end, accent in key[1] if end <= len(settled))
