"""From downbeats to numbered measures: what counts in, what leads in, and what only rings on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirplug import Measures
from mirplug_blend.stems.grid import Grid
from mirplug_blend.stems.playing import EARLY, Playing

_ASK_FOR_SPAN = "Give its first_measure and last_measure in excerpts.csv."
_IF_WRONG = "If that is wrong, give first_measure and last_measure in excerpts.csv."


@dataclass(frozen=True, kw_only=True, eq=False)
class _Stretches:
    """All that might be a measure: any pickup, each downbeat to the next, and what follows."""

    edges: NDArray[np.float64]
    entry: int
    """The first in which a note starts."""
    lateness: float
    """The share of it that passes before that note."""
    exit: int
    """One past the last that has music."""
    clicked: int
    """One past the last through which the clicks go on."""
    has_pickup: bool


def number_measures(grid: Grid, playing: Playing, span: tuple[int | None, int | None]) -> Measures:
    first, last = span
    stretches = _stretches(grid, playing)
    if last is None:
        start, stop, first = _open_ended(stretches, grid, first)
    else:
        first = 1 if first is None else first
        start = _fit(stretches, grid, first, last)
        stop = start + last - first + 1
    if stop <= start:
        raise grid.error("it marks no whole measure. It needs a mark on every downbeat.")
    if stop > stretches.clicked:
        _refuse_early_stop(grid, playing)
    numbers = np.arange(first, first + stop - start, dtype=np.int64)
    notices = []
    if start > stretches.entry:
        notices.append(f"The pickup before measure {first} is left out.")
    if last is None and grid.assumption:
        notices.append(grid.assumption)
    if last is None and (guesses := [*_guesses(stretches, playing, start, stop, first)]):
        notices.append(" ".join([*guesses, _IF_WRONG]))
    return Measures(
        edges=stretches.edges[start : stop + 1], numbers=numbers, notices=tuple(notices)
    )


def _guesses(
    stretches: _Stretches, playing: Playing, start: int, stop: int, first: int
) -> Iterator[str]:
    """Say what was decided with no count of measures to bear it out."""
    edges = stretches.edges
    if min(start, stretches.entry):
        time = edges[stretches.entry]
        yield f"The clicks before {time:.1f} s are taken for a count-in, not for rests."
    if first == 0 and (stretches.has_pickup or stretches.lateness > 0.6):
        yield "The first notes are taken for a pickup, measure 0."
    if stop < len(edges) - 1 and _is_held_through(edges, stop, playing):
        yield "The sound after the last click is no measure, since no note starts in it."


def _is_held_through(edges: NDArray[np.float64], stretch: int, playing: Playing) -> bool:
    """Whether sound fills a stretch that is long enough for a measure, as a release does not."""
    before, start, end = edges[stretch - 1 : stretch + 2]
    return bool(end - start > (start - before) / 2) and playing.fills(start, end)


def _stretches(grid: Grid, playing: Playing) -> _Stretches:
    downbeats, first_note = grid.downbeats, playing.entry
    edges = list(downbeats)
    if first_note is not None and first_note < downbeats[0] - EARLY:
        beats = grid.weak_beats[np.abs(grid.weak_beats - first_note) < EARLY]
        edges.insert(0, beats[0] if len(beats) else first_note)
        if len(downbeats) > 1 and edges[1] - edges[0] > 1.5 * (edges[2] - edges[1]):
            raise grid.error(
                f"the first downbeat is at {edges[1]:.2f} s, but the music starts at "
                f"{edges[0]:.2f} s, more than a measure before. Mark every downbeat."
            )
    clicked = len(edges) - 1
    if playing.end > downbeats[-1] + EARLY:
        edges.append(_last_barline(grid, playing))
        clicked += bool((grid.weak_beats > downbeats[-1]).any())

    entry, lateness, exit_ = 0, 0.0, 0
    if first_note is not None and (count := len(edges) - 1):
        entry = int(np.searchsorted(edges[1:-1], first_note + EARLY))
        lateness = (first_note - edges[entry]) / (edges[entry + 1] - edges[entry])
        played = (
            stop
            for stop in range(count, entry, -1)
            if playing.goes_on_from(edges[stop - 1])
            or (stop <= clicked and playing.fills(edges[stop - 1], edges[stop]))
        )
        exit_ = next(played, entry + 1)
    return _Stretches(
        edges=np.array(edges),
        entry=entry,
        lateness=lateness,
        exit=exit_,
        clicked=clicked,
        has_pickup=edges[0] < downbeats[0],
    )


def _last_barline(grid: Grid, playing: Playing) -> float:
    """Where a closing click would have come, unless notes start later still."""
    downbeats = grid.downbeats
    if len(weak := grid.weak_beats[grid.weak_beats > downbeats[-1]]):
        barline = 2 * weak[-1] - np.r_[downbeats[-1], weak][-2]
    else:
        barline = 2 * downbeats[-1] - downbeats[-2] if len(downbeats) > 1 else playing.end
    return playing.end if playing.goes_on_from(barline) else min(float(barline), playing.end)


def _open_ended(stretches: _Stretches, grid: Grid, first: int | None) -> tuple[int, int, int]:
    """Return the first stretch, one past the last, and the first number, with no count to go by."""
    if grid.doubt:
        raise grid.error(
            f"{grid.doubt}, so they may be beats or downbeats. If they are downbeats, give the "
            "excerpt's first_measure and last_measure in excerpts.csv. If not, list the times "
            "of the downbeats in a file named downbeats.txt."
        )
    start, is_pickup = 0, stretches.has_pickup
    if not is_pickup and _counts_in(stretches, grid):
        start, is_pickup = stretches.entry, stretches.lateness > 0.6
        if 0.3 < stretches.lateness <= 0.6:
            raise grid.error(
                "the music enters halfway through a measure, which may be the excerpt's first "
                f"or a pickup to it. {_ASK_FOR_SPAN}"
            )
    stop = max(stretches.clicked, stretches.exit)
    if first is None:
        return start, stop, 0 if is_pickup else 1
    if is_pickup and first > 1:
        raise grid.error(
            f"the excerpt opens with a pickup, which may be measure {first} or {first - 1}. "
            + _ASK_FOR_SPAN
        )
    return start + (is_pickup and first == 1), stop, first


def _counts_in(stretches: _Stretches, grid: Grid) -> bool:
    """A count-in beats time. Downbeats alone, a measure apart, mark measures of rest."""
    lengths, entry = np.diff(stretches.edges), stretches.entry
    weak = grid.weak_beats
    beats_time = ((weak > stretches.edges[0]) & (weak < stretches.edges[1])).any()
    return bool(beats_time or (entry > 1 and lengths[:entry].max() < 0.55 * lengths[entry]))


def _fit(stretches: _Stretches, grid: Grid, first: int, last: int) -> int:
    """Return the stretch that is measure `first`: the choice that leaves least unexplained."""
    count, entry = last - first + 1, stretches.entry
    is_pickup = stretches.has_pickup or stretches.lateness > 0.3
    latest_start = entry + (is_pickup and first != 0)
    doubts = {
        start: _doubts(stretches, start, start + count)
        for start in range(min(latest_start, len(stretches.edges) - 1 - count) + 1)
        if start + count >= min(stretches.exit, stretches.clicked)
    }
    if not doubts:
        found = max(stretches.clicked, stretches.exit)
        advice = "Correct first_measure and last_measure in excerpts.csv"
        if found > 1.8 * count and not len(grid.weak_beats):
            advice += " or, if it marks every beat alike, list the downbeats in downbeats.txt"
        raise grid.error(
            f"it marks {found} measures, but measures {first} to {last} are {count}. {advice}."
        )
    best = [start for start, doubt in doubts.items() if doubt == min(doubts.values())]
    if len(best) > 1:
        times = " or ".join(f"{stretches.edges[start]:.2f} s" for start in best[:2])
        raise grid.error(
            f"it marks {stretches.clicked} measures, but measures {first} to {last} are {count}, "
            f"and with silence at both ends measure {first} may start at {times}. List just the "
            "excerpt's downbeats in a file named downbeats.txt."
        )
    return best[0]


def _doubts(stretches: _Stretches, start: int, stop: int) -> tuple[bool, ...]:
    """What speaks against a choice, worst first. A count-in is no fault."""
    return (
        stop < stretches.exit,  # notes start after its end
        stop > max(stretches.clicked, stretches.exit),  # nothing marks its last measure
        start > stretches.entry,  # it leaves out a pickup
        stop < stretches.clicked,  # the clicks go on after it
    )


def _refuse_early_stop(grid: Grid, playing: Playing) -> None:
    downbeats = grid.downbeats
    longest = np.diff(downbeats).max(initial=0)
    if longest and playing.goes_on_from(downbeats[-1] + 2 * longest):
        raise grid.error(
            f"the last downbeat is at {downbeats[-1]:.2f} s, but notes start until "
            f"{playing.onsets[-1]:.2f} s, over two measures later. Mark every downbeat, or end "
            "the excerpt sooner with last_measure in excerpts.csv."
        )
