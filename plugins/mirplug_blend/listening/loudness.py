"""How loud a voice is, and whether that is a note, a tail or noise."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Gt
from numpy.typing import NDArray

from mirplug import HOP, Featurizer, Voice
from mirplug_blend.listening.frames import Floats, around, frames_in, running_max, share

TONAL = 0.35  # white, pink and brown noise stay below this tonality


@dataclass(frozen=True, kw_only=True)
class Rms(Featurizer):
    """Root mean square of the 46 ms around each frame, with any DC offset removed."""

    requires: ClassVar = ("audio",)
    provides: ClassVar = ("rms",)

    def __call__(self, voice: Voice) -> dict[str, Any]:
        hops = voice.audio.windows(HOP)
        means = hops.mean(axis=1)
        centred = hops - means[:, None]
        within = np.einsum("ij,ij->i", centred, centred) / HOP
        weights = np.array([1, 2, 2, 2, 1], np.float32) / 8
        between = around(means, 2, 2)
        between = between - (between @ weights)[:, None]
        return {"rms": np.sqrt((around(within, 2, 2) + between**2) @ weights)}


@dataclass(frozen=True, kw_only=True)
class Amplitude(Featurizer):
    """The amplitude envelope, as a share of the voice's loudest frame."""

    requires: ClassVar = ("rms",)
    provides: ClassVar = ("amplitude",)

    def __call__(self, voice: Voice) -> dict[str, Any]:
        return {"amplitude": share(voice["rms"], voice["rms"].max())}


@dataclass(frozen=True, kw_only=True)
class Sounding(Featurizer):
    """True where a voice is audible, and is neither its noise floor nor a dying tail."""

    range_db: Annotated[float, Gt(0)] = 45.0
    """How far below the voice's loudest frame a note may lie, in dB."""
    decay_db: Annotated[float, Gt(0)] = 12.0
    """A note has ended once it has fallen this far and goes on falling, in dB."""

    requires: ClassVar = ("amplitude", "tonality")
    provides: ClassVar = ("sounding",)

    def __call__(self, voice: Voice) -> dict[str, Any]:
        level = running_max(voice["amplitude"], 2, 0)
        fallen = level < running_max(level, frames_in(0.6), 0) * 10 ** (-self.decay_db / 20)
        ahead = around(level, 0, frames_in(0.35))[:, frames_in(0.25) :].max(axis=1)
        behind = around(level, frames_in(0.35), 0)[:, : frames_in(0.1)].max(axis=1)
        tail = fallen & ((ahead < 0.7 * level) | (level < 0.5 * behind))
        heard = above_noise(voice["amplitude"], voice["tonality"], self.range_db)
        return {"sounding": heard & ~tail}


def above_noise(amplitude: Floats, tonality: Floats, range_db: float) -> NDArray[np.bool_]:
    """Mark frames that are tonal, or that stand out of the voice's quietest, as a drum does."""
    if not amplitude.any():
        return np.zeros(len(amplitude), bool)
    floor = np.percentile(amplitude[amplitude > 0], 10)
    tonal = around(tonality, 4, 4).mean(axis=1) > TONAL
    heard: NDArray[np.bool_] = tonal | (amplitude > 4 * floor)
    return heard & (amplitude > 10 ** (-range_db / 20))
