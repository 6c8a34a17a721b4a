# cython: wraparound=False
"""The phrase holds all the typed words in any order, the last one as a prefix.

Each typed word needs a word of its own.
"""

from foretype.engine.candidates import NO_MORE, Candidates, Word, rarest_of, signature_for
from foretype.engine.collector import Collector
from foretype.ranking import ANY_ORDER
from foretype.snapshot.segment import Segment
from foretype.text.characters import FIRST_IDEOGRAPHIC
from foretype.text.keys import LONGEST_KEY, Key, has_space_within, is_unspaced, part_of

_FEW_HEAVY = 256


def match_any_order(segment: Segment, key: Key, best: Collector) -> None:
    if not has_space_within(key) or len(key.text) > LONGEST_KEY:
        return
    if not best.begin(segment, ANY_ORDER):
        return
    words: list[Word] = _words_of(key)
    needs: list[list[Word]] = [[word] for word in words]
    if best.bound <= _FEW_HEAVY:
        _read(segment, words, _heaviest_with(segment, signature_for(needs), best), best)
    else:
        candidates = Candidates(segment, rarest_of(segment, needs)[0], needs, False)
        while (count := candidates.next_batch(best)) != NO_MORE:
            _read(segment, words, count, best)
    best.end(segment, ANY_ORDER)


def _heaviest_with(segment: Segment, signature: int, best: Collector) -> int:
    """Lists the phrases under the bound that may have all the words, with no search at all."""
    for phrase in range(best.bound):
        best.candidates[phrase] = phrase
    return segment.keep_likely(best.candidates, best.bound, signature, best.visible)


def _words_of(key: Key) -> list[Word]:
    """Each word once, however often it was typed."""
    words: list[Word] = []
    typed: list[int] = []
    """How often each has been."""
    start: int = 0
    while start < len(key.text):
        end: int = key.text.find(" ", start) + 1 or len(key.text)
        new = word_at(key, start, end)
        times: int = 1
        same: int = len(words)
        for number in range(len(words)):
            known = words[number].key
            if known.letters.startswith(new.letters):
                often: int = typed[number]
                times += often
                if known.text == new.text and known.accents == new.accents:
                    same = number
        if same == len(words):
            words.append(Word(new))
            typed.append(0)
        words[same].times = times
        typed[same] += 1
        start = end
    return words


def word_at(key: Key, start: int, end: int) -> Key:
    """The typed word between those characters, with its space if the word has to end there."""
    word = part_of(key, start, end)
    if end < len(key.text) and is_unspaced(word.text):
        # Where a script has no spaces, a word may start and end anywhere. But one Thai letter is
        # no word, and what starts with it is spread over the shards.
        is_lone_letter = end - start == 2 and ord(word.text[0]) < FIRST_IDEOGRAPHIC
        if not is_lone_letter:
            return Key(word.text[: len(word.text) - 1], word.accents)
    return word


def _read(segment: Segment, words: list[Word], count: int, best: Collector) -> None:
    for index in range(count):
        segment.fetch(best.candidates[index])
    rejected: int = -1
    for index in range(count):
        phrase = best.candidates[index]
        if phrase != rejected and phrase < best.bound:
            if _has_all(segment, phrase, words):
                best.add(phrase)
            rejected = phrase


def _has_all(segment: Segment, phrase: int, words: list[Word]) -> bool:
    for number in range(len(words)):
        word: Word = words[number]
        if (
            word.times > 1 and segment.count_word(phrase, word.key, word.anywhere) < word.times
        ) or not segment.has_word(phrase, word.key, word.anywhere):
            # The word that this phrase lacks is the likeliest to be missing from the next.
            words[number], words[0] = words[0], word
            return False
    return True
