"""How unlike the training scores a score is, by two signs that fail in different ways.

An output that is weak for its class betrays an unknown composer among contemporaries. But music
of another century can give a strong output by accident; it is betrayed by how little it shows of
the class's stock of patterns. Asking instead whether its own patterns are common in the class
would pass any plainer music, such as a motet among string quartets.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mirplug import State
from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.texture import Ints

_SHARE_FOR_COVERAGE = 1 / 8
"""Of the familiar scores that may be flagged, the share that is left to the second sign."""
_ORDINARY = (0.5, 0.9)
"""For each sign, the quantile of held-out training scores at which it reads 0."""
_POOLED = 5
"""Scores' worth of the spread in all classes that steadies the spread in each one."""
_LEAST_SPREAD = 0.01
"""Both signs lie near 0 to 1, where smaller differences mean nothing."""
_LEAST_SHORTFALLS = (0.04, 0.0)
"""To be flagged. A training score's output gains about 0.01 from having shaped the vocabulary."""
_QUANTILE_ERROR = 3.0
"""Over the root of the number of scores, the least range from 0 to 1 that they can vouch for."""


def stocks(rows: Any, of: Ints, count: int) -> Any:
    """Sum each column's squared weights in each of `count` sets of rows."""
    from scipy.sparse import csr_array

    places = np.stack([of, np.arange(len(of))], dtype=np.int32)  # or SciPy widens every index
    members = csr_array((np.ones(len(of), np.float32), tuple(places)), (count, len(of)))
    return members @ rows.power(2)


def emphasis(showing: Floats, scores: int) -> Floats:
    """Weigh a stock's patterns by the scores that show them: lacking a common one tells most."""
    return np.sqrt(showing / scores, dtype=np.float32)


def shown(rows: Any) -> Any:
    """Return 1 wherever a row has a value."""
    return rows.astype(bool).astype(np.float32)


def richness(rows: Any) -> Floats:
    """Return the log of how many different patterns each row shows."""
    return np.asarray(np.log1p(np.diff(rows.indptr)))


@dataclass(frozen=True, eq=False)
class Signs:
    outputs: Floats
    """Samples by classes."""
    coverage: Floats
    """Samples by classes: the share of an average score of the class that the sample shows."""
    richness: Floats
    nearest: Ints
    """The class that each sample is given."""

    def limits(self, labels: Ints, judged: Ints, flagged: float) -> State:
        """Learn what is usual from held-out training scores: the `judged` ones, if any."""
        judged = judged if len(judged) else np.arange(len(labels))
        members = np.eye(self.outputs.shape[1])[labels[judged]]
        state = self._allowance(labels)
        own, sizes = self._of(labels, state)[:, judged], members.sum(axis=0)
        usual = np.where(
            sizes > 0, own @ members / np.maximum(sizes, 1), own.mean(axis=1, keepdims=True)
        )
        squares = (own - usual[:, labels[judged]]) ** 2
        variances = squares @ members + _POOLED * squares.mean(axis=1, keepdims=True)
        spreads = np.maximum(np.sqrt(variances / (sizes + _POOLED)), _LEAST_SPREAD)
        state |= {"usual": usual, "spreads": spreads}
        shortfalls = self._shortfalls(state)[:, judged]
        shares = flagged * np.array([1 - _SHARE_FOR_COVERAGE, _SHARE_FOR_COVERAGE])
        zeros, limits = (
            np.quantile(shortfalls, quantiles, axis=1, method="higher").diagonal()
            for quantiles in (_ORDINARY, 1 - shares)
        )
        ranges = np.maximum(limits - zeros, _QUANTILE_ERROR / len(judged) ** 0.5)
        ranges = np.maximum(ranges, _LEAST_SHORTFALLS / spreads.mean(axis=1))
        return state | {"zeros": zeros, "ranges": ranges}

    def unfamiliarity(self, limits: State) -> Floats:
        """Return about 0 for an ordinary score, and more than 1 for one that is to be flagged."""
        readings = (self._shortfalls(limits).T - limits["zeros"]) / limits["ranges"]
        return np.asarray(readings.max(axis=1))

    def _allowance(self, labels: Ints) -> dict[str, Any]:
        """Learn how coverage grows with richness within a class, or every short piece is odd."""
        means = np.bincount(labels, self.richness) / np.bincount(labels)
        away, own = self.richness - means[labels], self.coverage[np.arange(len(labels)), labels]
        slope = own @ away / (away @ away + _LEAST_SPREAD**2)
        return {"slope": float(slope), "poorest": float(self.richness.min())}

    def _of(self, classes: Ints, limits: State) -> Floats:
        expected = limits["slope"] * np.maximum(self.richness, limits["poorest"])
        signs = np.stack([self.outputs, self.coverage - expected[:, None]])
        return np.asarray(signs[:, np.arange(len(classes)), classes])

    def _shortfalls(self, limits: State) -> Floats:
        """Return each sign's standard deviations below what is usual in the nearest class."""
        usual, spreads = (limits[name][:, self.nearest] for name in ("usual", "spreads"))
        return np.asarray((usual - self._of(self.nearest, limits)) / spreads)
