from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirplug import RATE, InputError, Item, Measures, Segmenter, Source, Stems, Voice


@dataclass(frozen=True, kw_only=True)
class Example(Segmenter):
    """Starts a measure at every loud pulse of the click track."""

    threshold: float = 0.75
    """The share of the track's peak that a downbeat reaches."""

    def __call__(self, source: Source, voices: Sequence[Voice], item: Item) -> Measures:
        if not isinstance(source, Stems) or source.click is None:
            raise InputError(f"{item.path}: there is no click track.")
        level = np.abs(source.click.read())
        loud = np.flatnonzero(level > self.threshold * level.max()) / RATE
        downbeats = loud[np.diff(loud, prepend=-1.0) > 0.1]
        first, last = item.span[0] or 1, item.span[1]
        count = len(downbeats) - 1 if last is None else last - first + 1
        if not 0 < count <= len(downbeats):
            raise InputError(f"{item.path}: {len(downbeats)} clicks cannot mark {count} measures.")
        edges = np.append(downbeats, len(level) / RATE)[: count + 1]
        return Measures(edges=edges, numbers=first + np.arange(count))
