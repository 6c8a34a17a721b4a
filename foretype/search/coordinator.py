"""What to ask which shards, and how their hits become one answer.

It does no I/O. Where a shard is on another node, it stops with `ShardsNeeded`, and is run again
with the replies. So the same code serves shards that are mapped here and shards that are not.
"""

from collections.abc import Iterator
from typing import final

from foretype.engine.corrections import allowed_edits
from foretype.engine.forms import Reading
from foretype.errors import ForetypeError
from foretype.ranking import FACTORS, HIDDEN, LAYOUT, OTHER_ACCENTS, PINNED, START
from foretype.search.completions import Completer
from foretype.search.editorial import Editorial
from foretype.search.filters import checked
from foretype.search.layers import Layers
from foretype.search.readings import readings_of, sounded_out
from foretype.search.recovery import Recovery, TypedWord, as_far_typo, sound_alikes
from foretype.search.request import Hit, Lookup, Request, Result, ShardQuery
from foretype.search.searcher import ShardSearcher, interleaved
from foretype.snapshot.lexicon import Lexicon
from foretype.snapshot.manifest import Manifest
from foretype.text.folding import fold
from foretype.text.keyboards import retyped
from foretype.text.keys import (
    LONGEST_KEY,
    Key,
    has_space_within,
    is_unspaced,
    query_keys,
    typed_length,
)
from foretype.text.routing import shard_of
from foretype.text.spelling import MAX_LENGTH, identity_of

Round = list[tuple[int, ShardQuery]]
"""Queries that can be asked at once, each with the number of its shard."""
Replies = list[list[Hit]]
"""The hits for each query of a round. A shard that cannot be reached has none."""

LARGE = 200_000
"""With more phrases, other forms cost as much again as the words themselves. Those of one word are
then looked for only if the list has room, and those of several only if no phrase starts with the
text. So is any order after a typo."""

_TREND_ROWS = 3
_SOUND_ROWS = 3
_LONG_WORD = 8
_MAIN_KEYBOARD = 0.1
"""A keyboard for this share of the phrases is tried even where a correction has found some."""
_MATCHES = Lookup.MATCHES


class ShardsNeeded(ForetypeError):  # noqa: N818  (to a node, it is no error)
    def __init__(self, queries: Round) -> None:
        super().__init__("this search needs a shard that is not open here")
        self.queries = queries


