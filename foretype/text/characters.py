"""What one character folds to, whatever stands around it."""

import re
import sys
import unicodedata
from functools import lru_cache

import numpy as np

# The insides of regular-expression character classes.
HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KANA = "\u3041-\u30ff\u31f0-\u31ff"
HANGUL = "\u1100-\u11ff\u3131-\u318e"
UNSPACED = HAN + KANA + "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
FIRST_IDEOGRAPHIC = ord(HAN[0])
"""Of the unspaced letters, Han and kana are those from here on."""
# Marks that people leave out: Latin, Greek and Cyrillic ones, Hebrew points and Arabic vowels.
ACCENTS = (
    "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670"
    "\u06d6-\u06ed\u0483-\u0487\u20d0-\u20f0\ufe20-\ufe2f"
)
VOWEL_POINTS = "\u0591-\u05c7\u064b-\u0652\u0670"
"""The Hebrew and Arabic accents that any word may be written with or without."""
TONES = "\u0300\u0301\u0303\u0309\u0323"
# Characters that show nothing, and that the script around them does not need either.
BLANKS = (
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2060-\u206f\ud800-\udfff"
    "\ufeff\ufff9-\ufffb"
)
INVISIBLES = (
    BLANKS + "\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200c-\u200f\u3164\ufe00-\ufe0f"
    "\uffa0\U000e0000-\U000e0fff"
)
DROPPED = INVISIBLES + "™℠®©´"
"""NFKC would turn ™ into letters, and a dead key's ´ into a space."""

PLACE_SHIFT = 16
"""An accent that was taken off a key is kept below the place of the letter that carried it."""
GAP = "\x01"
"""Parts two words like a space, but says nothing about whether the typist has finished one."""
STROKE = "\u0335"
"""The accent of a letter that Unicode does not decompose, such as đ or ß."""

_PLAIN_LETTERS = {
    "æ": "ae", "œ": "oe", "ß": "ss", "þ": "th", "ð": "d", "ı": "i", "ȷ": "j", "ĸ": "k",
    "ŋ": "n", "ə": "e", "ǝ": "e", "ɛ": "e", "ɔ": "o", "ʉ": "u",
}  # fmt: skip
_LATIN_WITH = re.compile(r"LATIN SMALL LETTER ([A-Z]) WITH ")
_FIXED = {
    **dict.fromkeys("'`‘’‛′ʹʺʻʼʽʾʿ׳״", "'"),
    **dict.fromkeys("_/⁄·・−=", "-"),
    **{symbol: GAP + symbol + GAP for symbol in "&%@"},
    **{kept: kept for kept in "\n.,+#"},  # their neighbours decide
    "×": "x", "°": " ", "İ": "i", "ς": "σ", "ё": "е\u0308", "ѐ": "е\u0300", "ѝ": "и\u0300",
    # Arabic and Persian keyboards differ in these, and the stretching stroke is decoration.
    "ٱ": "ا", "ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه", "ـ": "", "٫": ".",
}  # fmt: skip
# Korean letters that take two keys, and so are seen half typed.
_TWO_KEYS = dict(
    zip(
        "ㅘㅙㅚㅝㅞㅟㅢㄳㄵㄶㄺㄻㄼㄽㄾㄿㅀㅄ",
        re.findall(
            "..", "ㅗㅏㅗㅐㅗㅣㅜㅓㅜㅔㅜㅣㅡㅣㄱㅅㄴㅈㄴㅎㄹㄱㄹㅁㄹㅂㄹㅅㄹㅌㄹㅍㄹㅎㅂㅅ"
        ),
        strict=True,
    )
)


# What the hot path asks about a character, as bits. A regular expression would take a microsecond.
IS_ACCENT = 1
IS_UNSPACED = 2
IS_WORD_ALONE = 4
"""Han, kana and Hangul, of which one character is enough to search by."""
IS_DROPPED = 8
"""Folding takes it out, or changes it, before it normalises the text."""
IS_VOWEL = 16
IS_TONE = 32
IS_SEPARATOR = 64
IS_HAN = 128


def _table_of(classes: dict[int, str]) -> bytes:
    """By code point, the bits of the classes that hold it."""
    table = np.zeros(sys.maxunicode + 1, np.uint8)
    for trait, members in classes.items():
        for first, last in re.findall("(?s)(.)(?:-(.))?", members):
            table[ord(first) : ord(last or first) + 1] |= trait
    return table.tobytes().rstrip(b"\0")


