"""What must never be suggested."""

import re
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import batched, chain, compress
from typing import NamedTuple, Self

import numpy as np
from xxhash import xxh3_64_intdigest

from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.layout import Integers
from foretype.snapshot.shard import Details, Shard
from foretype.text.characters import ACCENTS, STROKE, UNSPACED
from foretype.text.disguises import readings, suspects
from foretype.text.folding import ACCENT
from foretype.text.keys import is_unspaced, ways_of
from foretype.text.term_table import BATCH, Spellings, TermTable, fold_terms

_REMEMBERED = 4096
_SORTED = 16_384
_FEW_TERMS = 256
"""Up to here, looking for each term's letters in a disguised phrase is quicker than reading it."""
_NOT_A_LETTER = re.compile(r"[^\w\n]")


class Term(NamedTuple):
    text: str
    exact: bool = False
    """Hide only a phrase that is this term and nothing more."""


class Difference(NamedTuple):
    added: Blocklist
    removed: Blocklist


@dataclass(frozen=True, init=False)
class Blocklist:
    """A term hides each phrase that holds it as whole words, outside any allowed text.

    A term without accents hides every accented form. One with accents hides that spelling, and the
    plain one only in phrases with no accent at all: in Vietnamese, other accents are other words.
    A term also hides its disguises, which only the phrases that `suspects` names can hold.
    """

    words: frozenset[str]
    """The terms that are not exact."""
    exact: frozenset[str]
    allowed: frozenset[str]

    def __init__(self, terms: Iterable[Term] = (), allowed: Iterable[str] = ()) -> None:
        terms = [*terms]
        vars(self).update(
            words=frozenset(text for text, exact in terms if not exact),
            exact=frozenset(text for text, exact in terms if exact),
            allowed=frozenset(allowed),
        )

    @classmethod
    def of(cls, words: Iterable[str], exact: Iterable[str], allowed: Iterable[str]) -> Self:
        made = cls((), allowed)
        vars(made).update(words=frozenset(words), exact=frozenset(exact))
        return made

    @property
    def parts(self) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
        return self.words, self.exact, self.allowed

    @cached_property
    def terms(self) -> frozenset[Term]:
        return frozenset([*map(Term, self.words), *(Term(text, True) for text in self.exact)])

    @cached_property
    def term_count(self) -> int:
        return len(self.words) + len(self.exact)

    @cached_property
    def checksum(self) -> int:
        """The same in every process, though sets come in another order in each."""
        sums = [sum(map(xxh3_64_intdigest, map(str.encode, texts))) for texts in self.parts]
        return xxh3_64_intdigest(repr(sums).encode())

    @cached_property
    def openings(self) -> frozenset[str]:
        """The first two words of each term, or its one. A text with none of them holds no term."""
        return frozenset(self._table.openings)

    def hides_all(self, texts: Sequence[str], *, with_exact: bool = True) -> list[bool]:
        if not self.term_count:
            return [False] * len(texts)
        verdicts = self._hides_as_written(texts, with_exact)
        for number, is_suspect in enumerate(suspects(texts)):
            if is_suspect and not verdicts[number]:
                unmasked = readings(texts[number], self._table.spacings)
                verdicts[number] = any(self._hides_as_written(unmasked, with_exact))
        return verdicts

    def hides_products(self, titles: Sequence[str], brands: Sequence[str | None]) -> list[bool]:
        """A product goes by its brand too, though not for an exact term."""
        distinct = [*{brand for brand in brands if brand}]
        hidden = {*compress(distinct, self.hides_all(distinct, with_exact=False))}
        verdicts = zip(self.hides_all(titles), brands, strict=True)
        return [is_hidden or brand in hidden for is_hidden, brand in verdicts]

    def censored(self, details: Details) -> Details:
        """Leaves out a row's blocked categories, and its fields that hold an inexact term."""
        if categories := details.categories:
            kept = [category for category in categories if self._shows(category, True)]
            details = details if kept == categories else details._replace(categories=kept)
        if fields := details.fields:
            left = {name: cell for name, cell in fields.items() if self._shows(cell, False)}
            details = details if left == fields else details._replace(fields=left)
        return details

    def since(self, before: Blocklist) -> Difference:
        """What has changed. The last answer is kept, as each shard asks for the same."""
        if not any(before.parts):
            return Difference(self, before)
        known: tuple[weakref.ref[Blocklist], Difference] | None = vars(self).get("_since")
        if known and known[0]() is before:
            return known[1]
        added, removed = [], []
        for new, old in zip(self.parts, before.parts, strict=True):
            added.append(gained := new - old)
            removed.append(old - new if len(old) + len(gained) > len(new) else frozenset[str]())
        difference = Difference(Blocklist.of(*added), Blocklist.of(*removed))
        vars(self)["_since"] = weakref.ref(before), difference
        return difference

    def build_on(self, before: Blocklist) -> None:
        """Takes over the table that `before` has made, so that only what differs is folded."""
        if "_table" not in vars(self) and "_table" in vars(before):
            added, removed = self.since(before)
            if removed.term_count <= self.term_count:
                vars(self)["_table"] = before._table.changed(added._spellings, removed._spellings)

    def hidden_since(self, before: Blocklist, hidden: Bits, shard: Shard) -> Bits:
        """The phrases that this hides, given those that `before` hid.

        The shard finds the phrases that hold each changed term. Only doubtful ones are then read.
        """
        nothing = bitmaps.empty(shard.phrases)
        if not self.term_count:
            return nothing
        added, removed = self.since(before)
        if removed.term_count > self.term_count:
            return self.hidden_since(Blocklist(), nothing, shard)
        if shard.phrases < added.term_count:
            return self._hidden_among(shard, np.arange(shard.phrases))
        new = added._spellings
        loose, accented, exact = (_holding(k, shard) for k in (new.loose, new.accented, new.exact))
        if shard.is_of_products:  # an entry may be of a category or a code, which hides nothing
            loose, accented, exact = nothing, nothing, loose | accented | exact
        allowed = _holding(self._allowed_spellings, shard)
        unsure = loose & allowed & ~hidden
        if before.term_count:
            lifted = removed._spellings.plain + added._allowed_spellings
            unsure |= hidden & (_holding(lifted, shard) | _disguising(lifted, shard))
            exposed = removed._allowed_spellings
            unsure |= _holding(exposed, shard) | _disguising(exposed, shard)
        settled = (hidden | loose) & ~unsure
        unsure |= accented | exact | _disguising(new.plain, shard)
        settled |= self._plainly_hidden(shard, unsure & ~settled & ~allowed, accented)
        return settled | self._hidden_among(shard, bitmaps.members(unsure & ~settled))

    def _plainly_hidden(self, shard: Shard, among: Bits, accented: Bits) -> Bits:
        """Those that need no folding: a term itself, or ASCII text that has an `accented` one."""
        phrases = bitmaps.members(among)
        texts = chain.from_iterable(map(shard.texts, _batches(phrases)))
        verdicts = [
            text in self.words or text in self.exact or (has_term and text.isascii())
            for text, has_term in zip(texts, bitmaps.have(accented, phrases).tolist(), strict=True)
        ]
        return bitmaps.of(phrases[np.array(verdicts, np.bool_)], shard.phrases)

    def _hidden_among(self, shard: Shard, phrases: Integers) -> Bits:
        verdicts = [*chain.from_iterable(self._verdicts(shard, each) for each in _batches(phrases))]
        return bitmaps.of(phrases[np.array(verdicts, np.bool_)], shard.phrases)

    def _verdicts(self, shard: Shard, phrases: list[int]) -> list[bool]:
        if not shard.is_of_products:
            return self.hides_all(shard.texts(phrases))
        brands = [shard.details(product).brand for product in phrases]
        return self.hides_products(shard.texts(phrases), brands)

    def _hides_as_written(self, texts: Sequence[str], with_exact: bool) -> list[bool]:
        verdicts = self._hold_terms(texts, with_exact)
        # Capitals have no ı or ß, so a phrase in them is read both ways.
        for capital, small in ("I", "ı"), ("SS", "ß"):
            unsure = [n for n, text in enumerate(texts) if not text.isascii() and capital in text]
            lowered = [texts[number].replace(capital, small) for number in unsure]
            for number, verdict in zip(unsure, self._hold_terms(lowered, with_exact), strict=True):
                verdicts[number] |= verdict
        return verdicts

    def _hold_terms(self, texts: Sequence[str], with_exact: bool) -> list[bool]:
        if not texts:
            return []
        verdicts, table = [], self._table
        for folded in fold_terms(texts):
            is_plain = folded.isascii() or not ACCENT.search(folded)
            left = self._allowed_text.sub(" \0 ", folded) if self.allowed else folded
            verdicts.append(table.is_in(left, is_plain, with_exact))
        return verdicts

    def _shows(self, text: str, with_exact: bool) -> bool:
        known = self._shown[with_exact]
        if (verdict := known.get(text)) is None:
            if len(known) >= _REMEMBERED:
                known.clear()
            verdict = known[text] = not self.hides_all([text], with_exact=with_exact)[0]
        return verdict

    @cached_property
    def _shown(self) -> dict[bool, dict[str, bool]]:
        """The latest verdicts, as answers bring the same categories and fields again and again."""
        return {False: {}, True: {}}

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.words, self.exact)

    @cached_property
    def _allowed_spellings(self) -> list[str]:
        return Spellings(self.allowed).plain

    @cached_property
    def _table(self) -> TermTable:
        return TermTable().changed(self._spellings)

    @cached_property
    def _allowed_text(self) -> re.Pattern[str]:
        edge = f" '{UNSPACED}-"
        patterns = []
        for folded in sorted(filter(None, fold_terms([*self.allowed])), key=len, reverse=True):
            any_accents = f"{STROKE}?" if ACCENT.search(folded) else f"[{ACCENTS}]*"
            parts = ["[ -]" if part in " -" else re.escape(part) + any_accents for part in folded]
            before = "" if is_unspaced(folded) else f"(?<![^{edge}])"
            after = "" if is_unspaced(folded[-1]) else f"(?![^{edge}])"
            patterns.append(before + "".join(parts) + after)
        return re.compile("|".join(patterns) or "(?!)")


