"""Finishes the typed words from the runs of words that the build has counted.

The last few typed words are looked up among the runs, the longest tail first. A tail that many
searches share is trusted, and leaves little say to shorter ones.
"""

from functools import lru_cache
from typing import final
from unicodedata import normalize

from foretype.engine.collector import Collector, Match, borrow_collector
from foretype.engine.corrections import corrections
from foretype.engine.highlights import highlights
from foretype.engine.prefix import match_way
from foretype.overlay import CatalogChanges
from foretype.ranking import (
    AS_TYPED,
    BURIED,
    COMPLETION,
    FORM,
    LATER_WORD,
    OTHER_ACCENTS,
    PENDING,
    START,
    TYPO,
)
from foretype.search.hiding import Hiding
from foretype.search.layers import Layers
from foretype.search.request import Hit, ShardQuery
from foretype.search.searcher import interleaved
from foretype.search.vetting import Refusals, Vetting
from foretype.snapshot.reader import Snapshot
from foretype.snapshot.segment import Segment
from foretype.snapshot.shard import Details, Shard
from foretype.text.folding import is_plain
from foretype.text.keys import Key, keys_of
from foretype.text.spelling import identity_of

INDEX = "completions"
LONGEST_RUN = 4
INNER_KIND = "phrase"
"""The kind of a run that only follows other words, as the second half of a Vietnamese word does."""

_NO_CHANGES = CatalogChanges()
"""Vetting looks for recalled names, in the whole of a completion."""
_MOST_WORDS = 12
_SHORTEST_CORRECTED = 5
_SURE_LETTERS = 4
_LEAST_GUESS = 0.02
"""A guess with a smaller share is mostly nonsense."""
_ENOUGH_HITS = 2
_DOUBT = 1.0
"""A tail with this many searches has half of the say."""
_TITLES_SHARE = 0.25
_BACKED = 1.0
"""What a completion that finds a product gains. No other has a share that large."""


@final
class Candidate:
    def __init__(self, text: str, tail: int, words: int, run: int) -> None:
        self.text: str = text
        self.is_whole: bool = tail == words
        """Whether its run began with all of the typed words, and not only a `tail` of them."""
        self.has_context: bool = tail > 1
        self.run: int = run
        self.share: float = 0
        """The chance that it is meant."""
        self.is_backed: bool = False
        """Whether it is known to find a product, or to pass the filters."""

    def is_guess(self) -> bool:
        """Whether nothing says that its last word goes with those before."""
        return not (self.is_whole or self.has_context or self.is_backed)


