"""The evidence of each measure, drawn over the notes."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mirplug import PALETTE, TIED_TO_NEXT, Chart, Score, chart
from mirplug_composer.attribution.evidence import Explanation
from mirplug_composer.attribution.passages import measure_edges, sections, splice

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TARGET, _RIVAL = PALETTE[:2]
_COLUMNS = 1500
_INK = (40, 40, 40, 255)
_LEFT, _WIDTH = 0.08, 0.91
_LEGIBLE_MEASURES = 32


def evidence_chart(explanation: Explanation) -> Chart:
    sides = f"above the line for {explanation.target}, below it for {explanation.rival}"
    caption = (
        f"Each measure's share of the evidence: {sides}."
        if explanation.additive
        else f"What the model makes of each passage on its own: {sides}. It cannot say what a "
        "measure adds to the whole, and its odds are not calibrated for passages so short."
    )
    passages = sorted(explanation.passages(), key=lambda passage: passage.start)
    enlarged = passages if len(explanation.weights) > _LEGIBLE_MEASURES else []
    if passages:
        caption += f" The strongest passages are shaded{' and enlarged' if enlarged else ''}."
    if sections(explanation.score)[-1] > 1:
        caption += " At each dashed line a section begins, and the measure numbers start again."
    size = (9.0, 5.4 if enlarged else 3.7)
    return chart(partial(_draw, explanation, enlarged), caption, size=size)


def _draw(explanation: Explanation, enlarged: list[range], figure: Figure) -> None:
    def place(top: float, height: float, left: float = _LEFT, width: float = _WIDTH) -> Axes:
        inches = figure.get_figheight()
        return figure.add_axes((left, 1 - (top + height) / inches, width, height / inches))

    figure.set_layout_engine("none")  # measuring the labels would double the time to draw
    score, count = explanation.score, len(explanation.weights)
    bars, roll = place(0.05, 1.3), place(1.45, 1.75)
    _draw_weights(bars, explanation)
    _draw_notes(roll, score, _COLUMNS)
    roll.set_xlabel("measure")
    for axes in (bars, roll):
        axes.set_xlim(0, count)
        for start in (np.flatnonzero(np.diff(sections(score))) + 1).tolist():
            axes.axvline(start, color="#888888", linewidth=0.8, linestyle="--")
        for passage in explanation.passages():
            axes.axvspan(passage.start, passage.stop, color=_TARGET, alpha=0.14, lw=0, zorder=0)
    third = (_WIDTH + _LEFT) / 3
    for column, passage in enumerate(enlarged):
        axes = place(3.75, 1.35, _LEFT + column * third, third - _LEFT)
        axes.set_facecolor((_TARGET, 0.08))
        _draw_notes(axes, splice(score, np.isin(np.arange(count), passage)), _COLUMNS // 6)


def _draw_weights(axes: Axes, explanation: Explanation) -> None:
    weights = explanation.weights
    edges = np.arange(len(weights) + 1)
    axes.stairs(np.maximum(weights, 0), edges, fill=True, color=_TARGET)
    axes.stairs(np.minimum(weights, 0), edges, fill=True, color=_RIVAL)
    axes.axhline(0, color="#888888", linewidth=0.6)
    # Room above and below the bars for the two names.
    low, high = min(weights.min(), 0), max(weights.max(), 0)
    margin = 0.25 * (high - low) or 1
    axes.set(ylim=(low - margin, high + margin), xticks=[], ylabel="log odds")
    axes.locator_params(axis="y", nbins=4)
    axes.spines["bottom"].set_visible(False)
    axes.text(0.008, 0.99, f"▲ {explanation.target}", va="top", transform=axes.transAxes)
    axes.text(0.008, 0.01, f"▼ {explanation.rival}", va="bottom", transform=axes.transAxes)


def _draw_notes(axes: Axes, score: Score, columns: int) -> None:
    from matplotlib.ticker import MaxNLocator

    numbers, pitches = score.measures["number"], score.notes["pitch"]
    lowest, highest = int(pitches.min(initial=60)) - 1, int(pitches.max(initial=60)) + 1
    # An image costs the same to draw and to store for a chorale and for a symphony.
    axes.imshow(
        _roll(score, range(lowest, highest + 1), columns),
        extent=(0, len(numbers), lowest - 0.5, highest + 0.5),
        origin="lower",
        aspect="auto",
        interpolation="none",
        zorder=1,
    )
    octaves = np.arange(-(-lowest // 12), highest // 12 + 1)
    axes.set_yticks(octaves * 12, [f"C{octave - 1}" for octave in octaves])
    round_numbers = MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]).tick_values(0, len(numbers))
    step = int(round_numbers[1] - round_numbers[0])
    ticks = np.arange(np.argmax(numbers % step == 0), len(numbers), step)
    axes.set_xticks(ticks, [str(number) for number in numbers[ticks]])


def _roll(score: Score, pitches: range, columns: int) -> NDArray[np.uint8]:
    """Return pitches x columns x RGBA, with every measure equally wide."""
    edges, notes = measure_edges(score), score.notes
    barlines = np.linspace(0, columns, len(edges))
    starts = np.minimum(np.interp(notes["onset"], edges, barlines).astype(int), columns - 1)
    ends = np.interp(notes["onset"] + notes["duration"], edges, barlines).astype(int)
    # A gap, where there is room for one, tells a repeated note from a held one.
    ends -= (ends - starts > 4) & (notes["tie"] & TIED_TO_NEXT == 0)
    changes = np.zeros((len(pitches), columns + 1), np.int64)
    np.add.at(changes, (notes["pitch"] - pitches.start, starts), 1)
    np.add.at(changes, (notes["pitch"] - pitches.start, np.maximum(ends, starts + 1)), -1)
    image = np.zeros((len(pitches), columns, 4), np.uint8)
    image[np.cumsum(changes, axis=1)[:, :-1] > 0] = _INK
    return image
