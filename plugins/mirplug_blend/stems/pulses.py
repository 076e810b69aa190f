"""The pulses of a click track: when each one starts, and how it sounds."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mirplug import RATE

_STEP = 22  # samples in a step of the envelope: a millisecond
_ATTACK = 8  # steps in which a pulse may rise
_BEFORE = 25  # steps that a pulse must stand out from
_APART = 70  # fewest steps between pulses
_BODY = 512  # samples that give a pulse's level and pitch


@dataclass(frozen=True, kw_only=True, eq=False)
class Pulses:
    times: NDArray[np.float64]
    levels: NDArray[np.float64]
    """In decibels."""
    pitches: NDArray[np.float64]
    """In semitones."""
    blur: float
    """Semitones by which a pitch is uncertain: little for a beep, much for a burst of noise."""
    ends_cut: bool
    """Whether the track ends too soon to tell how its last pulse sounds."""


def find_pulses(track: NDArray[np.float32]) -> Pulses:
    margin = (_BEFORE + 2 * _ATTACK) * _STEP
    offset = np.median(track[::_STEP]) if len(track) else 0
    sound = np.pad(track, (margin, margin + -len(track) % _STEP), constant_values=offset)
    sound -= offset
    steps = sound.reshape(-1, _STEP)
    envelope = np.maximum(steps.max(axis=1), -steps.min(axis=1))
    starts = np.array([_start(sound, step) for step in _rises(envelope)], np.int64)

    bodies = sound[starts[:, None] + np.arange(-_STEP, _BODY)].astype(np.float64)
    noise = np.median(np.square(steps[::_ATTACK]).mean(axis=1))
    power = np.square(bodies).mean(axis=1)
    # Weighting by the fourth power finds the pulse's own pitch, whatever noise lies under it.
    weights = np.abs(np.fft.rfft(bodies)) ** 4
    weights /= weights.sum(axis=1, keepdims=True)
    bins = np.fft.rfftfreq(bodies.shape[1], 1 / RATE)
    hertz = np.maximum(weights @ bins, 1)
    widths = np.sqrt((weights * (bins - hertz[:, None]) ** 2).sum(axis=1)) / hertz
    return Pulses(
        times=(starts - margin) / RATE,
        levels=10 * np.log10(np.maximum(power - noise, power / 10)),
        pitches=12 * np.log2(hertz),
        blur=float(12 * np.log2(1 + widths.min() / 2)) if len(starts) else 0.0,
        ends_cut=bool((starts - margin + _BODY > len(track)).any()),
    )


def _rises(envelope: NDArray[np.float32]) -> list[int]:
    """Return the steps at which the envelope leaps above the noise and above what came before."""
    # Gaussian noise peaks at under 3.3 times this percentile of its envelope, even in an hour.
    floor = max(3.3 * np.percentile(envelope, 20), 0.02 * envelope.max())
    loud = np.flatnonzero(envelope > floor)
    before = sliding_window_view(envelope, _BEFORE)[loud - _BEFORE - _ATTACK].max(axis=1)
    rises: list[int] = []
    for step in loud[envelope[loud] > 2 * before]:
        if not rises or step - rises[-1] >= _APART:
            rises.append(int(step))
    return rises


def _start(sound: NDArray[np.float32], step: int) -> int:
    """Return the first sample of the pulse that rises at `step`."""
    first = (step - _ATTACK) * _STEP
    before = np.abs(sound[first - _BEFORE * _STEP : first]).max()
    attack = np.abs(sound[first : (step + _ATTACK) * _STEP])
    return first + int(np.argmax(attack > max(1.7 * before, 0.05 * attack.max())))
