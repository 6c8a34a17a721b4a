"""Finds the products that have every term of a phrase. A term is the hash of a word's stem."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretype.snapshot.layout import Integers, spans

_PAIRS = 1 << 19
"""So many pairs of a product and a phrase are compared at once."""


class Terms(NamedTuple):
    """A column of lists of terms, laid flat. Each list is sorted, and has no repeat or null."""

    keys: Integers
    """Each term below the number of its row."""
    terms: Integers
    rows: Integers
    signatures: Integers
    """For each row, a bit for each term, which rules out most pairs before terms are compared."""

    @classmethod
    def of(cls, lists: pa.Array) -> Self:
        flat = pc.list_flatten(lists)
        rows = pc.list_parent_indices(lists).filter(flat.is_valid()).to_numpy()
        keys = np.sort(rows << 32 | flat.drop_null().to_numpy())
        keys = keys[np.diff(keys, prepend=-1) != 0]
        terms, rows, signatures = keys & 0xFFFFFFFF, keys >> 32, np.zeros(len(lists), np.int64)
        np.bitwise_or.at(signatures, rows, 1 << (terms & 63))
        return cls(keys, terms, rows, signatures)


@dataclass(frozen=True)
class Sought:
    """The spellings of phrases, in the order of their anchors: the rarest term of each."""

    phrases: Integers
    anchors: Integers
    frequencies: Integers
    """How many products have the anchor."""
    terms: Terms
    most: int
    """A spelling is compared with an even sample of about so many products, if it has more."""

    def matches(self, products: pa.RecordBatch) -> pa.Table:
        """Takes a `product` and its `terms`, and gives its other columns with each `phrase`."""
        own = Terms.of(products["terms"])
        found = [(self.phrases[:0], own.rows[:0])]
        for spellings, rows in self._pairs(own, products["product"].to_numpy()):
            may_match = self.terms.signatures[spellings] & ~own.signatures[rows] == 0
            spellings, rows = spellings[may_match], rows[may_match]
            is_match = self._have_all(own, spellings, rows)
            found.append((self.phrases[spellings[is_match]], rows[is_match]))
        phrases, rows = map(np.concatenate, zip(*found, strict=True))
        others = pa.table(products.drop_columns(["product", "terms"]))
        return others.take(rows).append_column("phrase", pa.array(phrases))

    def _pairs(self, own: Terms, products: Integers) -> Iterator[tuple[Integers, Integers]]:
        """Each spelling with each row of its sample."""
        if not len(self.anchors):
            return
        anchors, firsts, counts = np.unique(self.anchors, return_index=True, return_counts=True)
        which = anchors.searchsorted(own.terms).clip(max=len(anchors) - 1)
        is_anchor = anchors[which] == own.terms
        which, rows = which[is_anchor], own.rows[is_anchor]
        sampled = products[rows] % self.frequencies[firsts[which]].astype(np.uint64) < self.most
        which, rows = which[sampled], rows[sampled]
        ends = counts[which].cumsum()
        cuts = ends.searchsorted(np.arange(_PAIRS, ends.max(initial=0), _PAIRS))
        for some, its_rows in zip(np.split(which, cuts), np.split(rows, cuts), strict=True):
            yield spans(firsts[some], counts[some]), its_rows.repeat(counts[some])

    def _have_all(self, own: Terms, spellings: Integers, rows: Integers) -> Integers:
        starts = self.terms.rows.searchsorted(np.arange(len(self.phrases) + 1))
        sizes = np.diff(starts)[spellings]
        wanted = rows.repeat(sizes) << 32 | self.terms.terms[spans(starts[spellings], sizes)]
        is_lacking = own.keys.take(own.keys.searchsorted(wanted), mode="clip") != wanted
        have_all = np.ones(len(rows), np.bool_)
        have_all[np.arange(len(rows)).repeat(sizes)[is_lacking]] = False
        return have_all
