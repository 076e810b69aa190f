"""A second look at each pair, knowing what a classifier made of the rest of its measure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Gt

from mirplug import Classifier, Prediction, Samples, State, Training
from mirplug_blend.pairs.grid import among_companions, layouts


@dataclass(frozen=True, kw_only=True)
class Consensus(Classifier):
    """Averages a pair's probabilities with those of the pairs among its voices' companions.

    If the flute surely blends with the oboe, what was found for oboe and violin is also evidence
    for flute and violin. The first class is taken to mean no blend.
    """

    classifier: Classifier
    """Judges each pair on its own."""
    sharpness: Annotated[float, Gt(0)] = 6.0
    """A companion's weight is its chance of blending to this power; higher averages less."""

    @property
    def requires(self) -> tuple[str, ...]:
        return self.classifier.requires

    def fit(self, samples: Samples, training: Training) -> State:
        return self.classifier.fit(samples, training)

    def predict(self, state: State, samples: Samples) -> Prediction:
        alone = self.classifier.predict(state, samples)
        blends, agreed = 1 - alone.probabilities[:, 0], np.empty_like(alone.probabilities)
        for layout in layouts(samples):
            likeness = layout.spread(blends)
            for position, column in enumerate(alone.probabilities.T):
                averaged = among_companions(layout.spread(column), likeness, self.sharpness)
                agreed[layout.rows, position] = layout.gather(averaged)
        return replace(alone, probabilities=agreed)

    def summary(self, state: State) -> Mapping[str, Any]:
        return self.classifier.summary(state)
