"""32 bits for each phrase that say how its words start, to rule it out without reading it."""

from typing import Any

from foretype.engine.tables import SPACE
from foretype.engine.views import Bytes


def bits_of(first: Any, second: Any) -> Any:
    """For the first two bytes of a word, as numbers or as arrays of them."""
    return 1 << (first & 31) | 1 << ((first * 7 + second) & 31)


def signature_of(word: Bytes) -> int:
    """The bits that a phrase has if it has a word that starts so."""
    if len(word) < 2 or word[1] == SPACE:
        return 1 << (word[0] & 31)
    bits: int = bits_of(word[0], word[1])
    return bits
