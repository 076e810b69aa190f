"""What each pattern of a score adds to the ridge's log odds for one class against another."""

from typing import Any

import numpy as np

from mirplug import Counts, State
from mirplug_composer.patterns.design import Design
from mirplug_composer.patterns.regression import Floats

_TINY = 1e-12


def usual_outputs(design: Design, means: Floats, weights: Floats) -> dict[str, Floats]:
    """Return what each family adds to the outputs of the mean training score."""
    return {name: means[columns] @ weights[columns] for name, _, columns in design.spans()}


def pattern_weights(
    state: State, design: Design, row: Any, sides: Floats, move: float
) -> dict[str, Counts]:
    """Share out the `move` from the prior odds. `sides` is 1 for the target and -1 for the rival.

    A pattern counts by its own weight, and also by taking the room of the usual ones. Without the
    second part, all music would seem to speak for whichever class has the lower intercept.
    """
    scale, values = sides * state["sharpness"] * state["boosts"], row.toarray()[0].astype(float)
    weights, room = values * (state["weights"] @ scale), values**2 * design.is_pattern
    usual = state.get("usual_outputs", {})
    for name, _, columns in design.spans():
        if name in usual:
            weights[columns] -= usual[name] @ scale * _shares(room[columns])
    weights += (move - weights.sum()) * _shares(room)
    return {
        name: Counts(keys[room[columns] > 0], weights[columns][room[columns] > 0].astype("f4"))
        for name, keys, columns in design.spans()
    }


def _shares(values: Floats) -> Floats:
    return np.asarray(values / max(values.sum(), _TINY))
