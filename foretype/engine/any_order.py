"""The phrase holds all the typed words in any order, the last one as a prefix.

The phrases of the rarest word are the candidates. Signatures rule most of them out, the phrases of
the other words rule out more while that is quicker than reading, and the rest are read.
"""

from typing import final

from foretype.engine.collector import Collector
from foretype.native import bit, prefetch
from foretype.ranking import ANY_ORDER
from foretype.snapshot.layout import SAMPLE_BYTES, SPACE
from foretype.snapshot.segment import Postings, Segment, signature_of
from foretype.text.characters import FIRST_IDEOGRAPHIC, PLACE_SHIFT
from foretype.text.keys import Key, is_unspaced

_FEW = 3
_RARE = 64  # looking for a rarer word costs more than it can save
_SMALL_BATCH = 256
_MARKS_PER_READ = 100  # reading one phrase takes as long as marking this many


@final
class Word:
    def __init__(self, key: Key, starts_anywhere: bool) -> None:
        self.key: Key = key
        """With the space after it, if the word has to end there."""
        self.starts_anywhere: bool = starts_anywhere
        self._postings: Postings | None = None

    def postings(self, segment: Segment) -> Postings:
        """Its entries. A few too many do no harm, as each candidate is read in the end."""
        if self._postings is None:
            letters = self.key.letters
            lo, hi = segment.find_roughly(letters, len(letters))
            if hi - lo > _RARE and (
                len(letters) > SAMPLE_BYTES or hi - lo == segment.entries.count
            ):
                lo, hi = segment.find_within(letters, len(letters), 0, lo, hi)
            self._postings = Postings(segment, lo, hi)
            self._postings.narrow_to(self.key)
        return self._postings

    def signature(self) -> int:
        """The bits that a phrase has if it has a word that starts so."""
        letters = self.key.letters
        if len(letters) < 2 or letters[1] == SPACE:
            return bit(letters[0] & 31)
        return signature_of(letters[0], letters[1])


def match_any_order(segment: Segment, key: Key, best: Collector) -> None:
    if not (0 < key.text.find(" ") < len(key.text) - 1 and best.begin(segment, ANY_ORDER)):
        return
    words: list[Word] = _words_of(key)
    signature: int = 0
    rarest: Word = words[0]
    for word in words:
        signature |= word.signature()
        fewest = rarest.postings(segment).size()
        if fewest > _RARE and word.postings(segment).size() < fewest:
            rarest = word

    postings = rarest.postings(segment)
    batch: int = _SMALL_BATCH
    while postings.size():
        bound = best.bound
        count = _gather(segment, postings, signature, batch, best)
        for word in words:
            if word is not rarest and count > _FEW:
                count = _keep_marked(word.postings(segment), count, best)
        _read(segment, words, count, best)
        # Where matches abound, a few fill the list, and it then rules out most of the others.
        batch = _SMALL_BATCH if best.bound < bound else len(best.candidates)
    best.end(segment, ANY_ORDER)


def _words_of(key: Key) -> list[Word]:
    """Each word once, however often it was typed."""
    words: list[Word] = []
    seen: set[object] = set()
    texts: list[str] = key.text.split(" ")
    start: int = 0
    accent: int
    for number in range(len(texts)):
        text: str = texts[number]
        if not text:
            break
        end: int = start + len(text.encode())
        accents = []
        for accent in key.accents:
            if start < (accent >> PLACE_SHIFT) <= end:
                accents.append(accent - (start << PLACE_SHIFT))
        anywhere = end - start > len(text) and is_unspaced(text) is not None
        # Where a script has no spaces, a word may start and end anywhere. But one Thai letter is
        # no word, and what starts with it is spread over the shards.
        is_lone_letter = len(text) == 1 and ord(text[0]) < FIRST_IDEOGRAPHIC
        is_last = end + 1 >= len(key.letters)
        if end < len(key.letters) and (not anywhere or is_last or is_lone_letter):
            text += " "
        if (identity := (text, *accents) if accents else text) not in seen:
            seen.add(identity)
            words.append(Word(Key(text, accents), anywhere))
        start = end + 1
    return words


def _gather(
    segment: Segment, postings: Postings, signature: int, batch: int, best: Collector
) -> int:
    """Lists the next phrases that could get into the list, and counts them."""
    position = bit(segment.later_shift) - 1
    count: int = 0
    while count < batch:
        if (entry := postings.next_below(0, position, best.bound, best.visible)) < 0:
            break
        phrase = (entry >> segment.offset_bits) & segment.phrase_mask
        prefetch(segment.signatures[phrase])
        best.candidates[count] = phrase
        count += 1
    kept: int = 0
    for index in range(count):
        phrase = best.candidates[index]
        best.candidates[kept] = phrase
        kept += (segment.signatures[phrase] & signature) == signature
    return kept


def _keep_marked(postings: Postings, count: int, best: Collector) -> int:
    """Keeps the candidates that are among the postings, unless reading them all is quicker."""
    size = postings.size()
    if size > count * _MARKS_PER_READ:
        return count
    # Phrases share marks, so that these stay in the processor's cache. Few of them get set.
    mask: int = 0
    while mask < 2 * size and mask < len(best.marks) - 1:
        mask += mask + 1
    for index in range(count):
        best.marks[(best.candidates[index] >> 3) & mask] = 0
    for step in range(size):
        phrase = postings.phrase_at(step)
        best.marks[(phrase >> 3) & mask] |= bit(phrase & 7)
    kept: int = 0
    for index in range(count):
        phrase = best.candidates[index]
        best.candidates[kept] = phrase
        kept += (best.marks[(phrase >> 3) & mask] >> (phrase & 7)) & 1
    return kept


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
        if not segment.has_word(phrase, word.key, word.starts_anywhere):
            # The word that this phrase lacks is the likeliest to be missing from the next.
            words[number], words[0] = words[0], word
            return False
    return True
