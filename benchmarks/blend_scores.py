"""Write the excerpts of a rendered symphonies folder as MIDI files, with the same annotations.

python benchmarks/blend_scores.py ../shared/symphonies RENDERED OUT
"""

import argparse
import csv
import shutil
from pathlib import Path

import symusic


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def barlines(score):
    ticks = [0]
    while ticks[-1] < score.end():
        metre = [m for m in score.time_signatures if m.time <= ticks[-1]][-1]
        ticks.append(ticks[-1] + 4 * score.tpq * metre.numerator // metre.denominator)
    return ticks


def cut(score, tracks, start, end):
    """Return the named tracks between two ticks, with the tempo and metre then in force."""
    excerpt = symusic.Score(score.tpq)
    for kind in ("tempos", "time_signatures"):
        events = getattr(score, kind)
        current = [event for event in events if event.time <= start][-1:]
        for event in current + [event for event in events if start < event.time < end]:
            moved = event.copy()
            moved.time = max(event.time - start, 0)
            getattr(excerpt, kind).append(moved)
    for position, _, name in (entry.partition(":") for entry in tracks.split()):
        track = symusic.Track(name)
        for note in score.tracks[int(position)].notes:
            first, last = max(note.time, start), min(note.end, end)
            if last > first:
                track.notes.append(
                    symusic.Note(first - start, last - first, note.pitch, note.velocity)
                )
        if track.notes:
            excerpt.tracks.append(track)
    return excerpt


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("corpus", "rendered", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    args.out.mkdir(parents=True)
    for table in ("annotations.xlsx", "excerpts.csv", "key.csv"):
        shutil.copy(args.rendered / table, args.out)
    excerpts = rows_of(args.rendered / "excerpts.csv")
    for piece in rows_of(args.corpus / "pieces.csv"):
        score = symusic.Score(args.corpus / piece["midi"])
        bars = barlines(score)
        for row in (row for row in excerpts if row["piece"] == piece["piece"]):
            start, end = bars[int(row["first_measure"]) - 1], bars[int(row["last_measure"])]
            cut(score, piece["tracks"], start, end).dump_midi(args.out / f"{row['excerpt']}.mid")


if __name__ == "__main__":
    main()