_TRAITS: bytes = _table_of(
    {
        IS_ACCENT: ACCENTS,
        IS_UNSPACED: UNSPACED,
        IS_WORD_ALONE: HAN + KANA + HANGUL,
        IS_DROPPED: DROPPED,
        IS_VOWEL: "aeiouy\u0302\u0306\u031b",
        IS_TONE: TONES,
        IS_SEPARATOR: f"-\n '{GAP}",
        IS_HAN: HAN,
    }
)


def traits_of(code: int) -> int:
    return _TRAITS[code] if code < len(_TRAITS) else 0


def starts_with(text: str, traits: int) -> bool:
    """Whether the text's first character has any of the traits."""
    return len(text) > 0 and (traits_of(ord(text[0])) & traits) != 0


def has_any(text: str, traits: int) -> bool:
    for each in text:  # noqa: SIM110  (a generator would not be compiled in line)
        if traits_of(ord(each)) & traits:
            return True
    return False


def has_only(text: str, traits: int) -> bool:
    for each in text:  # noqa: SIM110  (a generator would not be compiled in line)
        if not traits_of(ord(each)) & traits:
            return False
    return True


def has_run(text: str, traits: int, times: int, then: int) -> bool:
    """Whether that many characters with one of the traits are followed by one with `then`."""
    run: int = 0
    for each in text:
        own = traits_of(ord(each))
        if run >= times and own & then:
            return True
        run = run + 1 if own & traits else 0
    return False


def fold_character(character: str) -> str:
    """Takes a character of NFKC text. Every hyphen comes out as `-`, every apostrophe as `'`."""
    if character in _FIXED:
        return _FIXED[character]
    if (lower := character.lower()) != character:
        return "".join(map(fold_character, lower))
    category = unicodedata.category(character)
    if category[0] in "LM" and category != "Me":
        return _fold_letter(character)
    if category[0] == "N":
        return str(unicodedata.decimal(character, character))
    if category == "Pd":
        return "-"
    if category in ("Sk", "Me", "Cf"):  # skin tones, keycaps and the like
        return ""
    # An unassigned character is most likely an emoji that is newer than this Python.
    return GAP + character + GAP if category in ("Sc", "So", "Cn") else " "


def _fold_letter(letter: str) -> str:
    name = unicodedata.name(letter, "")
    if name.startswith("KATAKANA") and ("ァ" <= letter <= "ヶ" or letter in "ヽヾ"):
        return chr(ord(letter) - (ord("ァ") - ord("ぁ")))
    if name.startswith(("CYRILLIC", "HIRAGANA", "KATAKANA")):
        return letter  # й and が are letters of their own
    if (parts := unicodedata.normalize("NFD", letter)) != letter:
        return "".join(map(fold_character, parts))
    if name.startswith("HANGUL"):
        return _keys_pressed(letter, name)
    if letter in _PLAIN_LETTERS:
        return _PLAIN_LETTERS[letter] + STROKE
    if latin := _LATIN_WITH.match(name):
        return latin[1].lower() + STROKE
    return letter


def _keys_pressed(jamo: str, name: str) -> str:
    """A consonant is one key, whether it ends this syllable or turns out to start the next."""
    try:
        key = unicodedata.lookup("HANGUL LETTER " + name.split()[-1])
    except KeyError:  # an archaic letter that no keyboard has
        return jamo
    return str(_TWO_KEYS.get(key, key))


@lru_cache(maxsize=20_000)
def script_of(character: str) -> str:
    """The first word of a letter's Unicode name, such as LATIN. Anything else has none."""
    if unicodedata.category(character)[0] not in "LM":
        return ""
    return unicodedata.name(character, "UNKNOWN").split()[0].removeprefix("KATAKANA-")


@lru_cache(maxsize=20_000)
def alphabet_of(character: str) -> str:
    """A typo may have replaced or lost any letter of an alphabet that the typed text uses.

    The space is an alphabet of its own. Digits, signs and rare Latin letters belong to none.
    """
    script = script_of(character)
    if script == "LATIN" and not character.isascii():
        return ""
    return " " if character == " " else script
