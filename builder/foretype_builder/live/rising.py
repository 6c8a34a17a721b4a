"""Which busy queries are trends, and what each weighs among the live version's phrases."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from foretype.blocklist import Blocklist
from foretype.index import Index
from foretype.overlay import Names
from foretype.text.folding import fold
from foretype.text.spelling import identity_all
from foretype_builder.catalog.scale import UNANCHORED_TOP, at_ranks
from foretype_builder.live.options import Options
from foretype_builder.live.rebuilding import raised_floor
from foretype_builder.live.window import MOST_BUSY, Busy
from foretype_builder.logs.misspellings import RARITY, is_slip
from foretype_builder.logs.offensive import word_list
from foretype_builder.logs.recency import DAILY, decay
from foretype_builder.logs.screening import PLACEHOLDERS, policy_refuses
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


class Judge:
    """For one live version."""

    def __init__(self, index: Index, settings: Settings, options: Options) -> None:
        self.index = index
        self._settings = settings
        self._seconds = options.trend_seconds
        self.min_clients: int = max(
            options.trend_clients, settings.min_searches, raised_floor(index.snapshot.manifest)
        )
        weights = [weight for _, weight in index.snapshot.popular(MOST_BUSY) if weight > 0]
        self._reference = np.array(weights or [UNANCHORED_TOP])
        self._from_logs = QUERIES.name in index.snapshot.manifest.sources
        self._meaning = lru_cache(4 * MOST_BUSY)(self._look_up)

    def trends(
        self,
        busy: list[Busy],
        now: float,
        blocklist: Blocklist,
        removed: Names,
        *,
        knows_baseline: bool,
    ) -> list[dict[str, Any]]:
        """The nth busiest query weighs just over the nth heaviest phrase, whatever the unit.

        `removed` are the products that are gone.
        """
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
        allowed = self._allowed([trend["text"] for trend in found], blocklist, removed)
        return [trend for trend in found if trend["text"] in allowed][:MOST_TRENDS]

    def _allowed(self, texts: list[str], blocklist: Blocklist, removed: Names) -> set[str]:
        """A published phrase has passed a build's screening, or is the site's own."""
        settings = self._settings
        texts = _without(texts, blocklist.hides_all(texts))
        texts = _without(texts, removed.hold_all(texts))
        published = {text for text in texts if self._meaning(text).published is not None}
        new = [text for text in texts if text not in published]
        new = _without(new, [identity in PLACEHOLDERS for identity in identity_all(new)])
        if new and "offensive" not in settings.without:
            new = _without(new, word_list(tuple(settings.languages)).find_all(new))
        if new and settings.policy:
            new = _without(new, policy_refuses(settings.policy, new))
        return {*published, *new}

    def _look_up(self, text: str) -> Meaning:
        """As in a build, `ao thun` counts for `áo thun`, and `iphnoe` is no phrase."""
        key, without = fold(text), self._settings.without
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


def _without(texts: list[str], faults: Iterable[object]) -> list[str]:
    return [text for text, fault in zip(texts, faults, strict=True) if not fault]


def _coarse(rank: int) -> int:
    """Far down, ranks change all the time, and each change would cost the nodes cached answers."""
    spare = max(rank.bit_length() - 4, 0)
    return rank >> spare << spare
