from dataclasses import dataclass

import numpy as np

from mirplug import Samples, State, Table, Training, Transform


@dataclass(frozen=True, kw_only=True)
class Example(Transform):
    """Clips every column to the range that most training samples keep to."""

    share: float = 0.01
    """The share of samples that is clipped at each end."""

    def fit(self, samples: Samples, training: Training) -> State:
        return {
            name: np.quantile(table.values, [self.share, 1 - self.share], axis=0)
            for name, table in samples.features.items()
            if isinstance(table, Table)
        }

    def apply(self, state: State, samples: Samples) -> dict[str, Table]:
        return {
            name: Table(table.values.clip(*state[name]), table.columns)
            for name, table in samples.features.items()
            if isinstance(table, Table)
        }
