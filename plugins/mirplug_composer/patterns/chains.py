"""Lines and chords, with the traits that patterns read."""

import numpy as np

from mirplug_composer.patterns.shapes import Chain, Trait
from mirplug_composer.patterns.texture import Texture, firsts

_INTERVALS = (
    *("unison", "minor 2nd", "major 2nd", "minor 3rd", "major 3rd", "4th", "tritone", "5th"),
    *("minor 6th", "major 6th", "minor 7th", "major 7th", "octave", "more than an octave"),
)
STEP = Trait(
    27, lambda v: ("down ", "", "up ")[np.sign(v - 13) + 1] + _INTERVALS[abs(v - 13)], True
)
CHORD = Trait(
    2048, lambda v: " + ".join(["bass", *(_INTERVALS[i + 1] for i in range(11) if v >> i & 1)])
)
BASS = Trait(12, lambda v: f"bass up {_INTERVALS[v]}", True)


def chains(notes: Texture) -> dict[str, Chain]:
    step = np.clip(notes.pitch[notes.successor] - notes.pitch, -13, 13) + 13
    moment, note = notes.sounding
    starts = np.flatnonzero(firsts(moment))
    bass = notes.pitch[note[starts]]
    chord = np.bitwise_or.reduceat(1 << (notes.pitch[note] - bass[moment]) % 12, starts) >> 1
    following = np.arange(1, len(bass) + 1)
    following[-1:] = -1
    return {
        "lines": Chain(notes.onset, notes.successor, {STEP: step}),
        "chords": Chain(
            notes.moments, following, {CHORD: chord, BASS: (bass[following] - bass) % 12}
        ),
    }
