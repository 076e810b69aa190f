"""The kern reader."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mirplug import Score, read_text
from mirplug_composer.readers import limits, notices
from mirplug_composer.readers.base import ScoreReader
from mirplug_composer.readers.kern import markings, tokens
from mirplug_composer.readers.kern.clocks import Clocks
from mirplug_composer.readers.kern.spines import Grid
from mirplug_composer.readers.timeline import Timeline, common_ticks

_MISTYPED = "Some notes look mistyped; each is read by its first duration and first letter"
_SHORT_SPINE = "Spines differ in length at a barline; the shorter ones wait for the longest"


@dataclass(frozen=True, kw_only=True)
class Kern(ScoreReader):
    """Reads Humdrum **kern. Each spine is a voice, and its sub-spines are layers."""

    suffixes: ClassVar = (".krn", ".kern")

    def parse(self, path: Path) -> Score:
        grid = Grid(read_text(path))
        items = _items(grid)
        ticks, durations = _durations(items)
        opening = np.flatnonzero(items["first"])
        bars = items["kind"][opening] == tokens.BARLINE
        clocks = Clocks(grid, durations[opening], bars)
        cells = items["first"].cumsum() - 1
        kept = np.flatnonzero(clocks.main[cells] & (items["kind"] >= tokens.REST))
        cell = cells[kept]

        staves = markings.top_down(grid.staves)
        voice_of = {staff: voice for voice, staff in enumerate(staves)}
        strands = [(voice_of[s.spine.staff], s.spine.layer, s.rows) for s in grid.strands]
        voices, layers, lengths = np.array(strands, np.int32).reshape(-1, 3).T
        events = {name: items[name][kept] for name in ("pitch", "spelling", "tie")} | {
            "onset": clocks.onsets[cell],
            "duration": durations[kept],
            "voice": voices.repeat(lengths)[cell],
            "layer": layers.repeat(lengths)[cell],
        }
        if (marked := items["editorial"][kept]).any():
            events["editorial"] = markings.editorial(events, marked, clocks.rows[cell], staves)
        metres, tempos = markings.metres_and_tempos(staves, clocks.row_times)
        timeline = Timeline(
            ticks_per_quarter=ticks,
            end=clocks.end,
            events=events,
            barlines=_barlines(clocks, clocks.rows[bars], items["number"][opening[bars]]),
            metres=metres,
            tempos=tempos,
        )
        mistyped = np.sort(clocks.rows[cell[items["mistyped"][kept]]]).tolist()
        return timeline.score(
            voices=[markings.name(staff) for staff in staves],
            records=markings.records(grid.references),
            notices=[
                *notices.about(_MISTYPED, grid.places(mistyped)),
                *notices.about(_SHORT_SPINE, grid.places(clocks.repaired)),
                *notices.unpitched(int(np.count_nonzero(items["kind"] == tokens.UNPITCHED))),
            ],
        )


def _items(grid: Grid) -> NDArray[Any]:
    pack = tokens.packer(markings.editorial_signs(grid.references))
    try:
        return np.frombuffer(b"".join(map(pack, grid.tokens)), tokens.ITEM)
    except tokens.TokenError as error:
        raise limits.ScoreError(str(error), grid.places([grid.row_of(error.token)])[0]) from None


def _durations(items: NDArray[Any]) -> tuple[int, NDArray[np.int64]]:
    """Return the ticks in a quarter note, and the ticks of each item."""
    numerators, denominators = items["numerator"], items["denominator"].astype(np.int64)
    ticks = common_ticks([int(denominators.max(initial=1))])
    while (left := denominators[ticks % denominators > 0]).size:
        ticks = common_ticks([ticks, int(left.max())])
    # The clocks add up all spines in 64 bits.
    total = (numerators / denominators).sum() / limits.VOICES
    limits.refuse_past(limits.QUARTERS, total, "quarter notes")
    return ticks, numerators * (ticks // denominators)


def _barlines(
    clocks: Clocks, rows: NDArray[np.intp], numbers: NDArray[np.int32]
) -> list[tuple[int, int | None]]:
    """Return one barline a row, with a number if any of its spines has one."""
    by_row = np.full(len(clocks.row_times), tokens.UNNUMBERED - 1, np.int32)
    np.maximum.at(by_row, rows, numbers)
    barred = by_row >= tokens.UNNUMBERED
    pairs = zip(clocks.row_times[barred].tolist(), by_row[barred].tolist(), strict=True)
    return [(tick, None if number == tokens.UNNUMBERED else number) for tick, number in pairs]
