"""Patterns as one dense table, for classifiers that take nothing else."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge, Le

from mirplug import ComponentError, Counts, Samples, State, Table, Training, Transform
from mirplug_composer.patterns.weighting import TfIdf

_WEIGHTING = TfIdf(rarity=0, min_scores=1)


@dataclass(frozen=True, kw_only=True)
class CommonestPatterns(Transform):
    """Adds one table with the log shares of each family's commonest patterns.

    Name it under `features` of `svm`, `logistic`, `boosted_trees` or `perceptron`.
    """

    count: Annotated[int, Ge(1), Le(1000)] = 200
    """Of each family, the patterns that most training scores show."""

    provides: ClassVar[tuple[str, ...]] = ("commonest_patterns",)

    def fit(self, samples: Samples, training: Training) -> State:
        state, vocabularies = _WEIGHTING.fit(samples, training), {}
        for name, spread in state["vocabularies"].items():
            kept = np.sort(np.argsort(-spread.values, kind="stable")[: self.count])
            vocabularies[name] = Counts(spread.keys[kept], spread.values[kept])
        if not vocabularies:
            raise ComponentError(
                "commonest_patterns needs pattern counts: add a featurizer such as ngrams to the "
                "recipe, and put it before any tf_idf."
            )
        return {**state, "vocabularies": vocabularies}

    def apply(self, state: State, samples: Samples) -> dict[str, Table]:
        tables = _WEIGHTING.apply(state, samples)
        columns = tuple(f"{name}.{key}" for name, table in tables.items() for key in table.keys)
        values = np.hstack([table.values.toarray() for table in tables.values()])
        return {"commonest_patterns": Table(values, columns)}
