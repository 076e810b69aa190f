"""The shared spectrogram on a scale of pitch, at a level that does not depend on gain."""

from functools import cache

import numpy as np

from mirplug_blend.listening.frames import Floats, frames_in, running_max, share, to_hertz
from mirplug_blend.listening.spectrum import BIN_HERTZ, FREQUENCIES

PER_SEMITONE = 3
LOWEST = 23
NOTES = np.arange(LOWEST * PER_SEMITONE, 124 * PER_SEMITONE) / PER_SEMITONE
"""The MIDI number at the centre of each band."""


def semitone_spectra(spectrogram: Floats) -> Floats:
    """Return frames x `NOTES`."""
    return np.concatenate([spectrogram[:, bins] @ weights for bins, weights in _filters()], axis=1)


def local_peak(level: Floats) -> Floats:
    """Return the highest level nearby, which a block can know as well as the whole stem does."""
    return running_max(level, frames_in(0.9), frames_in(0.35))


def compressed(magnitudes: Floats, peak: Floats, range_db: float) -> Floats:
    """Map frames x bands to 1 at `peak`, and logarithmically to about 0 at `range_db` below."""
    ratio = 10 ** (range_db / 20)
    scaled = share(magnitudes, peak[:, None] / ratio)
    scaled += 1
    return np.log(scaled, out=scaled) / float(np.log(ratio))


@cache
def _filters() -> list[tuple[slice, Floats]]:
    """Return triangular filters an octave at a time, with just the bins that they touch."""
    centres = to_hertz(NOTES)
    widths = np.maximum(centres * (2 ** (1 / 12 / PER_SEMITONE) - 1), BIN_HERTZ)
    weights = np.maximum(1 - np.abs(FREQUENCIES[:, None] - centres) / widths, 0)
    filters = []
    for start in range(0, len(NOTES), 12 * PER_SEMITONE):
        octave = weights[:, start : start + 12 * PER_SEMITONE]
        first, last = np.flatnonzero(octave.any(axis=1))[[0, -1]]
        filters.append((slice(first, last + 1), octave[first : last + 1].astype(np.float32)))
    return filters
