"""Where a piece stands on the line of fifths, from its pitches alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug_composer.patterns.texture import Ints, Texture

_CONTEXT = 16
"""Moments on either side that decide the local key."""
_SHARPWARD = 0.5
"""In fifths. Of two equally distant spellings, the sharp one is the commoner."""
_FIFTHS = np.exp(2j * np.pi * np.arange(12) / 12)


def inferred_spelling(notes: Texture) -> Ints:
    """Spell each note nearest to the notes around it, and as a leading note if it acts as one.

    The result counts fifths from the first note, so transposition leaves it unchanged.
    """
    fifths = (notes.pitch - notes.pitch[0]) * 7 % 12
    directions = _FIFTHS[fifths]
    whole = directions.sum()
    angle = np.angle(whole) + np.angle(_around(notes, directions) * whole.conjugate())
    step = np.where(notes.successor < 0, 0, notes.pitch[notes.successor] - notes.pitch)
    centre = angle[notes.first] * 12 / (2 * np.pi) + _SHARPWARD + step * (abs(step) == 1)
    return np.asarray(fifths + 12 * np.rint((centre - fifths) / 12), np.int64)


def staff_steps(notes: Texture, spelling: Ints) -> Ints:
    """Number the lines and spaces on which the notes stand, given `inferred_spelling`."""
    octaves: Ints = (notes.pitch - notes.pitch[0] - 7 * spelling) // 12
    return 4 * spelling + 7 * octaves


def local_centre(notes: Texture, spelling: Ints) -> Ints:
    """Return the mean place on the line of fifths around each moment, to the nearest fifth."""
    count = _around(notes, np.ones_like(spelling))
    return np.asarray((2 * _around(notes, spelling) + count) // (2 * count))


def _around(notes: Texture, values: NDArray[Any]) -> NDArray[Any]:
    """Sum a value of the notes over the context of each moment."""
    totals = np.concatenate([[0], np.cumsum(values)])
    moments = np.arange(len(notes.moments))
    starts = np.searchsorted(notes.first, moments - _CONTEXT)
    ends = np.searchsorted(notes.first, moments + _CONTEXT, "right")
    return np.asarray(totals[ends] - totals[starts])
