"""Pair samples written out row by row."""

import numpy as np

from mirplug import Samples, Table


def samples_of(rows):
    """From rows of (item, measure, voice_a, voice_b, value)."""
    *index, values = np.reshape(rows, (-1, 5)).T
    names = ("item", "measure", "voice_a", "voice_b")
    return Samples(
        {name: column.astype(np.int64) for name, column in zip(names, index, strict=True)},
        {"likeness": Table(values[:, None], ("x",))},
    )
