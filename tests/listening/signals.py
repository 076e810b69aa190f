"""Sounds whose notes are known."""

import numpy as np

from mirplug import FRAME_RATE, RATE, Stem, featurize

BRIGHT = (1, 0.6, 0.4, 0.3, 0.2, 0.1)


def hertz(pitch):
    return 440 * 2 ** ((pitch - 69) / 12)


def play(notes, seconds, *, heights=BRIGHT, attack=0.01, release=0.03, cents=0, rate=5.5):
    """Render (start, end, pitch) with a vibrato of `cents` each way, in phase with sin(rate t)."""
    time = np.arange(round(seconds * RATE)) / RATE
    bend = np.cumsum(2 ** (cents / 1200 * np.sin(2 * np.pi * rate * time))) / RATE
    sound = np.zeros(len(time))
    for start, end, pitch in notes:
        at = slice(round(start * RATE), round((end + release) * RATE))
        phase = 2 * np.pi * hertz(pitch) * (bend[at] - bend[at][0])
        envelope = ((time[at] - start) / attack).clip(0, 1) * ((end - time[at]) / release + 1).clip(
            0, 1
        )
        for number, height in enumerate(heights, 1):
            if number * hertz(pitch) < RATE / 2:
                sound[at] += 0.1 * height * envelope * np.sin(number * phase)
    return sound


def hiss(seconds, slope=0):
    """Return noise of unit power: white, or pink at a slope of 0.5, or brown at 1."""
    white = np.random.default_rng(0).normal(size=round(seconds * RATE))
    spectrum = np.fft.rfft(white)
    noise = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** slope, len(white))
    return noise / noise.std()


def in_hall(sound, seconds=1.5):
    response = hiss(seconds) * np.logspace(0, -3, round(seconds * RATE))
    response[:400] = 0
    response *= 0.7 / np.linalg.norm(response)
    response[0] = 1
    size = 2 * len(sound)
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))[: len(sound)]


def listen(sound, featurizers):
    features = featurize({"audio": Stem.of(sound)}, featurizers)
    del features["audio"]
    return features


def during(start, end):
    return slice(round(start * FRAME_RATE), round(end * FRAME_RATE))


def onset_times(features):
    return np.flatnonzero(features["onsets"]) / FRAME_RATE
