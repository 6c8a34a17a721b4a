"""Which parts of a shown text stand for the folded text that it matched."""

import re
from typing import final

from foretype.native import code_at
from foretype.snapshot.layout import SPACE
from foretype.text.characters import ACCENTS
from foretype.text.folding import fold_lines
from foretype.text.keys import is_unspaced, with_digraphs

Range = tuple[int, int]
"""Code points of the shown text: the first, and the one after the last."""

_UNMATCHED = re.compile(f"[ '.{ACCENTS}-]")
_PLAIN: bytes = re.sub(rb"[^a-z0-9 ]", b"\0", bytes(range(128)).lower())
_MOST_GLYPHS = 20_000
_NOT_HERE = -1
_WAYS = 4


@final
class Glyph:
    """What a character of shown text folds to, without accents and spacing."""

    def __init__(self, character: str) -> None:
        folded = fold_lines(character)
        self.length: int = len(character)
        self.letters: str = _UNMATCHED.sub("", folded)
        self.digraph: str = _UNMATCHED.sub("", with_digraphs(folded))
        is_simple = len(self.letters) == 1 and self.digraph == self.letters
        self.letter: int = ord(self.letters) if is_simple else -len(self.digraph)
        """Its only one. With none this is 0, and with several it is negative."""
        self.is_space: bool = character.isspace()
        parts = fold_lines(f"xx{character}x")
        self.parts_words: bool = any([each in " -'" or is_unspaced(each) for each in parts])  # noqa: C419


_BY_CODE: list[Glyph | None] = [None] * 0x3000
"""Those of the alphabets, as they are met."""
_OTHERS: dict[str, Glyph] = {}


def highlights(text: str, key: str, word_by_word: bool) -> list[Range]:
    if not word_by_word:
        found = _find(text, key)
        return [found] if found else []
    words: list[str] = key.split(" ")
    ranges = []
    for number in range(len(words)):
        is_whole = number + 1 < len(words)
        if found := _find(text, words[number] + " " if is_whole else words[number]):
            ranges.append(found)
    ranges.sort()
    merged: list[Range] = []
    for start, end in ranges:
        if merged and start <= merged[-1][1]:
            start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end))
    return merged


def _find(text: str, key: str) -> Range | None:
    """The first characters, from a word start on, that fold to the key.

    Those that are also spaced as the key is come first: `car ` is no part of "carpet".
    """
    if key and _is_gap(code_at(key, 0)):
        key = key.lstrip(" .")
    if not key:
        return None
    if (start := _plain_start(text, key)) != _NOT_HERE:
        return start, start + len(key) - (code_at(key, len(key) - 1) == SPACE)
    return _first(text, key)


def _plain_start(text: str, key: str) -> int:
    """Where the key starts, if all up to its end is ASCII letters, digits and spaces, as mostly."""
    start: int = 0
    size: int = len(key)
    while start < len(text):
        at: int = 0
        shown: int = _plain_at(text, start)
        while at < size and shown == code_at(key, at):
            at += 1
            shown = _plain_at(text, start + at)
        if at == size and (shown != _NOT_HERE or code_at(key, size - 1) == SPACE):
            return start
        is_plain = shown != _NOT_HERE and _plain_at(key, at) != _NOT_HERE
        while (shown := _plain_at(text, start)) > SPACE:
            start += 1
        if not is_plain or shown != SPACE:
            break
        start += 1
    return _NOT_HERE


def _plain_at(text: str, at: int) -> int:
    """The character in lower case, if it is such a one. Past the end there are spaces."""
    code: int = code_at(text, at) if at < len(text) else SPACE
    return _PLAIN[code] if code < len(_PLAIN) and _PLAIN[code] else _NOT_HERE


def _first(text: str, key: str) -> Range | None:
    """The first match in the best way: spaced alike or else not, and then without digraphs."""
    found: Range | None = None
    ways: int = _WAYS
    step: int = 2 if text.isascii() else 1
    at: int = 0
    after_a_word, initial = True, code_at(key, 0)
    while at < len(text) and ways:
        glyph = _glyph_at(text, at)
        if (after_a_word or glyph.parts_words) and (glyph.letter == initial or glyph.letter < 0):
            way: int = 0
            while way < ways:
                if (end := _end_from(text, at, key, way < 2, (way & 1) == 1)) != _NOT_HERE:
                    found, ways = (at, end), way
                way += step
        after_a_word = glyph.parts_words
        at += glyph.length
    return found


def _end_from(text: str, at: int, key: str, spaced_alike: bool, digraphs: bool) -> int:
    """Where the key ends if it starts at any letter of the glyph at `at`."""
    glyph = _glyph_at(text, at)
    letters: str = glyph.digraph if digraphs else glyph.letters
    for skipped in range(len(letters)):
        if code_at(letters, skipped) == code_at(key, 0):
            end = _end_of(text, at, skipped, key, spaced_alike, digraphs)
            if end != _NOT_HERE:
                return end
    return _NOT_HERE


def _end_of(text: str, at: int, skipped: int, key: str, spaced_alike: bool, digraphs: bool) -> int:
    """Where the key ends if it is laid over the text from `at`, less its `skipped` letters."""
    wanted: int = 0
    size: int = len(key)
    while wanted < size:
        if _is_gap(next_letter := code_at(key, wanted)):
            at = _past_marks(text, at)
            if spaced_alike and next_letter == SPACE and not _is_between_words(text, at):
                return _NOT_HERE
            wanted += 1
            continue
        if at == len(text):
            return _NOT_HERE
        glyph = _glyph_at(text, at)
        if spaced_alike and glyph.is_space and code_at(key, wanted - 1) != SPACE:
            return _NOT_HERE
        if glyph.letter == next_letter:
            wanted += 1
        else:
            letters: str = glyph.digraph if digraphs else glyph.letters
            for index in range(skipped, len(letters)):
                while wanted < size and _is_gap(code_at(key, wanted)):
                    wanted += 1
                if wanted < size and code_at(letters, index) != code_at(key, wanted):
                    return _NOT_HERE
                wanted += 1
        skipped = 0
        at += glyph.length
    return _past_marks(text, at)


def _is_gap(code: int) -> bool:
    return code == SPACE or code == ord(".")


def _past_marks(text: str, at: int) -> int:
    """An accent that is a character of its own belongs to the letter before it."""
    while at < len(text):
        glyph = _glyph_at(text, at)
        if len(glyph.letters) or glyph.parts_words:
            break
        at += glyph.length
    return at


def _is_between_words(text: str, at: int) -> bool:
    return at == len(text) or _glyph_at(text, at).parts_words or _glyph_at(text, at - 1).parts_words


def _glyph_at(text: str, at: int) -> Glyph:
    code = code_at(text, at)
    if code >= len(_BY_CODE):
        return _other_glyph(text, at)
    glyph: Glyph | None = _BY_CODE[code]
    if glyph is None:
        glyph = _BY_CODE[code] = Glyph(chr(code))
    return glyph


def _other_glyph(text: str, at: int) -> Glyph:
    # A voicing mark of its own changes the kana before it, so the two fold together.
    is_voiced = at + 1 < len(text) and text[at + 1] in "\u3099\u309a\uff9e\uff9f"
    character: str = text[at : at + 2 if is_voiced else at + 1]
    glyph: Glyph | None = _OTHERS.get(character)
    if glyph is None:
        if len(_OTHERS) >= _MOST_GLYPHS:
            _OTHERS.clear()
        glyph = _OTHERS[character] = Glyph(character)
    return glyph
