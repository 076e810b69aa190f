"""Predicted scores that the model may recognise from training, rather than judge by style."""

from collections.abc import Mapping

from mirplug import Grid, Outcome, Section, Text
from mirplug_composer.attribution.evidence import SimilarScore
from mirplug_composer.attribution.likeness import sources
from mirplug_composer.attribution.names import name_key
from mirplug_composer.attribution.phrasing import file_names, first_rows

SAME_PIECE = 0.75
"""The similarity from which a training score is usually another edition of the same music."""
_NAMED = 10


def copies(outcome: Outcome) -> dict[int, SimilarScore]:
    """Return, by row, the training score with the same phrases, or else the same patterns."""
    model = outcome.model
    found = {
        row: SimilarScore.of(model, twin, similarity)
        for row, (twin, similarity) in enumerate(model.nearest(outcome.analyses))
        if similarity >= SAME_PIECE
    }
    if outcome.sketches is not None and model.item_sketches is not None:
        pairs = sources(outcome.sketches, model.item_sketches[model.training_items])
        found |= {row: SimilarScore.of(model, twin, shared) for row, twin, shared in pairs}
    return dict(sorted(found.items()))


def copies_warning(outcome: Outcome, found: Mapping[int, SimilarScore]) -> list[Section]:
    if not found:
        return []
    names, twins = file_names(outcome["path"].tolist()), [twin.name for twin in found.values()]
    rows = [
        [names[row], f"{name} ({twin.label})"]
        for (row, twin), name in zip(found.items(), file_names(twins), strict=True)
    ]
    text = (
        "Each of these is so like one training score that it may be the same music, whole or "
        "in part. If it is, the odds only repeat that score's label: train again without it."
    )
    grid = first_rows(Grid(["Score", "In training"], rows), _NAMED)
    return [Section("Already in training?", [Text(text), grid])]


def works_warning(outcome: Outcome) -> list[Section]:
    """Name the scores that their manifest counts to a work in training."""
    taught = {name_key(outcome.model.item_groups[item]) for item in outcome.model.training_items}
    items = [analysis.item for analysis in outcome.analyses]
    rows = [
        [name, item.group]
        for name, item in zip(file_names([item.name for item in items]), items, strict=True)
        if item.group and name_key(item.group) in taught
    ]
    if not rows:
        return []
    text = (
        "The model was trained on part of the same work, so it may recognise these scores rather "
        "than judge their style."
    )
    grid = first_rows(Grid(["Score", "Work"], rows), _NAMED)
    return [Section("Part of a work in training", [Text(text), grid])]
