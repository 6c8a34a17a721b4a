"""What typed text would be with another keyboard layout or input method on."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from foretype.text.characters import HAN, HANGUL, KANA
from foretype.text.folding import fold

_QWERTY = "`qwertyuiop[]asdfghjkl;'zxcvbnm,./"
_SHIFTED = str.maketrans('~{}:"<>?', "`[];',./")
LAYOUTS = {
    "russian": "ёйцукенгшщзхъфывапролджэячсмитьбю.",
    "ukrainian": "'йцукенгшщзхїфівапролджєячсмитьбю.",
    "greek": "`;ςερτυθιοπ[]ασδφγηξκλ\xad'ζχψωβνμ,./",  # a soft hyphen for the dead key
    "hebrew": ";/'קראטוןםפ][שדגכעיחלךף,זסבהנמצתץ.",
    "arabic": "ذضصثقفغعهخحجدشسيبلاتنمكطئءؤرﻻىةوزظ",
    "korean": "`ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ[]ㅁㄴㅇㄹㅎㅗㅓㅏㅣ;'ㅋㅌㅊㅍㅠㅜㅡ,./",
}
"""What each key of `_QWERTY` gives."""
_KOREAN_SHIFTED = dict(zip("QWERTOP", "ㅃㅉㄸㄲㅆㅒㅖ", strict=True))
SIGNS = {
    "russian": "[а-я]",
    "ukrainian": "[іїє]",
    "greek": "[α-ω]",
    "hebrew": "[א-ת]",
    "arabic": "[ا-ي]",
    "korean": "[가-힣]",
    "romaji": f"[{KANA}]",
    "telex": "[đĐơưẠ-ỹ]|[áàãéèíìóòõúùýâêôă].*(ng|nh|ch)( |$)|[Áá]o( |$)",
    "pinyin": f"[{HAN}]",
}
"""By keyboard, a pattern that the texts match for which it is worth trying."""

_has_hangul = re.compile(f"[{HANGUL}가-힣]").search
_has_a_word = re.compile(r"[^\W\d]\S{2}|[가-힣]").search
_is_latin = re.compile("[a-zA-Z0-9 ]+").fullmatch
_FROM_QWERTY = {name: str.maketrans(_QWERTY, keys) for name, keys in LAYOUTS.items()}
_TO_QWERTY = {
    name: {ord(own): key for own, key in zip(keys, _QWERTY, strict=True) if own.isalpha()}
    for name, keys in LAYOUTS.items()
}
_TO_QWERTY["korean"] |= {ord(own): key for key, own in _KOREAN_SHIFTED.items()}
_TO_QWERTY["hebrew"] |= {ord("/"): "q", ord("'"): "w"}

VOWELS = "aeiouyаеиоя"
_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_PLACES = {
    key: (row, at + row / 2) for row, keys in enumerate(_ROWS) for at, key in enumerate(keys)
}


def are_neighbours(key: str, other: str) -> bool:
    """Whether two Latin letters' keys touch."""
    if key not in _PLACES or other not in _PLACES:
        return False
    (row, place), (other_row, other_place) = _PLACES[key], _PLACES[other]
    return abs(row - other_row) <= 1 and abs(place - other_place) <= 1


def retyped(text: str, keyboards: Iterable[str]) -> list[str]:
    """Latin keys as each of the keyboards would give them, or other keys as Latin ones."""
    if not _has_a_word(text):
        return []
    if text.isascii():
        found = [each(text) for name in keyboards for each in _METHODS.get(name, ())]
        return [each for each in dict.fromkeys(found) if not each.isascii()]
    # A Korean syllable folds to the keys that were pressed for it.
    keys = fold(text) + " " * text.endswith(" ") if _has_hangul(text) else text.lower()
    found = [keys.translate(table) for table in _TO_QWERTY.values()]
    return [*dict.fromkeys(filter(_is_latin, found))]


def _in_layout(name: str, text: str) -> str:
    if name == "korean":
        text = "".join([_KOREAN_SHIFTED.get(key, key) for key in text])
    return text.lower().translate(_SHIFTED).translate(_FROM_QWERTY[name])


