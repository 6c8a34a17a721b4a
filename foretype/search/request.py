"""What a search takes and gives, and what it asks of a single shard."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, final

from foretype.engine.forms import Reading
from foretype.engine.highlights import Range, highlights
from foretype.ranking import (
    ANY_ORDER,
    BURIED,
    COMPLETION,
    LAYOUT,
    NAMES,
    PARTIAL,
    PENDING,
    PINNED,
    TYPO,
)
from foretype.snapshot.shard import Details
from foretype.text.keys import Key, without_pending_letters
from foretype.text.spelling import identity_of

_UNPUBLISHED = Details("phrase", "rules")


def normal_market(name: str) -> str:
    return identity_of(name.strip()[:])


@final
class Request:
    def __init__(
        self,
        text: str,
        limit: int | None = 10,
        filters: Sequence[str] = (),
        detail: bool = False,
        products: int | None = None,
        market: str | None = None,
    ) -> None:
        self.text: str = text[:]  # a plain str, also from a framework's subclass of it
        self.limit: int | None = limit
        """How many suggestions are wanted. None is for products alone."""
        self.filters: Sequence[str] = filters
        self.detail: bool = detail
        """Whether suggestions come with their details, as products always do."""
        self.products: int | None = products
        self.market: str = normal_market(market) if market else ""


@final
class Hit:
    def __init__(self, tier: int, way: int, score: float, text: str, key: str) -> None:
        self.tier: int = tier
        self.way: int = way
        self.score: float = score
        self.weight: float = 0
        """The one that it was built with, which settles ties."""
        self.text: str = text
        self.key: str = key
        """The folded text that it matched: what was typed, or what that was taken for."""
        self.details: Details | None = None
        self.is_title: bool = False
        """Whether it is a product's whole name, which a completion may pass."""
        self.product: str = ""
        """What tells a product from others of its title: its id, or else its link or brand."""

    def is_before(self, other: Hit) -> bool:
        """Whether it comes first in an answer, whichever shards the two are from."""
        if self.tier != other.tier:
            return self.tier < other.tier
        if self.score != other.score:
            return self.score > other.score
        if self.way != other.way:
            return self.way < other.way
        if self.weight != other.weight:
            return self.weight > other.weight
        return self.text < other.text if self.text != other.text else self.product < other.product

    def details_to_show(self) -> Details:
        """Its details, also if it is a pin that no snapshot has."""
        return _UNPUBLISHED if self.details is None else self.details

    def highlights(self) -> list[Range]:
        key = self.key
        if self.tier == PINNED:
            return highlights(self.text, key, True)
        if PENDING <= self.tier % BURIED < TYPO:
            settled = without_pending_letters(Key(key, []))
            key = key if settled is None else settled.text
        if self.way < ANY_ORDER and (ranges := highlights(self.text, key, False)):
            return ranges
        return highlights(self.text, key, True)  # also for a phrase that was found by an alias

    def copy(self) -> Hit:
        return hit_from_wire(self.to_wire())

    def to_wire(self) -> tuple[Any, ...]:
        # No `*rank`: Cython makes a C struct of a tuple of numbers, and does not spread that.
        rest = self.text, self.key, self.details, self.is_title, self.product
        return self.tier, self.way, self.score, self.weight, *rest


def hit_from_wire(fields: Sequence[Any]) -> Hit:
    tier, way, score, weight, text, key, details, is_title, product = fields
    hit = Hit(tier, way, score, text, key)
    hit.weight, hit.details = weight, details and Details(*details)
    hit.is_title, hit.product = is_title, product
    return hit


@final
class Result:
    def __init__(self, keys: list[Key]) -> None:
        self.keys: list[Key] = keys
        """Those of the typed text."""
        self.suggestions: list[Hit] = []
        self.products: list[Hit] = []
        self.tried_typos: bool = False
        self.has_completions: bool = False

    def texts(self) -> list[str]:
        texts: list[str] = [""] * len(self.suggestions)
        for place in range(len(texts)):
            texts[place] = self.suggestions[place].text
        return texts

    def searched_widely(self) -> bool:
        """Whether a phrase that does not match the typed text may bear on it."""
        return self.tried_typos or self.has_completions

    def match_of(self, hit: Hit) -> str:
        """The way in which a hit matched, by its name in the API."""
        if hit.tier == PINNED:
            return "pinned"
        if hit.way == COMPLETION:
            return NAMES[COMPLETION]
        if (tier := hit.tier % BURIED) >= TYPO:
            return "partial" if tier >= PARTIAL else "layout" if tier >= LAYOUT else "typo"
        return NAMES[hit.way]

    def was_typed(self, text: str) -> bool:
        for key in self.keys:  # noqa: SIM110  (a generator would not be compiled in line)
            if key.text == text:
                return True
        return False


class Lookup(Enum):
    MATCHES = "matches"
    """The best phrases that match the text as it is, or one of the query's readings."""
    ONE_TYPO = "one typo"
    ONE_TYPO_ANY_ORDER = "one typo, any order"
    TWO_TYPOS = "two typos"
    COUNT = "count"
    """One hit, whose score is how often phrases have the folded text, hidden ones included."""
    NEAR_WORDS = "near words"
    FAR_WORDS = "far words"
    """A hit for each likely correction of one folded word, by one edit or by two."""
    PHRASE = "phrase"
    """The one phrase that is spelled so, with the tier HIDDEN if it is blocked or filtered out."""


@final
class ShardQuery:
    def __init__(
        self,
        lookup: Lookup,
        text: str,
        keys: list[Key],
        limit: int,
        filters: tuple[str, ...],
        detail: bool,
        market: str,
        of_products: bool = False,
    ) -> None:
        self.lookup: Lookup = lookup
        self.text: str = text
        self.keys: list[Key] = keys
        """Those of the text. A whole phrase needs none."""
        self.limit: int = limit
        self.filters: tuple[str, ...] = filters
        """In their normal form."""
        self.detail: bool = detail
        self.market: str = market
        self.of_products: bool = of_products
        """Whether it asks the product index, and not the phrases."""
        self.readings: list[Reading] = []

    def changed(self, lookup: Lookup, text: str, keys: list[Key]) -> ShardQuery:
        return ShardQuery(
            lookup, text, keys, self.limit, self.filters, self.detail, self.market, self.of_products
        )
