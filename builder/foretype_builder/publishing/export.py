"""Every suggestion that visitors can get, for review before a launch."""

import heapq
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from foretype.index import Index
from foretype.search.searcher import ShardSearcher
from foretype.snapshot import bitmaps
from foretype.text.folding import fold
from foretype.text.routing import shard_of
from foretype.text.spelling import identity_of
from foretype_builder.spreadsheets import as_csv

_score = attrgetter("score")


class Row(NamedTuple):
    text: str
    score: float
    source: str
    kind: str


def export(index: Index) -> Iterator[bytes]:
    """Yields CSV in pieces, best first."""
    return as_csv(Row._fields, _rows(index))


def _rows(index: Index) -> Iterator[Row]:
    layers, searchers = index.layers, index.searchers()
    # Products, overlays and pins can repeat a phrase or each other, so they are remembered.
    others = [each for each in searchers if each.shard.is_of_products]
    others += filter(None, [layers.added, layers.added and layers.added.products, layers.trending])
    rows = [row for searcher in others for row in _rows_of(searcher)]
    pinned = (text for text in layers.pinned if text not in layers.withdrawn)
    rows += [Row(text, 0, "rules", "phrase") for text in pinned if index.weight_of(text) is None]
    rows.sort(key=_score, reverse=True)
    is_shown = dict.fromkeys((identity_of(row.text) for row in rows), False)
    phrases = [_rows_of(each) for each in searchers if not each.shard.is_of_products]
    for row in heapq.merge(*phrases, rows, key=_score, reverse=True):
        if (identity := identity_of(row.text)) in is_shown:
            if is_shown[identity]:
                continue
            is_shown[identity] = True
        yield row


def _rows_of(searcher: ShardSearcher) -> Iterator[Row]:
    shard, boosts = searcher.shard, searcher.boosts
    phrases = bitmaps.members(~searcher.hiding.hidden)
    phrases = phrases[phrases < shard.phrases]
    scores = np.array([shard.weight(p) * boosts.factor_of(p, "") for p in phrases.tolist()])
    for place in np.argsort(-scores, kind="stable").tolist():
        text = shard.segment.text(phrase := int(phrases[place]))
        # A phrase is in the shard of each of its words, and belongs to that of its first.
        if shard.of_shards == 1 or shard_of(fold(text), shard.of_shards) == shard.number:
            details = shard.details(phrase)
            yield Row(text, float(f"{scores[place]:.10g}"), details.source, details.kind)
