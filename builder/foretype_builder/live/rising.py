"""Which busy queries are trends, and what each weighs among the live version's phrases."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from foretype.blocklist import Blocklist
from foretype.index import Index
from foretype.overlay import CatalogChanges
from foretype.text.folding import fold
from foretype_builder.catalog.scale import UNANCHORED_TOP, at_ranks
from foretype_builder.live.options import Options
from foretype_builder.live.rebuilding import check_policy
from foretype_builder.live.window import MOST_BUSY, Busy
from foretype_builder.logs.misspellings import RARITY, is_slip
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
STEADY_WEIGHT = DAY_SECONDS * sum(decay(age, DAILY[0]) for age in range(DAILY[1]))
"""What a build gives a query that a new client searches for every second."""


class Meaning(NamedTuple):
    text: str
    published: float | None
    """Its weight in the live version."""
    corrected: float = 0
    """The weight of a published phrase that it may be a slip for."""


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
        self._screen = Screen(
            self.settings,
            _OwnTexts(Index(index.snapshot, changes=changes)),
            UnpublishedNames(safeguards.unpublished),
            blocklist,
            changes.removed_names,
        )
        self._seconds = options.trend_seconds
        weights = [weight for _, weight in index.snapshot.popular(MOST_BUSY) if weight > 0]
        self._reference = np.array(weights or [UNANCHORED_TOP])
        self._from_logs = QUERIES.name in index.snapshot.manifest.sources
        self._meaning = lru_cache(4 * MOST_BUSY)(self._look_up)

    def trends(self, busy: list[Busy], now: float, *, knows_baseline: bool) -> list[dict[str, Any]]:
        """The nth busiest query weighs just over the nth heaviest phrase, whatever the unit."""
        counted = []
        for query in busy:
            meaning = self._meaning(query.text)
            # Anyone can send a search with no id any number of times, so those add no phrase.
            count = query.clients + (0 if meaning.published is None else query.anonymous)
            if count >= self.min_clients:
                counted.append((count, query, meaning))
        counted.sort(key=lambda each: -each[0])
        ranks = np.array([_coarse(rank) for rank in range(1, len(counted) + 1)], np.float64)
        found, weights = [], (LIFT * at_ranks(self._reference, ranks)).tolist()
        for weight, (count, query, meaning) in zip(weights, counted, strict=True):
            usual = query.usual
            if self._from_logs and not knows_baseline:
                usual = max(usual, (meaning.published or 0) / STEADY_WEIGHT * self._seconds)
            weight *= decay(max(now - query.latest, 0) * FADE_STEPS // self._seconds, 1)
            is_rare_slip = meaning.corrected >= RARITY * count
            if count >= RISE * usual and weight > (meaning.published or 0) and not is_rare_slip:
                found.append({"text": meaning.text, "weight": weight, "searches": count})
        texts = [trend["text"] for trend in found]
        published = {text for text in texts if self._meaning(text).published is not None}
        refused = self._screen.verdicts(texts, published)
        return [trend for trend in found if trend["text"] not in refused][:MOST_TRENDS]

    def _look_up(self, text: str) -> Meaning:
        """As in a build, `ao thun` counts for `áo thun`, and `iphnoe` is no phrase."""
        key, without = fold(text), self.settings.without
        if not key:
            return Meaning(text, None, np.inf)
        if (published := self.index.weight_of(text)) is not None:
            return Meaning(text, published)
        for near in self.index.explain(text):
            if fold(near.text) == key and text.isascii() and "accents" not in without:
                return Meaning(near.text, near.score)
            if near.match == "typo" and "misspellings" not in without:
                words, meant = key.split(), fold(near.text).split()
                differing = [pair for pair in zip(words, meant, strict=False) if len({*pair}) > 1]
                if len(words) == len(meant) and len(differing) == 1 and is_slip(*differing[0]):
                    return Meaning(text, None, near.score)
        return Meaning(text, None)


def _coarse(rank: int) -> int:
    """Far down, ranks change all the time, and each change would cost the nodes cached answers."""
    spare = max(rank.bit_length() - 4, 0)
    return rank >> spare << spare
