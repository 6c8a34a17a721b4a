"""Recognises text that holds an e-mail address, or a phone, card or national id number."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from foretype.text.characters import INVISIBLES

EMAIL = re.compile(
    r"\w(@|%40)[a-z0-9-]*[^\W\d]{2}[\w-]*\.\w"  # ann@example.org
    r"|\w(@|%40)\d+\.[a-z]{2}|\w@\w\.[a-z]{2}"  # ann@163.com, ann@q.com
    r"|[^\W\d]\w+@[a-z]{4}"  # ann@example, still being typed
    r"|\w ?(@|[(\[]at[)\]]) ?[\w-]+ ?(\.|[(\[]?\bdot\b[)\]]?) ?[a-z]{2}"
    r"|\w at [\w-]+ dot [a-z]{2}|\w at (gmail|hotmail|outlook|yahoo|icloud)\.[a-z]{2}"
)
LETTERED_ID = re.compile(
    r"(?<![a-z0-9])("
    r"[a-z]{2}\d\d( ?[a-z0-9]{4})( ?\d{4}){2}[ a-z0-9]*"  # IBAN
    r"|[a-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]"  # United Kingdom
    r"|\d{8}[- ]?[a-z]|[xyz][- ]?\d{7}[- ]?[a-z]"  # Spain
    r"|[a-z]{3} ?[a-z]{3} ?\d\d[a-z]\d\d ?[a-z]\d{3} ?[a-z]"  # Italy
    r"|[stfgm]\d{7}[a-z]"  # Singapore
    r"|[a-z]{1,2}\d{6}\([\da]\)"  # Hong Kong
    r"|[a-z]{3}[abcfghjlpt][a-z]\d{4}[a-z]"  # India's PAN
    r"|[a-z]{4}\d{6}[hm][a-z]{5}[a-z\d]\d"  # Mexico
    r"|\d{6}[-+a]\d{3}[a-z]"  # Finland
    r")(?![a-z0-9])"
)
NUMBER = re.compile(r"[+(]?\d+(?:(?:\)? ?[-./‐-―−ー_+]? ?\(?)\d+)*")
SHORT_NUMBER = re.compile(
    r"\d{3,4}-\d{4}|\d{4} \d{4}|\d\d( \d\d){3}|[49]\d\d \d\d \d{3}"  # phones
    r"|\d\d\.\d{3}\.\d{3}"  # the ids of Spain and South America
)
MODEL = re.compile(r"[1-9]\d{,4}( (19[5-9]|20[0-3])\d)+|[1-9]\d{5}-\d{3}")
"""A model with its years, as in `peugeot 3008 2019`, or with its colour, as in `315122-111`."""
LABEL = re.compile(
    r"\b(tel|phone (no|number)|call|mobile|whatsapp|zalo|sdt|sđt|ssn|passport|dni|cmnd|cccd)"
    r"\W*[a-z]{,2}$"
)
PHONE_SHAPES = [3, 3, 4], [1, 3, 3, 4], [3, 2, 4]
MOST_GROUPS = 8
_INVISIBLE = re.compile(f"[{INVISIBLES}]")
_may_be_personal = re.compile(r"[\d@＠﹫]|\bat\b", re.IGNORECASE).search
_may_be_code = re.compile(r"\d(\D{,3}\d){3}").search


def is_personal(text: str) -> bool:
    """Errs toward True: a lost suggestion costs little, and a published number cannot be undone."""
    return bool(personal_parts(text))


def personal_parts(text: str) -> list[str]:
    """Returns the numbers and ids that make a text personal, or `@` if it holds an address."""
    if not _may_be_personal(text):
        return []
    text = _plain(text)
    if EMAIL.search(text):
        return ["@"]
    numbers = [found[0] for found in NUMBER.finditer(text) if _is_personal_number(text, found)]
    return [found[0] for found in LETTERED_ID.finditer(text)] + numbers


def parts_held(parts: set[str], own: Iterable[str]) -> set[str]:
    """Returns the parts that the site's own texts hold too, however they are punctuated.

    Those are barcodes and part numbers. A piece of one is not, as a phone number may be such.
    """
    held = {_code(code) for text in own if _may_be_code(text) for code in _codes_in(_plain(text))}
    return {part for part in parts if _code(part) in held}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).lower().replace("%20", " ")


def _codes_in(text: str) -> Iterator[str]:
    yield from (found[0] for found in LETTERED_ID.finditer(text))
    for number in NUMBER.findall(text):
        # A size or a count may stand before or after the code: `pack of 12 4006381333931`.
        groups = number.split()
        for start in range(len(groups)):
            yield from accumulate(groups[start : start + MOST_GROUPS])


def _code(part: str) -> str:
    code = "".join(filter(str.isalnum, part))
    # One barcode is written with 12, 13 or 14 digits, by zeros in front.
    return code.zfill(14) if len(code) >= 12 else code


def _is_personal_number(text: str, found: re.Match[str]) -> bool:
    number = found[0]
    groups = re.findall(r"\d+", number)
    digits = "".join(groups)
    if len(digits) < 7 or _is_isbn(digits):
        return False
    if number[0] == "+" or LABEL.search(text[: found.start()]):
        return True
    if _is_series(groups) or MODEL.fullmatch(number):
        return False
    if len(digits) < 9:
        return bool(SHORT_NUMBER.fullmatch(number)) and not _are_round(groups)
    return [len(group) for group in groups] in PHONE_SHAPES or not _are_round(groups)


def _is_series(groups: list[str]) -> bool:
    """Sizes or models in a row: `38 39 40 41`, `55 65 75 85`, `256 512 1024`."""
    if len(groups) < 2 or any(len(group) > 5 or int(group[0]) == 0 for group in groups):
        return False
    steps = [(a, b - a) for a, b in pairwise(map(int, groups))]
    if len(steps) > 1 and all(step == a or 0 < step == steps[0][1] <= 25 for a, step in steps):
        return True
    return all(0 < step <= max(2, a // 50) for a, step in steps)


def _are_round(groups: list[str]) -> bool:
    """Whether all are years or round figures, aside from one small number: `s24 2024 256`."""
    values = [int(group) for group in groups if len(group) <= 5]
    if len(values) < len(groups) or len("".join(groups)) >= 13 or not values[0]:
        return False
    if any(int(group[0]) == 0 and int(group) for group in groups):
        return False
    odd = [value for value in values if not _is_round(value)]
    return len(odd) <= 1 and all(value < 100 for value in odd)


def _is_round(value: int) -> bool:
    is_binary = value.bit_count() <= (1 if value < 100 else 2)
    return 1950 <= value <= 2050 or value < 10 or value % 10 == 0 or is_binary


def _is_isbn(digits: str) -> bool:
    check = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits))
    return len(digits) == 13 and digits.startswith(("978", "979")) and check % 10 == 0
