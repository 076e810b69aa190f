"""What every score reader refuses: sizes far past those of any real score."""

MEGABYTES = 20
"""A kern or MIDI file. A symphony movement is about 0.3 MB of kern."""
ABC_MEGABYTES = 1
"""ABC takes about two bytes a note."""
MIXED_TRACK_BYTES = 2_000_000
"""A MIDI track that holds all the instruments, as in type 0. A note takes about eight bytes."""
XML_MEGABYTES = 100
"""A MusicXML file, or an unpacked .mxl."""
XML_TAGS = 8_000_000
"""More than a real file of that size has, and few enough to hold in memory."""
VOICES = 256
"""Staves, tracks, or spines open at once."""
NOTES = 1_000_000
"""Notes and rests together."""
MEASURES = 100_000
QUARTERS = 200_000
"""Length of a score: more than a day at 120 quarter notes a minute."""
TICKS_PER_QUARTER = 2**53 // QUARTERS
"""Keeps every time in ticks a whole number that a float holds exactly."""


class ScoreError(Exception):
    """A fault in a score. The reader adds the file's name."""

    def __init__(self, message: str, place: str = "") -> None:
        super().__init__(message)
        self.place = place


def refuse_past(limit: int, count: float, what: str, place: str = "") -> None:
    if count > limit:
        raise ScoreError(
            f"the score has more than {limit:,} {what}, which is the limit. "
            "Check it for damage, or split it into movements.",
            place,
        )
