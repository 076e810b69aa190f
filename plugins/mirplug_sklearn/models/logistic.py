"""Logistic regression."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt

from mirplug import State
from mirplug_sklearn.models.tabular import (
    Array,
    Problem,
    TableClassifier,
    standardise,
    standardised,
)


@dataclass(frozen=True, kw_only=True)
class Logistic(TableClassifier):
    """Multinomial logistic regression on standardised columns."""

    c: Annotated[float, Gt(0)] = 1.0
    """The cost of errors against that of large weights."""

    def learn(self, problem: Problem) -> State:
        scaling = standardise(problem.values)
        return scaling | regress(problem.values, problem, self.c)

    def logits(self, model: State, values: Array) -> Array:
        return log_odds(model, standardised(model, values))


def regress(values: Array, problem: Problem, c: float) -> dict[str, Array]:
    """Fit the problem's labels from `values`."""
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(C=c, max_iter=1000).fit(values, problem.labels, problem.weights)
    return {"slopes": fitted.coef_.T.astype(np.float64), "intercepts": fitted.intercept_}


def log_odds(model: State, values: Array) -> Array:
    """Apply what `regress` returned."""
    return np.asarray(values @ model["slopes"] + model["intercepts"])
