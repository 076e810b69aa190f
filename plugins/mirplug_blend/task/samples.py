"""Which pairs and measures are samples, and in what order."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from mirplug import FRAME_RATE, Analysis, Measures, Samples, Score, Table, Voice

FEATURES = ("sounding", "onsets", "pitch", "amplitude")

_ANTICIPATION = 0.05  # seconds before a barline from which a note belongs to the next measure
_RELEASE = 0.2  # seconds after a barline in which the note before it may still be dying away
_OVERHANG = 0.05  # the same for a score, in which only a performed note overshoots


def pair_samples(analysis: Analysis) -> Samples:
    """Return a sample for each measure and each pair that sounds in it, the lower voice first."""
    voices, measures = analysis.voices(FEATURES), analysis.measures
    shape = (len(voices), len(measures))
    release = _OVERHANG if isinstance(analysis.source, Score) else _RELEASE
    playing = np.array([plays(voice, measures, release) for voice in voices], bool).reshape(shape)
    heights = np.array([_height(voice, measures) for voice in voices]).reshape(shape)
    ranks = np.broadcast_to(np.argsort(from_the_bottom(voices))[:, None], shape)
    upwards = np.lexsort((ranks, heights), axis=0).T
    lower, upper = (upwards[:, side] for side in np.triu_indices(len(voices), 1))
    measure = np.broadcast_to(np.arange(len(measures))[:, None], lower.shape)
    both = playing[lower, measure] & playing[upper, measure]
    index = {
        "item": np.zeros(both.sum(), np.int64),
        "measure": measure[both],
        "voice_a": lower[both],
        "voice_b": upper[both],
    }
    tables = {f.provides[0]: analysis.pairs(f) for f in analysis.plan.pair_functions}
    return Samples(
        index,
        {name: Table(table.values[cells(index)], table.columns) for name, table in tables.items()},
    )


def cells(index: Mapping[str, NDArray[np.int64]]) -> tuple[NDArray[np.int64], ...]:
    """Return where samples lie in an array of voices x voices x measures."""
    return index["voice_a"], index["voice_b"], index["measure"]


def plays(voice: Voice, measures: Measures, release: float = _RELEASE) -> NDArray[np.bool_]:
    """Whether, in each measure, a voice starts a note or holds one past a mere release."""
    sounding = np.asarray(voice["sounding"], bool)
    early = Measures(edges=measures.edges - _ANTICIPATION, numbers=measures.numbers)
    starts = (early.sum(voice["onsets"]) > 0) & (measures.sum(sounding) > 0)
    so_far = np.r_[0, np.cumsum(sounding)]
    delay = np.minimum(release, np.diff(measures.edges) / 2)
    late = np.round((measures.edges[:-1] + delay) * FRAME_RATE).astype(np.int64)
    first, last = (np.clip(f, 0, len(sounding)) for f in (late, early.frame_edges[1:]))
    return np.asarray(starts | (so_far[last] > so_far[first]))


def from_the_bottom(voices: Sequence[Voice]) -> list[int]:
    """Order voices by their pitch over the whole excerpt, and equal ones by their sound."""

    def key(position: int) -> tuple[object, ...]:
        voice = voices[position]
        pitches = voice.pitch[np.isfinite(voice.pitch)]
        height = float(pitches.mean(dtype=np.float64)) if len(pitches) else 0.0
        return height, *(np.asarray(voice[name]).tobytes() for name in FEATURES)

    return sorted(range(len(voices)), key=key)


def _height(voice: Voice, measures: Measures) -> NDArray[np.float64]:
    """Return the mean pitch of each measure, or 0 for one without any."""
    # Whole semitones make a unison a true tie, which intonation cannot tip from bar to bar.
    heard = np.isfinite(voice.pitch) & np.asarray(voice["sounding"], bool)[:, None]
    total = measures.sum(np.where(heard, np.round(voice.pitch), 0)).sum(axis=1)
    return np.asarray(total / np.maximum(measures.sum(heard).sum(axis=1), 1))
