"""Seeded property tests. FUZZ_EXAMPLES=20000 makes them a longer fuzz."""

import os
import re
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirplug import InputError
from tests.readers import music
from tests.readers.test_midi import metre, midi, notes, program
from tests.readers.test_musicxml import compressed

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 200))
KERN = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("kern-cases/good/*.krn"))]
XML = music.document(
    [
        music.attributes(2, 3, "<key><fifths>1</fifths></key><staves>2</staves>")
        + "<attributes><transpose><chromatic>-2</chromatic></transpose></attributes>"
        + music.note("C4", 4, '<tie type="start"/><accidental editorial="yes">flat</accidental>')
        + music.note("E4", 4, "<staff>2</staff>", chord=True)
        + music.backup(4)
        + '<forward><duration>2</duration></forward><sound tempo="60"/>'
        + music.note("rest", 2, "<voice>2</voice>"),
        music.note("C4", 6, '<tie type="stop"/>'),
    ],
    [music.attributes(1, 3) + music.note("G2", 2), music.note("rest", 4)],
)
SEEDS = {
    "krn": KERN,
    "xml": [XML.encode()],
    "mxl": [compressed(XML)],
    "mid": [midi(metre(0, 3) + metre(3, 2), program(0, 5) + notes([(0, 1, 60), (1.3, 4, 62)]))],
    "abc": [b"X:1\nM:3/4\nL:1/8\nQ:1/4=60\nK:D\nV:1\n|:(3ABc [CE]2- C>d|Z2|\nV:2\n^f/ z & G,4:|\n"],
}
SPLINTERS = [
    *(b"*^ *v *x *+ *- * **kern **text *S/ossia *S/fin *M0/0 *M3/0 *MM0 *k[f#] *staff1".split()),
    *(b"= =9 ! !!! . 4c 0 00 3%2 %0 q r R yy [ ] _ # - i -1 1e400 nan 0.3 255 99999999999".split()),
    *(b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\x7f", b"\xff", "²٣".encode()),
]


def assert_sound(score):
    """Check what `Score` promises."""
    notes, measures = score.notes, score.measures
    keys = notes[["onset", "voice", "layer", "pitch"]].tolist()
    assert keys == sorted(keys)
    assert ((notes["pitch"] >= 0) & (notes["pitch"] < 128)).all()
    for rows in (notes, score.rests):
        assert ((rows["onset"] >= 0) & (rows["duration"] > 0)).all()
        assert (rows["onset"] + rows["duration"] <= score.quarters + 1e-9).all()
        assert ((rows["voice"] >= 0) & (rows["voice"] < len(score.voices))).all()
    assert measures["onset"][0] == 0
    assert (np.diff(measures["onset"]) > 0).all()
    assert (np.diff(score.tempos["onset"]) > 0).all()
    assert np.isfinite(score.seconds(notes["onset"])).all()


@settings(max_examples=EXAMPLES // 4)
@given(piece=music.pieces(), random=st.randoms(use_true_random=True))
def test_generated_scores_read_back_exactly_from_kern_and_musicxml(read, piece, random):
    kern = read("piece.krn", music.kern(piece, random))
    xml = read("piece.musicxml", music.musicxml(piece))
    assert music.found(kern) == music.found(xml) == music.expected(piece)
    assert kern.notices == xml.notices == ()
    assert_sound(kern)


def damage(content, random):
    """Replace, add, drop, repeat or swap a few bytes, cells or lines."""
    for _ in range(random.randint(1, 3)):
        pieces = re.split(random.choice([rb"()", rb"([\t\n<>])", rb"(\n)", rb"([0-9]+)"]), content)
        here, there = random.randrange(len(pieces)), random.randrange(len(pieces))
        splinter = random.choice([*SPLINTERS, *[random.randbytes(1), pieces[there]] * 10])
        pieces[here] = random.choice([splinter, splinter, pieces[here] + splinter, b""])
        content = b"".join(pieces)
    return content


def damaged(suffix, seeds, random):
    content = random.choice(seeds)
    if suffix == "mid" and random.random() < 0.8:  # keep the track's length true, to get further
        head, _, last = content.rpartition(b"MTrk")
        events = damage(last[4:], random)
        return head + b"MTrk" + len(events).to_bytes(4) + events
    return damage(content, random)


@pytest.mark.parametrize("suffix", SEEDS)
@settings(max_examples=EXAMPLES)
@given(seed=st.integers(0, 2**32))
def test_damaged_files_give_a_sound_score_or_our_error(read, suffix, seed):
    random = Random(seed)
    try:
        assert_sound(read(f"damaged.{suffix}", damaged(suffix, SEEDS[suffix], random)))
    except InputError as error:
        assert f"damaged.{suffix}" in str(error)  # noqa: PT017 (either outcome is right)
