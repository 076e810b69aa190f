"""Samples laid out as measures x voices x voices, where each can be seen in its context."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mirplug import InputError, Samples
from mirplug_blend.pairs.products import Array, ratio


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the samples of one excerpt lie."""

    rows: Array
    measure: Array
    a: Array
    b: Array

    def spread(self, column: Array) -> Array:
        """Return the excerpt's part of a column as a symmetric grid, NaN where no sample is."""
        voices = max(self.a.max(), self.b.max()) + 1
        grid = np.full((self.measure.max() + 1, voices, voices), np.nan, column.dtype)
        grid[self.measure, self.a, self.b] = grid[self.measure, self.b, self.a] = column[self.rows]
        return grid

    def gather(self, grid: Array) -> Array:
        """Return a grid's value for each of `rows`."""
        return np.asarray(grid[self.measure, self.a, self.b])


def layouts(samples: Samples) -> Iterator[Layout]:
    """Yield the layout of each excerpt."""
    if "voice_a" not in samples.index:
        raise InputError("The context of a pair needs a task whose samples are pairs of voices.")
    order = np.argsort(samples.index["item"], kind="stable")
    _, starts = np.unique(samples.index["item"][order], return_index=True)
    for rows in np.split(order, starts)[1:]:
        yield Layout(rows, *(samples.index[key][rows] for key in ("measure", "voice_a", "voice_b")))


def among_companions(grid: Array, likeness: Array, sharpness: float) -> Array:
    """Average a grid over the pairs that join a or its companions to b or its companions.

    A voice counts as a companion by its `likeness` (0 to 1) to the power `sharpness`.
    """
    weights = np.fmax(likeness, 0) ** sharpness + np.eye(grid.shape[1], dtype=grid.dtype)
    present = np.isfinite(grid)
    return ratio(weights @ np.where(present, grid, 0) @ weights, weights @ present @ weights)
