"""Ridge regression through its kernel, with every work's held-out outputs in closed form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug import Training
from mirplug_composer.patterns.texture import Ints

Floats = NDArray[Any]

WORK_VARIANCE = 0.04
"""Each work has an intercept of its own, so that five movements are not five witnesses."""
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
    def of(cls, rows: Any, training: Training, shares: Mapping[float, float]) -> "Regression":
        """Fit each class's indicator at each penalty, and sum the fits in the given shares."""
        kernel = gram(rows)
        dual, optimism = sum(
            (share * _solved(kernel, training, penalty) for penalty, share in shares.items()),
            np.zeros(1),
        )
        return cls(rows.T @ dual, dual.sum(axis=0), optimism)


def _solved(kernel: Floats, training: Training, penalty: float) -> Floats:
    """Return the dual coefficients and the optimism."""
    from scipy.linalg import cholesky, lapack

    system = np.add(kernel, 1, dtype=np.float64)  # the intercept
    system[training.groups[:, None] == training.groups] += WORK_VARIANCE
    system[np.diag_indices_from(system)] += penalty
    factor = cholesky(system.T, overwrite_a=True, check_finite=False)
    inverse = lapack.dpotri(factor, overwrite_c=True)[0]  # the upper triangle alone
    inverse += np.triu(inverse, 1).T
    dual = inverse @ np.eye(training.class_count)[training.labels]
    optimism = -penalty * dual
    for works in _by_size(training.groups):
        blocks = inverse[works[:, :, None], works[:, None, :]]
        of_the_work = WORK_VARIANCE * dual[works].sum(axis=1, keepdims=True)
        optimism[works] += np.linalg.solve(blocks, dual[works]) - of_the_work
    return np.stack([dual, optimism])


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
