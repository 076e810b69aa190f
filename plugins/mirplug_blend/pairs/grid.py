"""Samples laid out as measures x voices x voices, where each can be seen in its context."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mirplug import InputError, Samples, Table, did_you_mean
from mirplug_blend.pairs.products import Array

Context = Callable[[Array], Mapping[str, Array]]
"""Maps one column's grid, NaN where a pair is no sample, to named grids of the same shape."""


def in_context(samples: Samples, columns: Sequence[str], context: Context) -> Table:
    """Return what `context` makes of each of the `feature.column` names, excerpt by excerpt."""
    if "voice_a" not in samples.index:
        raise InputError("The context of a pair needs a task whose samples are pairs of voices.")
    chosen = [_column(samples, name) for name in columns]
    aspects = tuple(context(np.full((1, 2, 2), np.nan, np.float32)))
    values = np.zeros((len(samples), len(columns), len(aspects)), np.float32)
    order = np.argsort(samples.index["item"], kind="stable")
    _, starts = np.unique(samples.index["item"][order], return_index=True)
    for rows in np.split(order, starts)[1:]:
        measure, a, b = (samples.index[name][rows] for name in ("measure", "voice_a", "voice_b"))
        voices = max(a.max(), b.max()) + 1
        grid = np.full((measure.max() + 1, voices, voices), np.nan, np.float32)
        for position, column in enumerate(chosen):
            grid[measure, a, b] = grid[measure, b, a] = column[rows]
            made = [aspect[measure, a, b] for aspect in context(grid).values()]
            values[rows, position] = np.transpose(made)
    names = tuple(f"{column}.{aspect}" for column in columns for aspect in aspects)
    return Table(values.reshape(len(samples), len(names)), names)


def _column(samples: Samples, name: str) -> Array:
    feature, _, column = name.partition(".")
    table = samples.features.get(feature)
    if isinstance(table, Table) and column in table.columns:
        return table[column]
    known = samples.table().columns
    raise InputError(f'No pair function gives the column "{name}". {did_you_mean(name, known)}')
