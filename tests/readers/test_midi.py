import csv
import io

import mido
import numpy as np
import pytest

import mirplug
from mirplug import InputError

TICKS = 480
BARS = [[1, 1, 2], [0.5] * 4 + [1.5, 0.5], [1 / 3] * 3 + [1, 0.25, 0.25, 0.5, 1], [4]]
VALUES = np.concatenate(BARS * 12)
ONSETS = np.round(np.cumsum(VALUES) - VALUES, 9)
PITCHES = 60 + 5 * np.arange(len(VALUES)) % 12


def notes(rows, channel=0, velocity=80):
    """Turn (onset, duration, pitch) in quarter notes into timed messages."""
    return [
        (time, mido.Message(kind, note=int(pitch), channel=channel, velocity=velocity))
        for onset, duration, pitch in rows
        for kind, time in (("note_on", onset), ("note_off", onset + duration))
    ]


def meta(time, kind, **values):
    return [(time, mido.MetaMessage(kind, **values))]


def metre(time, beats, unit=4):
    return meta(time, "time_signature", numerator=beats, denominator=unit)


def program(time, number, channel=0):
    return [(time, mido.Message("program_change", program=number, channel=channel))]


def midi(*tracks, kind=1):
    file, content = mido.MidiFile(type=kind, ticks_per_beat=TICKS), io.BytesIO()
    for events in tracks:
        timed = [(max(round(time * TICKS), 0), message) for time, message in events]
        timed.sort(key=lambda event: (event[0], event[1].type == "note_on"))
        steps = np.diff([tick for tick, _ in timed], prepend=0).tolist()
        file.add_track().extend(m.copy(time=s) for (_, m), s in zip(timed, steps, strict=True))
    file.save(file=content)
    return content.getvalue()


def test_tracks_are_named_voices(read, capfd):
    flute = meta(0, "track_name", name="Flöte") + notes([(0, 1, 72)], velocity=99)
    cello = program(0, 42, 1) + notes([(1, 2, 48)], 1)
    tempos = meta(0, "set_tempo", tempo=600_000) + meta(2, "set_tempo", tempo=250_000)
    score = read("a.mid", midi(metre(0, 3) + tempos, flute, cello))
    assert score.voices == ("Flöte", "Cello")
    rows = score.notes[["onset", "duration", "pitch", "voice", "velocity"]].tolist()
    assert rows == [(0, 1, 72, 0, 99), (1, 2, 48, 1, 80)]
    assert score.tempos.tolist() == [(0, 100), (2, 240)]
    assert (score.spelled, score.notices, capfd.readouterr()) == (False, (), ("", ""))


def test_type_0_reads_like_type_1(read):
    upper = program(0, 73) + notes([(1, 1, 72), (2, 2, 74)])
    lower = program(0, 42, 1) + notes([(0, 4, 48)], 1)
    one, zero = read("a.mid", midi(upper, lower)), read("a.midi", midi(lower + upper, kind=0))
    assert zero.notes.tolist() == one.notes.tolist()
    assert zero.voices == one.voices == ("Flute", "Cello")


@pytest.mark.parametrize("kind", [0, 1])
def test_pizzicato_stays_in_its_voice(read, kind):
    violin = program(0, 40) + notes([(0, 1, 72), (1, 1, 74)]) + program(1, 45)
    cello = program(0, 42, 1) + notes([(0, 2, 48)], 1)
    score = read("a.mid", midi(violin, cello) if kind else midi(violin + cello, kind=0))
    assert score.notes[["pitch", "voice", "layer"]].tolist() == [(72, 0, 0), (48, 1, 0), (74, 0, 0)]


def test_drums_are_left_out_and_reported(read):
    score = read("a.mid", midi(metre(0, 4), notes([(0, 1, 36)], 9), notes([(0, 1, 60)])))
    assert (score.notes["pitch"].tolist(), len(score.voices)) == ([60], 1)
    assert score.notices == ("Unpitched percussion is left out (1 note).",)


def test_measures_follow_the_time_signatures(read):
    signatures = metre(0, 1) + metre(1, 3) + metre(2, 3) + metre(7, 6, 8)
    score = read("a.mid", midi(signatures, notes([(0, 11, 60)])))
    assert score.measures.tolist() == [
        (0, 0, 3, 4),
        (1, 1, 3, 4),
        (2, 4, 3, 4),
        (3, 7, 6, 8),
        (4, 10, 6, 8),
    ]


