"""A symphony movement's MIDI file, with its tracks numbered as pieces.csv numbers them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_SHORTEST = 1e-3  # seconds of a note that are worth playing


@dataclass(frozen=True, kw_only=True, eq=False)
class Movement:
    barlines: NDArray[np.float64]
    """In seconds."""
    notes: Mapping[str, NDArray[np.float64]]
    """By voice: rows of start and end in seconds, MIDI pitch and velocity."""
    playing: Mapping[str, NDArray[np.bool_]]
    """By voice and measure: whether its notes there last longer than a 64th in all."""

    @classmethod
    def read(cls, path: Path, tracks: Mapping[str, int]) -> "Movement":
        import symusic

        midi = symusic.Score(path)
        ticks, end = [0], midi.end()
        while ticks[-1] < end:
            metre = [metre for metre in midi.time_signatures if metre.time <= ticks[-1]][-1]
            ticks.append(ticks[-1] + 4 * midi.tpq * metre.numerator // metre.denominator)
        barlines = np.array(ticks)
        changes = np.array([*(tempo.time for tempo in midi.tempos), ticks[-1] + 1])
        paces = [60 / tempo.qpm / midi.tpq for tempo in midi.tempos]
        clock = np.r_[0, np.cumsum(np.diff(changes) * paces)]

        notes, playing = {}, {}
        for voice, track in tracks.items():
            fields = midi.tracks[track].notes.numpy()
            spans = np.column_stack([fields["time"], fields["time"] + fields["duration"]])
            held = np.minimum(spans[:, 1:], barlines[1:]) - np.maximum(spans[:, :1], barlines[:-1])
            playing[voice] = held.clip(0).sum(axis=0) > midi.tpq / 16
            seconds = np.interp(spans, changes, clock)
            notes[voice] = np.column_stack([seconds, fields["pitch"], fields["velocity"]])
        return cls(barlines=np.interp(barlines, changes, clock), notes=notes, playing=playing)

    def notes_in(self, voice: str, measures: range) -> NDArray[np.float64]:
        """Return what is heard in measures counted from 0, timed from the first of them."""
        start, end = self.barlines[[measures.start, measures.stop]]
        notes = self.notes[voice].copy()
        notes[:, :2] = notes[:, :2].clip(start, end) - start
        return notes[notes[:, 1] - notes[:, 0] > _SHORTEST]