@final
class Completer:
    def __init__(self, snapshot: Snapshot, layers: Layers, previous: Completer | None) -> None:
        """`previous` is one of the same snapshot, from which it takes what still holds."""
        fields, runs = snapshot.manifest.completions, snapshot.indexes[INDEX][0]
        self.runs: Shard = runs
        self.refusals: Refusals = previous.refusals if previous else Refusals.from_fields(fields)
        self.hiding: Hiding = Hiding(
            runs, layers.blocklist, _NO_CHANGES, previous.hiding if previous else None
        )
        hidden = self.hiding.hidden
        self._segment: Segment = runs.segment
        self._visible: bytes = (~hidden).tobytes() if hidden.any() else b""
        self._vetting: Vetting = Vetting(
            self.refusals, layers.blocklist, layers.rules, layers.changes
        )
        self._top_score: float = fields["top_score"]
        self._has_catalog: bool = "catalog" in runs.sources()
        self._has_syllables: bool = fields["has_syllables"]
        """Whether spaces part syllables, which mean little without their neighbours."""
        self._corrects: bool = layers.typos_below > 0

    def added_to(self, hits: list[Hit], query: ShardQuery) -> list[Hit]:
        """Returns the hits with completions among them, or the very same list if there is none."""
        if query.text.endswith(" "):
            hits = _with_echo_last(hits, query.text)
        key: Key = query.keys[0]
        best: Hit = Hit(AS_TYPED, COMPLETION, self._top_score, "", key.text)
        has_corrections = False
        for hit in hits:
            if hit.tier <= OTHER_ACCENTS and hit.way < FORM and not hit.is_title:
                _move_below(best, hit)
            has_corrections |= TYPO <= hit.tier <= TYPO + OTHER_ACCENTS
        room: int = query.limit
        for hit in hits:
            room -= hit.is_before(best)
        if room <= 0 or not query.text.isprintable():
            return hits
        words: list[str] = _lowered(query.text).split()
        if query.text.endswith(" "):
            words.append("")
        if len(words) > _MOST_WORDS:
            return hits

        unknown: list[int] = self._unknown_among(words)
        if unknown and has_corrections:
            return hits
        if unknown and self._corrects and self._correct(words, unknown):
            best.tier, best.key = TYPO, _key_of(" ".join(words)).text
        candidates: dict[str, Candidate] = self._candidates(words, room, bool(unknown))
        if best.tier != TYPO and (self._has_catalog or query.filters):
            self._mark_backed(candidates, words, hits, bool(query.filters))
        if not candidates:
            return hits
        if has_corrections:
            room = (room + 1) // 2  # the last word may as well be mistyped as unfinished
        chosen: list[Candidate] = self._chosen(candidates, words, hits, room, query)
        if not chosen:
            return hits
        return interleaved(hits, self._placed(chosen, best, hits, query))[: query.limit]

    def _chosen(
        self,
        candidates: dict[str, Candidate],
        words: list[str],
        hits: list[Hit],
        room: int,
        query: ShardQuery,
    ) -> list[Candidate]:
        """The likeliest that are new to the list and may be shown."""
        shown: set[str] = {_wish_of(hit.text) for hit in hits}
        # A phrase that was found by another spelling stands for that spelling too.
        respelled: set[str] = set()
        for hit in hits:
            is_stored = hit.way <= LATER_WORD and hit.tier < TYPO and not hit.is_title
            if is_stored and not hit.text.lower().startswith(words[0]):
                respelled.add(_in_any_order(hit.text))
        echo = _lowered(query.text)
        chosen: list[Candidate] = []
        candidate: Candidate
        for candidate in sorted(candidates.values(), key=_rank_of):
            if len(chosen) == room or (query.filters and not candidate.is_backed):
                break
            if candidate.is_guess() and (hits or chosen):
                # In a shop, a guess may well find no product.
                is_needless = self._has_catalog and len(hits) >= _ENOUGH_HITS
                if is_needless or candidate.share < _LEAST_GUESS:
                    continue
            if self._has_syllables and self._splits_a_word(candidate, hits):
                continue
            text, wish = candidate.text, _wish_of(candidate.text)
            is_shown = wish in shown or (len(respelled) > 0 and _in_any_order(text) in respelled)
            if text != echo and not is_shown and self._vetting.allows(text):
                shown.add(wish)
                chosen.append(candidate)
        return chosen

    def _splits_a_word(self, candidate: Candidate, hits: list[Hit]) -> bool:
        if candidate.is_whole:
            return self.runs.details(candidate.run).kind == INNER_KIND
        return not candidate.has_context and len(hits) > 0 and hits[0].way == START

    def _placed(
        self,
        chosen: list[Candidate],
        best: Hit,
        hits: list[Hit],
        query: ShardQuery,
    ) -> list[Hit]:
        """Scores them down from the `best` place. A guess comes after weaker matches too."""
        last: Hit = Hit(best.tier, COMPLETION, best.score, "", best.key)
        # Few slips leave so much of a real word.
        is_spelled = best.tier < TYPO and len(query.text.split(" ")[-1]) >= _SURE_LETTERS
        for hit in hits:
            if hit.tier < (TYPO if is_spelled else BURIED) and not hit.is_title:
                _move_below(last, hit)
        likely: list[Hit] = []
        guesses: list[Hit] = []
        for candidate in chosen:
            place: Hit = last if candidate.is_guess() else best
            score = (
                place.score
                * _rank_of(candidate)
                / _rank_of(chosen[0])
                * (0.25 if place is last else 0.5)
            )
            completion = Hit(place.tier, COMPLETION, score, candidate.text, best.key)
            if query.detail:
                completion.details = Details("query", self.runs.details(candidate.run).source)
            (guesses if candidate.is_guess() else likely).append(completion)
        return interleaved(likely, guesses)

    def _unknown_among(self, words: list[str]) -> list[int]:
        """The places of the finished words that no run has, in the singular or the plural."""
        unknown: list[int] = []
        for place in range(len(words) - 1):
            word: str = words[place]
            if not self._knows(word) and not self._knows(
                word[:-1] if word[-1] == "s" else word + "s"
            ):
                unknown.append(place)
        return unknown

    def _knows(self, word: str) -> bool:
        lo, hi = self._segment.find(_key_of(word + " ").letters)
        return lo < hi

    def _correct(self, words: list[str], unknown: list[int]) -> bool:
        """Replaces the one unknown word, if a common word is an edit away."""
        word: str = words[unknown[0]]
        if len(unknown) > 1 or len(word) < _SHORTEST_CORRECTED or not word.isalpha():
            return False
        best = borrow_collector()
        best.start(1)
        for key in corrections(self.runs, _key_of(word + " "), 1):
            # Another last letter mostly makes another real word, such as america of american.
            if key.text.find(" ") == len(key.text) - 1 and not key.text.startswith(word[:-1]):
                self._collect(key, best)
        if best.count:
            words[unknown.pop()] = self._segment.text(best.matches[0].phrase).split(" ")[0]
        best.give_back()
        return not unknown

    def _candidates(self, words: list[str], room: int, one_word: bool) -> dict[str, Candidate]:
        """By what each puts in the place of the word in hand."""
        candidates: dict[str, Candidate] = {}
        say: float = 1
        finished: set[str] = {*words[:-1]}
        best = borrow_collector()
        for tail in range(min(len(words), LONGEST_RUN), 0, -1):
            if not words[-1] and (tail == 1 or one_word):
                break
            if say < _LEAST_GUESS and len(candidates) >= room:
                break
            best.start(room + 2)
            self._collect(_key_of(" ".join(words[-tail:])), best)
            matches: list[Match] = best.matches
            total: float = _DOUBT
            for place in range(best.count):
                total += matches[place].score
            head: list[str] = words[:-tail]
            for place in range(best.count):
                run: str = self._segment.text(matches[place].phrase)
                ending: str = run.split(" ", tail - 1)[-1]
                is_repeat = len(head) > 0 and not finished.isdisjoint(ending.split(" "))
                if is_repeat or (one_word and " " in ending):
                    continue
                candidate: Candidate | None = candidates.get(ending)
                if candidate is None:
                    text = " ".join([*head, run])
                    candidate = candidates[ending] = Candidate(
                        text, tail, len(words), matches[place].phrase
                    )
                candidate.share += say * matches[place].score / total
            say *= _DOUBT / total
        best.give_back()
        return candidates

    def _collect(self, key: Key, best: Collector) -> None:
        if key.text.strip():
            lo, hi = self._segment.find(key.letters)
            best.visible = self._visible
            best.aim(AS_TYPED, "", 1)
            match_way(self._segment, key, lo, hi, START, best)

    def _mark_backed(
        self, candidates: dict[str, Candidate], words: list[str], hits: list[Hit], filtered: bool
    ) -> None:
        """A title that matched shows one way to finish the word in hand that finds a product."""
        candidate: Candidate | None
        in_hand = _key_of(words[-1]).text
        for hit in hits:
            if in_hand and hit.tier <= OTHER_ACCENTS and (hit.is_title or filtered):
                word = _word_at(hit.text, in_hand)
                candidate = candidates.get(word)
                if candidate is None and word and (run := self._run_spelled(word)) >= 0:
                    candidate = candidates[word] = Candidate(
                        " ".join([*words[:-1], word]), 1, len(words), run
                    )
                if candidate is not None:
                    candidate.is_backed = True
                    candidate.share += _TITLES_SHARE / len(hits)
        for candidate in candidates.values():
            if candidate.is_whole and not filtered:
                candidate.is_backed |= self.runs.details(candidate.run).source == "catalog"

    def _run_spelled(self, word: str) -> int:
        for run in self.runs.with_key(_key_of(word).letters):
            if self._segment.text(run) == word and self._segment.shows(self._visible, run):
                return run
        return -1


