"""How much of each class's stock of patterns a score shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.texture import Ints


def summed(rows: Any, of: Ints, count: int) -> Any:
    """Sum each column in each of `count` sets of rows."""
    from scipy.sparse import csr_array

    places = np.stack([of, np.arange(len(of))], dtype=np.int32)  # or SciPy widens every index
    return csr_array((np.ones(len(of), np.float32), tuple(places)), (count, len(of))) @ rows


def stocks(rows: Any, of: Ints, count: int) -> Any:
    """Sum each column's squared weights in each of `count` sets of rows."""
    return summed(rows.power(2), of, count)


def richness(rows: Any) -> Floats:
    """Return the log of how many different patterns each row shows."""
    return np.asarray(np.log1p(np.diff(rows.indptr)))


@dataclass(frozen=True, eq=False)
class Coverage:
    stocks: Floats
    """Columns by classes, and 0 in columns that are no pattern's."""
    sizes: Ints
    starts: Sequence[int]
    """The first column of each part that is covered separately, beginning with 0."""

    def of_new(self, rows: Any) -> Floats:
        """Return parts by rows by classes: the share of an average score that the row shows."""
        return np.asarray(self._shown(rows) / self.sizes)

    def of_training(
        self, rows: Any, labels: Ints, groups: Ints, is_pattern: NDArray[np.bool_]
    ) -> Floats:
        """Return the same for whole training works, each against the other works alone."""
        row, count = np.arange(len(labels)), len(self.sizes)
        _, work, sizes = np.unique(groups * count + labels, return_inverse=True, return_counts=True)
        own = stocks(rows, work, len(sizes))[work].multiply(rows.astype(bool))
        shown, others = self._shown(rows), np.tile(self.sizes, (len(row), 1))
        shown[:, row, labels] -= self._sums(own, is_pattern[:, None])[..., 0]
        others[row, labels] -= sizes[work]
        return np.asarray(shown / np.maximum(others, 1))

    def _shown(self, rows: Any) -> Floats:
        return self._sums(rows.astype(bool).astype(np.float32), self.stocks)

    def _sums(self, rows: Any, weights: Floats) -> Floats:
        """Multiply each part of the rows by the weights, in one product of shorter rows."""
        from scipy.sparse import csr_array

        rows.sort_indices()
        (count, width), parts = rows.shape, len(self.starts)
        cuts = [
            first + np.searchsorted(rows.indices[first:last], self.starts)
            for first, last in zip(rows.indptr, rows.indptr[1:], strict=False)
        ]
        edges = np.append(cuts, rows.nnz).astype(rows.indices.dtype)
        cut = csr_array((rows.data, rows.indices, edges), (count * parts, width))
        return np.asarray(parts * (cut @ weights)).reshape(count, parts, -1).swapaxes(0, 1)
