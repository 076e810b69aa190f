from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from mirplug import NOTE, InputError, Reader, Score, read_text


@dataclass(frozen=True, kw_only=True)
class Example(Reader):
    """Reads one melody, with a MIDI pitch and a duration in quarter notes on each line."""

    suffixes: ClassVar = (".example",)

    def __call__(self, path: Path) -> Score:
        pitches, durations = [], []
        for number, line in enumerate(read_text(path).splitlines(), 1):
            match line.split():
                case []:
                    continue
                case [pitch, length] if (
                    pitch.isdecimal() and length.replace(".", "", 1).isdecimal()
                ):
                    pitches.append(min(int(pitch), 127))
                    durations.append(float(length))
                case _:
                    raise InputError(f'{path}, line {number}: write a note as "60 1.5".')
        notes = np.zeros(len(pitches), NOTE)
        notes["pitch"], notes["duration"], notes["velocity"] = pitches, durations, 64
        notes["onset"] = np.cumsum(durations) - durations
        return Score(notes=notes, quarters=sum(durations), voices=("melody",), spelled=False)
