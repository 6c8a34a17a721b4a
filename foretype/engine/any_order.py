"""The phrase holds all the typed words in any order, the last one as a prefix.

Each typed word needs a word of its own. The phrases of the rarest word are the candidates.
Signatures rule most of them out, the phrases of the other words rule out more while that is quicker
than reading, and the rest are read.
"""

from typing import final

from foretype.engine.collector import Collector
from foretype.native import bit, next_byte, prefetch
from foretype.ranking import ANY_ORDER
from foretype.snapshot.layout import LINE_BREAK, SAMPLE_BYTES, SPACE, EntryRange
from foretype.snapshot.segment import Postings, Segment, signature_of
from foretype.text.characters import FIRST_IDEOGRAPHIC
from foretype.text.keys import Key, is_unspaced, part_of

FEW = 3
RARE = 64  # looking for a rarer word costs more than it can save
SMALL_BATCH = 256
_FEW_HEAVY = 256
_MANY = 1024
_LONGEST = 1280  # only ligatures of whole sentences fold to more
_MARKS_PER_READ = 100  # reading one phrase takes as long as marking this many


@final
class Word:
    def __init__(self, key: Key) -> None:
        self.key: Key = key
        """With the space after it, if the word has to end there."""
        self.starts_anywhere: bool = starts_anywhere(key)
        self.times: int = 1
        """How many words of a phrase must start so."""
        self._postings: Postings | None = None

    def postings(self, segment: Segment) -> Postings:
        """Its entries. A few too many do no harm, as each candidate is read in the end."""
        if self._postings is None:
            lo, hi = find_about(segment, self.key.letters)
            self._postings = Postings(segment, lo, hi)
            self._postings.narrow_to(self.key)
        return self._postings


def find_about(segment: Segment, letters: bytes) -> EntryRange:
    """The entries that start so, and perhaps a few more."""
    lo, hi = segment.find_roughly(letters, len(letters))
    if hi - lo > RARE and (len(letters) > SAMPLE_BYTES or hi - lo == segment.entries.count):
        return segment.find_within(letters, len(letters), 0, lo, hi)
    return lo, hi


def match_any_order(segment: Segment, key: Key, best: Collector) -> None:
    if not (0 < key.text.find(" ") < len(key.text) - 1 and best.begin(segment, ANY_ORDER)):
        return
    if len(key.text) > _LONGEST:
        return
    words: list[Word] = _words_of(key)
    signature: int = 0
    for word in words:
        signature |= signature_for(word.key)
    if best.bound <= _FEW_HEAVY:
        _read(segment, words, _heaviest_with(segment, signature, best), best)
    else:
        _intersect(segment, words, signature, best)
    best.end(segment, ANY_ORDER)


def _heaviest_with(segment: Segment, signature: int, best: Collector) -> int:
    """Lists the phrases under the bound that may have all the words, with no search at all."""
    count: int = 0
    for phrase in range(best.bound):
        is_likely = (segment.signatures[phrase] & signature) == signature
        if is_likely and segment.shows(best.visible, phrase):
            best.candidates[count] = phrase
            count += 1
    return count


def _hot_candidates(segment: Segment, word: Word, signature: int, best: Collector) -> int:
    """Lists a common word's phrases under the bound, or gives -1 if too few were ranked ahead."""
    lo, hi = segment.find(word.key.letters)
    count: int = 0
    for later in range(2):
        first, past = segment.find_hot(lo, hi, later == 1)
        if first == past or segment.phrase_of(segment.hot_entries.at(past - 1)) < best.bound:
            return -1
        while (phrase := segment.phrase_of(segment.hot_entries.at(first))) < best.bound:
            is_likely = (segment.signatures[phrase] & signature) == signature
            if is_likely and segment.shows(best.visible, phrase):
                if count == len(best.candidates):
                    return -1
                best.candidates[count] = phrase
                count += 1
            first += 1
    return count


def _intersect(segment: Segment, words: list[Word], signature: int, best: Collector) -> None:
    rarest: Word = words[0]
    for word in words:
        fewest = rarest.postings(segment).size()
        if fewest > RARE and word.postings(segment).size() < fewest:
            rarest = word

    postings = rarest.postings(segment)
    if postings.size() > _MANY and best.bound < segment.phrases:
        count = _hot_candidates(segment, rarest, signature, best)
        if 0 <= count <= postings.size() // _MARKS_PER_READ:
            _read(segment, words, count, best)
            return
    batch: int = SMALL_BATCH
    while postings.size():
        bound = best.bound
        count = gather(segment, postings, signature, batch, best)
        for word in words:
            if word.times > 1 and count > FEW:
                count = _keep_repeating(segment, word, count, best)
        for word in words:
            if word is not rarest and count > FEW:
                count = keep_marked([word.postings(segment)], count, best)
        _read(segment, words, count, best)
        # Where matches abound, a few fill the list, and it then rules out most of the others.
        batch = SMALL_BATCH if best.bound < bound else len(best.candidates)


