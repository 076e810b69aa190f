"""An outcome's rows, put back into the shape of each excerpt."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug import Analysis, Columns, Outcome
from mirplug_blend.task.groups import Group, Scores, find_groups, partition
from mirplug_blend.task.names import score_order
from mirplug_blend.task.ranges import in_words


@dataclass(frozen=True, eq=False)
class Result:
    """One excerpt's predictions, as voices x voices x measures with the voices in score order."""

    outcome: Outcome
    analysis: Analysis
    rows: NDArray[np.intp]

    @property
    def name(self) -> str:
        return self.analysis.item.name

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The voices that are in any sample."""
        _, at = np.unique(self._both(self.outcome.index), return_index=True)
        return tuple(score_order(self._both(self.outcome.identity)[at].tolist()))

    @cached_property
    def numbers(self) -> NDArray[np.int64]:
        return np.sort(self.analysis.fresh().measures.numbers)

    @cached_property
    def sampled(self) -> NDArray[np.bool_]:
        return self._spread(np.ones(len(self.rows), bool))

    @cached_property
    def predicted(self) -> NDArray[np.int8]:
        return self._spread(self.outcome.predicted[self.rows].astype(np.int8))

    @cached_property
    def annotated(self) -> NDArray[np.int8] | None:
        held_out = self.outcome.held_out
        return self._spread(held_out.truth[self.rows].astype(np.int8)) if held_out else None

    @cached_property
    def scores(self) -> Scores:
        return self._spread(self.outcome["score"][self.rows].astype(np.float32))

    @cached_property
    def grouped(self) -> NDArray[np.int8]:
        """The predictions made consistent: at each strength, a voice is in one group at most."""
        strengths = np.zeros(self.sampled.shape, np.int8)
        probabilities = self.outcome.probabilities[self.rows]
        for strength in range(1, probabilities.shape[1]):
            chances = self._spread(probabilities[:, strength:].sum(axis=1))
            for at in np.flatnonzero((chances > 0.5).any(axis=(0, 1))):
                strengths[partition(chances[..., at]), at] = strength
        return strengths * self.sampled

    @cached_property
    def groups(self) -> list[Group]:
        """The predicted groups, the largest and longest first."""
        return find_groups(self.grouped, self.scores)

    def label(self, *passages: Group) -> str:
        """Return "Flute + Clarinet, mm. 543-558" for one or more passages of the same voices."""
        voices = " + ".join(self.names[voice] for voice in passages[0].voices)
        return f"{voices}, {in_words(sorted(group.span(self.numbers) for group in passages))}"

    def score(self, group: Group) -> float:
        return float(self.scores[group.cells].mean())

    def _both(self, columns: Columns) -> NDArray[Any]:
        return np.concatenate([columns[side][self.rows] for side in ("voice_a", "voice_b")])

    @cached_property
    def _cells(self) -> tuple[NDArray[np.intp], ...]:
        order = np.argsort(self.names)
        found = np.searchsorted(self.names, self._both(self.outcome.identity), sorter=order)
        a, b = order[found].reshape(2, -1)
        return a, b, np.searchsorted(self.numbers, self.outcome.identity["measure"][self.rows])

    def _spread(self, values: NDArray[Any]) -> NDArray[Any]:
        grid = np.zeros((len(self.names), len(self.names), len(self.numbers)), values.dtype)
        a, b, measure = self._cells
        grid[a, b, measure] = grid[b, a, measure] = values
        return grid


def results_of(outcome: Outcome) -> list[Result]:
    """Return a result for each excerpt, those without samples too."""
    order = np.argsort(outcome.index["item"], kind="stable")
    ends = np.searchsorted(outcome.index["item"][order], range(1, len(outcome.analyses)))
    parts = zip(outcome.analyses, np.split(order, ends), strict=True)
    return [Result(outcome, analysis, rows) for analysis, rows in parts]
