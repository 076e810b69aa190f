"""Uncertainty, by resampling whole works or pieces, since their samples are not independent."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from mirplug.types.tables import Rows
from mirplug.work.workspace import spread


def _draw_count(sample_count: int) -> int:
    return int(np.clip(8_000_000 // sample_count, 200, 1000))


def intervals(
    judge: Callable[[Rows], Mapping[str, float]], groups: NDArray[np.generic]
) -> dict[str, list[float]]:
    """Return the central 95% of each figure that `judge` gives on bootstrap samples."""
    names, members = np.unique(groups, return_inverse=True)
    random, count = np.random.default_rng(0), len(names)
    drawn = [
        np.bincount(random.integers(count, size=count), minlength=count)
        for _ in range(_draw_count(len(members)))
    ]

    def judged(times: NDArray[np.int64]) -> Mapping[str, float]:
        return judge(np.repeat(np.arange(len(members)), times[members]))

    draws = spread(judged, drawn, "Resampling")
    bounds = {
        name: np.quantile([draw[name] for draw in draws], [0.025, 0.975]).tolist()
        for name in draws[0]
    }
    # Resampling a perfect result finds no doubt, so the exact binomial bound takes over.
    flawless = [0.025 ** (1 / len(names)), 1.0]
    return {name: flawless if pair == [1, 1] else pair for name, pair in bounds.items()}


def swaps(groups: NDArray[np.generic]) -> Iterator[NDArray[np.bool_]]:
    """Yield random halves of the groups, as masks over the samples, for a permutation test."""
    names, members = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(0)
    for _ in range(_draw_count(len(members))):
        yield (random.random(len(names)) < 0.5)[members]
