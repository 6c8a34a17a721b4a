"""The phrases of one shard that no answer may hold: blocked ones, and products that are gone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import batched, chain, compress
from typing import Self

import numpy as np

from foretype.blocklist import Blocklist
from foretype.names import Names
from foretype.overlay import CatalogChanges
from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.layout import Integers
from foretype.snapshot.shard import Details, Shard
from foretype.text.disguises import readings, spacings_of
from foretype.text.folding import ACCENT
from foretype.text.keys import ways_of
from foretype.text.term_table import BATCH, Spelling, fold_terms

_SORTED = 16_384
_FEW_TERMS = 256
"""Up to here, looking for each term's letters in a disguised phrase is quicker than reading it."""
_NOT_A_LETTER = re.compile(r"[^\w\n]")


class Hiding:
    def __init__(
        self,
        shard: Shard,
        blocklist: Blocklist,
        changes: CatalogChanges,
        previous: Self | None,
        products: Self | None = None,
    ) -> None:
        """Searches only for the terms and texts that differ from those of `previous`.

        `products` is that of the product index's shard of the same number.
        """
        self._shard = shard
        self._blocklist = blocklist
        self._changes = changes
        self.blocked: Bits = previous.blocked if previous else bitmaps.empty(shard.phrases)
        self._gone: set[int] = previous._gone if previous else set()
        self._phrases: dict[str, list[int]] = previous._phrases if previous else {}
        before = previous._blocklist if previous else Blocklist()
        if blocklist is not before:
            self.blocked = blocked_phrases(shard, blocklist, before, self.blocked)
        if not previous or changes is not previous._changes:
            self._remove(shard, products)
        self._orphans: set[int] = previous._orphans if previous else set()
        self._hidden_products: Bits | None = products.hidden if products else None
        if products:
            self._follow(products, previous._hidden_products if previous else None)
        self.removed: set[int] = self._gone | self._orphans
        removed = bitmaps.of(np.fromiter(self.removed, np.int64), shard.phrases)
        self.hidden: Bits = self.blocked | removed

    def _follow(self, products: Self, hidden_before: Bits | None) -> None:
        """Finds the `_orphans`: titles whose products are hidden, though their own text is not.

        A title does not show its brand, and one for all colours does not show any product's name.
        """
        shard = self._shard
        changed = products.hidden if hidden_before is None else products.hidden ^ hidden_before
        if changed.any():
            alike = _sharing_a_key(products._shard, bitmaps.members(changed).tolist(), shard)
            titles = {*filter(shard.is_title, alike)}
            orphans = {title for title in titles if products._hides_title(shard, title)}
            self._orphans = (self._orphans - titles) | orphans

    def _hides_title(self, titles: Shard, title: int) -> bool:
        return bool(bitmaps.have(self.hidden, np.array(self._behind(titles, title))).all())

    def _behind(self, titles: Shard, title: int) -> list[int]:
        """The product that a title opens or, with no link, all of its own."""
        shard, row = self._shard, titles.details(title)
        own = [*_sharing_a_key(titles, [title], shard)]
        if row.id or row.url:
            details = zip(own, map(shard.details, own), strict=True)
            own = [n for n, each in details if (each.id, each.url) == (row.id, row.url)] or own
        return own

    def products_behind(self, titles: Shard, text: str, most: int) -> list[tuple[str, Details]]:
        """The products that keep this title from being hidden."""
        title = titles.phrase_spelled(text)
        shown = [] if title is None else self._shown(self._behind(titles, title))[:most]
        return [*zip(self._shard.texts(shown), map(self._shard.details, shown), strict=True)]

    def _shown(self, phrases: list[int]) -> list[int]:
        return [*compress(phrases, ~bitmaps.have(self.hidden, np.array(phrases, np.int64)))]

    def _remove(self, shard: Shard, products: Self | None) -> None:
        changes, known, names = self._changes, self._phrases, self._changes.removed_names
        if shard.phrases < len(changes.removed_texts):  # an overlay: reading it all is quicker
            named = _named_among(shard, range(shard.phrases), names)
        else:
            self._phrases = {
                text: known[text]
                if text in known
                else _named_among(shard, names.suspects(text, shard), names)
                for text in changes.removed_texts
            }
            named = [*chain.from_iterable(self._phrases.values())]
        suspects = [*{*named, *shard.products_among(changes.removed_ids)}]
        self._gone = {
            phrase
            for phrase, text in zip(suspects, shard.texts(suspects), strict=True)
            if changes.removes(text, shard.details(phrase))
            and (shard.is_title(phrase) or not (products and products._sells(text)))
        }

    def _sells(self, text: str) -> bool:
        """Whether the text only rewords a removed name, and is that of a product on sale."""
        if self._changes.removed_names.spelled_in([text])[0]:
            return False
        return not self._gone.issuperset(self._shard.phrases_spelled(text))


