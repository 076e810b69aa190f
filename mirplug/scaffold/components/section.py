from dataclasses import dataclass

import numpy as np

from mirplug import Grid, Outcome, ReportSection, Section


@dataclass(frozen=True, kw_only=True)
class Example(ReportSection):
    """Lists the answers that the model is least sure of."""

    rows: int = 10
    """How many to list."""

    def __call__(self, outcome: Outcome) -> Section:
        confidence = outcome.probabilities.max(axis=1)
        header = [*outcome.identity, "predicted"]
        rows = [
            [*(outcome[column][row] for column in header), f"{confidence[row]:.0%}"]
            for row in np.argsort(confidence)[: self.rows]
        ]
        return Section("Least certain", [Grid([*header, "probability"], rows)])
