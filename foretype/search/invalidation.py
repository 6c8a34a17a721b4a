"""Which cached answers a new overlay may have changed."""

from collections.abc import Callable, Sequence

from foretype.overlay import Row, Trends
from foretype.search.layers import Layers
from foretype.text.keys import WORD, Key, query_keys, spellings_of_all, to_key
from foretype.text.spelling import identity_all

MayDiffer = Callable[[str, bool], bool]
"""Takes an answer's typed text, and whether it tried typos or asked another node."""

_BYTES = 12
_LOTS = 256


def changes_between(old: Layers, new: Layers, toggled: list[str]) -> MayDiffer | None:
    """A test for the old answers, or None if any of them may be different now.

    `toggled` are the shards' phrases that were removed or brought back meanwhile.
    """
    if not new.is_edited_like(old) or new.withdrawn != old.withdrawn:
        return None
    products = toggled
    if new.changes is not old.changes:
        products = [*toggled, *(new.changes.removed_texts ^ old.changes.removed_texts)]
        products += [text for text, *_ in new.changes.rows ^ old.changes.rows]
    if products and new.pinned:
        shown = {*identity_all(new.pinned)}
        if not shown.isdisjoint(identity_all(products)):
            return None
    trends = [text for text, *_ in _rows(new.trends) ^ _rows(old.trends)]
    changed, editorials = WordPrefixes([*products, *trends]), new.editorials.values()
    # Which product an id names is known only to the shards that hold it.
    catalog_changed = products or new.changes.removed_ids != old.changes.removed_ids

    def may_differ(text: str, searched_widely: bool) -> bool:
        if searched_widely and catalog_changed:
            return True
        keys = query_keys(text)
        rewrites = {rewrite for editorial in editorials for rewrite in editorial.rewrites(keys)}
        keys += [key for rewrite in rewrites for key in query_keys(rewrite)]
        return any(map(changed.may_match, keys))

    return may_differ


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

    def may_match(self, key: Key) -> bool:
        """Whether the key may match without a correction. A no is never wrong."""
        lots, words = -1, key.letters.split()
        # After kana, the last word may be a pending letter that matches nothing.
        for word in words if key.letters.isascii() else words[:1]:
            lots &= self._lots.get(word[:_BYTES], 0)
        return lots != 0


def _rows(trends: Trends | None) -> frozenset[Row]:
    return trends.rows if trends else frozenset()
