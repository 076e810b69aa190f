"""One verdict for each work, from the predictions for its movements."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirplug import Item, Outcome, Probabilities
from mirplug_composer.attribution.names import name_key
from mirplug_composer.attribution.works import votes, works_of


@dataclass(frozen=True, kw_only=True, eq=False)
class Verdict:
    work: str
    rows: list[int]
    """Its scores, as rows of the outcome."""
    label: str
    """Whom the manifest or the folder ascribes it to, or ""."""
    probabilities: dict[str, float]
    """By class, the likeliest first."""
    support: float | None
    """The probability of `label`, if that is a class that was weighed."""
    unfamiliar: bool
    """Whether half or more of its scores are unlike anything in training."""

    @property
    def predicted(self) -> str:
        return next(iter(self.probabilities))


def verdicts(outcome: Outcome) -> list[Verdict]:
    """Judge each work; a score of no larger work is judged alone.

    Works that are ascribed to a class come first, ranked by support, the unfamiliar ones last.
    """
    analyses = [outcome.analyses[position] for position in outcome.index["item"]]
    named, labels = works_of(analyses), [ascription(outcome, each.item) for each in analyses]
    works: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for row, work in enumerate(named):
        works[work.key, labels[row]].append(row)
    flagged, judged = unfamiliar_rows(outcome), []
    for rows in works.values():
        says = votes(outcome.sketches[outcome.index["item"][rows]])
        odds, label = ranked(outcome, pool(outcome.probabilities[rows], says)), labels[rows[0]]
        verdict = Verdict(
            work=named[rows[0]].title,
            rows=rows,
            label=label,
            probabilities=odds,
            support=odds[label] if label in (outcome.candidates or outcome.classes) else None,
            unfamiliar=bool(np.average(flagged[rows], weights=says) >= 0.5),
        )
        judged.append(verdict)
    ascribed = [work for work in judged if work.support is not None]
    ascribed.sort(key=lambda work: (work.unfamiliar, -work.probabilities[work.label]))
    return ascribed + [work for work in judged if work.support is None]


def ascription(outcome: Outcome, item: Item) -> str:
    """Return whom a score is ascribed to, spelt as the model's class if it is one."""
    name = item.truth or ""
    if name in outcome.classes:
        return name
    return next((known for known in outcome.classes if name_key(known) == name_key(name)), name)


def pool(movements: Probabilities, weights: NDArray[np.float64] | None = None) -> Probabilities:
    """Average the log odds of a work's movements.

    Multiplying the odds would treat movements as independent witnesses. They share a genre, a
    model, a source and an editor, so what misleads in one misleads in all.
    """
    with np.errstate(divide="ignore"):
        mean = np.exp(np.average(np.log(movements), 0, weights))
    if not mean.any():  # every class is ruled out by one movement or another
        mean = np.average(movements, 0, weights)
    return np.asarray(mean / mean.sum())


def ranked(outcome: Outcome, probabilities: Probabilities) -> dict[str, float]:
    """Name one row of probabilities, the likeliest first."""
    order = np.argsort(-probabilities, kind="stable")
    return {outcome.classes[place]: float(probabilities[place]) for place in order}


def unfamiliar_rows(outcome: Outcome) -> NDArray[np.bool_]:
    """Return which scores the classifier flagged; none if it does not look."""
    return np.asarray(outcome.prediction.columns.get("unfamiliar", np.zeros(len(outcome))), bool)