def blocked_phrases(shard: Shard, blocklist: Blocklist, before: Blocklist, hidden: Bits) -> Bits:
    """Returns the phrases that a blocklist hides, given those that the list `before` hid.

    The shard finds the phrases that hold each changed term. Only doubtful ones are then read.
    """
    nothing = bitmaps.empty(shard.phrases)
    if not blocklist.term_count:
        return nothing
    added, removed = blocklist.since(before)
    if removed.term_count > blocklist.term_count:
        return blocked_phrases(shard, blocklist, Blocklist(), nothing)
    if shard.phrases < added.term_count:
        return _hidden_among(shard, np.arange(shard.phrases), blocklist)
    new = added.spellings
    loose = _holding(shard, (each for each in new if not (each.is_exact or each.accented)))
    accented = _holding(shard, (each for each in new if each.accented and not each.is_exact))
    exact = _holding(shard, (each for each in new if each.is_exact))
    if shard.is_of_products:  # an entry may be of a category or a code, which hides nothing
        loose, accented, exact = nothing, nothing, loose | accented | exact
    allowed = _holding(shard, blocklist.allowed_spellings)
    unsure = loose & allowed & ~hidden
    if before.term_count:
        lifted = removed.spellings + added.allowed_spellings
        unsure |= hidden & (_holding(shard, lifted) | _disguising(shard, lifted))
        exposed = removed.allowed_spellings
        unsure |= _holding(shard, exposed) | _disguising(shard, exposed)
    settled = (hidden | loose) & ~unsure
    unsure |= accented | exact | _disguising(shard, new)
    settled |= _plainly_hidden(shard, unsure & ~settled & ~allowed, accented, blocklist)
    return settled | _hidden_among(shard, bitmaps.members(unsure & ~settled), blocklist)


def _holding(shard: Shard, spellings: Iterable[Spelling]) -> Bits:
    """The phrases that have one of these spellings as whole words, whatever their accents."""
    found, plain = bitmaps.empty(shard.phrases), (each.plain for each in spellings)
    # Neighbouring keys are found along the same path, which the processor then has in its cache.
    in_order = chain.from_iterable(map(sorted, batched(plain, _SORTED, strict=False)))
    for batch in batched(in_order, BATCH, strict=False):
        shard.mark_holding(batch, found.data)
    return found


def _disguising(shard: Shard, spellings: Sequence[Spelling]) -> Bits:
    """The phrases that may have one of these spellings in disguise."""
    phrases = shard.disguised if spellings else shard.disguised[:0]
    if len(spellings) <= _FEW_TERMS and len(phrases):
        wanted = [_NOT_A_LETTER.sub("", each.plain) for each in spellings]
        numbers = phrases.tolist()
        held = [*map(_letters_in, shard.texts(numbers))]
        if shard.is_of_products:
            brands = (shard.details(product).brand or "" for product in numbers)
            held = [own + _letters_in(brand) for own, brand in zip(held, brands, strict=True)]
        phrases = phrases[[any(map(letters.__contains__, wanted)) for letters in held]]
    return bitmaps.of(phrases, shard.phrases)


@lru_cache(65_536)
def _letters_in(text: str) -> str:
    """The bare letters of each of its readings. Where words are parted changes none of them."""
    ways = chain.from_iterable(map(ways_of, fold_terms([text, *readings(text, spacings_of([]))])))
    return _NOT_A_LETTER.sub("", ACCENT.sub("", "\n".join(ways)))


def _plainly_hidden(shard: Shard, among: Bits, accented: Bits, blocklist: Blocklist) -> Bits:
    """Those that need no folding: a term itself, or ASCII text that has an `accented` one."""
    phrases = bitmaps.members(among)
    texts = chain.from_iterable(map(shard.texts, _batches(phrases)))
    verdicts = [
        text in blocklist.words or text in blocklist.exact or (has_term and text.isascii())
        for text, has_term in zip(texts, bitmaps.have(accented, phrases).tolist(), strict=True)
    ]
    return bitmaps.of(phrases[np.array(verdicts, np.bool_)], shard.phrases)


def _hidden_among(shard: Shard, phrases: Integers, blocklist: Blocklist) -> Bits:
    verdicts = []
    for batch in _batches(phrases):
        if shard.is_of_products:
            brands = [shard.details(product).brand for product in batch]
            verdicts += blocklist.hides_products(shard.texts(batch), brands)
        else:
            verdicts += blocklist.hides_all(shard.texts(batch))
    return bitmaps.of(phrases[np.array(verdicts, np.bool_)], shard.phrases)


def _batches(phrases: Integers) -> Iterator[list[int]]:
    return (phrases[start : start + BATCH].tolist() for start in range(0, len(phrases), BATCH))


def _sharing_a_key(source: Shard, phrases: Sequence[int], shard: Shard) -> set[int]:
    """The phrases of `shard` that have a key of one of these phrases of `source`."""
    keys = {key for phrase in phrases for key in source.keys(phrase)}
    return {phrase for key in keys for phrase in shard.with_key(key)}


def _named_among(shard: Shard, phrases: Sequence[int], names: Names) -> list[int]:
    return [*compress(phrases, names.hold_all(shard.texts(phrases)))] if phrases else []
