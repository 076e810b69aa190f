"""A single-file plugin that is quick, and that logs its work where a test can count it."""

import os
import time
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mirplug import Classifier, Featurizer, Prediction, Table


def log(event):
    if path := os.environ.get("TOY_LOG"):
        with open(path, "a") as file:  # noqa: PTH123
            file.write(f"{event} {os.getpid()}\n")
        time.sleep(float(os.environ.get(f"TOY_PAUSE_{event.upper()}", 0)))


@dataclass(frozen=True, kw_only=True)
class Motion(Featurizer):
    """Mean size of the top voice's steps, and its mean pitch."""

    scale: float = 1.0
    """Multiplies the step, in semitones."""

    requires: ClassVar = ("score",)
    provides: ClassVar = ("motion",)

    def __call__(self, features):
        log("featurize")
        pitch = features.score.notes["pitch"][features.score.notes["voice"] == 0]
        step = np.abs(np.diff(pitch)).sum() / max(len(pitch), 1)
        return {"motion": Table.of({"step": step * self.scale, "height": pitch.sum() / 1e4})}


@dataclass(frozen=True, kw_only=True)
class Nearest(Classifier):
    """Remembers its training samples, so that any leak would show as a perfect score."""

    softness: float = 0.2

    def fit(self, samples, training):
        log("fit")
        return {"x": samples.table().values, "y": np.eye(training.class_count)[training.labels]}

    def predict(self, state, samples):
        distance = np.abs(samples.table().values[:, None] - state["x"]).sum(axis=2)
        nearest = state["y"][distance.argmin(axis=1)]
        return Prediction(nearest * (1 - self.softness) + self.softness / nearest.shape[1])
