"""What a click track, a list of times and a MIDI file have in common."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mirplug import InputError


@dataclass(frozen=True, kw_only=True, eq=False)
class Grid:
    """Times in seconds, before it is known which belong to a count-in or close the excerpt."""

    file: Path
    downbeats: NDArray[np.float64]
    weak_beats: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    doubt: str = ""
    """Why these may not be downbeats, in which case only the count of measures can prove it."""
    assumption: str = ""
    """A notice of a slighter doubt, which the count of measures would also settle."""

    def error(self, message: str) -> InputError:
        return InputError(f"{self.file}: {message}")
