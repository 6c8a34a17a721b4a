"""The one folding function: the builder, the node, the blocklist and the router all use it."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from foretype.text.characters import (
    ACCENTS,
    DROPPED,
    GAP,
    IS_ACCENT,
    IS_DROPPED,
    IS_SEPARATOR,
    IS_TONE,
    IS_UNSPACED,
    IS_VOWEL,
    TONES,
    UNSPACED,
    fold_character,
    has_any,
    has_only,
    has_run,
)

FOLDING_VERSION = 1
"""Rises whenever any text folds differently, as snapshots hold folded text."""

ACCENT = re.compile(f"([{ACCENTS}])")


class _Folded(dict[int, str]):
    """What each code point folds to. It fills as it is used, up to a bound."""

    def __missing__(self, code: int) -> str:
        if len(self) >= 50_000:
            self.clear()
        folded = self[code] = fold_character(chr(code))
        return folded


_FOLDED = _Folded()
_FOLDED_LETTERS: list[str | None] = [None] * 0x3100
"""The same for the alphabets and kana, as a list is several times quicker."""
_BEFORE_NFKC = re.compile(f"[{DROPPED}]")
_GERSHAYIM = re.compile('"(?<=[א-ת]")')  # keyboards have only the quote for the ״ of ארה״ב
_POINT = "\x02"  # a point that stays, set aside from those that do not
_VOWEL = "[aeiouy][\u0302\u0306\u031b]?"
_LATE_TONE = re.compile(f"({_VOWEL})((?:{_VOWEL})++)([{TONES}])")
_DECIMAL_POINT = re.compile(r"[.,](?<=\d.)(?=\d)")
_LEADING_POINT = re.compile(r"\.(?<![^ \n].)(?=[a-z])")
_SIGNS = re.compile(f"[+#]((?<=[a-z].)(?<![^ \n'{GAP}-]..))?[+#]*")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_BETWEEN_WORDS = re.compile(f"[\n \\-'{GAP}][ \\-'{GAP}{ACCENTS}]+")


def is_plain(text: str) -> bool:
    """Whether it is ASCII letters and digits with single spaces, which need only `lower`."""
    after_space = True
    for each in text:
        if each == " " and not after_space:
            after_space = True
        elif "a" <= each <= "z" or "A" <= each <= "Z" or "0" <= each <= "9":
            after_space = False
        else:
            return False
    return len(text) > 0


def fold_lines(lines: str) -> str:
    """Folds each line. A hyphen or apostrophe inside a word stays, for `keys` to resolve.

    Each accent follows its letter as a combining mark. Words are parted by one space, and a line
    that ends in a space or in punctuation keeps one such character. A step is taken only if the
    text has what it looks for.
    """
    text: str = _BEFORE_NFKC.sub(_before_nfkc, lines) if has_any(lines, IS_DROPPED) else lines
    if not text.isascii():
        text = normalize("NFKC", text)
        text = _GERSHAYIM.sub("'", text) if '"' in text else text
    text = "".join([_folded(ord(each)) for each in text])
    if not text.isascii():
        text = text.replace("i\u0307", "i")  # lower-casing İ elsewhere leaves a second dot
        # A Vietnamese tone wanders between vowels as the syllable is typed: pin it to the first.
        if has_run(text, IS_VOWEL, 2, IS_TONE):
            text = _LATE_TONE.sub(_tone_first, text)
        if has_any(text, IS_UNSPACED):
            if has_only(text, IS_UNSPACED):
                return text
            text = _UNSPACED_RUN.sub(_set_apart, text)
    text = _keep_names(f"\n{text}\n")
    if has_run(text[:-1], IS_SEPARATOR, 1, IS_SEPARATOR | IS_ACCENT):
        text = _BETWEEN_WORDS.sub(_one_separator, text)
    if GAP in text:
        text = text.replace(GAP + "\n", "\n").replace(GAP, " ")
    return text[1:-1]


def _folded(code: int) -> str:
    if code >= len(_FOLDED_LETTERS):
        return _FOLDED[code]
    folded: str | None = _FOLDED_LETTERS[code]
    if folded is None:
        folded = _FOLDED_LETTERS[code] = fold_character(chr(code))
    return folded


def _tone_first(found: re.Match[str]) -> str:
    return found[1] + found[3] + found[2]


def _before_nfkc(found: re.Match[str]) -> str:
    return "'" if found[0] == "´" else ""


def _set_apart(found: re.Match[str]) -> str:
    return GAP + found[0] + GAP


def _keep_names(text: str) -> str:
    """Keeps the punctuation of 3.5mm, .net and c++. Any other point joins as a hyphen does."""
    if "." in text or "," in text:
        text = _DECIMAL_POINT.sub(_POINT, text)
        text = _LEADING_POINT.sub(_POINT + GAP, text)
        text = text.replace(".", "-").replace(",", " ").replace(_POINT, ".")
    if "+" in text or "#" in text:
        text = _SIGNS.sub(_place_signs, text)
    return text


def _place_signs(found: re.Match[str]) -> str:
    """After a lone letter they are part of its name. Elsewhere each is a word."""
    return found[0] + GAP if found[1] is not None else GAP + GAP.join(found[0]) + GAP


def _one_separator(found: re.Match[str]) -> str:
    run = found[0]
    for separator in "\n -'":
        if separator in run:
            return separator
    return GAP


def fold_each(texts: Sequence[str]) -> list[str]:
    """`fold_lines` for whole phrases: one result each, with nothing trailing."""
    # One by one, so that each text takes only the steps that it needs.
    return [_fold_phrase(text) for text in texts]


def _fold_phrase(text: str) -> str:
    if is_plain(text):
        return text.lower().rstrip()
    return fold_lines(text.replace("\n", " ")).rstrip(" -'")


def fold_with_accents(text: str) -> str:
    """`fold`, but each accent follows its letter as a combining mark."""
    return _usual(fold_each([text])[0])


def fold(text: str) -> str:
    """The usual key of a phrase: "Men’s  T-Shirt Café" gives "mens t shirt cafe"."""
    return fold_all([text])[0]


def fold_all(texts: Sequence[str]) -> list[str]:
    """`fold` for many texts, several times faster."""
    return ACCENT.sub("", _usual("\n".join(fold_each(texts)))).split("\n") if texts else []


def _usual(folded: str) -> str:
    return folded.replace("-", " ").replace("'", "")
