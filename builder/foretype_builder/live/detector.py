"""Which busy queries are trends, and what each weighs among the live version's phrases."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from foretype.blocklist import Blocklist
from foretype.index import Index
from foretype.overlay import CatalogChanges
from foretype.suggestion import Suggestion
from foretype.text.folding import fold
from foretype_builder.catalog.scale import UNANCHORED_TOP, at_ranks
from foretype_builder.live.options import Options
from foretype_builder.live.rebuilding import check_policy
from foretype_builder.live.window import MOST_BUSY, QueryCount
from foretype_builder.logs.misspellings import RARITY, is_fragment, is_typo
from foretype_builder.logs.recency import DAILY, decay
from foretype_builder.logs.safeguards import Safeguards
from foretype_builder.logs.screening import Screen
from foretype_builder.logs.unpublished import UnpublishedNames
from foretype_builder.reading.dates import DAY_SECONDS
from foretype_builder.reading.roles import QUERIES
from foretype_builder.settings import Settings

RISE = 4
"""How many times its baseline a query must reach. A day's busiest hour stays below that."""
MOST_TRENDS = 500
FADE_STEPS = 5
"""A trend weighs half for each such part of the window that passes without a new search."""
LIFT = 1.12
"""`at_ranks` gives just under the phrase of the same rank, and a trend goes just over it."""
ANONYMOUS_FACTOR = 2
"""Anyone can repeat a search that has no id, so those at most double what the others give."""
STEADY_WEIGHT = DAY_SECONDS * sum(decay(age, DAILY[0]) for age in range(DAILY[1]))
"""What a build gives a query that a new client searches for every second."""


class Meaning(NamedTuple):
    """A searched text, as the live version knows it."""

    text: str
    key: str
    published: float | None
    """Its weight in the live version."""
    meant: Suggestion | None = None
    """A published phrase that it may be a typo for, or the half-typed start of."""


class Candidate(NamedTuple):
    """A query with enough searches to be a trend."""

    searches: int
    people: int
    """Its clients, and what searches with no id may add to them."""
    query: QueryCount
    meaning: Meaning


@dataclass(frozen=True)
class _OwnTexts:
    """The site as the worker sees it: the phrases and products that a lookup finds."""

    index: Index

    def search(self, findings: set[str], among: Callable[[list[str]], set[str]]) -> set[str]:
        top = self.index.snapshot.manifest.top
        found = [
            near
            for finding in findings
            for lookup in (self.index.explain, self.index.products)
            for near in lookup(finding, top)
        ]
        return among([near.text for near in found if near.kind != "query"])


def screen_of(
    index: Index, blocklist: Blocklist, changes: CatalogChanges, settings: Settings
) -> Screen:
    """The rules of a build, with a version in the place of the site's own texts."""
    unpublished = UnpublishedNames(Safeguards.read(index.snapshot.manifest).unpublished)
    site = _OwnTexts(Index(index.snapshot, changes=changes))
    return Screen(settings, site, unpublished, blocklist, changes.removed_names)


