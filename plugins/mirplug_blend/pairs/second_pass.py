"""A second look at each pair, knowing what a first look made of the pairs around it."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from annotated_types import Ge

from mirplug import Classifier, Prediction, Samples, State, Table, Training, grouped_splits
from mirplug_blend.pairs.context import (
    MeasureRank,
    NeighbouringMeasures,
    Transitivity,
    WholeExcerpt,
)
from mirplug_blend.pairs.grid import in_context
from mirplug_blend.pairs.products import Array

OPINION = "first_pass"


@dataclass(frozen=True, kw_only=True)
class SecondPass(Classifier):
    """Scores all pairs, puts those scores in context, and classifies again from that alone.

    The second classifier learns from scores of pieces that the first had not seen. New pairs are
    scored by the mean of the inner folds' models. With one piece there is only a first pass.
    """

    first: Classifier
    """Sees the pair features."""
    second: Classifier
    """Sees the first's score, with its rank, transitivity, neighbours and mean over the excerpt."""
    folds: Annotated[int, Ge(2)] = 4
    """Inner folds, which keep pieces whole."""

    @property
    def requires(self) -> tuple[str, ...]:
        return self.first.requires

    def fit(self, samples: Samples, training: Training) -> State:
        splits = list(grouped_splits(training.labels, training.groups, self.folds, training.seed))
        if not splits:
            return {"first": [self.first.fit(samples, training)]}
        states, held_out = [], np.zeros((len(samples), training.class_count))
        for train, test in splits:
            states.append(self.first.fit(samples.take(train), training.take(train)))
            held_out[test] = self.first.predict(states[-1], samples.take(test)).probabilities
            training.progress(len(states) / (len(splits) + 1))
        quiet = replace(training, progress=lambda share: None)
        return {"first": states, "second": self.second.fit(opinions(samples, held_out), quiet)}

    def predict(self, state: State, samples: Samples) -> Prediction:
        each = [self.first.predict(first, samples).probabilities for first in state["first"]]
        probabilities = np.mean(each, axis=0)
        if "second" not in state:
            return Prediction(probabilities)
        return self.second.predict(state["second"], opinions(samples, probabilities))


def opinions(samples: Samples, probabilities: Array) -> Samples:
    """Return the same pairs, described by their expected class (0 to 1) and its context."""
    score = Table.of({"score": probabilities @ np.linspace(0, 1, probabilities.shape[1])})
    scored = Samples(samples.index, {OPINION: score})
    return Samples(samples.index, {OPINION: in_context(scored, [f"{OPINION}.score"], _aspects)})


def _aspects(grid: Array) -> dict[str, Array]:
    aspects = {"own": grid}
    for context in (MeasureRank, Transitivity, NeighbouringMeasures, WholeExcerpt):
        aspects |= context.aspects(grid)
    return aspects
