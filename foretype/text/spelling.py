"""How a phrase is shown, and which spellings are one phrase."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from foretype.text.characters import BLANKS, INVISIBLES, IS_DROPPED, TONES, has_any

MAX_LENGTH = 256
"""The most characters in a phrase, and in typed text."""

_BLANKS = re.compile(f"[{BLANKS}]")
_INVISIBLES = re.compile(f"[{INVISIBLES}]")
# hoà and hòa, khoẻ and khỏe, thuỷ and thủy: the old and the new place for a Vietnamese tone.
_LATE_TONES = {
    first + normalize("NFC", second + tone): normalize("NFC", first + tone) + second
    for first, second in ("oa", "oe", "uy")
    for tone in TONES
}
_LATE_TONE = re.compile("|".join(_LATE_TONES))


def tidy_all(texts: Sequence[str]) -> list[str]:
    """Texts as they are shown: NFC, with single spaces and no control characters."""
    return [
        " ".join(normalize("NFC", text if text.isprintable() else _BLANKS.sub("", text)).split())
        for text in texts
    ]


def identity_all(tidied: Sequence[str]) -> list[str]:
    return [*map(identity_of, tidied)]


def identity_of(text: str) -> str:
    """What spellings share that differ only in case, width, spacing or the place of a tone."""
    if text.isascii():
        return text.lower()
    text = _INVISIBLES.sub("", text) if has_any(text, IS_DROPPED) else text
    text = normalize("NFKC", text).lower()
    text = " ".join(text.replace("i\u0307", "i").replace("ς", "σ").split())
    return _LATE_TONE.sub(_early_tone, text) if "o" in text or "u" in text else text


def _early_tone(found: re.Match[str]) -> str:
    return _LATE_TONES[found[0]]
