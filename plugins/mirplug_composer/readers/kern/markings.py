"""What interpretations and reference records say: names, keys, metres, tempos, editors' signs."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirplug_composer.readers.kern.spines import Staff
from mirplug_composer.readers.pitch import LETTERS_BY_FIFTHS
from mirplug_composer.readers.timeline import Metre

_METRE = re.compile(r"\*M([0-9]{1,3}(?:\+[0-9]{1,2}){0,9})/([0-9]{1,3})(?:%([0-9]))?")
_TEMPO = re.compile(r"\*MM([0-9]{1,4}(?:\.[0-9]+)?)(?![0-9/])")
_STAFF = re.compile(r"\*staff([0-9]{1,4})")
_SIGNED_LETTER = re.compile(r"([a-g])(#{1,2}|-{1,2})")


def top_down(staves: Sequence[Staff]) -> list[Staff]:
    return list(reversed(staves))


def name(staff: Staff) -> str:
    return next((text[3:].strip() for _, text in staff.interpretations if text[:3] == '*I"'), "")


def records(references: Sequence[tuple[str, str]]) -> dict[str, str]:
    return {key: value for key, value in reversed(references)}


def editorial_signs(references: Sequence[tuple[str, str]]) -> str:
    return "i"


def editorial(
    events: Mapping[str, NDArray[Any]],
    marked: NDArray[np.bool_],
    rows: NDArray[np.intp],
    staves: Sequence[Staff],
) -> NDArray[np.int8]:
    """Return how far each marked note lies from what its key signature would make it."""
    added = np.zeros(len(marked), np.int8)
    for index in np.flatnonzero(marked).tolist():
        alter, letter = divmod(int(events["spelling"][index]) + 1, 7)
        above = staves[events["voice"][index]].interpretations
        keys = [text for row, text in above if row <= rows[index] and text.startswith("*k[")]
        signs = dict(_SIGNED_LETTER.findall(keys[-1] if keys else "")).get(
            LETTERS_BY_FIFTHS[letter], ""
        )
        added[index] = alter - signs.count("#") + signs.count("-")
    return added


def metres_and_tempos(
    staves: Sequence[Staff], row_times: NDArray[np.int64]
) -> tuple[dict[int, Metre], dict[int, float]]:
    """Return both by tick. Where voices differ, the top one counts."""
    metres: dict[int, Metre] = {}
    tempos: dict[int, float] = {}
    for staff in reversed(staves):
        for row, text in staff.interpretations:
            if not text.startswith("*M"):
                continue
            if metre := _METRE.match(text):
                beats, unit = sum(map(int, metre[1].split("+"))), int(metre[2])
                beats *= int(metre[3] or 1) * (1 if unit else 2 ** len(metre[2]))
                metres[int(row_times[row])] = (beats, unit or 1)
            elif (tempo := _TEMPO.match(text)) and float(tempo[1]):
                tempos[int(row_times[row])] = float(tempo[1])
    return metres, tempos