_KANA_ROWS = """
    :あいうえお k:かきくけこ s:さしすせそ t:たちつてと n:なにぬねの h:はひふへほ m:まみむめも
    r:らりるれろ g:がぎぐげご z:ざじずぜぞ d:だぢづでど b:ばびぶべぼ p:ぱぴぷぺぽ x:ぁぃぅぇぉ
    y:や,い,ゆ,いぇ,よ w:わ,うぃ,う,うぇ,を f:ふぁ,ふぃ,ふ,ふぇ,ふぉ v:ゔぁ,ゔぃ,ゔ,ゔぇ,ゔぉ
    sh:しゃ,し,しゅ,しぇ,しょ ch:ちゃ,ち,ちゅ,ちぇ,ちょ j:じゃ,じ,じゅ,じぇ,じょ
    ts:つぁ,つぃ,つ,つぇ,つぉ th:てゃ,てぃ,てゅ,てぇ,てょ dh:でゃ,でぃ,でゅ,でぇ,でょ
"""
_KANA = {
    consonant + vowel: kana
    for consonant, _, row in (each.partition(":") for each in _KANA_ROWS.split())
    for vowel, kana in zip("aiueo", row.split(",") if "," in row else row, strict=True)
}
_KANA |= {
    f"{consonant}y{vowel}": _KANA[consonant + "i"] + small
    for consonant in "kstnhmrgzdbpj"
    for vowel, small in zip("auo", "ゃゅょ", strict=True)
}
_KANA["-"] = "ー"
_SYLLABLE = re.compile(
    f"({'|'.join(_KANA)})|(nn(?![aiueoy])|n'|n(?=[^y])|m(?=[bp]))|(([a-z])(?=\\4)|t(?=ch))"
)
_UNFINISHED = re.compile("(?<=[^ -~])[b-df-hj-np-tv-z]{1,2}$")
_has_latin = re.compile("[a-z]").search


def _kana_of(text: str) -> str:
    """Reads romaji. A word that is none stays, as brands are written in Latin letters."""
    words = text.lower().split(" ")
    kana = [_UNFINISHED.sub("", _SYLLABLE.sub(_one_kana, word)) for word in words]
    return " ".join([old if _has_latin(new) else new for old, new in zip(words, kana, strict=True)])


def _one_kana(found: re.Match[str]) -> str:
    return _KANA[found[1]] if found[1] else "ん" if found[2] else "っ"


_TELEX_TONES = dict(zip("sfrxj", "\u0301\u0300\u0309\u0303\u0323", strict=True))
_VNI_TONES = dict(zip("12345", _TELEX_TONES.values(), strict=True))
_CIRCUMFLEX, _BREVE, _HORN = "\u0302", "\u0306", "\u031b"
_OPENING = re.compile("(d[d9]|ngh?|[cgknpt]h|tr|[bcdghklmnpqrstvx])?([aeiouyw].*)")
_RHYME = re.compile("([aeiouy]{1,3})(?:ch?|n[gh]?|[mpt])?")


def _vietnamese_of(tones: dict[str, str], text: str) -> str:
    return " ".join([_syllable_of(word, tones) for word in text.lower().split(" ")])


def _syllable_of(word: str, tones: dict[str, str]) -> str:
    """Reads Telex or VNI, where a mark's key may come anywhere after its letter."""
    if not (found := _OPENING.fullmatch(word)):
        return word
    opening, letters, tone, mark = found[1] or "", "", "", ""
    is_telex = tones is _TELEX_TONES
    for key in found[2]:
        if key in tones:
            tone = tones[key]
        elif key in "d9" and opening == "d":
            opening = "dd"
        elif (key in "aeo" and key in letters) if is_telex else key == "6":
            mark = _CIRCUMFLEX
        elif key in ("w" if is_telex else "78"):
            letters, mark = letters or "u", _HORN
        else:
            letters += key
    if not (rhyme := _RHYME.fullmatch(letters)):
        return word
    vowels = _marked(rhyme[1], mark, opening) + tone  # folding moves the tone to its place
    return ("đ" if opening in ("dd", "d9") else opening) + vowels + letters[rhyme.end(1) :]


def _marked(vowels: str, mark: str, opening: str) -> str:
    if mark == _CIRCUMFLEX:
        return re.sub("[aeo]", rf"\g<0>{mark}", vowels, count=1)
    if mark == _HORN and (vowels in ("a", "oa", "ia") or opening == "q"):
        return vowels.replace("a", "a" + _BREVE).replace("uo", "uo" + _HORN)
    if mark == _HORN:
        return re.sub("(?<!u)u|o", rf"\g<0>{mark}", vowels)
    return vowels


_METHODS: dict[str, list[Callable[[str], str]]] = {
    **{name: [partial(_in_layout, name)] for name in LAYOUTS},
    "romaji": [_kana_of],
    "telex": [partial(_vietnamese_of, _TELEX_TONES), partial(_vietnamese_of, _VNI_TONES)],
}
