"""How unlike the training scores a score is, by two signs that fail in different ways.

An output that is weak for its class betrays an unknown composer among contemporaries. But music
of another century can give a strong output by accident; it is betrayed by its coverage of the
class's stock of patterns, which in familiar music rises and falls in all families together.
Asking instead whether its own patterns are common in the class would pass any plainer music, such
as a motet among string quartets.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mirplug import State
from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.texture import Ints

SCORES_A_FAMILY = 3
"""Needed to learn how the families go together. With fewer, only total coverage is judged."""

_SHARE_FOR_COVERAGE = 2 / 9
"""Of the familiar scores that may be flagged, the share that is left to the second sign."""
_ORDINARY = (0.5, 0.95)
"""For each sign, the quantile of held-out training scores at which it reads 0."""
_POOLED = 5
"""Scores' worth of the spread in all classes that steadies the spread in each one."""
_LEAST_SPREAD = 0.01
"""Outputs and coverage lie near 0 to 1, where smaller differences mean nothing."""
_LEAST_SHORTFALL = 0.04
"""Of a flagged output. A training score's gains about 0.01 from having shaped the vocabulary."""
_QUANTILE_ERROR = 3.0
"""Over the root of the number of scores, the least range from 0 to 1 that they can vouch for."""
_SHRINKAGE = 0.05
"""Added to the diagonal of the families' correlations."""
_RICH, _REACH = 0.9, 0.25
"""Beyond this quantile of richness the allowance for it goes astray, and within this much further
it errs by as much as scores vary."""


@dataclass(frozen=True, eq=False)
class Signs:
    outputs: Floats
    """Samples by classes."""
    coverage: Floats
    """Families by samples by classes, or their total as the one family."""
    richness: Floats
    nearest: Ints
    """The class that each sample is given."""

    def limits(self, labels: Ints, judged: Ints, flagged: float) -> State:
        """Learn what is usual from held-out training scores: the `judged` ones, if any."""
        judged = judged if len(judged) else np.arange(len(labels))
        state = self._usual(labels, judged)
        own = self._shortfalls(labels, state)[1:, judged]
        if len(own) > 1:
            correlations = own @ own.T / len(judged) + _SHRINKAGE * np.eye(len(own))
            state["whitening"] = np.linalg.inv(np.linalg.cholesky(correlations))
        signs = self._signs(state)[:, judged]
        if len(own) > 1:  # as if each score had had no part in the correlations
            signs[1] /= np.sqrt(np.maximum(1 - signs[1] ** 2 / len(judged), _SHRINKAGE))
        shares = flagged * np.array([1 - _SHARE_FOR_COVERAGE, _SHARE_FOR_COVERAGE])
        zeros, limits = (
            np.quantile(signs, quantiles, axis=1, method="higher").diagonal()
            for quantiles in (_ORDINARY, 1 - shares)
        )
        ranges = np.maximum(limits - zeros, _QUANTILE_ERROR / len(judged) ** 0.5)
        ranges[0] = max(ranges[0], _LEAST_SHORTFALL / state["spreads"][0].mean())
        return state | {"zeros": zeros, "ranges": ranges}

    def unfamiliarity(self, limits: State) -> Floats:
        """Return about 0 for an ordinary score, and more than 1 for one that is to be flagged."""
        readings = (self._signs(limits).T - limits["zeros"]) / limits["ranges"]
        return np.asarray(readings.max(axis=1))

    def _usual(self, labels: Ints, judged: Ints) -> dict[str, Any]:
        """Learn each class's mean and spread of the output and of each family's coverage."""
        members = np.eye(self.outputs.shape[1])[labels[judged]]
        state = self._allowance(labels)
        own, sizes = self._of(labels, state)[:, judged], members.sum(axis=0)
        usual = np.where(
            sizes > 0, own @ members / np.maximum(sizes, 1), own.mean(axis=1, keepdims=True)
        )
        squares = (own - usual[:, labels[judged]]) ** 2
        variances = squares @ members + _POOLED * squares.mean(axis=1, keepdims=True)
        spreads = np.maximum(np.sqrt(variances / (sizes + _POOLED)), _LEAST_SPREAD)
        return state | {"usual": usual, "spreads": spreads}

    def _allowance(self, labels: Ints) -> dict[str, Any]:
        """Learn how coverage grows with richness within a class, or every short piece is odd."""
        means = np.bincount(labels, self.richness) / np.bincount(labels)
        away, own = self.richness - means[labels], self.coverage[:, np.arange(len(labels)), labels]
        slope = own @ away / (away @ away + _LEAST_SPREAD**2)
        poorest, rich = np.quantile(self.richness, [0, _RICH]).tolist()
        return {"slope": slope, "poorest": poorest, "rich": rich}

    def _of(self, classes: Ints, limits: State) -> Floats:
        expected = np.outer(limits["slope"], np.maximum(self.richness, limits["poorest"]))
        rows = np.arange(len(classes))
        return np.vstack([self.outputs[rows, classes], self.coverage[:, rows, classes] - expected])

    def _shortfalls(self, classes: Ints, limits: State) -> Floats:
        """Return the standard deviations below what is usual in these classes."""
        usual, spreads = (limits[name][:, classes] for name in ("usual", "spreads"))
        return np.asarray((usual - self._of(classes, limits)) / spreads)

    def _signs(self, limits: State) -> Floats:
        """Return the output's shortfall, then the families' distance or the total's shortfall."""
        shortfalls = self._shortfalls(self.nearest, limits)
        coverage = shortfalls[1]
        if len(self.coverage) > 1:
            coverage = np.linalg.norm(limits["whitening"] @ shortfalls[1:], axis=0)
        # A whole work in one file is as rich as a later style, but its output is strong too.
        beyond = np.maximum(self.richness - limits.get("rich", np.inf), 0)
        excused = beyond * np.clip(0.5 - shortfalls[0], 0, 1)
        return np.stack([shortfalls[0], coverage / np.hypot(1, excused / _REACH)])
