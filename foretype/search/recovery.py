"""What text that finds too little may have meant: corrections, other keyboards, a word less."""

from typing import final

from foretype.engine.corrections import UNLIKELY, allowed_edits
from foretype.ranking import LAYOUT, OTHER_ACCENTS, TYPO
from foretype.search.editorial import Editorial
from foretype.search.fanout import Fanout, Replies
from foretype.search.readings import readings_of, sounded_out
from foretype.search.request import Hit, Lookup, ShardQuery
from foretype.search.searcher import interleaved
from foretype.search.typed_words import TypedWord, TypedWords, sound_alikes
from foretype.snapshot.lexicon import Lexicon
from foretype.text.keyboards import retyped
from foretype.text.keys import Key, query_keys, typed_length

_LONG_WORD = 8
_SOUND_ROWS = 3
_STEM = 5
_ENDING = 2
"""The letters in which another form of a word may differ."""
_MATCHES = Lookup.MATCHES


@final
class Recovery:
    """That of one query. Each step takes the hits so far, and returns them with its own."""

    def __init__(self, query: ShardQuery, fanout: Fanout, lexicon: Lexicon) -> None:
        self._query: ShardQuery = query
        self._fanout: Fanout = fanout
        self._lexicon: Lexicon = lexicon
        self._counted: TypedWords | None = None
        """The typed words, once the shards have said how common each is."""

    def with_corrections(self, exact: list[Hit], any_order: bool) -> list[Hit]:
        """One edit to the text, or else to its words, or else two edits."""
        one_typo = Lookup.ONE_TYPO_ANY_ORDER if any_order else Lookup.ONE_TYPO
        hits = self._with_typos(exact, one_typo)
        if len(hits) == len(exact):
            hits = self._with_words_corrected(hits)
        if not exact:
            near, hits = hits, self._with_sound_alikes(hits)
            if self._counted is None and hits is near and self._is_doubtful(hits[0]):
                hits = self._with_far_words(hits)
        return hits

    def with_other_keyboards(self, hits: list[Hit], editorial: Editorial) -> list[Hit]:
        query, lexicon = self._query, self._lexicon
        keyboards: list[str] = lexicon.main_keyboards if hits else lexicon.keyboards
        is_latin = query.text.isascii()
        if not keyboards and (is_latin or hits):
            return hits
        if ("pinyin" if is_latin else "korean") in keyboards:
            hits = self._fanout.with_readings(hits, sounded_out(query.keys[0], lexicon), query)
        others: list[ShardQuery] = self._worth_asking(retyped(query.text, keyboards), editorial)
        for other in others:
            other.readings = readings_of(other.text, other.keys[0], lexicon, editorial)
        known: int = len(hits)
        for reply in self._fanout.ask_each(others):
            for hit in reply:
                hit.tier += LAYOUT
            # Keys that were pressed for an accent mean that accent, or boos would be any bo.
            hits = interleaved(hits, [hit for hit in reply if not hit.tier & OTHER_ACCENTS])
        return self._fanout.distinct(hits, query.limit) if len(hits) > known else hits

    def with_a_word_less(self, hits: list[Hit]) -> list[Hit]:
        if self._counted is None:
            return hits
        return self._fanout.with_readings(hits, self._counted.shortened(), self._query)

    def _worth_asking(self, texts: list[str], editorial: Editorial) -> list[ShardQuery]:
        """Most keyboards give gibberish, which shows in that no word starts as the text does.

        An input method leaves alone what it cannot read, so a word may be as unknown as it was.
        """
        unknown = {word.letters for word in self._counted.unknown()} if self._counted else set()
        stems: dict[ShardQuery, ShardQuery | None] = {}
        for text in texts:
            if unknown.isdisjoint(text.lower().split(" ")) and (keys := query_keys(text)):
                query = self._query.changed(_MATCHES, text, keys)
                stem: str = keys[0].text.partition(" ")[0][:-_ENDING][:_STEM]
                is_sure = len(stem) < 2 or (editorial.has_synonyms and editorial.synonyms(keys[0]))
                stems[query] = None if is_sure else query.changed(Lookup.COUNT, stem, [])
        counts = iter(self._fanout.ask_each([count for count in stems.values() if count]))
        return [query for query in stems if stems[query] is None or next(counts)]

    def _with_typos(self, hits: list[Hit], lookup: Lookup) -> list[Hit]:
        """Corrects the text as a whole."""
        query = self._query
        edits: int = 2 if lookup is Lookup.TWO_TYPOS else 1
        if edits > allowed_edits(typed_length(query.text), query.keys[0].text):
            return hits
        if edits == 2 and self._is_spelled():
            return hits
        return self._fanout.added_to(hits, query.changed(lookup, query.text, query.keys))

    def _with_words_corrected(self, exact: list[Hit]) -> list[Hit]:
        """Corrects each unknown word by one edit. Failing that, it tries two edits."""
        typed = self._counted = TypedWords(self._query.keys[0], self._query.readings, self._lexicon)
        words: list[TypedWord] = typed.to_count()
        found = self._ask_about(words, Lookup.COUNT)
        for number in range(len(words)):
            typed.take_count(words[number], sum([hit.score for hit in found[number]]))
        hits = self._with_near_words(exact, typed, typed.to_correct(1), Lookup.NEAR_WORDS)
        if len(hits) == len(exact):
            hits = self._with_typos(hits, Lookup.TWO_TYPOS)
        if len(hits) == len(exact):
            hits = self._with_near_words(hits, typed, typed.to_correct(2), Lookup.FAR_WORDS)
        return hits

    def _with_near_words(
        self, hits: list[Hit], typed: TypedWords, words: list[TypedWord], lookup: Lookup
    ) -> list[Hit]:
        if not words:
            return hits
        found = self._ask_about(words, lookup)
        for number in range(len(words)):
            words[number].near = found[number]
        return self._fanout.with_readings(hits, typed.corrected(), self._query)

    def _with_sound_alikes(self, hits: list[Hit]) -> list[Hit]:
        """Among many phrases, some are one edit from any text, though two edits are likelier."""
        query = self._query
        words: list[str] = sound_alikes(query.keys[0].text, self._lexicon)
        if not words or self._is_spelled():
            return hits
        for word in words:
            meant = query.changed(_MATCHES, word, [Key(word, [])])
            meant.limit = min(query.limit, _SOUND_ROWS)
            found: list[Hit] = self._fanout.added_to([], meant)
            for hit in found:
                hit.tier, hit.score = hit.tier + TYPO, hit.score * UNLIKELY
            hits = self._fanout.merged(hits, found, query.limit)
        return hits

    def _with_far_words(self, hits: list[Hit]) -> list[Hit]:
        typed = TypedWords(self._query.keys[0], [], self._lexicon)
        return self._with_near_words(hits, typed, typed.words, Lookup.FAR_WORDS)

    def _is_doubtful(self, best: Hit) -> bool:
        """Whether one edit to a lone word found only rare phrases, so that two are likelier."""
        word = self._query.keys[0].text.rstrip(" ")
        is_rare = best.weight < self._lexicon.light_weight and not self._query.of_products
        return is_rare and len(word) >= _LONG_WORD and word.isalpha() and word.isascii()

    def _is_spelled(self) -> bool:
        """Text that only a block or a filter keeps from matching has no two typos."""
        count = self._query.changed(Lookup.COUNT, self._query.keys[0].text, [])
        return len(self._fanout.ask([(self._fanout.shard_of(count.text), count)])[0]) > 0

    def _ask_about(self, words: list[TypedWord], lookup: Lookup) -> Replies:
        return self._fanout.ask_each([self._query.changed(lookup, word.text, []) for word in words])
