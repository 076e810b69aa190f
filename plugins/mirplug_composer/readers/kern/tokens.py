"""One data token of a **kern spine, packed as bytes so that a whole score is a single join."""

import re
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from mirplug import TIED_FROM_PREVIOUS, TIED_TO_NEXT
from mirplug_composer.readers.pitch import midi_number, spelling
from mirplug_composer.readers.timeline import NO_PITCH

NULL, BARLINE, GAP, UNPITCHED, REST, NOTE = range(6)
"""Kinds of item. A gap takes time but shows nothing; a grace note counts as null."""
UNNUMBERED = -1

ITEM = np.dtype(
    [
        ("numerator", "<i4"),  # of the duration in quarter notes
        ("denominator", "<i4"),
        ("number", "<i4"),  # of a barline
        ("kind", "u1"),
        ("first", "?"),  # opens its token, and so moves the spine's clock
        ("pitch", "i1"),
        ("spelling", "i1"),
        ("tie", "u1"),
        ("editorial", "?"),
        ("mistyped", "?"),  # stray letters or digits, or a heap of accidentals
    ]
)
_PACK = struct.Struct("<iiiB?bbB??").pack

_DURATION = re.compile(r"([0-9]+)(?:%([0-9]+))?")
_LETTER = re.compile(r"[a-gA-G]")
_BAR_NUMBER = re.compile(r"[0-9]{1,9}")
# Beams, and the editor's marks for what is hidden or doubtful, may stand on a bare duration.
_STRAY_LETTER = re.compile(r"[^\W\d_LJKkxXyY]")


class TokenError(ValueError):
    def __init__(self, token: str, fault: str) -> None:
        shown = token if len(token) <= 40 else f"{token[:40]}..."
        super().__init__(f'"{shown}" {fault}')
        self.token = token


@lru_cache(maxsize=8)
def packer(editorial_signs: str) -> Callable[[str], bytes]:
    """Return a function from a token to its `ITEM` rows, which parses each token once."""

    @lru_cache(maxsize=2**17)
    def pack(token: str) -> bytes:
        if token.startswith("="):
            number = _BAR_NUMBER.search(token)
            return _silent(BARLINE, number=int(number[0]) if number else UNNUMBERED)
        try:
            return _chord(token.split(), editorial_signs)
        except ValueError as error:
            raise TokenError(token, str(error)) from None

    return pack


def _silent(kind: int, duration: Fraction = Fraction(0), number: int = UNNUMBERED) -> bytes:
    return _PACK(*duration.as_integer_ratio(), number, kind, True, NO_PITCH, 0, 0, False, False)


def _chord(items: list[str], editorial_signs: str) -> bytes:
    if items and items[0][0] in "*!":
        raise ValueError("stands among notes. Give it a line of its own.")
    if not items or "q" in items[0] or "Q" in items[0]:
        return _silent(NULL)
    lead = next(filter(None, map(_duration, items)), None)
    notes: list[bytes] = []
    for item in items:
        if "r" in item or "R" in item or "q" in item or "Q" in item:
            continue
        if not _LETTER.search(item):
            if _STRAY_LETTER.search(item):
                raise ValueError("has neither a pitch (a to g) nor a rest (r). Correct the token.")
        elif lead is None:
            raise ValueError("has no duration. Give it one, or mark it as a grace note with q.")
        else:
            notes.append(_note(item, _duration(item) or lead, editorial_signs))
    if lead is None:
        return _silent(NULL)
    if notes:
        return _silent(GAP, lead) + b"".join(notes)
    return _silent(UNPITCHED if "R" in items[0] else GAP if "yy" in items[0] else REST, lead)


def _duration(item: str) -> Fraction | None:
    value = _DURATION.search(item)
    return _quarters(*value.groups(""), item.count(".")) if value else None


@lru_cache(maxsize=1024)
def _quarters(reciprocal: str, wholes: str, dots: int) -> Fraction:
    if len(reciprocal) <= 6 and len(wholes) <= 6 and dots <= 8:
        value = Fraction(4, int(reciprocal)) if int(reciprocal) else Fraction(4 << len(reciprocal))
        value *= int(wholes or 1) * (2 - Fraction(1, 2**dots))
        if 0 < value <= 1024:
            return value
    raise ValueError("has a duration that no note has. Correct the token.")


def _note(item: str, duration: Fraction, editorial_signs: str) -> bytes:
    letters = _LETTER.findall(item)
    letter, repeats = letters[0].lower(), item.count(letters[0])
    alter = item.count("#") - item.count("-")
    pitch = midi_number(letter, alter, 3 + repeats if letters[0] == letter else 4 - repeats)
    # Published editions have such slips, and one of them should not cost the whole score.
    mistyped = letters[0] * len(letters) not in item or len(_DURATION.findall(item)) > 1
    tie = TIED_TO_NEXT * ("[" in item or "_" in item)
    tie |= TIED_FROM_PREVIOUS * ("]" in item or "_" in item)
    editorial = any(sign in item for sign in editorial_signs)
    return _PACK(
        *(duration.numerator, duration.denominator, UNNUMBERED, NOTE, False),
        *(pitch, spelling(letter, alter), tie, editorial, mistyped or abs(alter) > 2),
    )
