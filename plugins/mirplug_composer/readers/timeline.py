"""The last step of every reader: from whole ticks to a `Score` in quarter notes."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug import MEASURE, NOTE, REST, TEMPO, TIED_FROM_PREVIOUS, TIED_TO_NEXT, Score
from mirplug_composer.readers import limits
from mirplug_composer.readers.metre import UNKNOWN, Metre

NO_PITCH = -1
"""The pitch of a rest among `Timeline.events`."""
_DEFAULTS = {"editorial": 0, "tie": 0, "velocity": 64}


def common_ticks(denominators: Iterable[int]) -> int:
    """Return the fewest ticks to a quarter note that make all these fractions of it whole."""
    ticks = 1
    for denominator in denominators:
        ticks = lcm(ticks, denominator)
        if ticks > limits.TICKS_PER_QUARTER:
            raise limits.ScoreError(
                "the note values have no common unit that could be counted. "
                "Check the score for mistyped durations."
            )
    return ticks


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """A score in ticks. Each time is divided once, so equal times give equal floats."""

    ticks_per_quarter: int
    end: int
    events: Mapping[str, NDArray[Any]]
    """Notes and rests in any order, as columns of `NOTE`. `measure` is worked out."""
    barlines: Sequence[tuple[int, int | None]]
    """In time order, each with the printed number of the measure that it opens, if any."""
    metres: Mapping[int, Metre]
    tempos: Mapping[int, float]

    def score(
        self,
        *,
        voices: Sequence[str],
        records: Mapping[str, str],
        notices: Sequence[str],
        spelled: bool = True,
    ) -> Score:
        events, ticks = self.events, self.ticks_per_quarter
        limits.refuse_past(limits.VOICES, len(voices), "voices")
        limits.refuse_past(limits.NOTES, len(events["onset"]), "notes and rests")
        limits.refuse_past(limits.QUARTERS, self.end / ticks, "quarter notes")
        limits.refuse_past(limits.MEASURES, len(self.barlines), "measures")
        measures = np.array(self._measures(), MEASURE)
        order = np.lexsort([events[name] for name in ("pitch", "layer", "voice", "onset")])
        sounds = events["pitch"][order] != NO_PITCH
        tempos = [(tick / ticks, pace) for tick, pace in sorted(self.tempos.items())]
        notes = self._rows(NOTE, order[sounds], measures)
        _carry_editorial_over_ties(notes)
        return Score(
            notes=notes,
            rests=self._rows(REST, order[~sounds], measures),
            quarters=self.end / ticks,
            measures=measures,
            tempos=np.array(tempos, TEMPO),
            voices=tuple(voices),
            spelled=spelled,
            records=dict(records),
            notices=tuple(notices),
        )

    def _rows(
        self, dtype: np.dtype[Any], chosen: NDArray[np.intp], measures: NDArray[Any]
    ) -> NDArray[Any]:
        rows = np.empty(len(chosen), dtype)
        for name in dtype.names or ():
            if name in ("onset", "duration"):
                rows[name] = self.events[name][chosen] / self.ticks_per_quarter
            elif name != "measure":
                rows[name] = self.events[name][chosen] if name in self.events else _DEFAULTS[name]
        holding = measures["onset"].searchsorted(rows["onset"], "right") - 1
        rows["measure"] = measures["number"][holding]
        return rows

    def _measures(self) -> list[tuple[int, float, int, int]]:
        """Number the measures. A repeat sign in the middle of one does not begin another."""
        printed: dict[int, int | None] = {0: None}
        for tick, number in self.barlines:
            if tick < self.end and (number is not None or tick not in printed):
                printed[tick] = number
        changes = sorted(self.metres)
        metres = [UNKNOWN, *(self.metres[tick] for tick in changes)]
        stops = [*list(printed)[1:], self.end]
        whole = 4 * self.ticks_per_quarter

        measures: list[tuple[int, float, int, int]] = []
        number, full_at = 0, 0.0
        for (tick, given), stop in zip(printed.items(), stops, strict=True):
            if measures and stop <= full_at and given in (None, number):
                continue
            beats, unit = metres[bisect_right(changes, tick)]
            full_at = tick + beats * whole / (unit or 1)
            following = printed.get(stop)
            if given is not None:
                number = given
            elif following is not None:
                number = max(following - 1, 0) if not measures else min(number + 1, following - 1)
            elif measures or stop >= min(full_at, self.end):
                number += 1
            if not measures and stop < full_at:  # an upbeat is complete, however short
                full_at = stop
            measures.append((number, tick / self.ticks_per_quarter, beats, unit))
        return measures


def _carry_editorial_over_ties(notes: NDArray[Any]) -> None:
    """An editor marks only the first of tied notes, but the accidental is theirs on all."""
    if not notes["editorial"][notes["tie"] & TIED_TO_NEXT > 0].any():
        return
    tied = np.flatnonzero(notes["tie"])
    columns = (notes[name][tied].tolist() for name in ("voice", "pitch", "tie", "editorial"))
    sounding: dict[tuple[int, int], int] = {}
    for index, voice, pitch, tie, added in zip(tied.tolist(), *columns, strict=True):
        carried = sounding.pop((voice, pitch), 0)
        if carried and tie & TIED_FROM_PREVIOUS:
            notes["editorial"][index] = added = carried
        if added and tie & TIED_TO_NEXT:
            sounding[voice, pitch] = added
