"""The design matrix: all features side by side, built a few rows at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug import ComponentError, Counts, Samples, SparseTable, State, Table
from mirplug_composer.patterns.texture import Ints

_TABLE_VARIANCE = 0.25
"""Of a whole dense table after scaling: about that of one family of weighted patterns."""


@dataclass(frozen=True, eq=False)
class Design:
    """Each feature counts alike, so the kernel is the mean of the features' own kernels."""

    tables: Mapping[str, SparseTable | Table]
    scaling: State
    """The centre and the factor of each dense table's columns."""

    @classmethod
    def of(cls, samples: Samples, scaling: State | None = None) -> "Design":
        """Take the tables among the features. Without a `scaling`, learn one from them."""
        tables = {}
        for name, batch in samples.features.items():
            if isinstance(batch, SparseTable | Table):
                tables[name] = batch
            elif isinstance(batch, Sequence) and batch and isinstance(batch[0], Counts):
                raise ComponentError(
                    f'The counts in "{name}" need weights: add tf_idf to the recipe\'s transforms.'
                )
        if not tables:
            raise ComponentError(
                "kernel_ridge needs pattern counts or tables of numbers, such as those of ngrams."
            )
        if scaling is None:
            scaling = {n: _scaling(t) for n, t in tables.items() if isinstance(t, Table)}
        return cls(tables, scaling)

    def rows(self, chosen: Ints) -> Any:
        """Return some samples as one sparse array."""
        from scipy.sparse import csr_array, hstack

        parts = []
        for name, table in self.tables.items():
            values = table.values[chosen]
            if isinstance(table, Table):
                centre, factor = self.scaling[name]
                values = csr_array((values - centre) * factor)
            parts.append(values)
        joined = hstack(parts, format="csr")
        joined.data /= len(parts) ** 0.5
        return joined

    def spans(self) -> Iterator[tuple[str, Ints, slice]]:
        """Yield each feature of patterns with its keys and its columns."""
        start = 0
        for name, table in self.tables.items():
            end = start + table.values.shape[1]
            if isinstance(table, SparseTable):
                yield name, table.keys, slice(start, end)
            start = end

    def is_pattern(self) -> NDArray[np.bool_]:
        """Say of each column whether it is a pattern's."""
        tables = self.tables.values()
        widths = [table.values.shape[1] for table in tables]
        return np.repeat([isinstance(table, SparseTable) for table in tables], widths)


def _scaling(table: Table) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    spread = np.where(np.ptp(table.values, axis=0) > 0, table.values.std(axis=0), np.inf)
    return table.values.mean(axis=0), (_TABLE_VARIANCE / len(table.columns)) ** 0.5 / spread
