"""From counts to weights, with a vocabulary learnt inside the fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from mirplug import Counts, Samples, SparseTable, State, Training, Transform
from mirplug_composer.patterns.families import FAMILIES
from mirplug_composer.patterns.texture import find


@dataclass(frozen=True, kw_only=True)
class TfIdf(Transform):
    """Log counts, weighted for rarity, with each family scaled to length 1 on its own."""

    features: tuple[str, ...] = tuple(FAMILIES)
    """The counts to weight."""
    min_scores: Annotated[int, Ge(1)] = 2
    """Patterns that fewer training scores show are left out."""

    @property
    def requires(self) -> tuple[str, ...]:
        return self.features

    @property
    def provides(self) -> tuple[str, ...]:
        return self.features

    def fit(self, samples: Samples, training: Training) -> State:
        state = {}
        for name in self.features:
            every = np.concatenate([counts.keys for counts in samples.features[name]])
            keys, scores = np.unique(every, return_counts=True)
            kept = scores >= self.min_scores
            state[name] = Counts(keys[kept], np.float32(1 + np.log(len(samples) / scores[kept])))
        return state

    def apply(self, state: State, samples: Samples) -> dict[str, SparseTable]:
        return {name: _weighted(samples.features[name], state[name]) for name in self.features}


def _weighted(scores: Sequence[Counts], rarity: Counts) -> SparseTable:
    from scipy.sparse import csr_array

    columns, weights = [], []
    for counts in scores:
        places = find(rarity.keys, counts.keys)
        known = places >= 0
        row = np.log1p(counts.values[known]) * rarity.values[places[known]]
        columns.append(places[known].astype(np.int32))
        weights.append(row / (np.linalg.norm(row) or 1))
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    parts = (np.concatenate(weights), np.concatenate(columns), starts)
    return SparseTable(csr_array(parts, shape=(len(scores), len(rarity.keys))), rarity.keys)
