"""How often each query is usually searched for, in a fixed amount of memory."""

import numpy as np
from numpy.typing import NDArray

from foretype_builder.logs.recency import decay

CELL_BITS = 20
ROWS = 3


class Baseline:
    """A count-min sketch that forgets with time. It can overstate a query, which makes a trend
    harder to start, and never understates one."""

    def __init__(self, half_life: float) -> None:
        """In windows."""
        self._half_life = half_life
        self._cells = np.zeros((ROWS, 1 << CELL_BITS), np.float32)
        self._window = 0
        self._observed: set[int] = set()

    @property
    def windows(self) -> float:
        """How many it has seen searches in, so that time with no worker is not taken as quiet."""
        return sum(decay(self._window - window, self._half_life) for window in self._observed)

    def advance(self, window: int) -> None:
        """Windows are numbered from the epoch."""
        if window > self._window:
            self._cells *= decay(window - self._window, self._half_life)
            self._window = window
            self._observed = {w for w in self._observed if window - w < 10 * self._half_life}

    def add(
        self, hashes: NDArray[np.int64], windows: NDArray[np.int64], counts: NDArray[np.int64]
    ) -> None:
        distinct, places = np.unique(windows, return_inverse=True)
        self._observed.update(distinct.tolist())
        factors = np.array([decay(self._window - w, self._half_life) for w in distinct.tolist()])
        weights = (counts * factors[places]).astype(np.float32)
        for row, cells in zip(self._cells, _cells_of(hashes), strict=True):
            np.add.at(row, cells, weights)

    def usual(self, hashes: NDArray[np.int64]) -> NDArray[np.float64]:
        """Searches in a window."""
        counts = [row[cells] for row, cells in zip(self._cells, _cells_of(hashes), strict=True)]
        return np.asarray(np.min(counts, axis=0) / max(self.windows, 1), np.float64)


def _cells_of(hashes: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    return [(hashes >> row * CELL_BITS) % (1 << CELL_BITS) for row in range(ROWS)]
