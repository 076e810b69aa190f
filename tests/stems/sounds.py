"""Sounds whose right reading is known."""

from itertools import pairwise

import numpy as np
import soundfile

from mirplug import FRAME_RATE, RATE, Item, read
from mirplug_blend.stems.segmenter import Click


def melody(pitches, rate=RATE, seconds=4.0):
    """Notes of equal length with three partials. A pitch of 0 is a rest."""
    times = np.arange(round(seconds * rate)) / rate
    place, since = np.divmod(times * len(pitches) / seconds, 1)
    pitch = np.array(pitches)[place.astype(int)]
    phase = 2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * since * seconds / len(pitches)
    tone = sum(np.sin(partial * phase) / partial for partial in (1, 2, 3))
    return 0.12 * tone * np.minimum(1, 20 * np.minimum(since, 1 - since)) * (pitch > 0)


def clicks(times, seconds, rate=RATE, hertz=2000, levels=0.8, decay=400, length=0.01):
    track = np.zeros(round(seconds * rate))
    since = np.arange(round(length * rate)) / rate
    for time, pitch, level in zip(*np.broadcast_arrays(times, hertz, levels), strict=True):
        place = track[round(time * rate) :][: len(since)]
        place += (level * np.sin(2 * np.pi * pitch * since) * np.exp(-decay * since))[: len(place)]
    return track


def beats(barlines, counts):
    """Return the time of every beat up to the last barline, and which are downbeats."""
    counts = np.broadcast_to(counts, len(barlines) - 1)
    spans = zip(pairwise(barlines), counts, strict=True)
    times = [np.linspace(*span, count, endpoint=False) for span, count in spans]
    times = np.concatenate([*times, barlines[-1:]])
    return times, np.isin(times, barlines)


def write(folder, name, sound, rate=RATE, **options):
    soundfile.write(folder / name, sound, rate, **options)
    return folder / name


def segment(folder, notes, span=(None, None), seconds=None, false_onsets=()):
    """Find the measures of a folder whose one voice starts notes at the given times."""
    if seconds:
        write(folder, "Flute.wav", np.zeros(round(seconds * RATE)))
    elif not (folder / "Flute.wav").exists():
        write(folder, "Flute.wav", np.zeros(RATE))
    stems = read(folder)
    onsets, amplitude = np.zeros((2, stems.voices["Flute"].frames), np.float32)
    onsets[np.round(np.r_[notes, false_onsets] * FRAME_RATE).astype(int)] = 1
    for frame in np.round(np.array(notes) * FRAME_RATE).astype(int):
        since = np.arange(len(amplitude) - frame) / FRAME_RATE
        amplitude[frame:] = np.minimum(1, np.exp(3 * (0.4 - since)))  # held, then a slow release
    voice = {"onsets": onsets, "amplitude": amplitude, "sounding": amplitude > 0.01}
    return Click()(stems, [voice], Item(name="excerpt", path=folder, span=span))
