"""Readings for text that finds nothing: with its unknown words corrected, or less a word.

The shards say how common each word is, and which words are near it. So this needs no list of the
version's words, and knows the rarest as well as the commonest.
"""

from typing import final

from rapidfuzz.distance import OSA

from foretype.engine.corrections import (
    MOST_NEAR_WORDS,
    UNLIKELY,
    allowed_edits,
    allowed_word_edits,
    with_accents_of,
)
from foretype.engine.forms import Form, Reading
from foretype.ranking import FORM, PARTIAL, TYPO
from foretype.search.readings import FEWEST_LETTERS, has_digit, is_small, is_too_costly
from foretype.search.request import Hit
from foretype.snapshot.lexicon import Lexicon
from foretype.text.keys import Key, is_unspaced
from foretype.text.routing import has_route

SHORTEST_SOUNDED = 5
_MOST_SOUND_ALIKES = 2
_MOST_UNKNOWN = 2
_MOST_LEFT_OUT = 4
_TIERS_EACH = 2
_MOST_CANDIDATES = 3_000
"""For all readings that leave a word out. Several very common words are costly, and say little."""


@final
class TypedWord:
    def __init__(self, text: str, start: int) -> None:
        self.text: str = text
        """With its space, unless it is still in hand."""
        self.letters: str = text.rstrip(" ")
        self.start: int = start
        self.end: int = start + len(text)
        self.count: float = 0
        """How often the phrases have it, hidden ones included."""
        self.is_unknown: bool = False
        self.near: list[Hit] = []
        """Its corrections, each with its likelihood as the score."""


@final
class TypedWords:
    def __init__(self, key: Key, readings: list[Reading], lexicon: Lexicon) -> None:
        self._key: Key = key
        self._lexicon: Lexicon = lexicon
        self._forms: list[Form] = readings[-1].others if readings else []
        self.words: list[TypedWord] = []
        """All but the small words. Those of a very long text are not looked at."""
        start: int = 0
        end: int = 0 if is_too_costly(key.text.split(" ")) else len(key.text)
        while start < end:
            word = TypedWord(key.text[start : key.text.find(" ", start) + 1 or None], start)
            if word.text == word.letters or not is_small(key, start, word.letters, lexicon):
                self.words.append(word)
            start = word.end

    def to_count(self) -> list[TypedWord]:
        """A number is neither corrected nor left out, and no one shard can count a lone letter."""
        return [each for each in self.words if has_route(each.text) and not has_digit(each.text)]

    def take_count(self, word: TypedWord, count: float) -> None:
        word.count, word.is_unknown = count, not count
        for form in self._forms:
            if form.start == word.start and form.end == word.end:
                word.is_unknown = False

    def to_correct(self, edits: int) -> list[TypedWord]:
        """The unknown words that may have so many edits."""
        unknown: list[TypedWord] = self.unknown()
        if len(unknown) > _MOST_UNKNOWN or (edits > 1 and len(unknown) > 1):
            return []
        in_company = len(self.words) > 1
        # A lone word has had the edits that a text of its length is allowed.
        text = self._key.text
        if " " not in text[:-1] and edits <= allowed_edits(len(text), text):
            return []
        return [
            word
            for word in unknown
            if edits <= allowed_word_edits(word.letters, in_company)
            and not is_unspaced(word.letters)
        ]

    def corrected(self) -> list[Reading]:
        """One reading with the likeliest correction of each word, and a weaker one with more."""
        likeliest: list[Form] = []
        others: list[Form] = []
        for word in self.words:
            near: list[Hit] = sorted(word.near, key=_likeliest_first)
            for hit in near[:MOST_NEAR_WORDS]:
                key = with_accents_of(self._key, hit.text, word.start, word.end)
                (likeliest if hit is near[0] else others).append(Form(word.start, word.end, key))
        readings: list[Reading] = []
        if likeliest:
            readings.append(Reading(self._key, self._forms + likeliest, TYPO, FORM, 1))
        if others:
            forms = self._forms + likeliest + others
            readings.append(Reading(self._key, forms, TYPO, FORM, UNLIKELY))
        return readings

    def shortened(self) -> list[Reading]:
        """Each leaves out one word, and has a tier of its own: that which matters least first."""
        unknown: list[TypedWord] = self.unknown()
        if len(unknown) > 1 or len(self.words) < 2:
            return []
        # A common word tells least. But that which names the thing is kept for longest.
        head: TypedWord = self.words[0 if self._lexicon.head_first else -1]
        others = sorted([word for word in self.words if word is not head], key=_commonest_first)
        readings: list[Reading] = []
        room: float = _MOST_CANDIDATES
        for word in unknown or [*others[: _MOST_LEFT_OUT - 1], head]:
            counts = [each.count for each in self.words if each is not word and each.count]
            candidates: float = min(counts) if counts and len(self.words) > 2 else 0
            if candidates <= room and self._can_go(word):
                room -= candidates
                forms = [*self._forms, Form(word.start, word.end, Key("", []))]
                tier = PARTIAL + _TIERS_EACH * len(readings)
                readings.append(Reading(self._key, forms, tier, FORM, 1))
        return readings

    def unknown(self) -> list[TypedWord]:
        return [word for word in self.words if word.is_unknown]

    def _can_go(self, word: TypedWord) -> bool:
        """A word that was typed twice was meant twice: bora bora."""
        left: list[str] = [each.letters for each in self.words if each is not word]
        is_enough = len("".join(left).encode()) >= FEWEST_LETTERS
        return is_enough and word.letters not in left and not has_digit(word.text)


def sound_key(word: str) -> str:
    """What spellings share that differ in vowels, doubled letters or like consonants.

    Its first space keeps it apart from the other rows of a lexicon's `sounds`.
    """
    key: str = " "
    for letter in word:
        if letter in "ckqz":
            letter = "s"
        elif letter in "aeiouy":
            letter = "a"
        if len(key) == 1 or (letter not in "ah" and letter != key[-1]):
            key += letter
    return key


def sound_alikes(typed: str, lexicon: Lexicon) -> list[str]:
    """The commonest words that sound like a lone word, and are two edits from it."""
    word: str = typed.rstrip(" ")
    found: list[str] = []
    if len(word) >= SHORTEST_SOUNDED and word.isalpha() and word.isascii():
        for each in lexicon.sounds.whole(sound_key(word).encode()):
            if len(found) < _MOST_SOUND_ALIKES and OSA.distance(word, each) == 2:
                found.append(each + typed[len(word) :])
    return found


def _likeliest_first(hit: Hit) -> tuple[float, str]:
    return -hit.score, hit.text


def _commonest_first(word: TypedWord) -> float:
    return -word.count
