"""Scores that lack whole families of patterns, as a single part lacks those of two voices.

The other signs allow for a score with few patterns, and so can pass one that has none of a kind.
"""

import numpy as np

from mirplug import Samples
from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.weighting import counted

_TOLERATED = 0.1
"""The share of the families that a score may lack beyond what training scores do."""
_USUAL = 0.97


def absent_shares(samples: Samples) -> Floats:
    """Return the share of the families in which each score has no pattern."""
    absent = [[not len(counts.keys) for counts in scores] for _, scores in counted(samples)]
    return np.mean(absent, axis=0) if absent else np.zeros(len(samples))


def usual_absence(shares: Floats) -> float:
    return float(np.quantile(shares, _USUAL, method="higher"))


def absence(shares: Floats, usual: float) -> Floats:
    """Return more than 1 for the scores that lack too many families, and no reading for others."""
    excess = (shares - usual) / _TOLERATED
    return np.where(excess > 1, excess, -np.inf)
