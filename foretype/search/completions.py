"""Finishes the typed words: chooses among what the runs offer, and places it among the matches."""

from typing import final
from unicodedata import normalize

from foretype.engine.highlights import highlights
from foretype.native import code_at
from foretype.overlay import CatalogChanges
from foretype.ranking import (
    AS_TYPED,
    BURIED,
    COMPLETION,
    LATER_WORD,
    OTHER_ACCENTS,
    PENDING,
    START,
    TYPO,
)
from foretype.search.hiding import Hiding
from foretype.search.layers import Layers
from foretype.search.readings import has_digit
from foretype.search.request import Hit, ShardQuery
from foretype.search.runs import LEAST_GUESS, Candidate, Runs, key_of
from foretype.search.searcher import interleaved
from foretype.search.vetting import Refusals, Vetting
from foretype.search.word_orders import ORDERS, WordOrders
from foretype.snapshot.reader import Snapshot
from foretype.snapshot.shard import Details, Shard
from foretype.text.keys import Key
from foretype.text.spelling import identity_of

INDEX = "completions"
INNER_KIND = "phrase"
"""The kind of a run that only follows other words, as the second half of a Vietnamese word does."""

_NO_CHANGES = CatalogChanges()
"""Vetting looks for recalled names, in the whole of a completion."""
_MOST_WORDS = 12
_SURE_LETTERS = 2
_SURE_GUESS: float = 1 / 3
"""A guess with this share is placed like any other completion."""
_MOST_GUESSES = 3
_ENOUGH_HITS = 2
_TITLES_SHARE = 0.25
_HASH_FACTOR = 0x100000001B3
_HASH_MASK = (1 << 55) - 1
"""So that the sum over a text's words fits a compiled number."""
_BACKED: float = 1.0
"""What a completion that finds a product gains. No other has a share that large."""


