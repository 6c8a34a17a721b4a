"""What the runs of words that the build has counted say about typed words: which of them it knows,
and how the last one may go on.

The last few typed words are looked up among the runs, the longest tail first. A tail that many
searches share is trusted, and leaves little say to shorter ones.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, final

from foretype.engine.collector import Collector, Match, borrow_collector
from foretype.engine.corrections import corrections, likelihood
from foretype.engine.prefix import match_way
from foretype.ranking import AS_TYPED, START
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.segment import Segment
from foretype.snapshot.shard import Shard
from foretype.text.folding import is_plain
from foretype.text.keys import Key, keys_of

LONGEST_RUN = 4
SHORTEST_CORRECTED = 5
LEAST_GUESS = 0.02
"""A guess with a smaller share is mostly nonsense."""

_LONG_WORD = 8
_DOUBT: float = 1.0
"""A tail with this many searches has half of the say."""


@final
class Candidate:
    """The typed words before a tail, and a run that starts with that tail."""

    def __init__(self, head: str, run: int, run_text: str, tail: int, has_context: bool) -> None:
        self.head: str = head
        """It ends in a space, or is empty if the run began with all of the typed words."""
        self.run: int = run
        self.run_text: str = run_text
        self.tail: int = tail
        """How many typed words the run began with."""
        self.has_context: bool = has_context
        """Whether that was all of them, or a finished word that says more than `of` does."""
        self.share: float = 0
        """The chance that it is meant."""
        self.is_backed: bool = False
        """Whether it is known to find a product, or to pass the filters."""

    def is_guess(self) -> bool:
        """Whether nothing says that its last word goes with those before."""
        return not (self.has_context or self.is_backed)


@final
class Runs:
    def __init__(self, shard: Shard, hidden: Bits, fields: Mapping[str, Any]) -> None:
        self.shard: Shard = shard
        self._segment: Segment = shard.segment
        self._visible: bytes = (~hidden).tobytes() if hidden.any() else b""
        self._small_words: set[str] = {*fields["small_words"]}
        self._real_words: set[str] = {*fields["real_words"]}
        """Those of dictionaries that are an edit from a common word of the runs."""

    def unknown_among(self, words: list[str]) -> list[int]:
        """The places of the finished words that no run has, in the singular or the plural."""
        unknown: list[int] = []
        for place in range(len(words) - 1):
            word: str = words[place]
            if not (self._has(word) or self._has(word[:-1] if word[-1] == "s" else word + "s")):
                unknown.append(place)
        return unknown

    def is_real(self, word: str) -> bool:
        """Whether an unknown word only looks like a slip, as `ankle` does beside `angle`."""
        return word in self._real_words

    def corrected(self, word: str) -> str:
        """The commonest word of which it may be a slip, or nothing."""
        if len(word) < SHORTEST_CORRECTED or not word.isalpha():
            return ""
        best = borrow_collector()
        best.start(1)
        for key in corrections(self.shard, key_of(word + " "), 1):
            if key.text.find(" ") == len(key.text) - 1 and _is_slip(word, key.text[:-1]):
                self._collect(key, best)
        run: str = self._segment.text(best.matches[0].phrase) if best.count else ""
        best.give_back()
        return run.partition(" ")[0]

    def candidates(self, words: list[str], unknown: list[int], room: int) -> dict[str, Candidate]:
        """By what each puts in the place of the word in hand: one word, if any is `unknown`."""
        candidates: dict[str, Candidate] = {}
        if unknown and not words[-1]:
            return candidates
        say: float = 1
        least: float = LEAST_GUESS
        finished: set[str] = {*words[:-1]}
        known: int = len(words) - (unknown[-1] + 1 if unknown else 0)
        most_words: int = 1 if unknown else LONGEST_RUN - 1
        best = borrow_collector()
        tail: int
        for tail in range(min(known, LONGEST_RUN), 0 if words[-1] else 1, -1):
            if say < least and len(candidates) >= room:
                break
            best.start(room + 2)
            self._collect(key_of(" ".join(words[-tail:])), best)
            if not best.count:
                continue
            matches: list[Match] = best.matches
            total: float = _DOUBT
            for place in range(best.count):
                total += matches[place].score
                self._segment.fetch(matches[place].phrase)
            head: str = " ".join([*words[:-tail], ""])
            has_context = not (head and self._small_words.issuperset(words[-tail:-1]))
            for place in range(best.count):
                share: float = say * matches[place].score / total
                if share < least and candidates and not has_context:
                    break
                run: str = self._segment.text(matches[place].phrase)
                ending: str = run if tail == 1 else run.split(" ", tail - 1)[-1]
                if head and not _goes_on(ending, finished, most_words):
                    continue
                candidate: Candidate | None = candidates.get(ending)
                if candidate is None:
                    candidate = Candidate(head, matches[place].phrase, run, tail, has_context)
                    candidates[ending] = candidate
                candidate.share += share
            say *= _DOUBT / total
        best.give_back()
        return candidates

    def spelled(self, word: str) -> int:
        """The run that is just this word, or -1."""
        for run in self.shard.with_key(key_of(word).letters):
            if self._segment.text(run) == word and self._segment.shows(self._visible, run):
                return run
        return -1

    def _has(self, word: str) -> bool:
        return self._segment.count(key_of(word + " ").letters) > 0

    def _collect(self, key: Key, best: Collector) -> None:
        if key.text.strip():
            lo, hi = self._segment.find(key.letters)
            if lo < hi:
                best.visible = self._visible
                best.aim(AS_TYPED, "", 1)
                match_way(self._segment, key, lo, hi, START, best)


def key_of(text: str) -> Key:
    """The key of text in lower case. Unlike typed text, it may be a single letter."""
    if is_plain(text):
        return Key(text, [])
    key: Key = _first_key(text)
    return Key(key.text + " ", key.accents) if text.endswith(" ") else key


@lru_cache(4096)
def _first_key(text: str) -> Key:
    """Each keystroke brings the same finished words again."""
    return keys_of(text)[0]


def _goes_on(ending: str, finished: set[str], most_words: int) -> bool:
    """Whether it is short enough to follow the finished words, and repeats none of them."""
    if " " not in ending:
        return ending not in finished
    words: list[str] = ending.split(" ")
    return len(words) <= most_words and finished.isdisjoint(words)


def _is_slip(typed: str, word: str) -> bool:
    """Whether fingers made the one edit between them, which may else part two names.

    Another first letter does so in dennis and tennis, and another last one in america and american.
    """
    if word.startswith(typed[:-1]) or likelihood(typed, word) < 1:
        return False
    return typed[0] == word[0] or len(typed) >= _LONG_WORD or sorted(typed) == sorted(word)
