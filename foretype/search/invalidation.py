"""Which cached answers a new overlay may have changed."""

from collections.abc import Callable, Iterable, Sequence

from foretype.engine.forms import Reading
from foretype.overlay import Row, Trends
from foretype.search.layers import Layers
from foretype.search.readings import readings_of
from foretype.search.request import Request
from foretype.search.searcher import ShardSearcher
from foretype.snapshot.lexicon import Lexicon
from foretype.snapshot.shard import Shard
from foretype.text.keys import WORD, Key, query_keys, spellings_of_all, to_key
from foretype.text.spelling import identity_all

MayDiffer = Callable[[Request, bool], bool]
"""Takes an answer's request, and whether it tried typos or asked another node."""
Phrases = list[tuple[str, str]]
"""The text of each, and all the words that find it."""

_BYTES = 12
_LOTS = 256
_MOST_OFFERS = 256
"""So many products match most short texts, and telling which would only take time."""


def changes_between(
    old: Layers, new: Layers, searchers: list[tuple[ShardSearcher, ShardSearcher]], lexicon: Lexicon
) -> MayDiffer | None:
    """A test for the old answers, or None if any of them may be different now.

    `searchers` has the new one and the old one of each shard.
    """
    if not new.is_edited_like(old) or new.withdrawn != old.withdrawn:
        return None
    products = _changed_products(old, new, searchers)
    if _is_any_pinned(products, new):
        return None
    trends = [row.words for row in _rows(new.trends) ^ _rows(old.trends)]
    changed = WordPrefixes([*(words for _, words in products), *trends])
    # Which product an id names is known only to the shards that hold it.
    catalog_changed = bool(products) or new.changes.removed_ids != old.changes.removed_ids

    ids = new.offers.changed_since(old.offers)
    offers_changed = ids is None or len(ids) > 0
    offered = None  # any product may be
    if ids is not None and len(ids) <= _MOST_OFFERS:
        holders = [*(searcher for searcher, _ in searchers), *filter(None, [new.added])]
        shards = [each.products.shard for each in holders if each.products]
        found = [each for shard in shards for each in _phrases(shard, shard.with_ids(ids).tolist())]
        if not _is_any_pinned(found, new):
            offered = WordPrefixes([words for _, words in found])

    def may_differ(request: Request, searched_widely: bool) -> bool:
        shows_offers = offers_changed and (request.detail or bool(request.products))
        if searched_widely and (catalog_changed or shows_offers):
            return True
        if not (shows_offers or products or trends):
            return False
        text, keys = request.text, query_keys(request.text)
        editorial = new.editorial(request.market)
        readings = readings_of(text, keys[0], lexicon, editorial) if keys else []
        if shows_offers and (offered is None or offered.may_match_any(keys, readings)):
            return True
        return changed.may_match_any(keys, readings)

    return may_differ


def _changed_products(
    old: Layers, new: Layers, searchers: list[tuple[ShardSearcher, ShardSearcher]]
) -> Phrases:
    """What was added, removed or brought back."""
    if new.changes is old.changes:
        return []
    found = [(text, text) for text in new.changes.removed_texts ^ old.changes.removed_texts]
    found += [(row.text, row.words) for row in new.changes.rows ^ old.changes.rows]
    of_products = [(now.products, then.products) for now, then in searchers]
    for now, then in *searchers, *of_products:
        if now and then:
            found += _phrases(now.shard, now.hiding.removed ^ then.hiding.removed)
    return found


def _phrases(shard: Shard, numbers: Iterable[int]) -> Phrases:
    return [(shard.segment.text(phrase), shard.words(phrase)) for phrase in numbers]


def _is_any_pinned(phrases: Phrases, layers: Layers) -> bool:
    if not (phrases and layers.pinned):
        return False
    texts = identity_all([text for text, _ in phrases])
    return not {*identity_all(layers.pinned)}.isdisjoint(texts)


class WordPrefixes:
    """How the words of a few phrases begin, to tell quickly that a key matches none of them."""

    def __init__(self, texts: Sequence[str]) -> None:
        size = len(texts) // _LOTS + 1
        lots_by_word: dict[str, int] = {}
        for lot, start in enumerate(range(0, len(texts), size)):
            spellings = spellings_of_all(texts[start : start + size])
            for key in {to_key(way).text for ways in spellings for way in ways}:
                for found in WORD.finditer(key):
                    word = key[found.start() :].partition(" ")[0]
                    lots_by_word[word] = lots_by_word.get(word, 0) | (1 << lot)
        self._lots: dict[bytes, int] = {}
        """By prefix: a bit for each lot of phrases that has it."""
        for word, lots in lots_by_word.items():
            letters = word.encode()[:_BYTES]
            for prefix in (letters[: end + 1] for end in range(len(letters))):
                self._lots[prefix] = self._lots.get(prefix, 0) | lots

    def may_match_any(self, keys: list[Key], readings: list[Reading]) -> bool:
        return any(map(self.may_match, keys)) or any(
            all(any(self.may_match(form.key) for form in need) for need in reading.needs())
            for reading in readings
        )

    def may_match(self, key: Key) -> bool:
        """Whether the key may match without a correction. A no is never wrong."""
        lots, words = -1, key.letters.split()
        # After kana, the last word may be a pending letter that matches nothing.
        for word in words if key.letters.isascii() else words[:1]:
            lots &= self._lots.get(word[:_BYTES], 0)
        return lots != 0


def _rows(trends: Trends | None) -> frozenset[Row]:
    return trends.rows if trends else frozenset()
