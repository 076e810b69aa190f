"""From a classifier's outputs to probabilities that can be taken at their word."""

import numpy as np

from mirplug import softmax
from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.texture import Ints

_SHARPNESS_PRIOR = (2.0, 30.0)
"""Mean and spread. It decides only where there is next to nothing to calibrate on."""
_OFFSET_SPREAD = 0.5
"""In log odds: how far a class's offset is expected to stray from the log of its share."""


def calibrate(outputs: Floats, labels: Ints, shares: Floats) -> tuple[float, Floats]:
    """Return the sharpness and offsets for which `sharpness * outputs + offsets` are log odds.

    `outputs` must be held-out ones, and every class must have a share above 0.
    """
    from scipy.optimize import minimize

    # Platt's smoothing, so that a dozen right answers do not add up to certainty.
    doubt = 1 / (len(labels) + 2)
    right = np.eye(len(shares))[labels]
    targets = right * (1 - doubt) + doubt * (1 - right) / max(len(shares) - 1, 1)
    means = np.append(_SHARPNESS_PRIOR[0], np.log(shares))
    spreads = np.append(_SHARPNESS_PRIOR[1], np.full(len(shares), _OFFSET_SPREAD))

    def loss(values: Floats) -> tuple[float, Floats]:
        said = softmax(values[0] * outputs + values[1:])
        strays, errors = (values - means) / spreads, said - targets
        gradient = np.append((errors * outputs).sum(), errors.sum(axis=0)) + strays / spreads
        return strays @ strays / 2 - (targets * np.log(said + 1e-300)).sum(), gradient

    bounds = [(0, None)] + [(None, None)] * len(shares)
    best = minimize(loss, means, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(best[0]), best[1:]
