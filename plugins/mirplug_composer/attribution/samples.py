"""A score as the one sample that it gives."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from mirplug import Analysis, Samples, Score, Table


def score_of(analysis: Analysis) -> Score:
    """Return the score with its records, leaving nothing of it held by the analysis."""
    return cast(Score, analysis.fresh().source)


def sample_of(features: Mapping[str, Any]) -> Samples:
    """Make the features of one score into one sample."""
    batches = {name: f if isinstance(f, Table) else [f] for name, f in features.items()}
    return Samples({"item": np.zeros(1, np.int64)}, batches)
