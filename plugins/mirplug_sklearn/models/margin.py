"""The widest margin, by Newton's method on the primal (Keerthi and DeCoste, JMLR 2005).

liblinear solves the same problem, but wants every sample's basis functions in memory, at 16
bytes each: 6 GB for 400,000 samples and 1,000 landmarks. Here they are made a batch at a time.
"""

from collections.abc import Callable

import numpy as np

from mirplug_sklearn.models.tabular import Array, batches

MOST_STEPS = 50
TOLERANCE = 1e-4  # the share by which a step must lower the loss to be worth another


def widest_margin(
    basis: Callable[[Array], Array], values: Array, signs: Array, costs: Array, penalty: Array
) -> tuple[Array, Array]:
    """Minimise w' penalty w / 2 + sum(costs * max(0, 1 - signs * basis(values) w) ** 2).

    Returns w, and each sample's decision value.
    """
    from scipy.optimize import minimize_scalar

    weights, outputs = np.zeros(len(penalty)), np.zeros(len(values))
    curvature, pull = penalty / 2, np.zeros(len(penalty))
    counted = np.zeros(len(values), bool)

    def loss(step: float, direction: Array, change: Array) -> float:
        moved, slack = weights + step * direction, 1 - signs * (outputs + step * change)
        return float(moved @ penalty @ moved / 2 + costs @ slack.clip(0) ** 2)

    for _ in range(MOST_STEPS):
        # Only samples that crossed the margin since the last step alter the normal equations.
        inside = signs * outputs < 1
        for crossed, sign in ((inside & ~counted, 1), (counted & ~inside, -1)):
            positions = np.flatnonzero(crossed)
            for some in (positions[batch] for batch in batches(len(positions))):
                roots = np.sqrt(costs[some])
                scaled = basis(values[some]) * roots[:, None]
                curvature += sign * (scaled.T @ scaled)
                pull += sign * (roots * signs[some]) @ scaled
        counted = inside
        direction = np.linalg.solve(curvature, pull) - weights
        change = np.concatenate([basis(values[rows]) @ direction for rows in batches(len(values))])
        best = minimize_scalar(loss, bounds=(0, 2), args=(direction, change))
        gain = loss(0, direction, change) - best.fun
        weights, outputs = weights + best.x * direction, outputs + best.x * change
        if gain <= TOLERANCE * best.fun:
            break
    return weights, outputs