def _move_below(place: Hit, hit: Hit) -> None:
    if hit.tier > place.tier:
        place.tier, place.score = hit.tier, hit.score
    elif hit.tier == place.tier:
        place.score = min(place.score, hit.score)


def _lowered(text: str) -> str:
    """As runs are written. Unlike an identity, it leaves a Vietnamese tone where it belongs."""
    return (text if text.isascii() else normalize("NFC", text)).lower()


def _with_echo_last(hits: list[Hit], typed: str) -> list[Hit]:
    """After a space the visitor is going on, so the phrase that is already typed helps least."""
    echo = identity_of(typed).strip()
    for place in range(len(hits)):
        hit: Hit = hits[place]
        if len(hit.text) == len(echo) and hit.tier < TYPO and identity_of(hit.text) == echo:
            hit.tier = PENDING
            return interleaved(hits[:place] + hits[place + 1 :], [hit])
    return hits


def _rank_of(candidate: Candidate) -> float:
    return -candidate.share - (_BACKED if candidate.is_backed else 0)


def _key_of(text: str) -> Key:
    """Unlike typed text, it may be a single letter."""
    if is_plain(text):
        return Key(text, [])
    key: Key = _first_key(text)
    return Key(key.text + " ", key.accents) if text.endswith(" ") else key


@lru_cache(4096)
def _first_key(text: str) -> Key:
    """Each keystroke brings the same finished words again."""
    return keys_of(text)[0]


def _word_at(title: str, prefix: str) -> str:
    """The first word of a title that starts so, in lower case."""
    for start, end in highlights(title, prefix, False):
        while end < len(title) and title[end].isalnum():
            end += 1
        return _lowered(title[start:end])
    return ""


def _wish_of(text: str) -> str:
    """What texts share that differ only in case, spacing, hyphens or a last s."""
    letters = text.lower().replace(" ", "").replace("-", "").replace("'", "")
    return letters[:-1] if len(letters) > 3 and letters[-1] == "s" else letters


def _in_any_order(text: str) -> str:
    """What texts share that differ only in the order of their words, and in short ones."""
    return " ".join(sorted([_wish_of(word) for word in text.split(" ") if len(word) > 3]))
