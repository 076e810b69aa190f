"""An excerpt as a studio might export it, through the featurizers of the default recipe."""

import numpy as np
import pytest
import soxr

from mirplug import RATE, Workspace, analyse, read
from mirplug_blend.datasets.synthetic import SyntheticOrchestra
from tests.stems.sounds import beats, clicks, write

FORMATS = [(48_000, "wav", (1, -1)), (44_100, "flac", (0, 1)), (96_000, "AIFF", (1,))]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """An excerpt with no excerpts.csv beside it."""
    with Workspace(jobs=1, quiet=True) as workspace:
        data = SyntheticOrchestra(excerpts=1, measures=4).prepare(workspace)
    link = tmp_path_factory.mktemp("clean") / "minuet"
    link.symlink_to(next(path for path in data.iterdir() if path.is_dir()))
    return link


def test_a_studio_export_gives_the_measures_and_notes_of_the_clean_one(clean, tmp_path):
    expected = analyse("blend_svm", clean)
    assert expected.measures.numbers.tolist() == [1, 2, 3, 4]
    barlines = expected.measures.edges
    count_in = 256 * round((barlines[1] - barlines[0]) * RATE / 256)  # whole frames
    rng = np.random.default_rng(0)

    sounds = {name: np.pad(stem.read(), (count_in, 0)) for name, stem in read(clean).voices.items()}
    sounds["Everyone"] = sum(sounds.values()) / 4
    sounds["Tuba"] = np.zeros_like(sounds["Everyone"])
    for seat, (name, sound) in enumerate(sounds.items()):
        rate, suffix, gains = FORMATS[seat % len(FORMATS)]
        channels = np.outer(soxr.resample(sound, RATE, rate), gains)[: -1 - 100 * seat]
        hiss = rng.normal(0, 3e-4, channels.shape)
        write(tmp_path, f"{name}.{suffix}", channels + hiss, rate, subtype="PCM_24")
    shifted = barlines + count_in / RATE
    times, strong = beats(np.r_[barlines[0], shifted], 3)
    click = clicks(times[:-1], times[-1], 48_000, hertz=np.where(strong[:-1], 1500, 1000))
    write(tmp_path, "Click Track.wav", click + rng.normal(0, 0.003, len(click)), 48_000)

    found = analyse("blend_svm", tmp_path)
    assert set(found.names) == {*expected.names, "Tuba"}
    assert found.measures.numbers.tolist() == [1, 2, 3, 4]
    np.testing.assert_allclose(found.measures.edges, shifted, atol=1e-3, rtol=0)
    voices = dict(zip(found.names, found.voices(["pitch", "sounding"]), strict=True))
    assert not voices["Tuba"]["sounding"].any()
    for name, voice in zip(expected.names, expected.voices(["pitch"]), strict=True):
        wanted = voice.pitch[:-8, 0]
        heard = voices[name].pitch[count_in // 256 :, 0][: len(wanted)]
        assert np.mean(np.abs(heard - wanted)[~np.isnan(wanted)] < 0.5) > 0.9, name


def test_a_note_held_past_the_last_click_is_no_measure_but_is_mentioned(tmp_path):
    for name, hertz in {"Flute": 440, "Oboe": 220}.items():
        write(tmp_path, f"{name}.wav", 0.2 * np.sin(2 * np.pi * hertz * np.arange(6 * RATE) / RATE))
    write(tmp_path, "click.wav", clicks([0, 2, 4], 6))
    measures = analyse("blend_svm", tmp_path).measures
    assert measures.numbers.tolist() == [1, 2]
    assert "sound after the last click is no measure" in measures.notices[0]
