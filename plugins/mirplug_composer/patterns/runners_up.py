"""Who else it could be, if the likeliest class is wrong.

The ridge gives about 0 to every class that it does not recognise, so a motet's runner-up would be
Bach as often as La Rue. Mistakes, though, stay among composers who are alike.
"""

import numpy as np

from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.texture import Ints

_STRENGTHS = np.arange(0, 10.5, 0.5)
_STRENGTH_SPREAD = 3.0
"""In log odds. It keeps the strength near 0 where there are few mistakes to learn from."""
_MOST_GAINED = 0.9
"""Of the lead that the likeliest class has over another, so that it stays the likeliest."""
_TINY = 1e-300


def remoteness(sums: Floats, sizes: Ints) -> Floats:
    """Return how far each two classes lie on opposite sides of the mean score, from 0 to 1.

    `sums` are those of each class's rows, as classes by columns.
    """
    away = sums / sizes[:, None] - sums.sum(axis=0) / sizes.sum()
    away /= np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-9)
    return np.asarray(np.maximum(-away @ away.T, 0))


def handicaps(remote: Floats, held_out: Floats, labels: Ints) -> Floats:
    """Scale the remoteness into the log odds that best suit these held-out probabilities."""
    rows = np.arange(len(labels))
    surprise = [
        -np.log(reshared(held_out, strength * remote)[rows, labels] + _TINY).sum()
        for strength in _STRENGTHS
    ]
    return np.asarray(
        remote * _STRENGTHS[np.argmin(surprise + (_STRENGTHS / _STRENGTH_SPREAD) ** 2 / 2)]
    )


def reshared(probabilities: Floats, handicaps: Floats) -> Floats:
    """Move what the likeliest class leaves towards the classes like it. Its own share stays."""
    leaders = probabilities.argmax(axis=1)
    others = np.where(np.arange(len(handicaps)) == leaders[:, None], 0, probabilities)
    wanted = others * np.exp(-handicaps[leaders])
    wanted *= (others.sum(axis=1) / np.maximum(wanted.sum(axis=1), _TINY))[:, None]
    gains, leads = wanted - others, probabilities.max(axis=1, keepdims=True) - probabilities
    excess = (gains / np.maximum(_MOST_GAINED * leads, _TINY)).max(axis=1, keepdims=True)
    return np.asarray(probabilities + gains / np.maximum(excess, 1))
