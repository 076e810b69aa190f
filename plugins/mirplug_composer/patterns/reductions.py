"""Lines reduced to a few of their notes: where they turn, and where their note value changes."""

import numpy as np
from numpy.typing import NDArray

from mirplug_composer.patterns import traits as t
from mirplug_composer.patterns.lines import ratios, values
from mirplug_composer.patterns.reading import Reading
from mirplug_composer.patterns.shapes import Chain
from mirplug_composer.patterns.texture import Ints, Texture


def turns(reading: Reading) -> Chain:
    """Return the notes at which a line changes direction."""
    notes, steps = reading.notes, reading.steps
    note, following, _ = _changes(notes, np.sign(steps[notes.successor] - steps))
    outline = t.STEPS.centred(steps[note[following]] - steps[note])
    return Chain(notes.onset[note], following, {t.STEPS: outline})


def runs(reading: Reading) -> Chain:
    """Return the first note of each run of equal values."""
    notes, steps = reading.notes, reading.steps
    value = values(notes.onset, notes.end, notes.successor)
    note, following, length = _changes(notes, value)
    then = note[following]
    traits = {
        t.RUN: np.minimum(length, len(t.RUN.words)) - 1,
        t.STEPS: t.STEPS.centred(steps[then] - steps[note]),
        t.RATIO: ratios(value[then], value[note]),
    }
    return Chain(notes.onset[note], following, traits)


def _changes(notes: Texture, kind: Ints) -> tuple[Ints, Ints, Ints]:
    """Keep each line's first and last notes, and those of another kind than the note before.

    Return them, each one's following among them, and the number of moves that lead to it.
    """
    goes_on = notes.successor >= 0
    kept = np.ones(len(notes), bool)
    kept[notes.successor[goes_on & (kind[notes.successor] == kind)]] = False
    kept |= ~goes_on
    reached, moves = _next_kept(np.where(goes_on, notes.successor, np.arange(len(notes))), kept)
    following = np.where(goes_on, np.cumsum(kept)[reached] - 1, -1)
    return np.flatnonzero(kept), following[kept], moves[kept]


def _next_kept(reached: Ints, kept: NDArray[np.bool_]) -> tuple[Ints, Ints]:
    """Follow every line at once, doubling the stride each round."""
    moves = np.ones(len(reached), np.int64)
    while len(short := np.flatnonzero(~kept[reached])):
        moves[short] += moves[reached[short]]
        reached[short] = reached[reached[short]]
    return reached, moves
