"""What else the typed words may stand for, by the version's lexicon and by a few rules."""

import re

from foretype.engine.any_order import word_at
from foretype.engine.corrections import with_accents_of
from foretype.engine.forms import Form, Reading
from foretype.ranking import AS_TYPED, FORM, LAYOUT, SYNONYM
from foretype.search.editorial import Editorial
from foretype.snapshot.lexicon import MOST_FORMS, Lexicon, Table
from foretype.text.characters import IS_HAN, traits_of
from foretype.text.folding import fold_lines
from foretype.text.keys import Key, as_one_word, is_unspaced, part_of, to_key, whole_word

MOST_WORDS = 12
"""Longer text is matched only as it is typed."""
FEWEST_LETTERS = 3
"""What must be left of the text when words are left out."""
SHORTEST_DIGIT_RUN = 6
"""Two numbers side by side are one code only from this length on: `1 2` is not 12."""

_MOST_FORMS = 96
_SHORTEST_SOUNDS = 4
"""Of a part of the text. Fewer letters stand for too many characters."""
_LONGEST_JOIN = 5
_LONGEST_RUN = 16
_NOTHING: Key = Key("", [])
_AND = {"&": "and ", "and": "& "}
_ELIDED = re.compile(r"(?<![^ -])(?:[dl]|qu|un|(?:a|da|de|ne|su)ll)'([^ -]{3,})")
_LETTERS_MEET_DIGITS = re.compile(r"(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)")


def readings_of(text: str, key: Key, lexicon: Lexicon, editorial: Editorial) -> list[Reading]:
    """One for the other forms of the words, and one that also has their synonyms."""
    forms = other_forms(text, key, lexicon)
    readings: list[Reading] = [Reading(key, forms, AS_TYPED, FORM, 1)] if forms else []
    if editorial.has_synonyms and (synonyms := editorial.synonyms(key)):
        for form in synonyms[:]:
            _add_all(synonyms, form.start, form.end, form.key, _inflected(form.key, lexicon))
        if len(key.letters) > len(key.text):
            _add_surroundings(synonyms, key)
        readings.append(Reading(key, forms + synonyms[:_MOST_FORMS], AS_TYPED, SYNONYM, 1))
    return readings


def other_forms(text: str, key: Key, lexicon: Lexicon) -> list[Form]:
    forms: list[Form] = []
    if len(key.letters) < 3 and not has_digit(key.text):
        return forms
    words: list[str] = key.text.split(" ")
    if is_too_costly(words):
        return forms
    start: int = 0
    letters: int = 0
    small: list[Form] = []
    for number in range(len(words)):
        word: str = words[number]
        end: int = min(start + len(word) + 1, len(key.text))
        is_whole = number + 1 < len(words)
        if is_whole and word in lexicon.small_words and is_small(key, start, word, lexicon):
            small.append(Form(start, end, _NOTHING))
            if word in _AND:
                forms.append(Form(start, end, Key(_AND[word], [])))
        elif word:
            letters += len(word)
            typed: Key = key if len(words) == 1 else part_of(key, start, start + len(word))
            if is_unspaced(typed.text):
                _add_pieces(forms, start, end, word, lexicon)
            else:
                _add_all(forms, start, end, typed, _stored_as(typed, is_whole, lexicon))
                _add_split(forms, start, end, word, is_whole)
                _add_joined(forms, start, key, words, number)
        start = end
    if "'" in text or "’" in text:
        _add_unelided(forms, text, key)
    if small and letters >= FEWEST_LETTERS:
        forms += small
    return forms if len(forms) <= _MOST_FORMS else forms[:_MOST_FORMS]


def is_too_costly(words: list[str]) -> bool:
    """A short word that is typed twice has every phrase with it read, and there are many."""
    for number in range(1, len(words) - 1):  # the word in hand may yet grow
        word: str = words[number]
        if len(word) <= 3 and word != "x" and word.isalpha() and words.index(word) < number:
            return True
    return len(words) > MOST_WORDS


def is_small(key: Key, start: int, word: str, lexicon: Lexicon) -> bool:
    """Whether a search means the same without the word. Its accents count: für is no fur."""
    accents = lexicon.small_words.get(word)
    return accents is not None and part_of(key, start, start + len(word)).accents in accents


def has_digit(word: str) -> bool:
    for each in word:  # noqa: SIM110  (a generator would not be compiled in line)
        if "0" <= each <= "9":
            return True
    return False


def sounded_out(key: Key, lexicon: Lexicon) -> list[Reading]:
    """Words, or all of the text, as pinyin or as Korean initials."""
    forms: list[Form] = []
    words: list[str] = key.text.rstrip(" ").split(" ")
    if key.accents or is_too_costly(key.text.split(" ")):
        return []
    start: int = 0
    for first in range(len(words)):
        end: int = start
        for last in range(first, len(words)):
            end = min(end + len(words[last]) + 1, len(key.text))
            sounds = Key("".join(words[first : last + 1]), [])
            is_all = first == 0 and last + 1 == len(words)
            if len(sounds.text) >= (2 if is_all else _SHORTEST_SOUNDS):
                table: Table = lexicon.sounds
                is_whole = key.text[end - 1] == " "
                stored = table.whole(sounds.letters) if is_whole else table.begun(sounds.letters)
                _add_all(forms, start, end, sounds, stored)
        start += len(words[first]) + 1
    return [Reading(key, forms[: 3 * MOST_FORMS], LAYOUT, FORM, 1)] if forms else []