@final
class Completer:
    def __init__(self, snapshot: Snapshot, layers: Layers, previous: Completer | None) -> None:
        """`previous` is one of the same snapshot, from which it takes what still holds."""
        fields, shard = snapshot.manifest.completions, snapshot.indexes[INDEX][0]
        self.refusals: Refusals = previous.refusals if previous else Refusals.from_fields(fields)
        self.hiding: Hiding = Hiding(
            shard, layers.blocklist, _NO_CHANGES, previous.hiding if previous else None
        )
        self._shard: Shard = shard
        self._runs: Runs = Runs(shard, self.hiding.hidden, fields)
        self._vetting: Vetting = Vetting(
            self.refusals, layers.blocklist, layers.rules, layers.changes
        )
        self.orders: WordOrders | None = None
        if ORDERS in snapshot.indexes:
            self.orders = WordOrders(snapshot.indexes[ORDERS][0].segment, self._vetting)
        self._unlike_words: set[str] = {*fields["unlike_words"]}
        """Those that the build has told apart from their own halves."""
        self._small_words: set[str] = {*fields["small_words"]}
        self._top_score: float = fields["top_score"]
        self._has_catalog: bool = "catalog" in shard.sources()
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
            if hit.tier <= OTHER_ACCENTS and hit.way <= LATER_WORD and not hit.is_title:
                _move_below(best, hit)
            has_corrections |= TYPO <= hit.tier <= TYPO + OTHER_ACCENTS
        room: int = _room_at(best, hits, query.limit)
        if room <= 0 or not query.text.isprintable():
            return hits
        words: list[str] = _lowered(query.text).split()
        if query.text.endswith(" "):
            words.append("")
        if len(words) > _MOST_WORDS:
            return hits

        unknown: list[int] = self._runs.unknown_among(words)
        slips: list[int] = [place for place in unknown if not self._runs.is_real(words[place])]
        if unknown and has_corrections:
            _move_below(best, hits[-1])
            if slips or (room := _room_at(best, hits, query.limit)) <= 0:
                return hits
        elif self._corrects and len(unknown) == len(slips) == 1:
            word: str = self._runs.corrected(words[slips[0]])
            if word:
                words[unknown.pop()] = word
                best.tier, best.key = TYPO, key_of(" ".join(words)).text
        if self._has_syllables and hits and hits[0].tier == AS_TYPED:
            _accent_as_in(hits[0].text, words)

        candidates: dict[str, Candidate] = self._runs.candidates(words, unknown, room)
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

    def _mark_backed(
        self, candidates: dict[str, Candidate], words: list[str], hits: list[Hit], filtered: bool
    ) -> None:
        """A title that matched shows one way to finish the word in hand that finds a product."""
        candidate: Candidate | None
        finished: list[str] = words[:-1]
        in_hand = key_of(words[-1]).text
        for hit in hits:
            if in_hand and hit.tier <= OTHER_ACCENTS and (hit.is_title or filtered):
                word = _word_at(hit.text, in_hand)
                if word in finished or (self._has_syllables and not _follows(hit, finished, word)):
                    continue
                candidate = candidates.get(word)
                if candidate is None and word and (run := self._runs.spelled(word)) >= 0:
                    head = " ".join([*finished, ""])
                    candidate = candidates[word] = Candidate(head, run, word, 1, not head)
                if candidate is not None:
                    candidate.is_backed = True
                    candidate.share += _TITLES_SHARE / len(hits)
        for candidate in candidates.values():
            if not (candidate.head or filtered):
                candidate.is_backed |= self._shard.details(candidate.run).source == "catalog"

    def _chosen(
        self,
        candidates: dict[str, Candidate],
        words: list[str],
        hits: list[Hit],
        room: int,
        query: ShardQuery,
    ) -> list[Candidate]:
        """The likeliest that are new to the list and may be shown."""
        rows = Rows(self._unlike_words)
        for hit in hits:
            rows.add(hit.text.lower(), words[0] if _is_stored(hit) else "")
        echo = _lowered(query.text).strip()
        chosen: list[Candidate] = []
        guesses: int = 0
        most_guesses: int = _MOST_GUESSES if self._leave_doubt(hits, words[-1]) else 0
        candidate: Candidate
        for candidate in sorted(candidates.values(), key=_rank_of):
            if len(chosen) == room or (query.filters and not candidate.is_backed):
                break
            is_further_guess = candidate.is_guess() and len(hits) + len(chosen) > 0
            if is_further_guess and (guesses >= most_guesses or self._is_wild(candidate, hits)):
                continue
            if len(candidate.run_text) == 1 and candidate.run_text.isascii():
                continue  # it would only repeat the letter in hand
            if self._has_syllables and self._splits_a_word(candidate, hits):
                continue
            text = candidate.head + candidate.run_text
            if text != echo and not rows.hold(text) and self._vetting.allows(text):
                rows.add(text, "")
                chosen.append(candidate)
                guesses += candidate.is_guess()
        return chosen

    def _leave_doubt(self, hits: list[Hit], in_hand: str) -> bool:
        """Whether guesses are worth rows beside the hits.

        Not if a phrase starts with the text, nor after `weather in`, which is no `weather inn`.
        """
        for hit in hits:
            if hit.way == START and hit.tier <= OTHER_ACCENTS and not hit.is_title:
                return False
        return not (len(hits) > 0 and len(in_hand) > 1 and in_hand in self._small_words)

    def _is_wild(self, guess: Candidate, hits: list[Hit]) -> bool:
        """Whether a guess is not worth a row beside others. A size or model fits few things."""
        if guess.share < LEAST_GUESS or has_digit(guess.run_text):
            return True
        # In a shop, it may well find no product.
        is_loose = self._has_catalog and guess.tail == 1
        return is_loose and len(hits) >= _ENOUGH_HITS and hits[_ENOUGH_HITS - 1].tier < TYPO

    def _splits_a_word(self, candidate: Candidate, hits: list[Hit]) -> bool:
        begun = f"{candidate.head}{candidate.run_text} "
        for hit in hits:
            if not hit.is_title and _lowered(hit.text).startswith(begun):
                return True
        if not candidate.head:
            return self._shard.details(candidate.run).kind == INNER_KIND
        return candidate.is_guess() and len(hits) > 0

    def _placed(
        self, chosen: list[Candidate], best: Hit, hits: list[Hit], query: ShardQuery
    ) -> list[Hit]:
        """Scores them down from the `best` place. An unsure guess comes after weaker matches."""
        last: Hit = Hit(best.tier, COMPLETION, best.score, "", best.key)
        # A word that is well begun is more often unfinished than mistyped.
        is_spelled = best.tier < TYPO and len(query.text.rpartition(" ")[2]) >= _SURE_LETTERS
        for hit in hits:
            if hit.tier < (TYPO if is_spelled else BURIED) and not hit.is_title:
                _move_below(last, hit)
        likely: list[Hit] = []
        unsure: list[Hit] = []
        for candidate in chosen:
            is_unsure = candidate.is_guess() and candidate.share < _SURE_GUESS
            place: Hit = last if is_unsure else best
            factor: float = (0.25 if is_unsure else 0.5) * _rank_of(candidate) / _rank_of(chosen[0])
            text = candidate.head + candidate.run_text
            completion = Hit(place.tier, COMPLETION, factor * place.score, text, best.key)
            if query.detail:
                completion.details = Details("query", self._shard.details(candidate.run).source)
            (unsure if is_unsure else likely).append(completion)
        return interleaved(likely, unsure)


