"""Which parts of a shown text stand for the folded text that it matched."""

import re
from typing import final

from foretype.text.characters import ACCENTS
from foretype.text.folding import fold_lines
from foretype.text.keys import is_unspaced, with_digraphs

Range = tuple[int, int]
"""Code points of the shown text: the first, and the one after the last."""

_UNMATCHED = re.compile(f"[ '.{ACCENTS}-]")
_MOST_GLYPHS = 20_000
_NOT_HERE = -1


@final
class Glyph:
    """What a character of shown text folds to, without accents and spacing."""

    def __init__(self, character: str) -> None:
        folded = fold_lines(character)
        self.length: int = len(character)
        self.letters: str = _UNMATCHED.sub("", folded)
        self.digraph: str = _UNMATCHED.sub("", with_digraphs(folded))
        self.is_space: bool = character.isspace()
        parts = fold_lines(f"xx{character}x")
        self.parts_words: bool = any([each in " -'" or is_unspaced(each) for each in parts])  # noqa: C419


_ASCII: list[Glyph] = [Glyph(chr(code)) for code in range(128)]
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
    key = key.lstrip(" .") if key.startswith((" ", ".")) else key
    if not key:
        return None
    if length := _plain_start(text, key):
        return 0, length
    return (
        _first(text, key, True, False)
        or _first(text, key, True, True)
        or _first(text, key, False, False)
        or _first(text, key, False, True)
    )


def _plain_start(text: str, key: str) -> int:
    """The key's length, if the text starts with just its ASCII letters. Most rows do."""
    length: int = len(key)
    if length > len(text) or (length < len(text) and text[length] > "~") or key[length - 1] < "0":
        return 0
    for at in range(length):
        shown: int = ord(text[at])
        if (shown + 32 if ord("A") <= shown <= ord("Z") else shown) != ord(key[at]) or shown > 127:
            return 0
    return length


def _first(text: str, key: str, spaced_alike: bool, digraphs: bool) -> Range | None:
    at: int = 0
    after_a_word = True
    while at < len(text):
        glyph = _glyph_at(text, at)
        if after_a_word or glyph.parts_words:
            letters: str = glyph.digraph if digraphs else glyph.letters
            for skipped in range(len(letters)):
                if letters[skipped] == key[0]:
                    end = _end_of(text, at, skipped, key, spaced_alike, digraphs)
                    if end != _NOT_HERE:
                        return at, end
        after_a_word = glyph.parts_words
        at += glyph.length
    return None


def _end_of(text: str, at: int, skipped: int, key: str, spaced_alike: bool, digraphs: bool) -> int:
    """Where the key ends if it is laid over the text from `at`, less its `skipped` letters."""
    wanted: int = 0
    end = at
    while wanted < len(key):
        if key[wanted] == " " or key[wanted] == ".":
            if spaced_alike and key[wanted] == " " and not _is_between_words(text, at):
                return _NOT_HERE
            wanted += 1
            continue
        if at == len(text):
            return _NOT_HERE
        glyph = _glyph_at(text, at)
        if spaced_alike and glyph.is_space and key[wanted - 1] != " ":
            return _NOT_HERE
        letters: str = glyph.digraph if digraphs else glyph.letters
        for index in range(skipped, len(letters)):
            while wanted < len(key) and (key[wanted] == " " or key[wanted] == "."):
                wanted += 1
            if wanted < len(key) and letters[index] != key[wanted]:
                return _NOT_HERE
            wanted += 1
        skipped = 0
        at = end = _past_marks(text, at + glyph.length)
    return end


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
    code: int = ord(text[at])
    if code < 128:
        return _ASCII[code]
    # A voicing mark of its own changes the kana before it, so the two fold together.
    is_voiced = at + 1 < len(text) and text[at + 1] in "\u3099\u309a\uff9e\uff9f"
    character = text[at : at + 2 if is_voiced else at + 1]
    glyph: Glyph | None = _OTHERS.get(character)
    if glyph is None:
        if len(_OTHERS) >= _MOST_GLYPHS:
            _OTHERS.clear()
        glyph = _OTHERS[character] = Glyph(character)
    return glyph