def _stored_as(word: Key, is_whole: bool, lexicon: Lexicon) -> list[str]:
    if len(word.text) < 3:
        return []
    stored: list[str] = lexicon.forms.whole(word.letters)
    if lexicon.parts.rows:
        parts: Table = lexicon.parts
        stored += parts.whole(word.letters) if is_whole else parts.begun(word.letters)
    if is_whole or not stored:
        return stored
    return [each for each in stored if not each.startswith(word.text)]  # those match as typed


def _inflected(synonym: Key, lexicon: Lexicon) -> list[str]:
    head, space, last = synonym.text.rstrip(" ").rpartition(" ")
    return [head + space + each for each in lexicon.forms.whole(last.encode())] if last else []


def _add_surroundings(synonyms: list[Form], key: Key) -> None:
    """In text without spaces, what stands before and after a synonym is a word of its own."""
    text = key.text
    for start, end in sorted({(form.start, form.end) for form in synonyms}):
        first: int = text.rfind(" ", 0, start) + 1
        if first < start:
            synonyms.append(Form(first, start, part_of(key, first, start)))
        if end < len(text) and text[end - 1] != " ":
            past: int = text.find(" ", end) + 1 or len(text)
            synonyms.append(Form(end, past, word_at(key, end, past)))


def _add_all(forms: list[Form], start: int, end: int, typed: Key, stored: list[str]) -> None:
    for word in stored:
        forms.append(Form(start, end, with_accents_of(typed, whole_word(word), 0, len(typed.text))))


def _add_split(forms: list[Form], start: int, end: int, word: str, is_whole: bool) -> None:
    """64gb is 64 gb. But 3d does not begin `3 drawers`, and s2 is not in `men's 2 pack`."""
    if has_digit(word) and (len(word) > 2 or word[0].isdigit()):
        apart: str = _LETTERS_MEET_DIGITS.sub(" ", word)
        if len(apart) > len(word):
            is_short_unit = apart[-1].isalpha() and " " in apart[-3:]
            forms.append(Form(start, end, Key(apart + " " * (is_whole or is_short_unit), [])))


def _add_joined(forms: list[Form], start: int, key: Key, words: list[str], first: int) -> None:
    """Two words as one, and more of them where they make a code: `160 x 200`."""
    joined: str = words[first]
    end: int = start + len(joined) + 1
    joins_numbers = False
    for number in range(first + 1, min(len(words), first + _LONGEST_JOIN)):
        word: str = words[number]
        is_code = has_digit(joined) or has_digit(word)
        if not word or (not is_code and (number > first + 1 or len(word) < 2)):
            return
        joins_numbers |= joined[-1].isdigit() and word[0].isdigit() and word != "000"
        joined += word
        end = min(end + len(word) + 1, len(key.text))
        if not joins_numbers or len(joined) >= SHORTEST_DIGIT_RUN:
            # A letter or two in hand would find too much: `red so` is no `redsox`.
            is_whole = number + 1 < len(words) or (len(word) < 3 and not word[-1].isdigit())
            forms.append(Form(start, end, as_one_word(part_of(key, start, end), is_whole)))


def _add_unelided(forms: list[Form], text: str, key: Key) -> None:
    """The word after an elided article, which folding has joined to it: d'oliva."""
    for found in _ELIDED.finditer(fold_lines(text)):
        joined: str = to_key(found[0].replace("'", "")).text
        start: int = f" {key.text}".find(f" {joined}")
        if start >= 0:
            end: int = min(start + len(joined) + 1, len(key.text))
            forms.append(Form(start, end, part_of(key, start + found[0].index("'"), end)))


def _add_pieces(forms: list[Form], start: int, end: int, run: str, lexicon: Lexicon) -> None:
    """Text without spaces may be any words in a row, so it is cut in every way.

    Pieces of the shortest length up to just under twice that make up any longer word.
    """
    spellings: list[str] = [run]
    for table in lexicon.scripts:
        if (other := _converted(run, table)) not in spellings:
            spellings.append(other)
            forms.append(Form(start, end, Key(other, [])))
    size: int = len(run)
    for first in range(size if size <= _LONGEST_RUN else 0):
        is_han = (traits_of(ord(run[first])) & IS_HAN) != 0
        shortest: int = 2 if is_han else 3
        # The thing itself comes last, and may be one character: 壳 in 苹果壳.
        fewest: int = 1 if is_han and first == size - 1 else shortest
        if 0 < first < 2:
            continue
        for past in range(first + fewest, min(first + 2 * shortest, size + 1)):
            if past - first < size:
                for piece in {spelling[first:past]: None for spelling in spellings}:
                    form = Form(
                        start + first, end if past == size else start + past, Key(piece, [])
                    )
                    forms.append(form)


def _converted(run: str, table: Table) -> str:
    if not table.rows:
        return run
    letters: list[str] = []
    for place in range(len(run)):
        letter: str = run[place]
        found: list[str] = table.whole(letter.encode())
        letters.append(found[0] if found else letter)
    return "".join(letters)