def _batches(phrases: Integers) -> Iterator[list[int]]:
    return (phrases[start : start + BATCH].tolist() for start in range(0, len(phrases), BATCH))


def _holding(spellings: Iterable[str], shard: Shard) -> Bits:
    """The phrases that have one of these plain spellings as whole words."""
    found = [shard.entries[:0]]
    # Neighbouring keys are found along the same path, which the processor then has in its cache.
    in_order = chain.from_iterable(map(sorted, batched(spellings, _SORTED, strict=False)))
    for batch in batched(in_order, BATCH, strict=False):
        keys = [each if is_unspaced(each[-1]) else each + " " for each in batch]
        found.append(np.concatenate([*map(shard.starting_with, map(str.encode, keys))]))
    return bitmaps.of(shard.phrases_of(np.concatenate(found)), shard.phrases)


def _disguising(spellings: Sequence[str], shard: Shard) -> Bits:
    """The phrases that may have one of these plain spellings in disguise."""
    phrases = shard.disguised if spellings else shard.disguised[:0]
    if len(spellings) <= _FEW_TERMS and len(phrases):
        wanted, numbers = [_NOT_A_LETTER.sub("", each) for each in spellings], phrases.tolist()
        held = [*map(_letters_in, shard.texts(numbers))]
        if shard.is_of_products:
            brands = (shard.details(product).brand or "" for product in numbers)
            held = [own + _letters_in(brand) for own, brand in zip(held, brands, strict=True)]
        phrases = phrases[[any(map(letters.__contains__, wanted)) for letters in held]]
    return bitmaps.of(phrases, shard.phrases)


@lru_cache(16 * _REMEMBERED)
def _letters_in(text: str) -> str:
    """The bare letters of each of its readings. Where words are parted changes none of them."""
    ways = chain.from_iterable(map(ways_of, fold_terms([text, *readings(text, {})])))
    return _NOT_A_LETTER.sub("", ACCENT.sub("", "\n".join(ways)))
