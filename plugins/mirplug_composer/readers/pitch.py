"""Letters, accidentals and MIDI numbers."""

SEMITONES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
LETTERS_BY_FIFTHS = "fcgdaeb"


def midi_number(letter: str, alter: int, octave: int) -> int:
    return 12 * (octave + 1) + SEMITONES[letter] + alter


def spelling(letter: str, alter: int) -> int:
    """Return the place on the line of fifths, where C is 0. Past two sharps or flats, respell."""
    place = LETTERS_BY_FIFTHS.index(letter) - 1 + 7 * alter
    return place if abs(alter) <= 2 else (place + 3) % 12 - 3