@pytest.mark.parametrize("gate", [1, 0.95, 0.9, 0.8])
def test_notes_released_early_get_their_written_values(read, gate):
    played = zip(ONSETS, VALUES * gate - 1 / TICKS, PITCHES, strict=True)
    score = read("a.mid", midi(metre(0, 4) + notes(played)))
    assert score.notes["duration"].tolist() == VALUES.tolist()
    assert not score.notices


@pytest.mark.parametrize("overlap", [(0.03, 0.03), (0, 0.08), (0.05, 0.1)])
@pytest.mark.parametrize("jitter", [0, 0.015])
def test_legato_notes_get_their_written_values(read, overlap, jitter):
    random = np.random.default_rng(0)
    late = random.uniform(*overlap, len(VALUES))
    played = zip(
        ONSETS + random.normal(0, jitter, len(VALUES)), VALUES + late, PITCHES, strict=True
    )
    score = read("a.mid", midi(metre(0, 4) + notes(played)))
    assert np.isclose(score.notes["duration"], VALUES).mean() > 0.99  # jitter moves an onset


@pytest.mark.parametrize("value", [10.5, 18, 40])
def test_a_long_note_held_in_full_is_not_stretched_with_detached_ones(read, value):
    detached = notes(zip(ONSETS, VALUES * 0.95, PITCHES, strict=True))
    score = read("a.mid", midi(detached, notes([(0, value, 48), (value + 0.5, 1, 48)], 1)))
    assert score.notes["duration"][score.notes["voice"] == 1].tolist() == [value, 1]


def test_exact_values_before_short_rests_are_kept(read):
    values = [3.75, 0.875, 1.75, 0.75, 3.5, 1 / 3, 0.125, 0.2]
    score = read("a.mid", midi(notes((4 * n, value, 60) for n, value in enumerate(values))))
    assert score.notes["duration"].tolist() == values


@pytest.mark.parametrize("gate", [1, 0.9])
@pytest.mark.parametrize("jitter", [0.01, 0.02])
def test_unquantised_playing_gives_the_written_rhythm(read, jitter, gate):
    early, late = np.random.default_rng(0).uniform(-2 * jitter, 2 * jitter, (2, len(ONSETS)))
    played = zip(ONSETS + early, VALUES * gate + late - early, PITCHES, strict=True)
    score = read("a.mid", midi(metre(0, 4) + notes(played)))
    assert score.notes["onset"] == pytest.approx(ONSETS, abs=1e-8)
    assert score.notes["duration"].tolist() == VALUES.tolist()
    assert "snapped" in score.notices[0]


def test_playing_that_ignores_the_beat_is_reported(read):
    onsets = np.random.default_rng(0).uniform(0.1, 0.7, len(PITCHES)).cumsum()
    score = read("a.mid", midi(metre(0, 4) + notes((t, 0.1, 60) for t in onsets)))
    assert score.notes["onset"] == pytest.approx(onsets, abs=0.03)
    assert "do not follow the file's beat" in score.notices[0]


@pytest.mark.parametrize(("tonic", "fifths"), [(64, 4), (63, -3)])
def test_spelling_follows_the_key(read, tonic, fifths):
    scale = [(n, 1, tonic + step) for n, step in enumerate([0, 2, 4, 5, 7, 9, 11])]
    spelling = read("a.mid", midi(notes(scale))).notes["spelling"]
    assert (spelling - fifths).tolist() == [0, 2, 4, -1, 1, 3, 5]


def test_empty_score(read):
    score = read("a.mid", midi([]))
    assert (len(score.notes), score.voices, score.quarters, len(score.measures)) == (0, (), 0, 1)


def test_symphonies_have_their_annotated_measures_and_tracks(shared):
    for row in csv.DictReader((shared / "symphonies/pieces.csv").read_text().splitlines()):
        score = mirplug.read(shared / "symphonies" / row["midi"])
        assert score.measures["number"].tolist() == list(range(1, int(row["measures"]) + 1))
        assert (len(score.voices), score.notices) == (len(row["tracks"].split()), ())


ONE_NOTE = midi(notes([(0, 1, 60)]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ": this is not a MIDI file"),
        (ONE_NOTE[:-3], ", track 1: the file is cut short"),
        (ONE_NOTE[:12] + b"\xe7\x28" + ONE_NOTE[14:], ": .*SMPTE"),
        (midi([], [], kind=2), ": .*separate pieces"),
    ],
    ids=range(4),
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match="a.mid" + message):
        read("a.mid", content)
