"""Ridge regression through its kernel, with every work's held-out outputs in closed form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug import Training
from mirplug_composer.patterns.texture import Ints

Floats = NDArray[Any]

_COMMON = 1 / 40
"""Columns filled in more than this share of the rows are quicker to multiply as dense ones."""
_COLUMNS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Regression:
    weights: Floats
    """Columns by classes."""
    intercepts: Floats
    optimism: Floats
    """By how much each training row's outputs would fall if its work were left out of the fit."""

    @classmethod
    def of(cls, rows: Any, training: Training, penalty: float, ignored: Floats) -> "Regression":
        """Fit each class's indicator exactly, blind to the unit direction `ignored`."""
        from scipy.linalg import cholesky, lapack

        along = rows @ ignored
        kernel = np.outer(-along, along).astype(np.float64)
        kernel += gram(rows)
        kernel += 1  # the intercept
        kernel[np.diag_indices_from(kernel)] += penalty
        factor = cholesky(kernel.T, overwrite_a=True, check_finite=False)
        inverse = lapack.dpotri(factor, overwrite_c=True)[0]  # the upper triangle alone
        inverse += np.triu(inverse, 1).T
        dual = inverse @ np.eye(training.class_count)[training.labels]
        residuals = np.empty_like(dual)
        for works in _by_size(training.groups):
            blocks = inverse[works[:, :, None], works[:, None, :]]
            residuals[works] = np.linalg.solve(blocks, dual[works])
        weights = rows.T @ dual - np.outer(ignored, along @ dual)
        return cls(weights, dual.sum(axis=0), residuals - penalty * dual)


def variety(rows: Any, labels: Ints, is_pattern: NDArray[np.bool_]) -> Floats:
    """Return the unit direction in which a score moves as it grows longer and more varied.

    Such a score has a little of everything, whoever wrote it. Left in, this would hand every
    long piece to the class that happens to have the longest.
    """
    direction = np.sqrt(rows.power(2).T @ (1 / np.bincount(labels)[labels])) * is_pattern
    return np.asarray(direction / (np.linalg.norm(direction) or 1))


def gram(rows: Any) -> NDArray[np.float32]:
    """Return the products of all sparse rows with each other."""
    filled = np.bincount(rows.indices, minlength=rows.shape[1])
    common = filled > _COMMON * rows.shape[0]
    rare = rows[:, ~common]
    products = (rare @ rare.T).toarray()
    columns = rows[:, common].tocsc()
    for start in range(0, columns.shape[1], _COLUMNS_AT_ONCE):
        dense = columns[:, start : start + _COLUMNS_AT_ONCE].toarray()
        products += dense @ dense.T
    return np.asarray(products, np.float32)


def shards(training: Training, most: int) -> list[Ints]:
    """Deal whole works, class by class, into as few parts as keep each near `most` rows."""
    _, first, work = np.unique(training.groups, return_index=True, return_inverse=True)
    count = min(-(-len(work) // most), len(first))
    turn = np.argsort(np.lexsort((-np.bincount(work), training.labels[first])))
    return [np.flatnonzero(turn[work] % count == shard) for shard in range(count)]


def _by_size(groups: Ints) -> list[Ints]:
    """Return the rows of the groups, as one array of groups by rows for each size of group."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]
