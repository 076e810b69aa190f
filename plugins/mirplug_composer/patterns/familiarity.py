"""How unlike the training scores a score is, by two signs that fail in different ways.

Weak outputs betray an unknown composer among his contemporaries. But music of another century
can give a strong output by accident; it is betrayed by patterns that the class seldom shows.
"""

from typing import Any

import numpy as np

from mirplug import State
from mirplug_composer.patterns.regression import Floats
from mirplug_composer.patterns.texture import Ints

_SHARE_FOR_RARITY = 1 / 8
"""Of the familiar scores that may be flagged, the share that is left to the second sign."""
_ORDINARY = (0.5, 0.9)
"""For each sign, the quantile of held-out training scores at which it reads 0."""
_LEAST_RANGE = 0.02
"""Both signs are of the order of 1, so that smaller differences mean nothing."""


def presence(rows: Any, of: Ints, count: int) -> Any:
    """Count, for each of `count` sets of rows, the rows that have each column."""
    from scipy.sparse import csr_array

    members = csr_array((np.ones(len(of), np.float32), (of, np.arange(len(of)))), (count, len(of)))
    return members @ csr_array((np.ones_like(rows.data), rows.indices, rows.indptr), rows.shape)


def commonness(rows: Any, spread: Floats) -> Floats:
    """Return, for each class, how many of its scores show a typical pattern of each row."""
    return np.asarray(rows.power(2) @ spread)


def learn(outputs: Floats, common: Floats, labels: Ints, flagged: float) -> State:
    """Set the limits from the held-out outputs and commonness of the training scores."""
    own, classes = common[np.arange(len(labels)), labels], outputs.shape[1]
    sizes = np.bincount(labels, minlength=classes)
    # One score's worth of the overall mean stands in for a class with nothing to hold out.
    usual = (np.bincount(labels, own, classes) + own.mean()) / (sizes + 1)
    signs = _signs(outputs, common, usual)
    shares = flagged * np.array([1 - _SHARE_FOR_RARITY, _SHARE_FOR_RARITY])
    limits, ordinary = (
        np.array([np.quantile(sign, q, method=method) for sign, q in zip(signs, qs, strict=True)])
        for qs, method in ((1 - shares, "higher"), (_ORDINARY, "lower"))
    )
    ranges = np.maximum(limits - ordinary, _LEAST_RANGE)
    return {"usual": usual, "zeros": ordinary, "ranges": ranges}


def unfamiliarity(state: State, outputs: Floats, common: Floats) -> Floats:
    """Return about 0 for an ordinary score, and more than 1 for one that is to be flagged."""
    signs = _signs(outputs, common, state["usual"])
    return np.asarray(((signs.T - state["zeros"]) / state["ranges"]).max(axis=1))


def _signs(outputs: Floats, common: Floats, usual: Floats) -> Floats:
    nearest = outputs.argmax(axis=1)
    rows = np.arange(len(nearest))
    rarity = (usual[nearest] - common[rows, nearest]) / np.maximum(usual[nearest], 1e-9)
    return np.stack([-outputs[rows, nearest], rarity])
