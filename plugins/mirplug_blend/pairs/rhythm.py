"""When two voices start their notes, and when they sound."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Interval

from mirplug import FRAME_RATE, EnsembleFunction, Measures, Table, Voice
from mirplug_blend.pairs.products import (
    Array,
    by_measure,
    correlation,
    difference_and_sum,
    means,
    products,
    ratio,
    smoothed,
    stacked,
    swapped,
    totals,
)

ANTICIPATION = 0.035  # seconds by which a note may come early and still belong to its downbeat


@dataclass(frozen=True, kw_only=True)
class OnsetSynchrony(EnsembleFunction):
    """How far two voices start their notes together: 1 for always, 0 for never.

    `tight` and `loose` compare onsets at two precisions. `aligned` first removes the delay that
    one voice keeps behind the other all through the excerpt, as slow string attacks do.
    `contained` is 1 if the voice with fewer notes starts none alone, and `alone` is the log
    count of the notes that either does.
    """

    tolerance: Annotated[float, Interval(gt=0, le=1)] = 0.02
    """The standard deviation by which onsets are blurred, in seconds."""
    latency: Annotated[float, Interval(ge=0, le=0.5)] = 0.07
    """The longest steady delay that is removed, in seconds."""

    requires: ClassVar = ("onsets", "onset_strength")

    def ensemble(self, voices: Sequence[Voice], measures: Measures) -> Table:
        measures = _anticipated(measures)
        onsets = stacked(voices, "onsets")
        tight, loose = _blurred(onsets, self.tolerance), _blurred(onsets, 2.5 * self.tolerance)
        shared = products(tight, tight, measures)
        notes = np.einsum("vvm->vm", shared)
        aligned = _aligned_products(tight, measures, round(self.latency * FRAME_RATE))
        strength = stacked(voices, "onset_strength")
        strength = smoothed(ratio(strength, strength.max(axis=1, keepdims=True)), self.tolerance)
        return Table.of(
            {
                "tight": _agreement(shared),
                "loose": _agreement(products(loose, loose, measures)),
                "aligned": _agreement(aligned),
                "contained": (aligned / (np.minimum(notes[:, None], notes) + 0.01)).clip(max=1),
                "alone": np.log1p((notes[:, None] + notes - 2 * aligned).clip(0)),
                "strength": correlation(strength, measures, flat=0.005),
            }
        )


@dataclass(frozen=True, kw_only=True)
class Activity(EnsembleFunction):
    """When each voice sounds, and how many notes it plays.

    `overlap` is the time in which both sound as a share of that in which either does.
    """

    requires: ClassVar = ("sounding", "onsets")

    def ensemble(self, voices: Sequence[Voice], measures: Measures) -> Table:
        sounding = stacked(voices, "sounding")
        both = products(sounding, sounding, measures)
        own = np.einsum("vvm->vm", both)
        notes = totals(stacked(voices, "onsets") > 0, _anticipated(measures))
        return Table.of(
            {"overlap": ratio(both, own[:, None] + own - both)}
            | difference_and_sum("sounding", means(sounding, np.ones_like(sounding), measures))
            | difference_and_sum("notes", np.log1p(notes))
        )


def _anticipated(measures: Measures) -> Measures:
    return replace(measures, edges=measures.edges - ANTICIPATION)


def _blurred(onsets: Array, seconds: float) -> Array:
    """Blur onsets such that one of full strength has the product 1 with itself."""
    return smoothed(onsets, seconds) * math.sqrt(2 * math.sqrt(math.pi) * seconds * FRAME_RATE)


def _agreement(shared: Array) -> Array:
    """Return Dice's coefficient, with a prior by which two voices that both hold on agree."""
    notes = np.einsum("vvm->vm", shared)
    return np.asarray((2 * shared + 0.2) / (notes[:, None] + notes + 0.2)).clip(max=1)


def _aligned_products(signals: Array, measures: Measures, reach: int) -> Array:
    """Return each measure's products at the lag that suits the pair best over all measures."""
    padded = np.pad(signals, ((0, 0), (reach, reach)))
    shifted = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=1)
    lagged = by_measure(
        measures,
        signals.shape[1],
        lambda span: np.tensordot(signals[:, span], shifted[:, span], axes=(1, 1)),
    )
    overall = lagged.sum(axis=2)
    # Weights rather than an argmax, whose ties would fall by the order of the voices
    weights = ratio(overall, overall.max(axis=2, keepdims=True)) ** 32
    aligned = np.einsum("abml,abl->abm", lagged, ratio(weights, weights.sum(2, keepdims=True)))
    return np.asarray((aligned + swapped(aligned)) / 2)
