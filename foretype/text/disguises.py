"""Reads through disguised words: `sсam` with a Cyrillic с, and `s c a m`.

A disguise is not folded away, as `сор` is a Russian word and not `cop`. It gives a text further
readings, which the blocklist and the offensive-word rule match as they match the text itself.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise
from unicodedata import normalize

from foretype.text.characters import (
    ACCENTS,
    DROPPED,
    IS_ACCENT,
    IS_DROPPED,
    IS_UNSPACED,
    UNSPACED,
    has_any,
    script_of,
    traits_of,
)
from foretype.text.folding import ACCENT, fold_each

_TWINS = """
aаα AАΑ BВΒ cс CС dԁ eе EЕΕ hһ HНΗ iі IІΙ jј JЈ kкκ KКΚ lӏ MМΜ NΝ oоο OОΟ pрρ PРΡ qԛ sѕ SЅ TТΤ
vν wԝ xх XХΧ yу YУΥ ZΖ ГΓ ПΠ ФΦ
"""
"""Latin, Cyrillic and Greek letters that most fonts draw alike."""
_NEAR = """
aаαɑᴀᎪꓮ🅐🅰 bьвβЬʙᏴꓐ🅑🅱 cсςᴄⲥⲤᏟꓚ🅒🅲 dԁԀᴅᎠꓓ🅓🅳 eеεєЄᴇᎬꓰ🅔🅴 fϝϜꜰꓝ🅕🅵 gԍԌɡɢցᏀꓖ🅖🅶
hнһҺʜհᎻꓧ🅗🅷 iіιɩɪᎥꓲ🅘🅸 jјϳͿᴊᎫꓙ🅙🅹 kкκᴋᏦꓗ🅚🅺 lӏӀʟᏞꓡ🅛🅻 mмᴍᎷꓟ🅜🅼 nпηɴոꓠ🅝🅽
oоοσᴏօՕⲟⲞꓳ🅞🅾 pрρᴘⲣⲢᏢꓑ🅟🅿 qԛԚզꞯ🅠🆀 rгʀᎡꓣ🅡🆁 sѕꜱՏᏚꓢ🅢🆂 tтτᴛᎢꓔ🅣🆃 uиυμᴜսՍꓴ🅤🆄
vνѵѴᴠᏙꓦ🅥🆅 wшωԝԜᴡᎳꓪ🅦🆆 xхχꓫ🅧🆇 yуγүҮʏᎩꓬ🅨🆈 zᴢᏃꓜ🅩🆉 пπ лλΛ дΔ фφ бδ
"""
"""Letters that pass for each other inside a word. The first of each script is its usual one."""
_SCRIPTS = "LATIN", "CYRILLIC", "GREEK"
_ODD = re.compile("[ѕЅԁԀԛԚԝԜɑɡɩɪɢʜʟɴʀʏʙᴀ-ᴢꜰꜱꞯ🅐-🅩🅰-🆉Ꭰ-Ᏽꓐ-ꓷ]")
"""Letters so rare in real words that they give a disguise away, whatever stands around it."""
_IGNORED = re.compile(f"[{DROPPED}]")

# Where a letter is a syllable with marks, or a word, a row of single letters is ordinary text.
_LETTER = f"(?:[^\\W\\d_\u0780-\u0fff{UNSPACED}][{ACCENTS}]*+|[🅐-🅩🅰-🆉])"
_GAP = f"(?:[^\\w'’{ACCENTS}🅐-🅩🅰-🆉]|_)++"
_ALONE = f"{_LETTER}(?![^\\W_])"
_SPELLED_OUT = re.compile(
    f"(?<![^\\W_])(?<![{ACCENTS}])(?<!\\w['’]){_ALONE}(?:{_GAP}{_ALONE}){{2,}}"
)
_GAPS = re.compile(f"({_GAP})")
_WORD = re.compile(f"{_SPELLED_OUT.pattern}|{_LETTER}+")
_SIGNS_INSIDE = re.compile(
    f"(?<=[{UNSPACED}]) ?[&%@+#$\u20a0-\u2bff\U0001f000-\U0001faff]+ ?(?=[{UNSPACED}])"
)
_WITH_ACCENTS = re.compile(f".[{ACCENTS}]*")
_ONE_LETTER_WORDS = "a", "i", "u", "я", "и"
_FIRST_ODD = ord("ɑ")
"""No letter before this one is odd, or of another script."""
_FIRST_ACCENT = ord("\u0300")
_FIRST_BOXED = ord("🅐")

_CYRILLIC = "\u0400-\u052f"
_GREEK = "\u0370-\u03ff\u1f00-\u1fff"
_has_other_script = re.compile(f"[{_CYRILLIC}{_GREEK}\u0531-\u0587\u2c80-\u2cff]").search
_is_one_script = re.compile(f"[{_CYRILLIC} -@]*+|[{_GREEK} -@]*+").fullmatch

Spacings = Callable[[str], Sequence[str] | None]
"""Finds terms by their bare letters: `badword` gives `bad word`."""


def suspects(texts: Sequence[str]) -> list[bool]:
    """Whether each text may hold a disguised word. No other text has `readings`."""
    return [_is_suspect(text) for text in texts]


def spacings_of(terms: Iterable[str]) -> Spacings:
    """Takes folded terms, whose words are parted by spaces."""
    spacings: dict[str, tuple[str, ...]] = {}
    for term in terms:
        plain = ACCENT.sub("", term)
        letters = plain.replace(" ", "")
        spacings[letters] = (*spacings.get(letters, ()), plain)
    return spacings.get


def readings(text: str, spacings: Spacings) -> list[str]:
    """A suspect without its disguises, in each way that it can be read. These are not folded."""
    text = _SIGNS_INSIDE.sub("", _visible(text))
    found: list[str] = []
    for way in text, *_in_one_script(text):
        found += way, _SPELLED_OUT.sub(lambda run: _GAPS.sub("", run[0]), way)
        found.append(_SPELLED_OUT.sub(_parted_at_odd_gaps, way))
        for run in _SPELLED_OUT.finditer(way):
            before, after = way[: run.start()], way[run.end() :]
            found += (before + words + after for words in _parted_at_terms(run[0], spacings))
    return [*dict.fromkeys(found)]


def _visible(text: str) -> str:
    if has_any(text, IS_DROPPED):
        text = _IGNORED.sub("", text)
    # NFKC would turn the sigma that looks like a c into one that does not.
    return normalize("NFKC", text.replace("ϲ", "с").replace("Ϲ", "С"))


def _is_suspect(text: str) -> bool:
    """Each pattern waits behind a quick scan, as a build asks this of every phrase."""
    if not _is_latin_1(text):
        text = _visible(text)
        if has_any(text, IS_UNSPACED) and _SIGNS_INSIDE.search(text):
            return True
        if _has_any_from(text, _FIRST_ODD) and _in_one_script(text):
            return True
    return _may_be_spelled_out(text) and _SPELLED_OUT.search(text) is not None


def _may_be_spelled_out(text: str) -> bool:
    """Whether three words in a row may have one letter each."""
    lone_letters: int = 0
    length: int = 0
    for each in text:
        code: int = ord(each)
        is_accent = code >= _FIRST_ACCENT and (traits_of(code) & IS_ACCENT) != 0
        if "a" <= each <= "z" or "A" <= each <= "Z" or (each != " " and each.isalnum()):
            if is_accent:  # two Arabic signs are both
                return True
            length += 1
        elif code >= _FIRST_BOXED:
            return True
        elif length > 0 and not is_accent:
            lone_letters = lone_letters + 1 if length == 1 else 0
            length = 0
            if lone_letters == 3:
                return True
    return lone_letters == 2 and length == 1


def _is_latin_1(text: str) -> bool:
    """Whether it has only printable ASCII and letters such as é, which hide nothing."""
    for each in text:  # noqa: SIM110  (a generator would not be compiled in line)
        if not (" " <= each <= "~" or "À" <= each <= "ÿ"):
            return False
    return True


def _has_any_from(text: str, first: int) -> bool:
    for each in text:  # noqa: SIM110
        if ord(each) >= first:
            return True
    return False


def _in_one_script(text: str) -> list[str]:
    """For each script, the text with the words that pass for that script written in it."""
    if not _ODD.search(text) and (not _has_other_script(text) or _is_one_script(text)):
        return []
    text = normalize("NFD", text)
    words = {word: _scripts_of(word) for word in _WORD.findall(text)}
    ways = []
    for script in _SCRIPTS:
        if unmasked := _disguised_as(script, words):
            ways.append(normalize("NFC", _replace_words(text, unmasked)))
    return ways


def _replace_words(text: str, words: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: words.get(word[0], word[0]), text)


def _disguised_as(script: str, words: Mapping[str, set[str]]) -> dict[str, str]:
    """The words that pose as `script`, each with its spelling there.

    A word of mixed scripts or odd letters does, if each letter can. A word that is wholly in
    another script does only if it looks the same, beside words of `script`, in a text that
    shows no real use of its own script: `best сор`, but neither `сор` nor `ведро iris сор`.
    """
    found, doubtful, in_use = {}, {}, set()
    for word, scripts in words.items():
        mixed = len(scripts) > 1 or bool(_ODD.search(word))
        spelling = word.translate(_table(script, near=mixed))
        if spelling == word or _scripts_of(spelling) != {script}:
            in_use |= scripts
        elif mixed:
            found[word] = spelling
        else:
            doubtful[word] = spelling
    if found or script in in_use:
        found |= {word: new for word, new in doubtful.items() if words[word].isdisjoint(in_use)}
    return found


def _scripts_of(word: str) -> set[str]:
    return {script_of(letter) for letter in word if letter.isalpha()}


@cache
def _table(script: str, near: bool) -> dict[int, str]:
    table: dict[int, str] = {}
    for alike in (_NEAR * near + _TWINS).split():
        if usual := next((letter for letter in alike if script_of(letter) == script), None):
            others = (each for each in alike if script_of(each) != script or _ODD.match(each))
            table |= {ord(letter): usual for letter in others if letter != usual}
    return table


def _parted_at_odd_gaps(run: re.Match[str]) -> str:
    """In `b.i.g s.c.a.m`, the gap that differs from the usual one parts the words."""
    gaps = _GAPS.findall(run[0])
    usual = max(gaps, key=gaps.count)
    return _GAPS.sub(lambda gap: "" if gap[0] == usual else " ", run[0])


def _parted_at_terms(run: str, spacings: Spacings) -> Iterator[str]:
    """Finds the terms in `b i g s c a m`, whose gaps do not say where a word ends."""
    folded = fold_each([_GAPS.sub("", run)])[0]
    letters, plain = _WITH_ACCENTS.findall(folded), ACCENT.sub("", folded)
    for start in range(len(plain)):
        for end in range(start + 3, len(plain) + 1):
            for term in spacings(plain[start:end]) or ():
                if all(_may_be_words(rest, term) for rest in (plain[:start], plain[end:])):
                    sizes = [start, *map(len, term.split()), len(plain) - end]
                    ends = [*accumulate(sizes, initial=0)]
                    yield " ".join("".join(letters[a:b]) for a, b in pairwise(ends) if a < b)


def _may_be_words(rest: str, term: str) -> bool:
    """Whether the letters beside a term are other words, and not the rest of `s c a m p i`.

    A term of three letters is part of too many words to be taken out of a longer run.
    """
    return not rest or rest in _ONE_LETTER_WORDS or (len(rest) >= 3 and len(term) > 3)
