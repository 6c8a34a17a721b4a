"""What must never be suggested."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from foretype.snapshot import bitmaps
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.layout import Integers
from foretype.snapshot.shard import Details, Shard
from foretype.text.characters import ACCENTS, STROKE, UNSPACED, VOWEL_POINTS
from foretype.text.disguises import Spacings, readings, spacings_of, suspects
from foretype.text.folding import ACCENT, fold_each
from foretype.text.keys import WORD, is_unspaced, ways_of
from foretype.text.word_list import openings_of

_VOWEL_POINTS = re.compile(f"[{VOWEL_POINTS}]")
_REMEMBERED = 4096


class Term(NamedTuple):
    text: str
    exact: bool = False
    """Hide only a phrase that is this term and nothing more."""


@dataclass(frozen=True, init=False)
class Blocklist:
    """A term hides each phrase that holds it as whole words, outside any allowed text.

    A term without accents hides every accented form. One with accents hides that spelling, and the
    plain one only in phrases with no accent at all: in Vietnamese, other accents are other words.
    A term also hides its disguises, which only the phrases that `suspects` names can hold.
    """

    terms: frozenset[Term]
    allowed: frozenset[str]

    def __init__(self, terms: Iterable[Term] = (), allowed: Iterable[str] = ()) -> None:
        vars(self).update(terms=frozenset(terms), allowed=frozenset(allowed))

    def hides_all(self, texts: Sequence[str]) -> list[bool]:
        if not self.terms:
            return [False] * len(texts)
        verdicts = self._hides_as_written(texts)
        for number, is_suspect in enumerate(suspects(texts)):
            if is_suspect and not verdicts[number]:
                unmasked = readings(texts[number], self._spacings)
                verdicts[number] = any(self._hides_as_written(unmasked))
        return verdicts

    def hides_products(self, titles: Sequence[str], brands: Sequence[str | None]) -> list[bool]:
        """A product goes by its brand too, though not for an exact term."""
        distinct = [*{brand for brand in brands if brand}]
        hidden = {*compress(distinct, self._inexact.hides_all(distinct))}
        verdicts = zip(self.hides_all(titles), brands, strict=True)
        return [is_hidden or brand in hidden for is_hidden, brand in verdicts]

    def censored(self, details: Details) -> Details:
        """Leaves out a row's blocked categories, and its fields that hold an inexact term."""
        if categories := details.categories:
            kept = [category for category in categories if self._shows(category)]
            details = details if kept == categories else details._replace(categories=kept)
        if fields := details.fields:
            left = {name: cell for name, cell in fields.items() if self._inexact._shows(cell)}
            details = details if left == fields else details._replace(fields=left)
        return details

    def _shows(self, text: str) -> bool:
        known = self._shown
        if (verdict := known.get(text)) is None:
            if len(known) >= _REMEMBERED:
                known.clear()
            verdict = known[text] = not self.hides_all([text])[0]
        return verdict

    @cached_property
    def _shown(self) -> dict[str, bool]:
        """The latest verdicts, as answers bring the same categories and fields again and again."""
        return {}

    def _hides_as_written(self, texts: Sequence[str]) -> list[bool]:
        verdicts = [*map(self._hides, _folded(texts))]
        # Capitals have no ı or ß, so a phrase in them is read both ways.
        for capital, small in ("I", "ı"), ("SS", "ß"):
            unsure = [n for n, text in enumerate(texts) if not text.isascii() and capital in text]
            lowered = _folded([texts[number].replace(capital, small) for number in unsure])
            for number, folded in zip(unsure, lowered, strict=True):
                verdicts[number] |= self._hides(folded)
        return verdicts

    def hidden_in(self, shard: Shard) -> Bits:
        """The shard finds the phrases that hold each term. Only doubtful ones are then read."""
        if not self.terms:
            return bitmaps.empty(shard.phrases)
        if shard.phrases < len(self.terms):
            return self._hidden_among(shard, np.arange(shard.phrases))
        certain, doubtful = [shard.entries[:0]], [shard.entries[:0]]
        for spelling, exact in self._spellings(self.terms):
            plain = ACCENT.sub("", spelling)
            if len(entries := shard.starting_with(_as_whole_words(plain))):
                # A product's entry may be of a category or a code, which hides nothing.
                is_doubtful = exact or plain != spelling or shard.is_of_products
                (doubtful if is_doubtful else certain).append(entries)
        hidden, to_read = (
            bitmaps.of(shard.phrases_of(np.concatenate(found)), shard.phrases)
            for found in (certain, doubtful)
        )
        to_read |= bitmaps.of(shard.disguised, shard.phrases)
        for spelling, _ in self._spellings(map(Term, self.allowed)):
            entries = shard.starting_with(_as_whole_words(ACCENT.sub("", spelling)))
            to_read |= hidden & bitmaps.of(shard.phrases_of(entries), shard.phrases)
        return (hidden & ~to_read) | self._hidden_among(shard, bitmaps.members(to_read))

    def build_on(self, before: Blocklist) -> None:
        """If this list only adds terms, it takes over the tables that `before` has made."""
        if self is before or not before.terms <= self.terms:
            return
        added, made, own = Blocklist(self.terms - before.terms), vars(before), vars(self)
        for name in ("_variants", "_lengths", "_spacings"):
            if name in made and name not in own:
                old, new = made[name], getattr(added, name)
                own[name] = {**old, **{key: (*old.get(key, ()), *new[key]) for key in new}}
        if "openings" in made:
            own["openings"] = before.openings | added.openings

    def hidden_since(self, before: Blocklist, hidden: Bits, shard: Shard) -> Bits:
        """`hidden_in`, given what `before` hid. Only the terms that differ are searched for."""
        changed = self.terms ^ before.terms
        if self.allowed != before.allowed or len(changed) >= len(self.terms):
            return self.hidden_in(shard)
        added, lifted = (Blocklist(changed & each.terms, self.allowed) for each in (self, before))
        doubtful = lifted.hidden_in(shard)
        still = self._hidden_among(shard, bitmaps.members(doubtful))
        return (hidden & ~doubtful) | still | added.hidden_in(shard)

    def _hidden_among(self, shard: Shard, phrases: Integers) -> Bits:
        # Small batches, as each pass over one holds the GIL while a node is serving.
        verdicts = [
            verdict
            for start in range(0, len(phrases), 256)
            for verdict in self._verdicts(shard, phrases[start : start + 256].tolist())
        ]
        return bitmaps.of(phrases[np.array(verdicts, np.bool_)], shard.phrases)

    def _verdicts(self, shard: Shard, phrases: list[int]) -> list[bool]:
        if not shard.is_of_products:
            return self.hides_all(shard.texts(phrases))
        brands = [shard.details(product).brand for product in phrases]
        return self.hides_products(shard.texts(phrases), brands)

    def _hides(self, folded: str) -> bool:
        is_plain = folded.isascii() or not ACCENT.search(folded)
        if self.allowed:
            folded = self._allowed_text.sub(" \0 ", folded)
        for way in ways_of(folded):
            words = WORD.findall(way)
            plain = words if is_plain else WORD.findall(ACCENT.sub("", way))
            for start, word in enumerate(plain):
                for length in self._lengths.get(word, ()):
                    found = " ".join(plain[start : start + length])
                    for accented, exact in self._variants.get(found, ()):
                        if (not exact or found == " ".join(plain)) and (
                            is_plain or accented in ("", " ".join(words[start : start + length]))
                        ):
                            return True
        return False

    @cached_property
    def openings(self) -> frozenset[str]:
        return openings_of(self._variants)

    @cached_property
    def _inexact(self) -> Blocklist:
        return Blocklist((term for term in self.terms if not term.exact), self.allowed)

    @cached_property
    def _variants(self) -> dict[str, tuple[tuple[str, bool], ...]]:
        """By a term's plain words: its accented words, if it has accents, and if it is exact."""
        variants: dict[str, tuple[tuple[str, bool], ...]] = {}
        for spelling, exact in self._spellings(self.terms):
            words = " ".join(WORD.findall(spelling))
            plain = ACCENT.sub("", words)
            variants[plain] = (*variants.get(plain, ()), ("" if plain == words else words, exact))
        return variants

    @cached_property
    def _lengths(self) -> dict[str, tuple[int, ...]]:
        """By first word: how many words the terms that start with it have."""
        lengths: dict[str, tuple[int, ...]] = defaultdict(tuple)
        for plain in self._variants:
            first, *others = plain.split(" ")
            lengths[first] = (*{*lengths[first], 1 + len(others)},)
        return lengths

    @cached_property
    def _spacings(self) -> Spacings:
        return spacings_of(self._variants)

    @cached_property
    def _allowed_text(self) -> re.Pattern[str]:
        edge = f" '{UNSPACED}-"
        patterns = []
        for folded in sorted(filter(None, _folded([*self.allowed])), key=len, reverse=True):
            any_accents = f"{STROKE}?" if ACCENT.search(folded) else f"[{ACCENTS}]*"
            parts = ["[ -]" if part in " -" else re.escape(part) + any_accents for part in folded]
            before = "" if is_unspaced(folded) else f"(?<![^{edge}])"
            after = "" if is_unspaced(folded[-1]) else f"(?![^{edge}])"
            patterns.append(before + "".join(parts) + after)
        return re.compile("|".join(patterns) or "(?!)")

    @staticmethod
    def _spellings(terms: Iterable[Term]) -> Iterator[tuple[str, bool]]:
        listed = [*terms]
        for start in range(0, len(listed), 256):
            batch = listed[start : start + 256]
            for term, folded in zip(batch, _folded([term.text for term in batch]), strict=True):
                yield from ((way, term.exact) for way in ways_of(folded) if way)


def _folded(texts: Sequence[str]) -> list[str]:
    """Unlike other accents, vowel points never make a word another."""
    return [each if each.isascii() else _VOWEL_POINTS.sub("", each) for each in fold_each(texts)]


def _as_whole_words(plain: str) -> bytes:
    return (plain if is_unspaced(plain[-1]) else plain + " ").encode()
