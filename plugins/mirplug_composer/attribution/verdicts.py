"""One verdict for each work, from the predictions for its movements."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirplug import Outcome, Probabilities
from mirplug_composer.attribution.works import works_of


@dataclass(frozen=True, kw_only=True, eq=False)
class Verdict:
    work: str
    rows: list[int]
    """Its scores, as rows of the outcome."""
    label: str
    """Whom the manifest or the folder ascribes it to, or ""."""
    probabilities: dict[str, float]
    """By class, the likeliest first."""
    unfamiliar: bool
    """Whether half or more of its scores are unlike anything in training."""

    @property
    def predicted(self) -> str:
        return next(iter(self.probabilities))

    @property
    def support(self) -> float | None:
        """The probability of `label`, if that is one of the classes."""
        return self.probabilities.get(self.label)


def verdicts(outcome: Outcome) -> list[Verdict]:
    """Judge each work; a score of no larger work is judged alone.

    Works that are ascribed to a class come first, ranked by support, the unfamiliar ones last.
    """
    analyses = [outcome.analyses[position] for position in outcome.index["item"]]
    named, labels = works_of(analyses), [analysis.item.truth or "" for analysis in analyses]
    works: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for row, work in enumerate(named):
        works[work.key, labels[row]].append(row)
    flagged = unfamiliar_rows(outcome)
    judged = [
        Verdict(
            work=named[rows[0]].title,
            rows=rows,
            label=labels[rows[0]],
            probabilities=ranked(outcome, pool(outcome.probabilities[rows])),
            unfamiliar=bool(flagged[rows].mean() >= 0.5),
        )
        for rows in works.values()
    ]
    ascribed = [work for work in judged if work.support is not None]
    ascribed.sort(key=lambda work: (work.unfamiliar, -work.probabilities[work.label]))
    return ascribed + [work for work in judged if work.support is None]


def pool(movements: Probabilities) -> Probabilities:
    """Average the log odds of a work's movements.

    Multiplying the odds would treat movements as independent witnesses. They share a genre, a
    model, a source and an editor, so what misleads in one misleads in all.
    """
    with np.errstate(divide="ignore"):
        mean = np.exp(np.log(movements).mean(axis=0))
    if not mean.any():  # every class is ruled out by one movement or another
        mean = movements.mean(axis=0)
    return np.asarray(mean / mean.sum())


def ranked(outcome: Outcome, probabilities: Probabilities) -> dict[str, float]:
    """Name one row of probabilities, the likeliest first."""
    order = np.argsort(-probabilities, kind="stable")
    return {outcome.classes[place]: float(probabilities[place]) for place in order}


def unfamiliar_rows(outcome: Outcome) -> NDArray[np.bool_]:
    """Return which scores the classifier flagged; none if it does not look."""
    return np.asarray(outcome.prediction.columns.get("unfamiliar", np.zeros(len(outcome))), bool)
