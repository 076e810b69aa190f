from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mirplug import Features, Featurizer, Table


@dataclass(frozen=True, kw_only=True)
class Example(Featurizer):
    """Share of each melodic interval, over all voices."""

    widest: int = 12
    """Wider intervals count as this one, in semitones."""

    requires: ClassVar = ("score",)
    provides: ClassVar = ("example",)

    def __call__(self, features: Features) -> dict[str, Table]:
        notes = np.sort(features.score.notes, order=["voice", "layer", "onset"])
        same_line = (np.diff(notes["voice"]) == 0) & (np.diff(notes["layer"]) == 0)
        steps = np.diff(notes["pitch"])[same_line].clip(-self.widest, self.widest)
        shares = {
            f"{interval:+d}": np.sum(steps == interval) / max(len(steps), 1)
            for interval in range(-self.widest, self.widest + 1)
        }
        return {"example": Table.of(shares)}
