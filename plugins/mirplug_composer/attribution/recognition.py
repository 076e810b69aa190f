"""Predicted scores that the model may recognise from training, rather than judge by style."""

from functools import partial
from itertools import chain

import numpy as np

from mirplug import Grid, Outcome, Section, Text, spread
from mirplug_composer.attribution.likeness import sources
from mirplug_composer.attribution.names import name_key
from mirplug_composer.attribution.phrasing import file_names, first_rows

SAME_PIECE = 0.75
"""The similarity from which a training score is usually another edition of the same music."""
_NAMED = 10
_AT_ONCE = 256

Copies = dict[int, list[int]]
"""By row of an outcome, positions among the model's training scores."""


def copies(outcome: Outcome) -> Copies:
    """Find the training scores with the same phrases, or else the one with the same patterns."""
    model, by_phrases = outcome.model, Copies()
    if model.item_sketches is not None:
        job = partial(sources, known=model.item_sketches[model.training_items])
        batches = np.array_split(outcome.sketches, len(outcome) // _AT_ONCE + 1)
        found = chain(*spread(job, batches, "Looking for copies"))
        by_phrases = {row: twins for row, twins in enumerate(found) if twins}
    nearest = enumerate(model.nearest(outcome.analyses))
    by_patterns = {row: [twin] for row, (twin, similarity) in nearest if similarity >= SAME_PIECE}
    return {row: sorted(twins) for row, twins in sorted((by_patterns | by_phrases).items())}


def copies_warning(outcome: Outcome, found: Copies) -> list[Section]:
    if not found:
        return []
    model, names = outcome.model, file_names(outcome["path"].tolist())
    pairs = [(row, twin) for row, twins in found.items() for twin in twins]
    twin_names = file_names([str(model.training_names[twin]) for _, twin in pairs])
    rows = [
        [names[row], f"{name} ({model.training_labels[twin]})"]
        for (row, twin), name in zip(pairs, twin_names, strict=True)
    ]
    text = (
        "Each of these is so like a training score that it may be the same music, whole or "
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
