"""Voices whose features are written down rather than heard, so that every answer is known."""

import numpy as np

from mirplug import FRAME_RATE, Measures, Voice

BEAT = 40  # frames
BAR = 4 * BEAT


def measures_of(*edges):
    """Measures between these frames."""
    return Measures(edges=np.array(edges) / FRAME_RATE, numbers=np.arange(1, len(edges)))


ONE_BAR = measures_of(0, BAR)


def playing(*notes, beat=BEAT, delay=0, **features):
    """A voice with a pitch, a chord or None (a rest) on each beat, and any features replaced."""
    frames = len(notes) * beat
    pitch = np.full((frames, 2), np.nan, np.float32)
    onsets = np.zeros(frames, np.float32)
    for position, note in enumerate(notes):
        if note is not None:
            start, chord = position * beat + delay, np.atleast_1d(note)
            pitch[start : start + beat, : len(chord)] = chord
            onsets[start : start + 1] = 1
    sounding = np.isfinite(pitch[:, 0])
    hertz = np.nan_to_num(440 * 2 ** ((pitch[:, 0] - 69) / 12))
    partials = np.stack([np.outer(hertz, np.arange(1, 7)), np.outer(sounding, [1 / 6] * 6)], 2)
    standard = {
        "pitch": pitch,
        "onsets": onsets,
        "onset_strength": onsets,
        "sounding": sounding,
        "amplitude": sounding.astype(np.float32),
        "vibrato": np.zeros(frames, np.float32),
        "harmonicity": sounding.astype(np.float32),
        "spectral_envelope": np.outer(sounding, [0.5, 0.5, 0]),
        "centroid": 3.5 * hertz,
        "partials": partials.astype(np.float32),
    }
    return Voice(standard | features)


def wave(hertz, phase=0.0):
    """A sinusoid one bar long."""
    return np.sin(2 * np.pi * hertz * np.arange(BAR) / FRAME_RATE + phase)


def compare(function, a, b, measures=ONE_BAR):
    """The first measure's columns by name."""
    table = function(a, b, measures)
    return dict(zip(table.columns, table.values[0].tolist(), strict=True))
