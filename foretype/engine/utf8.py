"""Letters in UTF-8 text."""

from foretype.engine.views import Bytes

LONGEST_LETTER = 4


def width_of(first_byte: int) -> int:
    return 1 + (first_byte >= 0xC0) + (first_byte >= 0xE0) + (first_byte >= 0xF0)


def letter_at(text: Bytes, at: int) -> int:
    width = width_of(text[at])
    letter = text[at] & (0x7F if width == 1 else 0x7F >> width)
    for following in range(at + 1, at + width):
        letter = letter << 6 | text[following] & 0x3F
    return letter


def put_letter(text: Bytes, at: int, letter: int) -> int:
    """Returns where the next one goes."""
    if letter < 0x80:
        text[at] = letter
        return at + 1
    width = 2 + (letter >= 0x800) + (letter >= 0x10000)
    for following in range(at + width - 1, at, -1):
        text[following] = 0x80 | letter & 0x3F
        letter >>= 6
    text[at] = 0xF00 >> width & 0xFF | letter
    return at + width


def put_text(text: Bytes, at: int, more: Bytes) -> int:
    for byte in more:
        text[at] = byte
        at += 1
    return at
