"""Formats that count time within each measure (MusicXML, ABC): from measures to a `Timeline`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from mirplug_composer.readers import limits
from mirplug_composer.readers.metre import UNKNOWN, Metre
from mirplug_composer.readers.timeline import NO_PITCH, Timeline, common_ticks

Quarters = float | Fraction
"""Exact either way: music21 uses a float only for what a float holds."""


class Written(NamedTuple):
    """A note or rest in its measure."""

    offset: Quarters
    duration: Quarters
    staff: int
    """Within the part, from 0."""
    strand: str
    """The file's name for a line on that staff."""
    shown: bool
    """False for what only takes up time, such as a hidden rest."""
    pitch: int = NO_PITCH
    spelling: int = 0
    editorial: int = 0
    tie: int = 0


@dataclass
class Bar:
    """One measure of one part."""

    number: int | None
    metre: Metre = UNKNOWN
    items: list[Written] = field(default_factory=list)
    tempos: list[tuple[Quarters, float]] = field(default_factory=list)
    reach: Quarters = 0
    """How far it extends, if a closing gap takes that past its items."""

    @property
    def only_rests(self) -> bool:
        """Whether it has at most a measure rest a staff, which is as long as the measure is."""
        return all(item.pitch == NO_PITCH and not item.offset for item in self.items)


class Part(NamedTuple):
    name: str
    staves: int
    bars: list[Bar]


def timeline_of(parts: Sequence[Part]) -> Timeline:
    """Lay the parts' measures end to end. Each staff is a voice, and its strands are layers."""
    bars = [bar for part in parts for bar in part.bars]
    times = {time for bar in bars for item in bar.items for time in item[:2]}
    times |= {offset for bar in bars for offset, _ in bar.tempos}
    times |= {bar.reach for bar in bars}
    times |= {_nominal(metre) for metre in {bar.metre for bar in bars}}
    limits.refuse_past(limits.QUARTERS, max(times, default=0), "quarter notes")
    unit = common_ticks(Fraction(time).denominator for time in times)
    ticks = {time: int(Fraction(time) * unit) for time in times}

    rows: list[tuple[int, ...]] = []
    tempos: dict[int, float] = {}
    starts = _starts(parts, ticks, unit)
    voices = accumulate((part.staves for part in parts), initial=0)
    for part, edges, voice in zip(parts, starts, voices, strict=False):
        for bar, start, stop in zip(part.bars, edges, edges[1:], strict=False):
            layers = _layers(bar)
            filled = stop - start if bar.only_rests else 0
            rows += [
                (
                    start + ticks[offset],
                    filled or ticks[length],
                    voice + staff,
                    layers[staff, strand],
                    *rest,
                )
                for offset, length, staff, strand, shown, *rest in bar.items
                if shown
            ]
            for offset, pace in reversed(bar.tempos):
                tempos.setdefault(start + ticks[offset], pace)
    end = max((edges[-1] for edges in starts), default=0)
    limits.refuse_past(limits.QUARTERS, end // unit, "quarter notes")
    columns = ("onset", "duration", "voice", "layer", *Written._fields[5:])
    table = np.array(rows, np.int64).reshape(-1, len(columns))
    # The top part gives the barlines, unless it breaks off before another.
    top = max(range(len(parts)), key=lambda index: starts[index][-1], default=None)
    guide = [] if top is None else list(zip(starts[top], parts[top].bars, strict=False))
    return Timeline(
        ticks_per_quarter=unit,
        end=end,
        events=dict(zip(columns, table.T, strict=True)),
        barlines=[(start, bar.number) for start, bar in guide],
        metres={start: bar.metre for start, bar in guide},
        tempos=tempos,
    )


def _nominal(metre: Metre) -> Fraction:
    return Fraction(4 * metre[0], metre[1] or 1)


def _layers(bar: Bar) -> dict[tuple[int, str], int]:
    """Rank the strands of each staff, "2" before "10"."""
    strands = sorted({item[2:4] for item in bar.items}, key=lambda s: (s[0], len(s[1]), s[1]))
    limits.refuse_past(limits.VOICES, len(strands), "voices")
    staves = [staff for staff, _ in strands]
    return {strand: rank - staves.index(strand[0]) for rank, strand in enumerate(strands)}


def _starts(parts: Sequence[Part], ticks: dict[Quarters, int], unit: int) -> list[list[int]]:
    """Return each part's barlines. Parts in the same metres share them, as they do in print."""
    groups: dict[tuple[Metre, ...], list[Part]] = {}
    for part in parts:
        groups.setdefault(tuple(bar.metre for bar in part.bars), []).append(part)
    edges = {}
    for metres, members in groups.items():
        stacks = zip(*(part.bars for part in members), strict=True)
        lengths = [_length(stack, ticks, unit, first=not n) for n, stack in enumerate(stacks)]
        edges[metres] = list(accumulate(lengths, initial=0))
    return [edges[tuple(bar.metre for bar in part.bars)] for part in parts]


def _length(stack: Sequence[Bar], ticks: dict[Quarters, int], unit: int, *, first: bool) -> int:
    """Return a measure's length. Editors write a measure rest as a whole note, even in upbeats."""
    nominal = ticks[_nominal(stack[0].metre)]
    played = rested = 0
    for bar in stack:
        end = max((ticks[item.offset] + ticks[item.duration] for item in bar.items), default=0)
        end = max(end, min(ticks[bar.reach], nominal))
        if bar.only_rests:
            rested = max(rested, end)
        else:
            played = max(played, end)
    if not played:
        return nominal if nominal and rested in (0, 4 * unit) else rested
    return played if first or stack[0].number is None else max(played, min(rested, nominal))
