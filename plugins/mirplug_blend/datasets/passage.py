"""A few measures of a four-part score, reduced to four lines that do not double each other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirplug import TIED_FROM_PREVIOUS, Score

LINES = 4
_MAJOR = np.array([0, 2, 4, 5, 7, 9, 11])
_OCTAVES, _THIRDS, _SIXTHS = {0}, {3, 4}, {8, 9}


@dataclass(frozen=True, kw_only=True, eq=False)
class Passage:
    first_measure: int
    barlines: NDArray[np.float64]
    """In quarter notes, from 0."""
    lines: list[list[NDArray[np.float64]]]
    """By line from the top, then by measure: rows of start, end and MIDI pitch."""
    scale: NDArray[np.int64]
    """The pitch classes of the major scale that fits best."""


def passage_of(score: Score, *, place: float, measures: int) -> Passage:
    """Take consecutive whole measures, from `place` (0 to 1) in the score."""
    numbers = score.measures["number"]
    opens = np.r_[True, np.diff(numbers) != 0] & (numbers > 0)
    numbers, onsets = numbers[opens], np.r_[score.measures["onset"][opens], score.quarters]
    played = np.searchsorted(onsets, score.notes["onset"][-1], side="right")  # not closing rests
    start = round(place * (int(played) - measures))
    barlines = onsets[start : start + measures + 1]
    lines = [_measures(_top_line(score, voice, barlines), barlines) for voice in range(LINES)]
    # Only the arrangement may make doublings, or the labels would miss the composer's own.
    for measure in range(measures):
        for line in range(1, LINES):
            if any(_parallel(lines[line][measure], above[measure]) for above in lines[:line]):
                lines[line][measure] = np.zeros((0, 3))

    classes = np.concatenate([notes for line in lines for notes in line])[:, 2] % 12
    scales = [(_MAJOR + tonic) % 12 for tonic in range(12)]
    return Passage(
        first_measure=int(numbers[start]),
        barlines=barlines - barlines[0],
        lines=lines,
        scale=max(scales, key=lambda scale: np.isin(classes, scale).sum()),
    )


def _top_line(score: Score, voice: int, barlines: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the highest note at each onset, with ties inside a measure joined."""
    notes = np.sort(score.notes[score.notes["voice"] == voice], order=["onset", "pitch"])
    notes = notes[(notes["onset"] >= barlines[0]) & (notes["onset"] < barlines[-1])]
    rows: list[list[float]] = []
    for note in notes[np.diff(notes["onset"], append=np.inf) > 0]:
        start, end = note["onset"], note["onset"] + note["duration"]
        tied = note["tie"] & TIED_FROM_PREVIOUS and start not in barlines
        if rows and tied and rows[-1][2] == note["pitch"]:
            rows[-1][1] = end
            continue
        if rows:
            rows[-1][1] = min(rows[-1][1], start)
        rows.append([start, end, note["pitch"]])
    return np.array(rows, np.float64).reshape(-1, 3)


def _measures(
    line: NDArray[np.float64], barlines: NDArray[np.float64]
) -> list[NDArray[np.float64]]:
    measure = np.searchsorted(barlines, line[:, 0], side="right") - 1
    ends = np.minimum(line[:, 1], barlines[measure + 1])
    line = np.c_[line[:, 0] - barlines[0], ends - barlines[0], line[:, 2]]
    return [line[measure == each] for each in range(len(barlines) - 1)]


def _parallel(lower: NDArray[np.float64], upper: NDArray[np.float64]) -> bool:
    if not np.array_equal(lower[:, 0], upper[:, 0]):
        return False
    intervals = set((upper[:, 2] - lower[:, 2]) % 12)
    moves = len(set(upper[:, 2])) > 1
    return intervals <= _OCTAVES or (moves and (intervals <= _THIRDS or intervals <= _SIXTHS))
