"""From the outputs of held-out works to odds, with care for collections of only a few."""

import numpy as np

from mirplug import Training, calibrate
from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.texture import Ints

_WORKS_OF_DOUBT = 4
"""A handful of held-out works can all be right by luck, so the priors count as this many more."""


def with_another_work(training: Training) -> Ints:
    """Return the rows whose class is still known when their work is held out."""
    return np.flatnonzero(_works(training)[training.labels] > 1)


def outnumbering(training: Training) -> Floats:
    """Return what held-out outputs lose because their class is then one work short.

    A new score loses nothing. Among a dozen works, the loss can outweigh the composer's hand.
    """
    works, own = _works(training), np.eye(training.class_count)[training.labels]
    return np.asarray((own - works / works.sum()) / max(works.sum() - 1, 1))


def calibrated(outputs: Floats, training: Training, judged: Ints) -> tuple[float, Floats]:
    """Return the sharpness and the offsets, learnt on the `judged` rows."""
    shares, works = np.bincount(training.labels) / len(training.labels), _works(training).sum()
    sharpness, offsets = calibrate(outputs[judged], training.labels[judged], shares)
    trust = float(works / (works + _WORKS_OF_DOUBT))
    return trust * sharpness, trust * offsets + (1 - trust) * np.log(shares)


def _works(training: Training) -> Ints:
    """Return how many works each class has."""
    return np.bincount(np.unique(np.stack([training.labels, training.groups]), axis=1)[0])