def _words_of(key: Key) -> list[Word]:
    """Each word once, however often it was typed."""
    words: list[Word] = []
    typed: list[str] = []
    start: int = 0
    while start < len(key.text):
        end: int = key.text.find(" ", start) + 1 or len(key.text)
        word = Word(word_at(key, start, end))
        for text in typed:
            word.times += text.startswith(word.key.text)
        typed.append(word.key.text)
        if word.times > 1:
            words = [each for each in words if not _is_same(each.key, word.key)]
        words.append(word)
        start = end
    return words


def _is_same(one: Key, other: Key) -> bool:
    return one.text == other.text and one.accents == other.accents


def word_at(key: Key, start: int, end: int) -> Key:
    """The typed word between those characters, with its space if the word has to end there."""
    word = part_of(key, start, end)
    if end < len(key.text) and starts_anywhere(word):
        # Where a script has no spaces, a word may start and end anywhere. But one Thai letter is
        # no word, and what starts with it is spread over the shards.
        is_lone_letter = end - start == 2 and ord(word.text[0]) < FIRST_IDEOGRAPHIC
        if not is_lone_letter:
            return Key(word.text[:-1], word.accents)
    return word


def starts_anywhere(word: Key) -> bool:
    return len(word.letters) > len(word.text) and is_unspaced(word.text) is not None


def signature_for(word: Key) -> int:
    """The bits that a phrase has if it has a word that starts so."""
    letters = word.letters
    if len(letters) < 2 or letters[1] == SPACE:
        return bit(letters[0] & 31)
    return signature_of(letters[0], letters[1])


def gather(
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


def keep_marked(lists: list[Postings], count: int, best: Collector) -> int:
    """Keeps the candidates that are in any of the lists, unless reading them all is quicker."""
    size: int = 0
    for postings in lists:
        if not postings.is_common() or postings.bitmap(False) is None:
            size += postings.size()
    if size > count * _MARKS_PER_READ:
        return count
    # Phrases share marks, so that these stay in the processor's cache. Few of them get set.
    mask: int = 0
    while mask < 2 * (size + 8 * count) and mask < len(best.marks) - 1:
        mask += mask + 1
    for index in range(count):
        best.marks[(best.candidates[index] >> 3) & mask] = 0
    for postings in lists:
        bits: bytes | None = postings.bitmap(True) if postings.is_common() else None
        if bits is None:
            postings.mark(best.marks, mask)
            continue
        for index in range(count):
            phrase = best.candidates[index]
            best.marks[(phrase >> 3) & mask] |= bits[phrase >> 3]
    kept: int = 0
    for index in range(count):
        phrase = best.candidates[index]
        best.candidates[kept] = phrase
        kept += (best.marks[(phrase >> 3) & mask] >> (phrase & 7)) & 1
    return kept


def _keep_repeating(segment: Segment, word: Word, count: int, best: Collector) -> int:
    """Keeps the candidates that have as many entries for the word as it was typed."""
    lo, hi = find_about(segment, word.key.letters)
    if hi - lo > count * _MARKS_PER_READ:
        return count
    mask: int = len(best.marks) - 1
    for index in range(count):
        best.marks[best.candidates[index] & mask] = 0
    Postings(segment, lo, hi).tally(best.marks, mask)
    kept: int = 0
    for index in range(count):
        phrase = best.candidates[index]
        best.candidates[kept] = phrase
        kept += best.marks[phrase & mask] >= min(word.times, 255)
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
        if not segment.has_word(phrase, word.key, word.starts_anywhere) or (
            word.times > 1 and times_in(segment, phrase, word.key) < word.times
        ):
            # The word that this phrase lacks is the likeliest to be missing from the next.
            words[number], words[0] = words[0], word
            return False
    return True


def times_in(segment: Segment, phrase: int, word: Key) -> int:
    """How many words of a phrase start so, whatever their accents.

    Its keys mostly spell the same words, so the one that has most counts. Keywords add to that.
    """
    start, end = segment.starts.at(phrase), segment.starts.at(phrase + 1)
    if segment.records[end - 1] != LINE_BREAK:  # the shown text is no key
        end = segment.text_start(phrase)
    anywhere, letters = starts_anywhere(word), word.letters
    most: int = 0
    in_keywords: int = 0
    while start < end:
        line_end = next_byte(segment.records, LINE_BREAK, start, end)
        times: int = 0
        before: int = SPACE
        for place in range(start, line_end):
            byte = segment.key_byte(place)
            if byte == letters[0] and (anywhere or before <= SPACE):
                times += segment.compare(place, letters, 1, len(letters)) == 0
            before = byte
        if segment.records[start] == SPACE:
            in_keywords += times
        else:
            most = max(most, times)
        start = line_end + 1
    return most + in_keywords
