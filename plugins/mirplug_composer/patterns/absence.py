"""Scores that lack whole families of patterns, as a single part lacks those of two voices.

The other signs allow for a score with few patterns, and so can pass one that has none of a kind.
"""

import numpy as np

from mirplug import Samples
from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.weighting import counted

_TOLERATED = 0.1
"""The share of the families that a score may lack beyond what training scores do."""
_USUAL = 0.99
_ENOUGH_SCORES = 400


def usual_absence(samples: Samples) -> float:
    """Return the share of the families that hardly any training score lacks more of."""
    some = samples.take(np.arange(0, len(samples), len(samples) // _ENOUGH_SCORES + 1))
    return float(np.quantile(_absent_shares(some), _USUAL, method="higher"))


def with_absence(unfamiliarity: Floats, samples: Samples, usual: float) -> Floats:
    """Raise the unfamiliarity above 1 for the scores that lack too many families."""
    excess = (_absent_shares(samples) - usual) / _TOLERATED
    return np.where(excess > 1, np.maximum(unfamiliarity, excess), unfamiliarity)


def _absent_shares(samples: Samples) -> Floats:
    absent = [[not len(counts.keys) for counts in scores] for _, scores in counted(samples)]
    return np.mean(absent, axis=0) if absent else np.zeros(len(samples))
