"""The MIDI reader: voices, measures and spelling, which MIDI only implies."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mirplug import Score
from mirplug_composer.readers import limits, notices
from mirplug_composer.readers.base import ScoreReader
from mirplug_composer.readers.metre import UNKNOWN, Metre, parse_metre
from mirplug_composer.readers.midi import grid
from mirplug_composer.readers.midi.tracks import read_tracks
from mirplug_composer.readers.timeline import Timeline, common_ticks

_AUDIBLE_JITTER = 0.005
"""In quarter notes. Less is a notation program's rounding."""


@dataclass(frozen=True, kw_only=True)
class Midi(ScoreReader):
    """Reads MIDI, with its notes snapped to the beat. Each track is a voice; drums are left out."""

    suffixes: ClassVar = (".mid", ".midi")

    def parse(self, path: Path) -> Score:
        file_ticks, tracks = read_tracks(path.read_bytes())
        names, voices = _voices(tracks)
        lines = [(v, n, line) for v, voice in enumerate(voices) for n, line in enumerate(voice)]
        sizes = [len(line.notes) for _, _, line in lines]
        limits.refuse_past(limits.NOTES, sum(sizes), "notes")
        arrays = [line.notes.numpy() for _, _, line in lines]
        notes = {
            name: np.concatenate([np.zeros(0, np.int64), *(array[name] for array in arrays)])
            for name in ("time", "duration", "pitch", "velocity")
        }
        line = np.arange(len(lines)).repeat(sizes)
        order = np.lexsort((notes["time"], line))
        # Where two players share a note, MuseScore writes one of them with no length.
        order = order[notes["duration"][order] != 0]
        notes, line = {name: column[order] for name, column in notes.items()}, line[order]
        onsets, ends = notes["time"] / file_ticks, (notes["time"] + notes["duration"]) / file_ticks
        # symusic counts in 32 bits, so a time past them comes out negative.
        overflowed = min(notes["time"].min(initial=0), notes["duration"].min(initial=0)) < 0
        limits.refuse_past(
            limits.QUARTERS, np.inf if overflowed else ends.max(initial=0), "quarter notes"
        )
        rhythm = grid.written_rhythm(onsets, ends, line)

        ticks = common_ticks([grid.TICKS, file_ticks])
        scale, end = ticks // grid.TICKS, int(rhythm.ends.max(initial=0)) * (ticks // grid.TICKS)
        metres = {
            sign.time * (ticks // file_ticks): parse_metre(f"{sign.numerator}/{sign.denominator}")
            for track in reversed(tracks)
            for sign in track.time_signatures
        }
        barlines, bar_metres = _measures(metres, ticks, end)
        timeline = Timeline(
            ticks_per_quarter=ticks,
            end=end,
            events={
                "onset": rhythm.onsets * scale,
                "duration": (rhythm.ends - rhythm.onsets) * scale,
                "pitch": notes["pitch"],
                "voice": np.array([voice for voice, _, _ in lines], np.int16)[line],
                "layer": np.array([layer for _, layer, _ in lines], np.int16)[line],
                "spelling": _spelling(notes["pitch"]),
                "velocity": notes["velocity"],
            },
            barlines=barlines,
            metres=bar_metres,
            tempos={
                tempo.time * (ticks // file_ticks): 60e6 / tempo.mspq
                for track in reversed(tracks)
                for tempo in track.tempos
                if tempo.mspq > 0 and tempo.time >= 0
            },
        )
        drums = sum(len(line.notes) for track in tracks for line in track.tracks if line.is_drum)
        said = notices.unpitched(drums) + _assumptions(rhythm, metred=bool(metres) or not end)
        return timeline.score(voices=names, records={}, notices=said, spelled=False)


def _voices(tracks: list[Any]) -> tuple[list[str], list[list[Any]]]:
    """Return the voices' names and layers. If one track holds all, its channels are the voices."""
    voices = [[line for line in t.tracks if len(line.notes) and not line.is_drum] for t in tracks]
    voices = [voice for voice in voices if voice]
    if len(voices) == 1 and len(voices[0]) > 1:
        return [_instrument(line) for line in voices[0]], [[line] for line in voices[0]]
    return [voice[0].name.strip("\0 ") or _instrument(voice[0]) for voice in voices], voices


def _instrument(line: Any) -> str:
    from pretty_midi import program_to_instrument_name

    return str(program_to_instrument_name(line.program % 128))


def _measures(
    signatures: dict[int, Metre], ticks: int, end: int
) -> tuple[list[tuple[int, int | None]], dict[int, Metre]]:
    """Return barlines and metres. A new metre begins a measure; one stated again does not."""
    metres: dict[int, Metre] = {}
    current = UNKNOWN
    for tick, metre in sorted(({0: (4, 4)} | signatures).items()):
        if metre not in (current, UNKNOWN) and 0 <= tick < max(end, 1):
            metres[tick] = current = metre
    lengths = [4 * ticks * beats // unit for beats, unit in metres.values()]
    spans = [range(*span) for span in zip(metres, [*metres, end][1:], lengths, strict=True)]
    limits.refuse_past(limits.MEASURES, sum(map(len, spans)), "measures")
    # Notation programs give an upbeat a short metre of its own.
    upbeat = len(spans) > 1 and len(spans[0]) == 1 and spans[0].stop < lengths[1]
    if upbeat:
        metres[0] = metres[spans[1].start]
    starts = [tick for span in spans for tick in span]
    return [(tick, number) for number, tick in enumerate(starts, 0 if upbeat else 1)], metres


def _spelling(pitches: NDArray[np.int64]) -> NDArray[np.int64]:
    """Spell within the twelve neighbouring fifths on which the piece lies most compactly."""
    lowest = np.arange(-9, 3)[:, None]
    places = (7 * np.arange(12) - lowest) % 12 + lowest
    spread = (places - (lowest + 5.4)) ** 2 @ np.bincount(pitches % 12, minlength=12)
    return np.asarray(places[spread.argmin()][pitches % 12])


def _assumptions(rhythm: grid.Rhythm, *, metred: bool) -> list[str]:
    said = [] if metred else ["There is no time signature, so measures are counted in 4/4."]
    if not rhythm.metrical:
        said.append(
            "The notes do not follow the file's beat, as in a performance without a click, "
            "so note values and measures are not the written ones."
        )
    elif rhythm.jitter > _AUDIBLE_JITTER:
        said.append(
            f"The timing is loose, by about {rhythm.jitter:.2f} quarter notes; "
            "notes are snapped to the beat and its divisions."
        )
    return said
