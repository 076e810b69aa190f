"""Gives each item of a kern file its time, with one clock a spine."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mirplug import Score, read_text
from mirplug_composer.readers import limits
from mirplug_composer.readers.base import ScoreReader
from mirplug_composer.readers.kern import markings, tokens
from mirplug_composer.readers.kern.spines import Grid
from mirplug_composer.readers.timeline import DEFAULT_VELOCITY, Timeline, common_ticks


@dataclass(frozen=True, kw_only=True)
class Kern(ScoreReader):
    """Reads Humdrum **kern. Each spine is a voice, and its sub-spines are layers."""

    suffixes: ClassVar = (".krn", ".kern")

    def parse(self, path: Path) -> Score:
        grid = Grid(read_text(path))
        items = _items(grid)
        staves = markings.top_down(grid.staves)
        lengths = np.array([strand.rows for strand in grid.strands], np.intp)
        cell = items["first"].cumsum() - 1
        strand = np.arange(len(lengths)).repeat(lengths)[cell]
        first_rows = np.array([strand.first_row for strand in grid.strands], np.intp)
        row = cell + (first_rows - lengths.cumsum() + lengths)[strand]

        denominators = items["denominator"].astype(np.int64)
        ticks = common_ticks(np.unique(denominators).tolist())
        duration = items["numerator"] * (ticks // denominators)
        steps = duration[items["first"]]
        limits.refuse_past(limits.QUARTERS * limits.VOICES, steps.sum(dtype=float) / ticks, "beats")
        clock = np.zeros(len(steps) + 1, np.int64)
        steps.cumsum(out=clock[1:])
        edges = clock[np.append(0, lengths.cumsum())]
        starts, end = _starts(grid, np.diff(edges).tolist())
        onset = clock[cell] + (starts - edges[:-1])[strand]

        main = np.array([not strand.spine.variant for strand in grid.strands], bool)[strand]
        timed = main & (duration > 0)
        end = max(end, int((onset + duration)[timed].max(initial=0)))
        row_times = np.full(grid.rows + 1, end)
        np.minimum.at(row_times, row[timed], onset[timed])
        row_times = np.minimum.accumulate(row_times[::-1])[::-1]

        kept = np.flatnonzero(main & (items["kind"] >= tokens.REST))
        voice_of = {staff: voice for voice, staff in enumerate(staves)}
        voices = np.array([voice_of[s.spine.staff] for s in grid.strands], np.int16)
        layers = np.array([s.spine.layer for s in grid.strands], np.int16)
        events = {name: items[name][kept] for name in ("pitch", "spelling", "tie")}
        events |= {
            "onset": onset[kept],
            "duration": duration[kept],
            "voice": voices[strand[kept]],
            "layer": layers[strand[kept]],
            "velocity": np.full(len(kept), DEFAULT_VELOCITY),
        }
        events["editorial"] = markings.editorial(
            events, items["editorial"][kept], row[kept], staves
        )
        bars = items["kind"] == tokens.BARLINE
        numbers = np.full(grid.rows, tokens.UNNUMBERED - 1)
        np.maximum.at(numbers, row[bars], items["number"][bars].astype(np.int64))
        barred = np.flatnonzero(numbers >= tokens.UNNUMBERED)
        metres, tempos = markings.metres_and_tempos(staves, row_times)
        timeline = Timeline(
            ticks_per_quarter=ticks,
            end=end,
            events=events,
            barlines=[
                (tick, None if number == tokens.UNNUMBERED else number)
                for tick, number in zip(row_times[barred].tolist(), numbers[barred].tolist())
            ],
            metres=metres,
            tempos=tempos,
        )
        return timeline.score(
            voices=[markings.name(staff) for staff in staves],
            records=markings.records(grid.references),
            notices=[],
        )


def _items(grid: Grid) -> NDArray[Any]:
    pack = tokens.packer(markings.editorial_signs(grid.references))
    try:
        return np.frombuffer(b"".join(map(pack, grid.tokens)), tokens.ITEM)
    except tokens.TokenError as error:
        raise limits.ScoreError(str(error), grid.place(grid.row_of(error.token))) from None


def _starts(grid: Grid, spans: list[int]) -> tuple[NDArray[np.int64], int]:
    ends: list[int] = []
    for strand, span in zip(grid.strands, spans, strict=True):
        if strand.spine.after:
            start = max(map(ends.__getitem__, strand.spine.after))
        else:
            before = zip(grid.strands, ends, strict=False)
            start = min(
                (e for s, e in before if s.first_row + s.rows == strand.first_row), default=0
            )
        ends.append(start + span)
    return np.array(ends, np.int64) - np.array(spans, np.int64), 0
