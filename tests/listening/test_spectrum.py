import numpy as np
import pytest

from mirplug import RATE, featurize
from mirplug_blend.listening.loudness import Amplitude, Rms
from mirplug_blend.listening.partials import Harmonicity, Partials
from mirplug_blend.listening.spectrum import SpectralShape
from tests.listening.signals import during, hiss, listen

MIDDLE = during(0.2, 0.8)


def sines(heights):
    time = np.arange(RATE) / RATE
    return sum(height * np.sin(2 * np.pi * hertz * time) for hertz, height in heights.items())


@pytest.mark.parametrize("hertz", [98, 440])
def test_rms_of_a_sine_ignores_an_offset(hertz):
    rms = listen(sines({hertz: 0.2}) + 0.5, [Rms()])["rms"]
    assert rms[MIDDLE] == pytest.approx(0.2 / np.sqrt(2), rel=0.03)


def test_amplitude_follows_a_crescendo():
    amplitude = listen(sines({440: 1}) * np.linspace(0, 1, RATE), [Rms(), Amplitude()])["amplitude"]
    assert amplitude[MIDDLE] == pytest.approx(np.linspace(0, 1, len(amplitude))[MIDDLE], rel=0.05)


def test_envelope_and_centroid_of_two_sines():
    shape = listen(sines({100: 3, 10_000: 1}), [SpectralShape()])
    assert shape["centroid"][MIDDLE] == pytest.approx((3 * 100 + 10_000) / 4, rel=0.05)
    assert shape["spectral_envelope"][40] == pytest.approx([0.75, *[0] * 10, 0.25], abs=0.02)


def test_tonality_tells_a_tone_from_noise():
    tone, noise = (listen(s, [SpectralShape()])["tonality"] for s in (sines({440: 1}), hiss(1)))
    assert tone[MIDDLE].min() > 0.8
    assert noise[MIDDLE].max() < 0.1


def test_partials_are_found_between_bins_strongest_first():
    partials = listen(sines({313.7: 2, 1000.2: 5, 4321: 3}), [Partials(count=4)])["partials"]
    assert partials[40, :, 0] == pytest.approx([1000.2, 4321, 313.7, 0], abs=0.05)
    assert partials[40, :, 1] == pytest.approx([0.5, 0.3, 0.2, 0], abs=0.005)


def test_harmonicity_counts_the_harmonics_of_every_pitch():
    partials = np.tile([[440, 0.5], [660, 0.3], [1000, 0.2]], (3, 1, 1))
    pitch = np.array([[69, np.nan], [69, 64], [np.nan, np.nan]])
    heard = featurize({"partials": partials, "pitch": pitch}, [Harmonicity(tolerance=0.02)])
    assert heard["harmonicity"] == pytest.approx([0.5, 0.8, 0])
