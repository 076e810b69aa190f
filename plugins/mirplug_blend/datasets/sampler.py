"""Playing notes from a sound font: tuning, loops, the volume envelope and a fixed low-pass.

No library that pip alone can install does this. symusic's synthesizer ignores a zone's root key,
which puts most of FluidR3 semitones out of tune, and tinysoundfont needs PortAudio's headers.
"""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mirplug import RATE
from mirplug_blend.datasets.sound_font import Setting, SoundFont, Zone

_FADE = np.log(1e-4)  # a decay or release takes its stated time to fall by 80 dB
_SHORTEST_RELEASE = 0.01  # seconds
_FILTER_TIME = 0.2  # the moment of a note at which its filter's envelope is read


def play(font: Path, program: int, notes: NDArray[np.float64], length: int) -> NDArray[np.float32]:
    """Return `length` mono samples, given rows of start, end (in seconds), pitch and velocity."""
    sound = np.zeros(length, np.float32)
    for start, end, pitch, velocity in notes.tolist():
        first, held = round(start * RATE), max(round((end - start) * RATE), 1)
        for zone in _zones(font, program):
            if int(pitch) in zone.keys and int(velocity) in zone.velocities:
                release = _release(zone.settings[Setting.RELEASE])
                total = held + len(release)
                # Lengths in powers of two let notes of one pitch share their tone.
                tone = _tone(font, zone, int(pitch), 1 << total.bit_length())[:total]
                note = tone * np.float32(velocity / 127)
                note[held:] *= release
                sound[first : first + total] += note[: max(length - first, 0)]
    return sound


_font = cache(SoundFont)


@cache
def _zones(font: Path, program: int) -> list[Zone]:
    return _font(font).zones(program)


@lru_cache(maxsize=256)
def _tone(font: Path, zone: Zone, pitch: int, length: int) -> NDArray[np.float32]:
    """Return a note that is never released."""
    settings = zone.settings
    sample = _font(font).sample(settings[Setting.SAMPLE])
    root = sample.key if settings[Setting.ROOT_KEY] < 0 else settings[Setting.ROOT_KEY]
    cents = (pitch - root) * settings[Setting.CENTS_A_KEY] + sample.cents
    cents += 100 * settings[Setting.SEMITONES] + settings[Setting.CENTS]
    places = settings[Setting.START] + np.arange(length) * 2 ** (cents / 1200) * sample.rate / RATE
    sound = sample.sound
    start = sample.loop[0] + settings[Setting.LOOP_START]
    end = min(sample.loop[1] + settings[Setting.LOOP_END], len(sound))
    if settings[Setting.LOOPS] % 2 and 0 <= start < end:
        places -= np.floor(np.maximum(places - start, 0) / (end - start)) * (end - start)
        sound = np.append(sound[:end], sound[start])
    tone = np.interp(places, np.arange(len(sound)), sound, right=0)
    return np.asarray(_filtered(tone, zone) * _volume(zone, length), np.float32)


def _volume(zone: Zone, length: int) -> NDArray[np.float64]:
    attack, hold, decay = (
        _seconds(zone.settings[each]) for each in (Setting.ATTACK, Setting.HOLD, Setting.DECAY)
    )
    times = np.arange(length) / RATE
    sustain = np.log(10) * -max(zone.settings[Setting.SUSTAIN], 0) / 200
    fall = np.clip(_FADE * (times - attack - hold) / decay, sustain, 0)
    gain = 10 ** (-max(zone.settings[Setting.ATTENUATION], 0) / 200)
    return np.asarray(gain * np.minimum(times / attack, 1) * np.exp(fall))


def _filtered(tone: NDArray[np.float64], zone: Zone) -> NDArray[np.float64]:
    settings = zone.settings
    fall = _FILTER_TIME / _seconds(settings[Setting.CUTOFF_DECAY])
    opening = 1 - min(fall, np.clip(settings[Setting.CUTOFF_SUSTAIN] / 1000, 0, 1))
    cents = settings[Setting.CUTOFF] + opening * settings[Setting.ENVELOPE_TO_CUTOFF]
    if (hertz := 8.176 * 2 ** (cents / 1200)) >= RATE / 2:
        return tone
    from scipy.signal import butter, lfilter

    return np.asarray(lfilter(*butter(2, hertz, fs=RATE), tone))


@cache
def _release(timecents: int) -> NDArray[np.float32]:
    length = round(max(_seconds(timecents), _SHORTEST_RELEASE) * RATE)
    return np.exp(np.linspace(0, _FADE, length, dtype=np.float32))


def _seconds(timecents: int) -> float:
    return float(2 ** (min(timecents, 8000) / 1200))
