"""Group 3: the phrase holds all the typed words in any order, the last one as a prefix.

The phrases of the rarest word are the candidates. Signatures rule most of them out, the phrases of
the other words rule out more while that is quicker than reading, and the rest are read.
"""

from typing import NamedTuple

from foretype.engine.best import Wanted, add, phrases_beating, score_of
from foretype.engine.runs import Run, entry_in, next_below, run_carrying, size_of
from foretype.engine.signatures import signature_of
from foretype.engine.spans import span_around, span_within
from foretype.engine.tables import Tables, is_visible, number_at, phrase_of, position_mask
from foretype.engine.tiers import ANY_ORDER
from foretype.engine.views import Bytes, Int64s, prefetch, unsigned
from foretype.engine.words import Word, holds_every_word, word_at
from foretype.snapshot.layout import SAMPLE_BYTES

_FEW = 3
_RARE = 64  # looking for a rarer word costs more than it can save
_SMALL_BATCH = 256
_MARKS_PER_READ = 100  # reading one phrase takes as long as marking this many


class Room(NamedTuple):
    candidates: Int64s
    marks: Bytes


def match_any_order(shard: Tables, wanted: Wanted, room: Room, best: Int64s) -> None:
    if score_of(wanted, ANY_ORDER, 0) >= best[-1]:
        return
    word = word_at(wanted, 0)
    if word.next_start == len(wanted.letters):
        return
    signature, rarest, run = 0, 0, _run_of(shard, word)
    while len(word.letters):
        signature |= signature_of(word.letters)
        if word.start and size_of(run) > _RARE:
            other = _run_of(shard, word)
            if size_of(other) < size_of(run):
                rarest, run = word.start, other
        word = word_at(wanted, word.next_start)

    batch = _SMALL_BATCH
    while size_of(run) > 0:
        worst = best[-1]
        count, run = _gather(shard, wanted, run, worst, room.candidates[:batch])
        count = _keep_by_signature(shard, signature, room.candidates[:count])
        word = word_at(wanted, 0)
        while len(word.letters) and count > _FEW:
            if word.start != rarest:
                count = _keep_by_marks(shard, word, room.candidates[:count], room.marks)
            word = word_at(wanted, word.next_start)
        _read(shard, wanted, room.candidates[:count], best)
        # Where matches abound, a few fill the list, and it then rules out most of the run.
        batch = _SMALL_BATCH if best[-1] < worst else len(room.candidates)


def _run_of(shard: Tables, word: Word) -> Run:
    """A few entries too many do no harm, as each candidate is read in the end."""
    lo, hi = span_around(shard, word.letters)
    if len(word.letters) > SAMPLE_BYTES and hi - lo > _RARE:
        lo, hi = span_within(shard, word.letters, 0, lo, hi)
    return run_carrying(shard, lo, hi, word.accents, word.start)


def _gather(
    shard: Tables, wanted: Wanted, run: Run, worst: int, candidates: Int64s
) -> tuple[int, Run]:
    """Lists phrases that would beat the worst match. Returns their count and the run's rest."""
    bound = min(phrases_beating(wanted, ANY_ORDER, worst), 1 << shard.phrase_bits)
    count, index = 0, run.first
    while index < run.past and count < len(candidates):
        phrase = phrase_of(shard, entry_in(shard, run, index))
        if phrase >= bound:
            index = next_below(shard, run, index, position_mask(shard), bound << shard.offset_bits)
            continue
        index += 1
        if is_visible(wanted.visible, phrase):
            prefetch(shard.signatures, phrase)
            candidates[count] = phrase
            count += 1
    return count, Run(index, run.past, run.is_listed)


def _keep_by_signature(shard: Tables, signature: int, candidates: Int64s) -> int:
    """Moves the candidates that pass to the front, and counts them."""
    count = 0
    for phrase in candidates:
        if shard.signatures[phrase] & signature == signature:
            candidates[count] = phrase
            count += 1
    return count


def _keep_by_marks(shard: Tables, word: Word, candidates: Int64s, marks: Bytes) -> int:
    """The same for those that the word's run marks, unless reading them all is quicker."""
    run = _run_of(shard, word)
    if size_of(run) > len(candidates) * _MARKS_PER_READ:
        return len(candidates)
    # Phrases share marks, so that these stay in the processor's cache. Few of them get set.
    mask, count = 0, 0
    while mask < min(2 * size_of(run), len(marks) - 1):
        mask += mask + 1
    for phrase in candidates:
        marks[phrase >> 3 & mask] = 0
    for index in range(run.first, run.past):
        phrase = phrase_of(shard, entry_in(shard, run, index))
        marks[unsigned(phrase >> 3 & mask)] |= 1 << (phrase & 7)
    for phrase in candidates:
        if marks[phrase >> 3 & mask] >> (phrase & 7) & 1:
            candidates[count] = phrase
            count += 1
    return count


def _read(shard: Tables, wanted: Wanted, candidates: Int64s, best: Int64s) -> None:
    for phrase in candidates:
        prefetch(shard.records, number_at(shard.starts, phrase))
    for phrase in candidates:
        score = score_of(wanted, ANY_ORDER, phrase)
        if score < best[-1] and holds_every_word(shard, phrase, wanted):
            add(best, score)
