"""An outcome's rows, put back into the shape of each excerpt."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug import Analysis, Columns, Outcome, Probabilities
from mirplug_blend.task.groups import Group, Scores, find_groups, partition
from mirplug_blend.task.names import score_order
from mirplug_blend.task.ranges import in_words


def expected_strength(probabilities: Probabilities) -> NDArray[np.float64]:
    return probabilities @ np.arange(probabilities.shape[1])


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """One excerpt's predictions, as voices x voices x measures with the voices in score order.

    It holds its own rows of the outcome alone, so it is small to send to a worker.
    """

    analysis: Analysis
    index: Columns
    identity: Columns
    probabilities: Probabilities
    said: NDArray[np.int64]
    truth: NDArray[np.int64] | None

    def __len__(self) -> int:
        return len(self.said)

    @property
    def rated(self) -> bool:
        return bool(self.probabilities.shape[1] > 2)

    @property
    def name(self) -> str:
        return self.analysis.item.name

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The voices that are in any sample."""
        _, at = np.unique(self._both(self.index), return_index=True)
        return tuple(score_order(self._both(self.identity)[at].tolist()))

    @cached_property
    def numbers(self) -> NDArray[np.int64]:
        return np.sort(self.analysis.fresh().measures.numbers)

    @cached_property
    def sampled(self) -> NDArray[np.bool_]:
        return self._spread(np.ones(len(self), bool))

    @cached_property
    def predicted(self) -> NDArray[np.int8]:
        return self._spread(self.said.astype(np.int8))

    @cached_property
    def annotated(self) -> NDArray[np.int8] | None:
        return None if self.truth is None else self._spread(self.truth.astype(np.int8))

    @cached_property
    def scores(self) -> Scores:
        return self._spread(expected_strength(self.probabilities).astype(np.float32))

    @cached_property
    def grouped(self) -> NDArray[np.int8]:
        """The predictions made consistent: at each strength, a voice is in one group at most."""
        strengths = np.zeros(self.sampled.shape, np.int8)
        for strength in range(1, self.probabilities.shape[1]):
            chances = self._spread(self.probabilities[:, strength:].sum(axis=1))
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
        return np.concatenate([columns[side] for side in ("voice_a", "voice_b")])

    @cached_property
    def _cells(self) -> tuple[NDArray[np.intp], ...]:
        order = np.argsort(self.names)
        found = np.searchsorted(self.names, self._both(self.identity), sorter=order)
        a, b = order[found].reshape(2, -1)
        return a, b, np.searchsorted(self.numbers, self.identity["measure"])

    def _spread(self, values: NDArray[Any]) -> NDArray[Any]:
        grid = np.zeros((len(self.names), len(self.names), len(self.numbers)), values.dtype)
        a, b, measure = self._cells
        grid[a, b, measure] = grid[b, a, measure] = values
        return grid


def results_of(outcome: Outcome) -> list[Result]:
    """Return a result for each excerpt, those without samples too."""
    order = np.argsort(outcome.index["item"], kind="stable")
    ends = np.searchsorted(outcome.index["item"][order], range(1, len(outcome.analyses)))
    return [
        Result(
            analysis=analysis,
            index={name: column[rows] for name, column in outcome.index.items()},
            identity={name: column[rows] for name, column in outcome.identity.items()},
            probabilities=outcome.probabilities[rows],
            said=outcome.predicted[rows],
            truth=outcome.held_out.truth[rows] if outcome.held_out else None,
        )
        for analysis, rows in zip(outcome.analyses, np.split(order, ends), strict=True)
    ]