@final
class Rows:
    """The texts of a list in lower case, to tell whether another would repeat one of them."""

    def __init__(self, unlike_words: set[str]) -> None:
        self._unlike_words: set[str] = unlike_words
        self._texts: list[str] = []
        self._wishes: list[int] = []
        self._respelled: list[int] = []

    def add(self, text: str, typed_word: str) -> None:
        """One that starts with no `typed_word` may have been found by another of its spellings."""
        self._texts.append(text)
        self._wishes.append(_wish_of(text, 0, len(text)))
        if not text.startswith(typed_word):
            self._respelled.append(_long_words(text))

    def hold(self, text: str) -> bool:
        wish = _wish_of(text, 0, len(text))
        for place in range(len(self._texts)):
            other: int = self._wishes[place]
            if other == wish and not self._are_unlike(self._texts[place], text):
                return True
        return len(self._respelled) > 0 and _long_words(text) in self._respelled

    def _are_unlike(self, shown: str, text: str) -> bool:
        if shown == text:
            return False
        return not self._unlike_words.isdisjoint({*shown.split(" ")} ^ {*text.split(" ")})


def _is_stored(hit: Hit) -> bool:
    return hit.way <= LATER_WORD and hit.tier < TYPO and not hit.is_title


def _room_at(place: Hit, hits: list[Hit], limit: int) -> int:
    for hit in hits:
        limit -= hit.is_before(place)
    return limit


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


def _word_at(title: str, prefix: str) -> str:
    """The first word of a title that starts so, in lower case."""
    for start, end in highlights(title, prefix, False):
        while end < len(title) and title[end].isalnum():
            end += 1
        return _lowered(title[start:end])
    return ""


def _accent_as_in(phrase: str, words: list[str]) -> None:
    """Gives the finished words the accents that they first have in a phrase that they found."""
    own: list[str] = [word for word in _lowered(phrase).split() if word.isalpha()]
    spelled: dict[str, str] = {key_of(word).text: word for word in reversed(own)}
    for place in range(len(words) - 1):
        words[place] = spelled.get(words[place], words[place])


def _follows(title: Hit, finished: list[str], syllable: str) -> bool:
    """Whether the title has it right after the last finished word. Elsewhere it means little."""
    return not finished or f"{finished[-1]} {syllable}" in _lowered(title.text)


def _wish_of(text: str, start: int, end: int) -> int:
    """A hash that texts in lower case share if they differ only in spacing, hyphens or a last s."""
    wish: int = 0
    before_last: int = 0
    letters: int = 0
    last: int = 0
    for at in range(start, end):
        code = code_at(text, at)
        if code != ord(" ") and code != ord("-") and code != ord("'"):
            before_last, last, letters = wish, code, letters + 1
            wish = ((wish ^ (wish >> 29) ^ code) * _HASH_FACTOR) & _HASH_MASK
    return before_last if letters > 3 and last == ord("s") else wish


def _long_words(text: str) -> int:
    """A hash that texts share if they differ only in word order, and in short words."""
    total: int = 0
    start: int = 0
    for end in range(len(text) + 1):
        if end == len(text) or code_at(text, end) == ord(" "):
            total += _wish_of(text, start, end) if end - start > 3 else 0
            start = end + 1
    return total
