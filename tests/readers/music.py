"""Generated music, with the rows that a reader must find in it and writers for two formats."""

from fractions import Fraction as F
from math import lcm
from typing import NamedTuple

from hypothesis import strategies as st

STEPS = "CDEFGAB"
SEMITONES = (0, 2, 4, 5, 7, 9, 11)
FIFTHS = (0, 2, 4, -1, 1, 3, 5)
RHYTHMS = [
    [F(1)],
    [F(1, 2)] * 2,
    [F(3, 4), F(1, 4)],
    [F(1, 3)] * 3,
    [F(2, 3), F(1, 3)],
    [F(1, 5)] * 5,
    [F(3, 7), F(4, 7)],
    [F(2)],
    [F(3, 2), F(1, 2)],
    [F(2, 3)] * 3,
]


class Event(NamedTuple):
    """A chord of (step, alter, octave), or a rest if there is none."""

    offset: F
    duration: F
    pitches: list


class Measure(NamedTuple):
    number: int
    beats: int
    length: int
    voices: list
    """For each voice its layers, and for each layer its events."""


@st.composite
def lines(draw, length):
    pitch = st.tuples(st.integers(0, 6), st.integers(-2, 2), st.integers(1, 7))
    events, offset = [], F(0)
    while offset < length:
        for duration in draw(st.sampled_from([r for r in RHYTHMS if offset + sum(r) <= length])):
            events.append(Event(offset, duration, draw(st.lists(pitch, max_size=2))))
            offset += duration
    return events


@st.composite
def pieces(draw):
    voices, upbeat = draw(st.integers(1, 3)), draw(st.booleans())
    measures, beats = [], 3
    for number in range(0 if upbeat else 1, draw(st.integers(2, 3))):
        beats = draw(st.integers(2, 3)) if number > 1 else beats
        length = beats if number else 1
        layers = st.lists(lines(length), min_size=1, max_size=3)
        measures.append(Measure(number, beats, length, [draw(layers) for _ in range(voices)]))
    return measures


def expected(piece):
    """Return sorted rows of notes, of rests and of measures, as `found` does."""
    notes, rests, measures, start = [], [], [], 0
    for measure in piece:
        measures.append((measure.number, start, measure.beats, 4))
        for voice, layers in enumerate(measure.voices):
            for layer, events in enumerate(layers):
                for offset, duration, pitches in events:
                    where = (float(start + offset), float(duration), voice, layer, measure.number)
                    rests += [] if pitches else [where]
                    notes += [
                        (*where, 12 * octave + 12 + SEMITONES[s] + alter, FIFTHS[s] + 7 * alter)
                        for s, alter, octave in pitches
                    ]
        start += measure.length
    return sorted(notes), sorted(rests), measures, start


def found(score):
    where = ["onset", "duration", "voice", "layer", "measure"]
    notes = score.notes[[*where, "pitch", "spelling"]].tolist()
    return (
        sorted(notes),
        sorted(score.rests[where].tolist()),
        score.measures.tolist(),
        score.quarters,
    )


def kern(piece, random):
    """Write kern whose spines split, join and change places, also in the middle of measures."""
    columns = [(voice, 0) for voice in reversed(range(len(piece[0].voices)))]
    rows = [["**kern"] * len(columns)]

    def mark(sign, chosen):
        rows.append([sign if column in chosen else "*" for column in columns])

    def exchange(a, b):
        if a != b:
            mark("*x", (columns[a], columns[b]))
            columns[a], columns[b] = columns[b], columns[a]

    for measure in piece:
        if measure.number:
            rows.append([f"={measure.number}"] * len(columns))
        mark(f"*M{measure.beats}/4", columns)
        for voice, layers in enumerate(measure.voices):
            for layer in range(1, len(layers)):
                parent = (voice, random.randrange(layer))
                mark("*^", [parent])
                columns.insert(columns.index(parent) + 1, (voice, layer))
        cells = {
            (voice, layer, event.offset): _token(event)
            for voice, layer in columns
            for event in measure.voices[voice][layer]
        }
        for offset in sorted({offset for _, _, offset in cells}):
            if random.random() < 0.2:
                exchange(random.randrange(len(columns)), random.randrange(len(columns)))
            rows.append([cells.get((*column, offset), ".") for column in columns])
        order = random.sample(range(len(measure.voices)), len(measure.voices))
        for place, column in enumerate(sorted(columns, key=lambda c: order.index(c[0]))):
            exchange(place, columns.index(column))
        for voice, layers in enumerate(measure.voices):
            if len(layers) > 1:
                joined = [column for column in columns if column[0] == voice]
                mark("*v", joined)
                place = columns.index(joined[0])
                columns[place : place + len(joined)] = [(voice, 0)]
    rows += [["=="] * len(columns), ["*-"] * len(columns)]
    return "".join("\t".join(row) + "\n" for row in rows)


def _token(event):
    reciprocal = 4 / event.duration
    value = str(reciprocal).replace("/", "%")
    if reciprocal.denominator == 3:
        value = f"{reciprocal * 3 / 2}."
    names = [
        (STEPS[step].lower() * (octave - 3) or STEPS[step] * (4 - octave))
        + "#" * alter
        + "-" * -alter
        for step, alter, octave in event.pitches
    ]
    return " ".join(value + name for name in names or ["r"])


def musicxml(piece):
    divisions = lcm(*(duration.denominator for rhythm in RHYTHMS for duration in rhythm))
    parts = []
    for voice in range(len(piece[0].voices)):
        measures = []
        for measure in piece:
            layers = [
                "".join(_notes(event, layer, divisions) for event in events)
                for layer, events in enumerate(measure.voices[voice])
            ]
            content = backup(measure.length * divisions).join(layers)
            measures.append(attributes(divisions, measure.beats) + content)
        parts.append(measures)
    return document(*parts, first=piece[0].number)


def _notes(event, layer, divisions):
    names = [
        f"{STEPS[step]}{'#' * alter}{'-' * -alter}{octave}" for step, alter, octave in event.pitches
    ]
    return "".join(
        note(name, event.duration * divisions, f"<voice>{layer + 1}</voice>", chord=index > 0)
        for index, name in enumerate(names or ["rest"])
    )


def note(name, duration, more="", *, chord=False):
    """Write a <note>, named like "F#4", "B-3" or "rest"."""
    alter = name.count("#") - name.count("-")
    pitch = (
        f"<pitch><step>{name[0]}</step><alter>{alter}</alter><octave>{name[-1]}</octave></pitch>"
    )
    sound = f"<{name}/>" if name.islower() else pitch
    return f"<note>{'<chord/>' * chord}{sound}<duration>{duration}</duration>{more}</note>"


def backup(duration):
    return f"<backup><duration>{duration}</duration></backup>"


def attributes(divisions=1, beats=4, more=""):
    time = f"<time><beats>{beats}</beats><beat-type>4</beat-type></time>"
    return f"<attributes><divisions>{divisions}</divisions>{time}{more}</attributes>"


def document(*parts, first=1, header=""):
    """Write MusicXML from parts, each a list of its measures' contents."""
    listed = "".join(
        f'<score-part id="P{n}"><part-name>Part {n}</part-name></score-part>'
        for n in range(len(parts))
    )
    body = "".join(
        f'<part id="P{n}">\n'
        + "".join(f'<measure number="{m}">{text}</measure>\n' for m, text in enumerate(part, first))
        + "</part>\n"
        for n, part in enumerate(parts)
    )
    return f"<score-partwise>{header}<part-list>{listed}</part-list>\n{body}</score-partwise>\n"
