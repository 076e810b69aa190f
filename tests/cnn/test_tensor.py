import numpy as np

import mirplug
from mirplug_composer.cnn.tensor import (
    LOWEST,
    MOST_NOTE_VALUES,
    PITCHES,
    Tensor,
    common_note_values,
    dense,
)

KERN = """**kern\t**kern
*M2/4\t*M2/4
=1\t=1
*\t*^
4C 4G\t12e\t2c
.\t12f\t.
.\t12g\t.
4r\t4a\t.
*\t*v\t*v
=2\t=2
2D\t4.b
.\t8r
==\t==
*-\t*-
"""


def note(step, octave, sixths, voice=1, chord=""):
    pitch = f"<pitch><step>{step}</step><octave>{octave}</octave></pitch>"
    return f"<note>{chord}{pitch}<duration>{sixths}</duration><voice>{voice}</voice></note>"


def part(name, first, second):
    metre = "<divisions>6</divisions><time><beats>2</beats><beat-type>4</beat-type></time>"
    return (
        f'<part id="{name}"><measure number="1"><attributes>{metre}</attributes>{first}</measure>'
        f'<measure number="2">{second}</measure></part>'
    )


# One rest is written, and the other is only a gap.
MUSICXML = (
    '<?xml version="1.0"?><score-partwise><part-list>'
    '<score-part id="A"><part-name/></score-part><score-part id="B"><part-name/></score-part>'
    "</part-list>"
    + part(
        "A",
        "".join(note(step, 4, sixths) for step, sixths in zip("EFGA", (2, 2, 2, 6), strict=True))
        + "<backup><duration>12</duration></backup>"
        + note("C", 4, 12, voice=2),
        note("B", 4, 9) + "<note><rest/><duration>3</duration><voice>1</voice></note>",
    )
    + part(
        "B",
        note("C", 3, 6)
        + note("G", 3, 6, chord="<chord/>")
        + "<forward><duration>6</duration></forward>",
        note("D", 3, 12),
    )
    + "</score-partwise>"
)


def read_tensor(path, text):
    path.write_text(text)
    return mirplug.featurize({"score": mirplug.read(path)}, [Tensor()])["tensor"]


def cells(tensor, note_values=None):
    """Spell out x: by row and spine, the MIDI pitches, the note values, and "-" if held."""
    values = tensor["note_values"] if note_values is None else note_values
    words = [*(str(LOWEST + n) for n in range(PITCHES)), *(f"q{v:.3g}" for v in values), "-"]
    x = dense(tensor, note_values)
    return [[" ".join(words[n] for n in np.flatnonzero(cell)) for cell in row] for row in x]


def test_kern_and_musicxml_give_the_tensor_worked_out_from_the_notes(tmp_path):
    expected = [
        ["48 55 q1", "64 q0.333", "60 q2"],
        ["-", "65 q0.333", "-"],
        ["-", "67 q0.333", "-"],
        ["q1", "69 q1", "-"],
        ["50 q2", "71 q1.5", ""],
        ["-", "q0.5", ""],
    ]
    for name, text in [("a.krn", KERN), ("a.musicxml", MUSICXML)]:
        tensor = read_tensor(tmp_path / name, text)
        assert cells(tensor) == expected
        np.testing.assert_allclose(tensor["onsets"], [0, 1 / 3, 2 / 3, 1, 2, 3.5])


def test_a_long_silence_is_one_rest_a_measure(tensor_of):
    tensor = tensor_of([(0, 1, 60, 0, 0), (10, 2, 62, 0, 0)])
    assert cells(tensor) == [["60 q1"], ["q3"], ["q4"], ["q2"], ["62 q2"]]


def test_every_one_of_many_spines_is_kept(tensor_of):
    tensor = tensor_of([(0, 4, 80 - voice, voice, 0) for voice in range(20)])
    assert cells(tensor) == [[f"{pitch} q4" for pitch in range(61, 81)]]


def test_pitches_out_of_range_move_by_octaves(tensor_of):
    pitches = [0, 21, 23, 24, 102, 103, 108, 127]
    tensor = tensor_of([(onset, 1, pitch, 0, 0) for onset, pitch in enumerate(pitches)])
    assert cells(tensor) == [[f"{pitch} q1"] for pitch in [24, 33, 35, 24, 102, 91, 96, 91]]


def test_an_unseen_note_value_counts_as_the_nearest_known(tensor_of):
    tensor = tensor_of([(0, 0.1, 60, 0, 0), (0.1, 1.5, 62, 0, 0), (1.6, 2.4, 64, 0, 0)])
    assert cells(tensor, [0.5, 1, 2]) == [["60 q0.5"], ["62 q2"], ["64 q2"]]


def test_the_vocabulary_keeps_the_values_of_most_scores(tensor_of):
    performed = tensor_of([(n, 0.5 + n / 1000, 60, 0, 0) for n in range(1, 200)])
    written = [tensor_of([(0, 4, 60, 0, 0)])] * 3
    values = common_note_values([performed, *written])
    assert len(values) == MOST_NOTE_VALUES
    assert values[-1] == 4


def test_an_empty_score_has_no_rows(tensor_of):
    assert dense(tensor_of([]), [1.0]).shape == (0, 0, PITCHES + 2)
