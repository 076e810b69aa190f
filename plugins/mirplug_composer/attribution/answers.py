"""Attributions of new scores and works, as sentences and tables."""

from collections.abc import Sequence

from mirplug import Grid, Outcome, Part, Section, Text
from mirplug_composer.attribution.phrasing import answer_cells, answer_sentence, counted, percent
from mirplug_composer.attribution.verdicts import Verdict, items_of, ranked, unfamiliar_rows

ROWS_IN_SUMMARY = 20
_ROWS_IN_REPORT = 3000
_ANSWER = ["Attribution", "Probability", "Next"]


def answer_summary(outcome: Outcome, works: Sequence[Verdict]) -> list[Section]:
    """Give the answer for one score or work, or a short table for several."""
    parts: list[Part] = []
    if len(works) == 1:
        (work,) = works
        subject = work.work if len(outcome) > 1 else items_of(outcome)[0].name
        parts.append(Text(answer_sentence(subject, work.probabilities, unfamiliar=work.unfamiliar)))
    elif _has_own_table(outcome, works):
        parts.append(_first_rows(_works_grid(works), ROWS_IN_SUMMARY, "verdicts.csv"))
    if 1 < len(outcome) <= ROWS_IN_SUMMARY or len(parts) == 0:
        parts.append(_first_rows(_scores_grid(outcome), ROWS_IN_SUMMARY, "predictions.csv"))
    return [Section("Attribution", [*parts, Text(_caveats(outcome, works))])]


def answer_tables(outcome: Outcome, works: Sequence[Verdict]) -> list[Section]:
    """List in full what the summary had to cut short."""
    sections = []
    if len(works) > ROWS_IN_SUMMARY and _has_own_table(outcome, works):
        grid = _first_rows(_works_grid(works), _ROWS_IN_REPORT, "verdicts.csv")
        sections.append(Section(f"All {counted(len(works), 'work')}", [grid]))
    if len(outcome) > ROWS_IN_SUMMARY:
        grid = _first_rows(_scores_grid(outcome), _ROWS_IN_REPORT, "predictions.csv")
        sections.append(Section(f"All {counted(len(outcome))}", [grid]))
    return [Section("Every attribution", sections)] if sections else []


def _has_own_table(outcome: Outcome, works: Sequence[Verdict]) -> bool:
    return len(works) < len(outcome) or any(work.support is not None for work in works)


def _works_grid(works: Sequence[Verdict]) -> Grid:
    if all(work.support is None for work in works):
        rows = [
            [w.work, len(w.rows), *answer_cells(w.probabilities, unfamiliar=w.unfamiliar)]
            for w in works
        ]
        return Grid(["Work", "Scores", *_ANSWER], rows, "One verdict for each work.")
    rows = [
        [
            work.work,
            len(work.rows),
            work.label,
            "" if work.support is None or work.unfamiliar else percent(work.support),
            " ".join(answer_cells(work.probabilities, unfamiliar=work.unfamiliar)[:2]),
        ]
        for work in works
    ]
    return Grid(
        ["Work", "Scores", "Ascribed to", "Support", "Attribution"],
        rows,
        "Works ranked by support: the probability of the composer that each is ascribed to.",
    )


def _scores_grid(outcome: Outcome) -> Grid:
    scores = zip(items_of(outcome), outcome.probabilities, unfamiliar_rows(outcome), strict=True)
    rows = [
        [item.name, *answer_cells(ranked(outcome, odds), unfamiliar=flagged)]
        for item, odds, flagged in scores
    ]
    return Grid(["Score", *_ANSWER], rows)


def _first_rows(grid: Grid, count: int, file: str) -> Grid:
    if len(grid.rows) <= count:
        return grid
    cut = f"The first {count:,} of {len(grid.rows):,}; {file} has them all."
    return Grid(grid.header, grid.rows[:count], f"{grid.caption} {cut}".strip())


def _caveats(outcome: Outcome, works: Sequence[Verdict]) -> str:
    candidates = int(outcome.probabilities.any(axis=0).sum())
    sentences = [f"The odds assume that the composer is one of {candidates} candidates."]
    if "unfamiliar" not in outcome.prediction.columns:
        sentences.append("This model cannot tell when a score is by none of them.")
    elif len(outcome) > 1 and (flagged := int(unfamiliar_rows(outcome).sum())):
        sentences.append(f"Unfamiliar, or unlike anything in training: {counted(flagged)}.")
    if len(works) < len(outcome):
        sentences.append("A work's odds are the average of its movements', not their product.")
    return " ".join(sentences)
