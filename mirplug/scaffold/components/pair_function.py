from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mirplug import Measures, PairFunction, Table, Voice


@dataclass(frozen=True, kw_only=True)
class Example(PairFunction):
    """Share of a measure that two voices spend in unison or in octaves."""

    tolerance: float = 0.5
    """How far from an octave still counts, in semitones."""

    requires: ClassVar = ("pitch",)

    def __call__(self, a: Voice, b: Voice, measures: Measures) -> Table:
        interval = a.pitch[:, 0] - b.pitch[:, 0]  # NaN where either is silent
        doubled = np.abs((interval + 6) % 12 - 6) < self.tolerance
        return Table.of({"doubled": measures.mean(doubled, where=~np.isnan(interval))})
