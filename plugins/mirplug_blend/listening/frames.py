"""Arithmetic along time that several featurizers share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug import FRAME_RATE

Floats = NDArray[np.floating[Any]]


def frames_in(seconds: float) -> int:
    return round(seconds * FRAME_RATE)


def around(values: NDArray[Any], before: int, after: int) -> NDArray[Any]:
    """Return a view of each frame's neighbours, with the first and last frame repeated."""
    padded = np.pad(values, (before, after), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, before + after + 1)


def running_max(values: Floats, before: int, after: int) -> Floats:
    """Return the largest value from `before` frames earlier to `after` frames later."""
    largest: Floats = around(values, before, after).T.max(axis=0)
    return largest


def share(part: Floats, whole: Floats) -> Floats:
    """Divide, giving 0 where both are 0. A larger guard would make results depend on gain."""
    return part / np.maximum(whole, np.finfo(np.float32).tiny)


def peaks(values: Floats, distance: int) -> NDArray[np.bool_]:
    """Mark the frames that are the highest within `distance`; of a plateau, the first."""
    rising = np.diff(values, prepend=-np.inf) > 0
    highest: NDArray[np.bool_] = values == running_max(values, distance, distance)
    return rising & highest


def parabola_offset(left: Floats, middle: Floats, right: Floats) -> Floats:
    """Return where the parabola through three neighbours has its peak, from the middle one."""
    return np.clip(share(right - left, 2 * np.abs(2 * middle - left - right)), -0.5, 0.5)


def to_midi(hertz: Floats) -> Floats:
    octaves: Floats = np.log2(hertz / 440)
    return 69 + 12 * octaves


def to_hertz(midi: Floats) -> Floats:
    return 440 * np.exp2((midi - 69) / 12)


def batches_of(wanted: NDArray[np.bool_], most: int) -> Iterator[slice]:
    """Cover the wanted frames with slices of at most `most`, which begin and end on one."""
    frames, first = np.flatnonzero(wanted), 0
    while first < len(frames):
        last = int(frames.searchsorted(frames[first] + most))
        yield slice(frames[first], frames[last - 1] + 1)
        first = last
