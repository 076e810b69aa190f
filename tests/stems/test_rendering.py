from pathlib import Path

import numpy as np
import pytest

from mirplug import RATE, InputError, read
from mirplug_blend.datasets.rendering import Part, Vibrato, bundled_font, render_excerpt
from mirplug_blend.datasets.sampler import play
from tests.stems.sounds import melody

FONTS = [
    bundled_font(),
    Path("/usr/share/sounds/sf2/FluidR3_GM.sf2"),
    Path("/usr/share/sounds/sf3/MuseScore_General_Lite.sf3"),
]
MIDDLES = {73: 79, 68: 73, 71: 68, 70: 52, 60: 59, 56: 68, 40: 74, 48: 68, 41: 62, 42: 51, 43: 41}


def heard_pitch(sound):
    """The MIDI pitch of the shortest period after which the sound nearly repeats."""
    likeness = np.fft.irfft(np.abs(np.fft.rfft(sound, 1 << 15)) ** 2, 8 << 15)[: 8 * 600]
    likeness[: np.argmax(likeness < 0)] = 0
    peaks = (likeness > np.roll(likeness, 1)) & (likeness > np.roll(likeness, -1))
    period = np.argmax(peaks & (likeness > 0.93 * likeness.max())) / 8
    return 69 + 12 * np.log2(RATE / period / 440)


@pytest.mark.parametrize("font", FONTS, ids=lambda font: font.name)
def test_every_instrument_is_in_tune_after_its_sample_has_looped(font):
    if not font.exists():
        pytest.skip("needs Debian's package of this font")
    for program, middle in MIDDLES.items():
        for pitch in (middle - 5, middle, middle + 8):
            sound = play(font, program, np.array([[0, 3, pitch, 80]]), 3 * RATE)
            assert heard_pitch(sound[2 * RATE :]) == pytest.approx(pitch, abs=0.35), program


def test_a_note_starts_and_stops_on_time_and_follows_its_velocity():
    loud, soft = (play(FONTS[0], 73, np.array([[0.5, 1, 72, v]]), 2 * RATE) for v in (120, 60))
    assert np.flatnonzero(loud)[0] / RATE == pytest.approx(0.5, abs=0.002)
    assert loud[round(1.3 * RATE) :].std() < 0.01 * loud[round(0.8 * RATE) : RATE].std()
    np.testing.assert_allclose(soft, loud / 2, atol=1e-6)


def test_vibrato_has_its_rate_and_depth(tmp_path, monkeypatch):
    steady = np.sin(2 * np.pi * 440 * np.arange(3 * RATE) / RATE)
    monkeypatch.setattr("mirplug_blend.datasets.rendering.play", lambda *_: steady)
    part = Part(program=0, notes=np.zeros((0, 4)), vibrato=Vibrato(hertz=6, cents=30, phase=0))
    render_excerpt(tmp_path / "a", {"Flute": part}, np.array([0, 2.25]), font=FONTS[0])
    sound = read(tmp_path / "a").voices["Flute"].read(0.5, 2.5)
    rising = np.flatnonzero((sound[:-1] < 0) & (sound[1:] >= 0))
    crossings = rising - sound[rising] / np.diff(sound)[rising]
    cents = 1200 * np.log2(RATE / np.diff(crossings) / 440)
    assert np.abs(cents).max() == pytest.approx(30, abs=2)
    assert np.abs(np.fft.rfft(cents)).argmax() == 12


def test_the_hall_rings_on(tmp_path):
    parts = {"Flute": Part(program=73, notes=np.array([[0, 0.5, 72, 80.0]]))}
    tails = []
    for hall in (False, True):
        render_excerpt(tmp_path / str(hall), parts, np.array([0, 2.0]), font=FONTS[0], hall=hall)
        tails.append(read(tmp_path / str(hall)).voices["Flute"].read(1.1, 1.3).std())
    assert tails[0] < 0.001 < 0.01 < tails[1]


@pytest.mark.parametrize(
    "content",
    [b"", melody([60]).tobytes(), FONTS[0].read_bytes()[:-5000]],
    ids=["empty", "other", "cut"],
)
def test_a_file_that_is_no_whole_font_is_refused(tmp_path, content):
    (tmp_path / "font.sf2").write_bytes(content)
    with pytest.raises(InputError, match=r"font.sf2: this is no whole sound font"):
        play(tmp_path / "font.sf2", 73, np.array([[0, 1, 72, 80]]), RATE)
