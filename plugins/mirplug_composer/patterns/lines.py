"""Melodic chains: every line that the notes form, and the topmost one."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from mirplug_composer.patterns import traits as t
from mirplug_composer.patterns.reading import Reading
from mirplug_composer.patterns.shapes import Chain, Trait
from mirplug_composer.patterns.texture import Ints, in_turn

_LOG_RATIOS = np.log2([float(Fraction(ratio)) for ratio in t.RATIOS])
_RATIO_EDGES = (_LOG_RATIOS[1:] + _LOG_RATIOS[:-1]) / 2 + 1e-6  # so that no ratio lies on an edge
_MOTIF = 2
"""A motif that counts as answered has two to this power moves."""


def values(onset: Ints, end: Ints, following: Ints) -> Ints:
    """Return the time from each note of a line to the next, or a last note's own length."""
    return np.where(following < 0, end, onset[following]) - onset


def ratios(value: Ints, to: Ints) -> Ints:
    """Return the nearest of `RATIOS`, by its position."""
    return np.searchsorted(_RATIO_EDGES, np.log2(value / to))


def lines(reading: Reading) -> Chain:
    notes = reading.notes
    return _line(reading, np.arange(len(notes)), notes.successor)


def top_line(reading: Reading) -> Chain:
    notes = reading.notes
    struck = notes.top[notes.onset[notes.top] == notes.moments]
    return _line(reading, struck, in_turn(len(struck)))


def _line(reading: Reading, note: Ints, following: Ints) -> Chain:
    notes, then = reading.notes, note[following]
    onset, pitch, moment = notes.onset[note], notes.pitch[note], notes.first[note]
    bass = notes.bass[moment]
    semitones = pitch[following] - pitch
    steps = reading.steps[then] - reading.steps[note]
    value = values(onset, notes.end[note], following)
    ratio = ratios(value[following], value)
    closes = (following < 0) | (notes.end[note] < onset[following])
    written = reading.written
    centre = (2 * written.sum() + len(written)) // (2 * len(written))
    traits = {
        t.INTERVAL: t.INTERVAL.centred(semitones),
        t.STEPS: t.STEPS.centred(steps),
        t.CONTOUR: t.CONTOUR.centred(steps),
        t.SPELLED: _spelled(reading.fifths[then] - reading.fifths[note], semitones),
        t.WRITTEN: _spelled(written[then] - written[note], semitones),
        t.TWO_NOTES_ON: np.where(
            following[following] < 0, -1, t.TWO_NOTES_ON.centred(steps + steps[following])
        ),
        t.RATIO: ratio,
        t.PACE: t.PACE.centred(ratio - t.RATIOS.index("1")),
        t.DOTTED: np.where(ratio == t.RATIOS.index("1/3"), 0, -1),
        t.BEGINS: (np.bincount(following + 1, minlength=len(note) + 1)[1:] == 0).astype(np.int64),
        t.CLOSES: np.where(closes, 0, -1),
        t.ENDS: (following < 0).astype(np.int64),
        t.DEGREE: t.DEGREE.centred(reading.degree[note]),
        t.WRITTEN_DEGREE: t.WRITTEN_DEGREE.centred(written[note] - centre),
        t.OVER_BASS: t.OVER_BASS.centred(reading.fifths[note] - reading.fifths[bass]),
        t.STEPS_OVER_BASS: (reading.steps[note] - reading.steps[bass]) % 7,
        t.UNDER_TOP: (notes.pitch[notes.top[moment]] - pitch) % 12,
        t.WITH_BASS: (notes.onset[bass] == onset).astype(np.int64),
        t.REGISTER: t.REGISTER.centred((pitch - notes.middle) // 3),
        t.STRENGTH: reading.strength[moment],
    }
    moves = traits[t.STEPS] * len(t.RATIO.words) + traits[t.RATIO]
    traits |= _recurrences(moves, following, reading.steps[note], onset / notes.pulse)
    return Chain(onset, following, traits)


def _spelled(fifths: Ints, semitones: Ints) -> Ints:
    size = len(t.APART.words)
    interval = t.APART.centred(fifths * np.sign(semitones)) + size * (semitones > 0)
    return np.where(semitones == 0, 2 * size, interval)


def _recurrences(
    moves: Ints, following: Ints, steps: Ints, pulses: NDArray[np.float64]
) -> dict[Trait, Ints]:
    """Find where the same steps in the same rhythm last began, doubling the length each round."""
    count = len(moves)
    longest, answered = np.zeros(count, np.int64), np.full(count, -1)
    motif, beyond = np.where(following < 0, -1, moves), following
    for level in range(1, len(t.RECURS_FOR.words)):
        whole = np.flatnonzero((motif >= 0) & (motif[beyond] >= 0))
        halves = motif[whole] * (motif.max() + 1) + motif[beyond[whole]]
        order = np.argsort(halves, kind="stable")
        whole, again = whole[order], np.diff(halves[order]) == 0
        longest[whole[1:][again]] = level
        if level == _MOTIF:
            answered[whole[1:][again]] = whole[:-1][again]
        motif, beyond = np.full(count, -1), beyond[beyond]
        motif[whole[:1]], motif[whole[1:]] = 0, np.cumsum(~again)
    new, shift, lag = answered < 0, steps - steps[answered], pulses - pulses[answered]
    later = 1 + np.rint(2 * np.log2(np.maximum(lag, 1))).astype(np.int64)
    return {
        t.RECURS_FOR: longest,
        t.RECURS_AT: np.where(new, 7, shift % 7),
        t.ANSWERED_AT: np.where(new, -1, t.ANSWERED_AT.centred(shift)),
        t.ANSWERED_AFTER: np.minimum(later, len(t.ANSWERED_AFTER.words) - 1) * (lag > 0),
    }
