"""A list of downbeat times: plain text, CSV, or labels from Audacity or Sonic Visualiser."""

import csv
import re
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mirplug import InputError, read_text, refuse_oversize
from mirplug_blend.stems.grid import Grid

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(-?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?|[.,]\d+)\s*s?", re.I)
_TIME_HEADER = re.compile(r"time|sec|start|onset|downbeat|\(s\)", re.I)
_MEASURE_AND_BEAT = re.compile(r"(\d+)[.:|](\d\d?)")
_DECIMAL_COMMA = re.compile(r"\d+(,\d+)?")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


def grid_of_list(file: Path, end: float) -> Grid:
    """Read times in seconds, for a recording that lasts until `end`."""
    refuse_oversize(file, megabytes=1)
    header, rows = _table(file)
    column = _time_column(header, rows)
    times = np.array([_time(file, row, column) for row in rows])
    for (line, _), time, before in zip(rows, times, np.r_[-np.inf, times], strict=False):
        if time <= before:
            raise InputError(
                f"{file}, line {line}: {time:g} s does not come after {before:g} s. "
                "List each downbeat once, in order."
            )
        if not 0 <= time <= end + 1:
            raise InputError(
                f"{file}, line {line}: {time:g} s is outside the stems, which last {end:.2f} s. "
                "Give the times in seconds from the start of the audio."
            )
    strong = _first_beats(rows, column)
    if strong is not None:
        return Grid(file=file, downbeats=times[strong], weak_beats=times[~strong])
    if (closing := _end_of_regions(rows, column, times.tolist())) is not None:
        times = np.r_[times, closing]
    unsure = re.search(r"(?<!down)beat", file.name, re.I)
    return Grid(file=file, downbeats=times, doubt="it lists beats by no number" if unsure else "")


def _table(file: Path) -> tuple[list[str], list[Row]]:
    """Return the last line above the times, and the lines from there on."""
    lines = [
        (number, line)
        for number, line in enumerate(read_text(file).splitlines(), 1)
        # Audacity puts a label's frequency range on a line that opens with a backslash.
        if line.strip(' \t,;"') and not line.lstrip().startswith(("#", "\\"))
    ]
    separator = _separator(file, [line.strip() for _, line in lines])
    try:
        rows = [(number, _cells(line, separator)) for number, line in lines]
    except csv.Error as error:
        raise InputError(f"{file}: this is no list of times ({error}).") from None
    # A title may hold a number too, but seldom in the same column as the other lines.
    columns = [
        next((c for c, x in enumerate(cells) if _TIME.fullmatch(x)), -1) for _, cells in rows
    ]
    if not (usual := Counter(column for column in reversed(columns) if column >= 0)):
        raise InputError(f"{file}: it holds no times. List one downbeat a line, in seconds.")
    start = next(n for n, column in enumerate(columns) if 0 <= column <= usual.most_common()[0][0])
    header, rows = rows[start - 1][1] if start else [], rows[start:]
    if len(rows) == 1 and all(map(_TIME.fullmatch, rows[0][1])):  # all on one line
        return [], [(rows[0][0], [cell]) for cell in rows[0][1]]
    return header, rows


def _separator(file: Path, lines: list[str]) -> str:
    numeric = [line for line in lines if any(map(str.isdigit, line))][-20:]
    for separator in "\t;":
        if any(separator in line for line in numeric[-2:]):
            return separator
    body = [line for line in numeric if line[0].isdigit()]
    if body and all(map(_DECIMAL_COMMA.fullmatch, body)):
        pairs = np.array([line.split(",") for line in body if "," in line], float)
        if len(pairs) == len(body) > 2 and (np.diff(pairs, axis=0) == 1).all(axis=0).any():
            raise InputError(
                f'{file}: "{body[0]}" may be one time with a decimal comma, or a time and a '
                "measure's number. Write the times with a decimal point."
            )
        return ";"
    return "," if any("," in line for line in numeric[-2:]) else " "


def _cells(line: str, separator: str) -> list[str]:
    text = line.strip() if separator == " " else line
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _seconds(cells: list[str], column: int) -> float:
    """Return the time in a cell, or NaN."""
    if not (match := _TIME.fullmatch(cells[column] if column < len(cells) else "")):
        return np.nan
    hours, minutes, seconds = match.groups("0")
    return 3600 * float(hours) + 60 * float(minutes) + float(seconds.replace(",", "."))


def _time_column(header: list[str], rows: list[Row]) -> int:
    """Choose among the numeric columns: by the header, else the first that is no plain count."""
    numeric = [column for column, cell in enumerate(rows[0][1]) if _TIME.fullmatch(cell)]
    named = [c for c in numeric if c < len(header) and _TIME_HEADER.search(header[c])]
    for column in (candidates := named or numeric):
        if not (np.diff([_seconds(cells, column) for _, cells in rows]) == 1).all():
            return column
    return candidates[0]


def _time(file: Path, row: Row, column: int) -> float:
    line, cells = row
    if not np.isfinite(time := _seconds(cells, column)):
        raise InputError(
            f'{file}, line {line}: "{" ".join(cells)[:40]}" gives no time. '
            "Write seconds, as in 12.5, or minutes and seconds, as in 1:02.5."
        )
    return time


def _first_beats(rows: list[Row], time_column: int) -> NDArray[np.bool_] | None:
    """Mark the downbeats, if a column counts beats as "1 2 3 1" or as "7.1 7.2 7.3 8.1"."""
    for column in range(min(len(cells) for _, cells in rows)):
        labels = [cells[column] for _, cells in rows]
        beats = [both[2] if (both := _MEASURE_AND_BEAT.fullmatch(x)) else x for x in labels]
        if column != time_column and all(beat.isdecimal() and len(beat) < 3 for beat in beats):
            counts = np.array([int(beat) for beat in beats])
            restarts = counts[1:] == 1
            if restarts.any() and (restarts | (np.diff(counts) == 1)).all():
                return np.asarray(counts == 1)
    return None


def _end_of_regions(rows: list[Row], column: int, starts: list[float]) -> float | None:
    """Return the end of the last label, if each is a region that lasts until the next."""
    ends = np.array([_seconds(cells, column + 1) for _, cells in rows])
    adjoin = len(rows) > 1 and np.allclose(ends[:-1], starts[1:], rtol=0, atol=0.05)
    return float(ends[-1]) if adjoin and ends[-1] > starts[-1] else None
