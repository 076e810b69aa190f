"""The task of naming a score's composer."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mirplug import (
    Analysis,
    Columns,
    InputError,
    Item,
    Probabilities,
    Samples,
    Score,
    Source,
    Table,
    Task,
    Wording,
    balanced_accuracy,
    calibration_error,
    confusion,
    files_below,
    precision_recall_f1,
    readable_suffixes,
)
from mirplug_composer.attribution.folders import read_folder, scores_below
from mirplug_composer.attribution.manifests import SUFFIXES, manifest_of, read_manifest


@dataclass(frozen=True, kw_only=True)
class Attribution(Task):
    """Names the composer of each score, from a manifest or a folder with a subfolder a label."""

    label_column: str | None = None
    """The manifest column to learn, if not `composer` or `label`."""

    provides: ClassVar = ("score",)
    wording: ClassVar = Wording(samples="scores", groups="works", baseline="the commonest class")

    def recognises(self, data: Path) -> bool:
        if manifest_of(data):
            return True
        readable = readable_suffixes()
        files = files_below(data) if data.is_dir() else [data]
        return any(file.suffix.lower() in readable for file in files)

    def collection(self, data: Path) -> list[Item]:
        if not data.exists():
            raise InputError(f"{data}: there is no such file or folder.")
        if manifest := manifest_of(data):
            return read_manifest(manifest, self.label_column, labelled=True)
        if not data.is_dir():
            raise InputError(
                f"{data}: the data must be a folder with one subfolder for each composer, or a "
                f"manifest ({', '.join(SUFFIXES)}) with the columns path and composer."
            )
        return read_folder(data)

    def inputs(self, path: str) -> list[Item]:
        given = Path(path)
        if not given.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        if given.is_dir():
            return [  # joined as text, since pathlib would drop a "./" that the user typed
                Item(name=os.path.join(path, file.relative_to(given)), path=file)  # noqa: PTH118
                for file in scores_below(given)
            ]
        if manifest_of(given):
            return read_manifest(given, labelled=False)
        return [Item(name=path, path=given)]

    @staticmethod
    def voices(source: Source) -> Mapping[str, Mapping[str, Any]]:
        if not isinstance(source, Score):
            raise InputError(f"{source.folder}: attribution needs a score, not recorded stems.")
        return {"": {"score": source.anonymous()}}

    def samples(self, analysis: Analysis) -> Samples:
        if not len(analysis.voice(0, ["score"])["score"].notes):
            raise InputError(f"{analysis.item.path}: this score has no notes to attribute.")
        (features,) = analysis.voices()
        return sample_of(features)

    def identify(self, analysis: Analysis, samples: Samples) -> Columns:
        return {"path": np.array([analysis.item.name])}

    def labels(self, analysis: Analysis, samples: Samples) -> NDArray[np.str_]:
        return np.array([analysis.item.truth or ""])

    def columns(self, classes: Sequence[str], probabilities: Probabilities) -> Columns:
        return {f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}

    def metrics(self, truth: NDArray[np.int64], probabilities: Probabilities) -> dict[str, float]:
        matrix = confusion(truth, self.decide(probabilities), probabilities.shape[1])
        return {
            "accuracy": float(matrix.trace() / matrix.sum()),
            "balanced_accuracy": balanced_accuracy(matrix),
            "macro_f1": float(precision_recall_f1(matrix)[2][matrix.any(axis=1)].mean()),
            "calibration_error": calibration_error(truth, probabilities),
        }

    def baseline(self, truth: NDArray[np.int64], class_count: int) -> Probabilities:
        return np.tile(np.bincount(truth, minlength=class_count) / len(truth), (len(truth), 1))


def sample_of(features: Mapping[str, Any]) -> Samples:
    """Make the features of one score into one sample."""
    batches = {name: f if isinstance(f, Table) else [f] for name, f in features.items()}
    return Samples({"item": np.zeros(1, np.int64)}, batches)
