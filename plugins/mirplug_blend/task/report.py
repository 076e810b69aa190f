"""The sections of report.html, which stay small and quick however many excerpts there are."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from mirplug import Grid, Outcome, Part, Section, Text
from mirplug_blend.task.blend_map import COLOURS, MEASURES_A_MAP, blend_maps
from mirplug_blend.task.evidence import evidence
from mirplug_blend.task.mistakes import worst_mistake
from mirplug_blend.task.results import Result, results_of

_MOST_MAPS = 60
_GROUPS_HEARD, _EXCERPTS_HEARD, _MOST_HEARD_IN_ONE = 12, 6, 6
_EXCERPTS_SEARCHED, _MISTAKES_LISTED, _MISTAKES_HEARD = 30, 10, 3

_HEADERS = {
    "f1": "F1",
    "average_precision": "Average precision",
    "mean_absolute_error": "Mean error",
    "quadratic_kappa": "Kappa",
}
_LEGEND = (
    "Voices run down and measures across. Within a measure, voices of one colour form a group, "
    f"and a voice with stripes is in several (up to {len(COLOURS)} groups are drawn). Grey voices "
    "play but blend with none. White marks a rest, a solo, or a measure that nobody reviewed."
)


def report_sections(outcome: Outcome) -> list[Section]:
    results = [result for result in results_of(outcome) if len(result.rows)]
    if not results:
        return []
    if not outcome.held_out:
        return [_maps(results)]
    return [_by_excerpt(results), *_worst_mistakes(results), _maps(results)]


def _errors(result: Result) -> NDArray[np.int64]:
    outcome, rows = result.outcome, result.rows
    assert outcome.held_out
    return np.asarray(np.abs(outcome.predicted[rows] - outcome.held_out.truth[rows]))


def _by_excerpt(results: Sequence[Result]) -> Section:
    outcome, rows = results[0].outcome, []
    assert outcome.held_out
    for result in sorted(results, key=lambda result: -_errors(result).mean()):
        truth = outcome.held_out.truth[result.rows]
        metrics = outcome.model.recipe.task.metrics(truth, outcome.probabilities[result.rows])
        shown = {_HEADERS[name]: value for name, value in metrics.items() if name in _HEADERS}
        shares = [f"{(_errors(result) > 0).mean():.0%}", f"{(truth > 0).mean():.0%}"]
        # With no blend to find, F1 and its like say nothing.
        figures = [f"{value:.2f}" if truth.any() else "" for value in shown.values()]
        rows.append([result.name, *figures, *shares, f"{len(truth):,}"])
    header = ["Excerpt", *shown, "Wrong", "Blending", "Pair-measures"]
    caption = '"Blending" is the share of pair-measures annotated as blend. The worst come first.'
    return Section("Results by excerpt", [Grid(header, rows, caption)])


def _worst_mistakes(results: Sequence[Result]) -> list[Section]:
    searched = sorted(results, key=lambda result: -_errors(result).sum())[:_EXCERPTS_SEARCHED]
    mistakes = sorted(filter(None, map(worst_mistake, searched)), key=lambda m: -m.error)
    rated = len(results[0].outcome.classes) > 2
    rows = [
        [
            mistake.result.name,
            mistake.result.label(mistake.group),
            f"{mistake.annotated:.1f}" if rated else "blend" if mistake.annotated else "no blend",
            f"{mistake.result.score(mistake.group):.2f}",
        ]
        for mistake in mistakes[:_MISTAKES_LISTED]
    ]
    caption = "At most one an excerpt. A sure mistake may also be a slip in the annotations."
    parts: list[Part] = [Grid(["Excerpt", "Voices", "Annotated", "Score"], rows, caption)]
    for mistake in mistakes[:_MISTAKES_HEARD]:
        result, group = mistake.result, mistake.group
        title = f"Hear {result.name}: {result.label(group)}"
        parts.append(Section(title, evidence(result, result.analysis.fresh(), group)))
    return [Section("Worst mistakes", parts)] if mistakes else []


def _maps(results: Sequence[Result]) -> Section:
    shown = _spread_over(results, _MOST_MAPS)
    heard = _spread_over([result for result in shown if result.grouped.any()], _EXCERPTS_HEARD)
    parts: list[Part] = [Text(_LEGEND)]
    if len(shown) < len(results):
        parts.append(
            Text(
                f"These are {len(shown)} of the {len(results):,} excerpts, evenly chosen. "
                "For any other, run mirplug predict on it."
            )
        )
    for result in shown:
        content = list(_excerpt_maps(result, _MOST_MAPS // len(shown)))
        if result in heard:
            analysis = result.analysis.fresh()
            for group in result.groups[: min(_GROUPS_HEARD // len(heard), _MOST_HEARD_IN_ONE)]:
                title = f"Hear {result.label(group)} (score {result.score(group):.2f})"
                content.append(Section(title, evidence(result, analysis, group)))
        title = f"{result.name} (with sound)" if result in heard else result.name
        parts.append(Section(title, content, opened=result is shown[0]))
    return Section("Blend maps", parts)


def _excerpt_maps(result: Result, most: int) -> Iterator[Part]:
    """Break a long excerpt into systems, as a score does."""
    measures = range(len(result.numbers))
    for start in measures[::MEASURES_A_MAP][:most]:
        yield from blend_maps(result, measures[start : start + MEASURES_A_MAP])
    if len(measures) > most * MEASURES_A_MAP:
        yield Text("For the map of the later measures, run mirplug predict on this excerpt alone.")


def _spread_over(results: Sequence[Result], count: int) -> list[Result]:
    positions = np.linspace(0, len(results) - 1, min(count, len(results)))
    return [results[position] for position in positions.round().astype(int)]
