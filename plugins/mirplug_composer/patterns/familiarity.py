"""How unlike the training scores a score is, by two signs that fail in different ways.

An output that is weak for its class betrays an unknown composer among contemporaries. But music
of another century can give a strong output by accident; it is betrayed by patterns that the
class seldom shows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mirplug import State
from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.texture import Ints

_SHARE_FOR_RARITY = 1 / 8
"""Of the familiar scores that may be flagged, the share that is left to the second sign."""
_ORDINARY = (0.5, 0.9)
"""For each sign, the quantile of held-out training scores at which it reads 0."""
_POOLED = 5
"""Scores' worth of the spread in all classes that steadies the spread in each one."""
_LEAST_SPREAD = 0.01
"""Both signs lie near 0 to 1, where smaller differences mean nothing."""
_QUANTILE_ERROR = 3.0
"""Over the root of the number of scores, the least range from 0 to 1 that they can vouch for."""


def presence(rows: Any, of: Ints, count: int) -> Any:
    """Count, for each of `count` sets of rows, the rows that have each column."""
    from scipy.sparse import csr_array

    places = np.stack([of, np.arange(len(of))], dtype=np.int32)  # or SciPy widens every index
    members = csr_array((np.ones(len(of), np.float32), tuple(places)), (count, len(of)))
    return members @ csr_array((np.ones_like(rows.data), rows.indices, rows.indptr), rows.shape)


def commonness(rows: Any, spread: Floats) -> Floats:
    """Return, for each class, how many of its scores show a typical pattern of each row."""
    return np.asarray(rows.power(2) @ spread)


@dataclass(frozen=True, eq=False)
class Signs:
    outputs: Floats
    """Samples by classes."""
    commonness: Floats
    """Samples by classes."""
    nearest: Ints
    """The class that each sample is given."""

    def limits(self, labels: Ints, judged: Ints, flagged: float) -> State:
        """Learn what is usual from held-out training scores: the `judged` ones, if any."""
        judged = judged if len(judged) else np.arange(len(labels))
        members = np.eye(self.outputs.shape[1])[labels[judged]]
        own, sizes = self._of(labels)[:, judged], members.sum(axis=0)
        usual = np.where(
            sizes > 0, own @ members / np.maximum(sizes, 1), own.mean(axis=1, keepdims=True)
        )
        squares = (own - usual[:, labels[judged]]) ** 2
        variances = squares @ members + _POOLED * squares.mean(axis=1, keepdims=True)
        spreads = np.maximum(np.sqrt(variances / (sizes + _POOLED)), _LEAST_SPREAD)
        state = {"usual": usual, "spreads": spreads}
        shortfalls = self._shortfalls(state)[:, judged]
        shares = flagged * np.array([1 - _SHARE_FOR_RARITY, _SHARE_FOR_RARITY])
        zeros, limits = (
            np.quantile(shortfalls, quantiles, axis=1, method="higher").diagonal()
            for quantiles in (_ORDINARY, 1 - shares)
        )
        ranges = np.maximum(limits - zeros, _QUANTILE_ERROR / len(judged) ** 0.5)
        return state | {"zeros": zeros, "ranges": ranges}

    def unfamiliarity(self, limits: State) -> Floats:
        """Return about 0 for an ordinary score, and more than 1 for one that is to be flagged."""
        readings = (self._shortfalls(limits).T - limits["zeros"]) / limits["ranges"]
        return np.asarray(readings.max(axis=1))

    def _of(self, classes: Ints) -> Floats:
        return np.stack([self.outputs, self.commonness])[:, np.arange(len(classes)), classes]

    def _shortfalls(self, limits: State) -> Floats:
        """Return each sign's standard deviations below what is usual in the nearest class."""
        usual, spreads = (limits[name][:, self.nearest] for name in ("usual", "spreads"))
        return np.asarray((usual - self._of(self.nearest)) / spreads)
