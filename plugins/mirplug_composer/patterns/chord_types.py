"""The root and the type of every set of pitch classes, written as twelve bits."""

import numpy as np

_SUPPORT = np.array([10, 0, 1, 1, 3, 0, 0, 5, 0, 0, 2, 0])
"""How much each interval above a note speaks for it as the root."""
_MOST_CLASSES = 5

_MEMBERS = np.arange(2**12)[:, None] >> np.arange(12) & 1
_ABOVE = np.stack([np.roll(_MEMBERS, -root, axis=1) for root in range(12)], axis=1)
_BITS = _ABOVE @ (1 << np.arange(12))

ROOT = np.argmax((_ABOVE @ _SUPPORT << 12) - _BITS, axis=1)
_ON_ROOT = _BITS[np.arange(2**12), ROOT]
PERIOD = 12 // (_ON_ROOT[:, None] == _BITS).sum(axis=1)
"""Semitones after which a set repeats: its root is only known up to this."""
TYPES, TYPE = np.unique(
    np.where(_MEMBERS.sum(axis=1) > _MOST_CLASSES, 0, _ON_ROOT), return_inverse=True
)
"""The distinct sets above a root, with 0 for any cluster, and each set's place among them."""