@final
class Coordinator:
    def __init__(
        self,
        shards: list[ShardSearcher | None],
        layers: Layers,
        tags: tuple[str, ...],
        manifest: Manifest,
        lexicon: Lexicon,
        completer: Completer | None,
    ) -> None:
        self._shards: list[ShardSearcher | None] = shards
        self._every_shard: list[int] = [*range(len(shards))]
        self._layers: Layers = layers
        self._completer: Completer | None = completer
        self._tags: tuple[str, ...] = tags
        self._lexicon: Lexicon = lexicon
        self._keyboards: list[str] = [*lexicon.keyboards]
        self._main_keyboards: list[str] = [
            name for name, share in lexicon.keyboards.items() if share >= _MAIN_KEYBOARD
        ]
        self._is_large: bool = manifest.phrases > LARGE
        self._top: int = manifest.top
        self._market_scales: dict[str, float] = manifest.markets
        self._has_products: bool = manifest.has_products or layers.added is not None

    def search(self, request: Request, heard: Iterator[Replies] | None) -> Result:
        """With `heard`, every round is answered from there, and none by the shards at hand."""
        text, keys, market = request.text, query_keys(request.text), request.market
        filters = checked(request.filters, self._tags) if request.filters else ()
        result = Result(keys)
        if request.limit is not None:
            limit = max(1, min(request.limit, self._top))
            query = ShardQuery(_MATCHES, text, keys, limit, filters, request.detail, market)
            result.suggestions = self._answer(query, result, heard)
            if request.detail:
                self._layers.editorial(market).redirect(result.suggestions)
                self._layers.censor(result.suggestions)
        if request.products is not None and request.products > 0 and self._has_products:
            limit = min(request.products, self._top)
            query = ShardQuery(_MATCHES, text, keys, limit, filters, True, market, True)
            result.products = self._answer(query, result, heard)
            self._layers.censor(result.products)
        return result

    def _answer(
        self, query: ShardQuery, result: Result, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        editorial = self._layers.editorial(query.market)
        hits: list[Hit] = []
        if query.keys:
            hits = self._found(query, editorial, result, heard)
            pins = editorial.pinned(query.keys)
        else:
            is_empty = len(query.text) <= MAX_LENGTH and not typed_length(query.text.strip())
            pins = editorial.empty if is_empty else []
        if not pins:
            return hits
        key = query.keys[0].text if query.keys else ""
        pinned = [Hit(PINNED, START, 0, text, key) for text in pins]
        return _distinct(self._as_published(pinned, query, heard) + hits, query.limit, result)

    def _found(
        self,
        query: ShardQuery,
        editorial: Editorial,
        result: Result,
        heard: Iterator[Replies] | None,
    ) -> list[Hit]:
        """Matches and completions. Where there is no match, what the text may have meant."""
        key: Key = query.keys[0]
        forms_wait = self._is_large and not query.of_products
        if forms_wait and editorial.has_synonyms:
            forms_wait = not editorial.synonyms(key)
        if not forms_wait:
            query.readings = readings_of(query.text, key, self._lexicon, editorial)
        hits: list[Hit] = self._exact(query, result, heard)
        if forms_wait and _starts_among(hits) < (1 if _has_several_words(key) else query.limit):
            query.readings = readings_of(query.text, key, self._lexicon, editorial)
            hits = self._with_readings(hits, query.readings, query, result, heard)
        if len(key.text) > LONGEST_KEY:
            return hits
        has_matches = len(hits) > 0
        recovery: Recovery | None = None
        if len(hits) < min(self._layers.typos_below, query.limit):
            result.tried_typos = True
            exact, hits = hits, self._with_typos(hits, 1, query, result, heard)
            if len(hits) == len(exact):
                recovery = self._counted(query, heard)
                hits = self._with_words_corrected(hits, recovery, query, result, heard)
            if not exact:
                near, hits = hits, self._with_sound_alikes(hits, query, result, heard)
                if recovery is None and hits is near and self._is_doubtful(hits[0], query):
                    hits = self._with_far_words(hits, query, result, heard)
        if not has_matches and len(hits) < query.limit:
            result.tried_typos = True
            hits = self._with_other_keyboards(hits, query, result, heard)
        if hits:
            recovery = None
        if self._completer is not None and not query.of_products:
            found, hits = hits, self._completer.added_to(hits, query)
            result.has_completions = hits is not found
        if recovery is not None and len(hits) < query.limit:
            hits = self._with_readings(hits, recovery.shortened(), query, result, heard)
        return hits

    def _exact(
        self, query: ShardQuery, result: Result, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        """The matches of the text and of its readings, in the snapshot and in the overlays."""
        layers = self._layers
        hits = _merged(self._ask_all(self._owners(query), query, heard), query.limit, result)
        # A trend has no tags, so nothing says that a filter would let it pass.
        if layers.trending is None or query.filters or query.of_products:
            return hits
        trends: list[Hit] = layers.trending.ask(query)[:_TREND_ROWS]
        scale: float = self._market_scales.get(query.market, 1)
        for trend in trends:
            trend.score *= scale
        if len(hits) == query.limit:
            last: Hit = hits[-1]
            trends = [trend for trend in trends if not last.is_before(trend)]
        if not trends:
            return hits
        published = [[each] for each in self._as_published(trends, query, heard)]
        return _merged([hits, *published], query.limit, result)

    def _with_typos(
        self,
        hits: list[Hit],
        edits: int,
        query: ShardQuery,
        result: Result,
        heard: Iterator[Replies] | None,
    ) -> list[Hit]:
        """Corrects the text as a whole."""
        text, keys = query.text, query.keys
        if edits > allowed_edits(typed_length(text), keys[0].text):
            return hits
        if edits == 2 and self._is_spelled(query, heard):
            return hits
        lookup = Lookup.TWO_TYPOS
        if edits == 1:
            lookup = Lookup.ONE_TYPO if self._is_large else Lookup.ONE_TYPO_ANY_ORDER
        mistyped = query.changed(lookup, text, keys)
        # The first letter may be the wrong one, so any shard may have the correction.
        replies = self._ask_all(self._every_shard, mistyped, heard)
        return _merged([hits, *replies], query.limit, result)

    def _is_spelled(self, query: ShardQuery, heard: Iterator[Replies] | None) -> bool:
        """Text that only a block or a filter keeps from matching has no two typos."""
        spelled = query.changed(Lookup.COUNT, query.keys[0].text, [])
        return len(self._ask([(shard_of(spelled.text, len(self._shards)), spelled)], heard)[0]) > 0

    def _with_sound_alikes(
        self, hits: list[Hit], query: ShardQuery, result: Result, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        """Among many phrases, some are one edit from any text, though two edits are likelier."""
        words: list[str] = sound_alikes(query.keys[0].text, self._lexicon)
        if not words or self._is_spelled(query, heard):
            return hits
        for word in words:
            meant = query.changed(_MATCHES, word, [Key(word, [])])
            meant.limit = min(query.limit, _SOUND_ROWS)
            found = _merged(self._ask_all(self._owners(meant), meant, heard), meant.limit, result)
            hits = _merged([hits, [as_far_typo(hit) for hit in found]], query.limit, result)
        return hits

    def _is_doubtful(self, best: Hit, query: ShardQuery) -> bool:
        """Whether one edit to a lone word found only rare phrases, so that two are likelier."""
        word = query.keys[0].text.rstrip(" ")
        is_rare = best.weight < self._lexicon.light_weight and not query.of_products
        return is_rare and len(word) >= _LONG_WORD and word.isalpha() and word.isascii()

    def _with_far_words(
        self, hits: list[Hit], query: ShardQuery, result: Result, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        recovery = Recovery(query.keys[0], [], self._lexicon)
        for word in recovery.words:
            word.near = self._ask_about([word], Lookup.FAR_WORDS, query, heard)[0]
        return self._with_readings(hits, recovery.corrected(), query, result, heard)

    def _counted(self, query: ShardQuery, heard: Iterator[Replies] | None) -> Recovery:
        """Asks how common each typed word is."""
        recovery = Recovery(query.keys[0], query.readings, self._lexicon)
        words: list[TypedWord] = recovery.to_count()
        found = self._ask_about(words, Lookup.COUNT, query, heard)
        for number in range(len(words)):
            recovery.take_count(words[number], sum([hit.score for hit in found[number]]))
        return recovery

    def _with_words_corrected(
        self,
        exact: list[Hit],
        recovery: Recovery,
        query: ShardQuery,
        result: Result,
        heard: Iterator[Replies] | None,
    ) -> list[Hit]:
        """Corrects each unknown word by one edit. Failing that, it tries two edits."""
        hits = exact
        for edits in range(1, 3):
            if edits == 2:
                hits = self._with_typos(hits, edits, query, result, heard)
            if len(hits) == len(exact) and (words := recovery.to_correct(edits)):
                lookup = Lookup.NEAR_WORDS if edits == 1 else Lookup.FAR_WORDS
                found = self._ask_about(words, lookup, query, heard)
                for number in range(len(words)):
                    words[number].near = found[number]
                hits = self._with_readings(hits, recovery.corrected(), query, result, heard)
            if len(hits) > len(exact):
                break
        return hits

    def _with_other_keyboards(
        self, hits: list[Hit], query: ShardQuery, result: Result, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        keyboards: list[str] = self._main_keyboards if hits else self._keyboards
        is_latin = query.text.isascii()
        if not keyboards and (is_latin or hits):
            return hits
        lexicon, editorial = self._lexicon, self._layers.editorial(query.market)
        if ("pinyin" if is_latin else "korean") in keyboards:
            hits = self._with_readings(
                hits, sounded_out(query.keys[0], lexicon), query, result, heard
            )
        others: list[ShardQuery] = []
        for text in retyped(query.text, keyboards):
            if keys := query_keys(text):
                others.append(query.changed(_MATCHES, text, keys))
                others[-1].readings = readings_of(text, keys[0], lexicon, editorial)
        known: int = len(hits)
        for reply in self._ask_each(others, [self._owners(each) for each in others], heard):
            for hit in reply:
                hit.tier |= LAYOUT  # not +=, as a search that is run again gets the same hits
            # Keys that were pressed for an accent mean that accent, or boos would be any bo.
            hits = interleaved(hits, [hit for hit in reply if not hit.tier & OTHER_ACCENTS])
        return _distinct(hits, query.limit, result) if len(hits) > known else hits

    def _with_readings(
        self,
        hits: list[Hit],
        readings: list[Reading],
        query: ShardQuery,
        result: Result,
        heard: Iterator[Replies] | None,
    ) -> list[Hit]:
        if not readings:
            return hits
        asked = query.changed(_MATCHES, "", [])
        asked.readings = readings
        return _merged(
            [hits, *self._ask_all(self._owners(asked), asked, heard)], query.limit, result
        )

    def _as_published(
        self, hits: list[Hit], query: ShardQuery, heard: Iterator[Replies] | None
    ) -> list[Hit]:
        """Gives each hit the spelling and details of the phrase it names, unless that is hidden.

        Text that no snapshot has is shown too, unless it names a removed product, but has no tags
        with which to pass a filter.
        """
        layers, shards = self._layers, len(self._shards)
        queries = [
            (
                shard_of(fold(hit.text), shards) if shards > 1 else 0,
                query.changed(Lookup.PHRASE, hit.text, []),
            )
            for hit in hits
        ]
        replies = self._ask(queries, heard)
        shown: list[Hit] = []
        for number in range(len(hits)):
            named: Hit = hits[number]
            found: list[Hit] = replies[number]
            if layers.added is not None and (not found or found[0].tier == HIDDEN):
                found = layers.added.ask(queries[number][1]) or found
            if not found:
                if not (query.filters or query.of_products or named.text in layers.withdrawn):
                    shown.append(named)
            elif found[0].tier != HIDDEN:
                stored: Hit = found[0]
                stored.score = max(named.score, stored.score * FACTORS[named.way])
                stored.tier, stored.way, stored.key = named.tier, named.way, named.key
                shown.append(stored)
        return shown

    def _ask_about(
        self,
        words: list[TypedWord],
        lookup: Lookup,
        query: ShardQuery,
        heard: Iterator[Replies] | None,
    ) -> Replies:
        """One round about several words. Only a word's own shard can count it."""
        queries = [query.changed(lookup, word.text, []) for word in words]
        shards = len(self._shards)
        is_count = lookup is Lookup.COUNT
        owners = [
            [shard_of(word.text, shards)] if is_count else self._every_shard for word in words
        ]
        return self._ask_each(queries, owners, heard)

    def _ask_each(
        self, queries: list[ShardQuery], owners: list[list[int]], heard: Iterator[Replies] | None
    ) -> Replies:
        """`_ask_all` for several queries in one round. The hits for each come as one list."""
        if not queries:
            return []
        asked = [
            (shard, queries[number]) for number in range(len(queries)) for shard in owners[number]
        ]
        replies = iter(self._ask(asked, heard))
        found: Replies = []
        for number in range(len(queries)):
            hits = [] if self._layers.added is None else self._layers.added.ask(queries[number])
            for _ in owners[number]:
                hits = interleaved(next(replies), hits)
            found.append(hits)
        return found

    def _ask_all(
        self, shards: list[int], query: ShardQuery, heard: Iterator[Replies] | None
    ) -> Replies:
        """Asks those shards, and the products that were added since the build."""
        replies = self._ask([(shard, query) for shard in shards], heard)
        added = self._layers.added
        return replies if added is None else [*replies, added.ask(query)]

    def _ask(self, queries: Round, heard: Iterator[Replies] | None) -> Replies:
        if heard is not None:
            if (replied := next(heard, None)) is None:
                raise ShardsNeeded(queries)
            return replied
        replies: Replies = []
        for number, query in queries:
            searcher: ShardSearcher | None = self._shards[number]
            if searcher is None:
                raise ShardsNeeded(queries)
            replies.append(searcher.ask(query))
        return replies

    def _owners(self, query: ShardQuery) -> list[int]:
        shards = len(self._shards)
        if shards == 1:
            return self._every_shard
        owners = {shard_of(key.text, shards) for key in query.keys}
        for reading in query.readings:
            owners |= reading.owners(shards)
        return sorted(owners)


def _starts_among(hits: list[Hit]) -> int:
    count: int = 0
    for hit in hits:
        count += hit.way == START
    return count


def _has_several_words(key: Key) -> bool:
    return has_space_within(key) or is_unspaced(key.text)


def _merged(replies: list[list[Hit]], limit: int, result: Result) -> list[Hit]:
    hits: list[Hit] = []
    may_repeat = False
    more: list[Hit]
    for more in replies:
        if hits and more:
            hits, may_repeat = interleaved(hits, more), True
        elif more:
            hits = more
    if may_repeat:
        return _distinct(hits, limit, result)
    return hits if len(hits) <= limit else hits[:limit]


def _distinct(hits: list[Hit], limit: int, result: Result) -> list[Hit]:
    """The first hit of each phrase, as an overlay may spell one of the snapshot in its own way.

    Of two that are as good, one by the typed text wins, and then that by the first key.
    """
    kept: list[Hit] = []
    seen: set[str] = set()
    for hit in hits:
        last: Hit | None = kept[-1] if kept else None
        if last is not None and last.text == hit.text and not last.is_before(hit):
            if (result.was_typed(last.key), hit.key) < (result.was_typed(hit.key), last.key):
                kept[-1] = hit
        elif len(kept) == limit:
            break
        elif (identity := identity_of(hit.text) + hit.product) not in seen:
            seen.add(identity)
            kept.append(hit)
    return kept
