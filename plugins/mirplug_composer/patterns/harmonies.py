"""Harmonic chains: chords as they change, and the outer voices beat by beat."""

import numpy as np

from mirplug_composer.patterns import traits as t
from mirplug_composer.patterns.chord_types import PERIOD, ROOT, TYPE
from mirplug_composer.patterns.reading import Reading
from mirplug_composer.patterns.shapes import Chain
from mirplug_composer.patterns.texture import firsts, in_turn


def chords(reading: Reading) -> Chain:
    """Return each change in the pitch classes that sound."""
    notes = reading.notes
    moment, note = notes.sounding
    sets = np.bitwise_or.reduceat(1 << notes.pitch[note] % 12, np.flatnonzero(firsts(moment)))
    changes = firsts(sets)
    sets, following = sets[changes], in_turn(int(changes.sum()))
    moves = (ROOT[sets[following]] - ROOT[sets]) % np.gcd(PERIOD[sets[following]], PERIOD[sets])
    traits = {t.CHORD: TYPE[sets], t.ROOT_MOVES: moves}
    return Chain(notes.moments[changes], following, traits)


def outer_voices(reading: Reading, pulses: int) -> Chain:
    """Cut time into spans of some median note values, and take each one's lowest note as bass.

    So a broken chord has the same bass as a block chord.
    """
    notes = reading.notes
    span = (notes.moments - reading.downbeat) // (pulses * notes.pulse)
    moment = np.flatnonzero(firsts(span))
    bass = notes.bass[np.lexsort((notes.pitch[notes.bass], span))[moment]]
    top, following = notes.top[moment], in_turn(len(moment))
    outer = (notes.first[notes.bass[moment]] == moment) + 2 * (notes.first[top] == moment)
    every = np.bincount(notes.first) == np.bincount(notes.sounding[0])
    traits = {
        t.BASS_MOVES: (notes.pitch[bass[following]] - notes.pitch[bass]) % 12,
        t.TOP_MOVES: (notes.pitch[top[following]] - notes.pitch[top]) % 12,
        t.TOP_OVER_BASS: t.TOP_OVER_BASS.centred(reading.fifths[top] - reading.fifths[bass]),
        t.STRUCK: outer + every[moment],
    }
    return Chain(notes.moments[moment], following, traits)
