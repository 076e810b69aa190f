"""The evidence of each measure, drawn over the notes."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mirplug import PALETTE, Chart, Score, chart
from mirplug_composer.attribution.evidence import Explanation
from mirplug_composer.attribution.passages import measure_edges

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TARGET, _RIVAL = PALETTE[:2]
_COLUMNS = 1600
_INK = (40, 40, 40)


def evidence_chart(explanation: Explanation) -> Chart:
    sides = f"above the line for {explanation.target}, below it for {explanation.rival}"
    caption = (
        f"Each measure's share of the evidence: {sides}."
        if explanation.additive
        else f"What the model makes of each passage on its own: {sides}. It cannot say what a "
        "measure adds to the whole, and it was not calibrated on passages so short."
    )
    shading = " The strongest passages are shaded." if explanation.passages() else ""
    return chart(partial(_draw, explanation), caption + shading, size=(8.0, 3.6))


def _draw(explanation: Explanation, figure: Figure) -> None:
    figure.set_layout_engine("none")  # measuring the labels would double the time to draw
    bars = figure.add_axes((0.075, 0.64, 0.915, 0.34))
    roll = figure.add_axes((0.075, 0.125, 0.915, 0.49))
    _draw_weights(bars, explanation)
    _draw_notes(roll, explanation.score)
    for axes in (bars, roll):
        axes.set_xlim(0, len(explanation.weights))
        for passage in explanation.passages():
            axes.axvspan(passage.start, passage.stop, color=_TARGET, alpha=0.14, lw=0, zorder=0)


def _draw_weights(axes: Axes, explanation: Explanation) -> None:
    weights = explanation.weights
    edges = np.arange(len(weights) + 1)
    axes.stairs(np.maximum(weights, 0), edges, fill=True, color=_TARGET)
    axes.stairs(np.minimum(weights, 0), edges, fill=True, color=_RIVAL)
    axes.axhline(0, color="#888888", linewidth=0.6)
    # Room above and below the bars for the two names.
    low, high = min(weights.min(), 0), max(weights.max(), 0)
    margin = 0.3 * (high - low) or 1
    axes.set(ylim=(low - margin, high + margin), xticks=[], ylabel="log odds")
    axes.locator_params(axis="y", nbins=3)
    axes.spines["bottom"].set_visible(False)
    axes.text(0.008, 0.99, f"▲ {explanation.target}", va="top", transform=axes.transAxes)
    axes.text(0.008, 0.01, f"▼ {explanation.rival}", va="bottom", transform=axes.transAxes)


def _draw_notes(axes: Axes, score: Score) -> None:
    from matplotlib.ticker import MaxNLocator

    numbers = score.measures["number"]
    lowest, highest = score.notes["pitch"].min() - 2, score.notes["pitch"].max() + 2
    # An image costs the same to draw and to store for a chorale and for a symphony.
    axes.imshow(
        _roll(score, lowest, highest),
        extent=(0, len(numbers), lowest - 0.5, highest + 0.5),
        origin="lower",
        aspect="auto",
        interpolation="none",
        zorder=1,
    )
    octaves = np.arange(-(-lowest // 12), highest // 12 + 1)
    axes.set_yticks(octaves * 12, [f"C{octave - 1}" for octave in octaves])
    round_numbers = MaxNLocator(10, integer=True, steps=[1, 2, 5, 10])
    steps = np.diff(round_numbers.tick_values(0, len(numbers)))
    step = max(int(steps[0]), 1)
    first = int(np.argmax(numbers % step == 0))
    ticks = np.arange(first, len(numbers), step)
    axes.set_xticks(ticks + 0.5, [str(number) for number in numbers[ticks]])
    axes.set_xlabel("measure")


def _roll(score: Score, lowest: int, highest: int) -> NDArray[np.uint8]:
    """Return pitches x columns x RGBA, with every measure equally wide."""
    edges, notes = measure_edges(score), score.notes
    columns = np.linspace(0, _COLUMNS, len(edges))
    starts = np.minimum(np.interp(notes["onset"], edges, columns).astype(int), _COLUMNS - 1)
    ends = np.interp(notes["onset"] + notes["duration"], edges, columns).astype(int)
    changes = np.zeros((highest - lowest + 1, _COLUMNS + 1), np.int64)
    np.add.at(changes, (notes["pitch"] - lowest, starts), 1)
    np.add.at(changes, (notes["pitch"] - lowest, np.maximum(ends - 1, starts + 1)), -1)
    image = np.zeros((len(changes), _COLUMNS, 4), np.uint8)
    image[np.cumsum(changes, axis=1)[:, :-1] > 0] = (*_INK, 255)
    return image
