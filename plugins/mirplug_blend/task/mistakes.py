"""The passages in which held-out predictions stray furthest from the annotations."""

from dataclasses import dataclass

import numpy as np

from mirplug_blend.task.groups import Group, find_groups
from mirplug_blend.task.results import Result


@dataclass(frozen=True, eq=False)
class Mistake:
    group: Group
    annotated: float
    """The mean class, which for ratings is the rating."""
    error: float
    """The distance of the score from the annotation, summed over the group's measures."""


def worst_mistake(result: Result) -> Mistake | None:
    """Return the voices that the model misjudges in one direction, most surely and for longest."""
    assert result.annotated is not None
    errors = np.abs(result.scores - result.annotated)
    mistakes = []
    for wrong in (result.predicted > result.annotated, result.predicted < result.annotated):
        for group in find_groups(wrong.astype(np.int8), errors):
            error = float(errors[group.cells].mean(axis=0).sum()) * (len(group.voices) - 1)
            mistakes.append(Mistake(group, result.annotated[group.cells].mean(), error))
    return max(mistakes, key=lambda mistake: mistake.error, default=None)