class TrendDetector:
    """Finds the trends against one live version, blocklist and set of catalogue changes."""

    def __init__(
        self,
        index: Index,
        blocklist: Blocklist,
        changes: CatalogChanges,
        settings: Settings,
        options: Options,
    ) -> None:
        manifest = index.snapshot.manifest
        check_policy(manifest, settings)
        safeguards = Safeguards.read(manifest)
        self.index = index
        self.settings = safeguards.added_to(settings)
        self.min_clients = max(options.trend_clients, self.settings.min_searches)
        self._screen = screen_of(index, blocklist, changes, self.settings)
        self._seconds = options.trend_seconds
        weights = [weight for _, weight in index.snapshot.popular(MOST_BUSY) if weight > 0]
        self._reference = np.array(weights or [UNANCHORED_TOP])
        self._from_logs = QUERIES.name in index.snapshot.manifest.sources
        self._meaning = lru_cache(4 * MOST_BUSY)(self._look_up)

    def trends(
        self, busy: list[QueryCount], now: float, *, knows_baseline: bool
    ) -> list[dict[str, Any]]:
        """Returns the trends among the busy queries.

        The nth busiest weighs just over the nth heaviest phrase, so the unit of weights does not
        matter.
        """
        candidates = self._candidates(busy)
        passed = self._screened(candidates)  # first, so that what is refused takes no rank
        ranks = np.array([_coarse(rank) for rank in range(1, len(passed) + 1)], np.float64)
        weights = (LIFT * at_ranks(self._reference, ranks)).tolist()
        found: list[dict[str, Any]] = []
        for weight, (searches, count, query, meaning) in zip(weights, passed, strict=True):
            published, usual = meaning.published or 0, query.usual
            if self._from_logs and not knows_baseline:
                usual = max(usual, published / STEADY_WEIGHT * self._seconds)
            weight = min(weight, self._ceiling(count, query, meaning))
            weight *= decay(max(now - query.latest, 0) * FADE_STEPS // self._seconds, 1)
            is_rising = searches >= RISE * usual and weight > published
            if is_rising and not self._is_rare_variant(count, meaning, candidates):
                trend = {"text": meaning.text, "weight": weight, "searches": searches}
                found.append(trend | {"began": int(now) - self._seconds})
        return found[:MOST_TRENDS]

    def _screened(self, candidates: list[Candidate]) -> list[Candidate]:
        meanings = [each.meaning for each in candidates]
        known = {meaning.text for meaning in meanings if meaning.published is not None}
        refused = self._screen.verdicts([meaning.text for meaning in meanings], published=known)
        return [each for each in candidates if each.meaning.text not in refused]

    def _candidates(self, busy: list[QueryCount]) -> list[Candidate]:
        """Returns those with enough searches, the busiest first."""
        candidates = []
        for query in busy:
            meaning = self._meaning(query.text)
            # Searches with no id add no phrase.
            searches = query.clients + (0 if meaning.published is None else query.anonymous)
            if meaning.key and searches >= self.min_clients:
                count = min(searches, ANONYMOUS_FACTOR * query.clients)
                candidates.append(Candidate(searches, count, query, meaning))
        return sorted(candidates, key=lambda each: -each.people)

    def _ceiling(self, count: int, query: QueryCount, meaning: Meaning) -> float:
        """Returns the most that the query may weigh, whatever its rank."""
        if query.clients < self.min_clients:
            return ANONYMOUS_FACTOR * (meaning.published or 0)
        # Only a logged query's weight can be compared with a number of clients.
        if (meant := meaning.meant) and not (meant.kind == "query" and meant.score < count):
            return meant.score / LIFT
        return np.inf

    def _is_rare_variant(self, count: int, meaning: Meaning, candidates: list[Candidate]) -> bool:
        """Whether a build would merge it into a published phrase, or into a busier query."""
        if meaning.published is not None:
            return False
        if (meant := meaning.meant) and meant.score >= RARITY * count:
            return True
        busier = takewhile(lambda other: other.people >= RARITY * count, candidates)
        return any(self._may_mean(meaning.key, other.meaning.key) for other in busier)

    def _look_up(self, text: str) -> Meaning:
        """Finds the published phrase that a text is, or may be meant for.

        As in a build, `ao thun` counts for `áo thun`, and `iphnoe` and `iphon` mean `iphone`.
        """
        if not (key := fold(text)):
            return Meaning(text, key, None)
        if (published := self.index.weight_of(text)) is not None:
            return Meaning(text, key, published)
        nearby = [(near, fold(near.text)) for near in self.index.explain(text)]
        for near, its_key in nearby:
            if its_key == key and text.isascii() and "accents" not in self.settings.without:
                return Meaning(near.text, key, near.score)
        meant = (near for near, its_key in nearby if self._may_mean(key, its_key))
        return Meaning(text, key, None, next(meant, None))

    def _may_mean(self, key: str, other: str) -> bool:
        """Whether one key is a typo for the other, or stops short in one of its words."""
        words, meant, without = key.split(), other.split(), self.settings.without
        if "fragments" not in without and is_fragment(key, " ".join(meant[: len(words)])):
            return not self._is_word(words[-1])
        if "misspellings" in without:
            return False
        if len(words) < len(meant):
            return "".join(words) == "".join(meant)
        differing = [pair for pair in zip(words, meant, strict=False) if len({*pair}) > 1]
        is_near = len(words) == len(meant) and len(differing) == 1 and is_typo(*differing[0])
        return is_near and not self._is_word(differing[0][0])

    def _is_word(self, word: str) -> bool:
        """Whether the site's own phrases use it, or a published query goes on after it."""
        for near in self.index.explain(f"{word} ") + self.index.explain(word):
            words = fold(near.text).split()
            if word in (words[:-1] if near.kind == "query" else words):
                return True
        return False


def _coarse(rank: int) -> int:
    """Rounds a low rank, since each change of weight would cost the nodes cached answers."""
    spare = max(rank.bit_length() - 4, 0)
    return rank >> spare << spare
