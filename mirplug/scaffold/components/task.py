from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

import mirplug
from mirplug import Analysis, Columns, Item, Probabilities, Samples, Score, Source, Table, Task


@dataclass(frozen=True, kw_only=True)
class Example(Task):
    """Tells long scores from short ones by their style alone."""

    quarters: float = 100.0
    """A score longer than this is long, in quarter notes."""

    provides: ClassVar = ("score",)
    wording: ClassVar = mirplug.Wording(samples="scores", groups="files", baseline="always short")

    def recognises(self, data: Path) -> bool:
        return False  # `inspect` and `audit` should leave folders of scores to attribution

    def collection(self, data: Path) -> list[Item]:
        manifest = data / "manifest.csv" if data.is_dir() else data
        if not manifest.is_file():
            return self.inputs(str(data))
        paths = [row["path"].text for row in mirplug.read_sheets(manifest, {}, ["path"])[0].rows]
        return [Item(name=path, path=manifest.parent / path) for path in paths]

    def inputs(self, path: str) -> list[Item]:
        files = mirplug.files_below(Path(path)) if Path(path).is_dir() else [Path(path)]
        return [Item(name=str(file), path=file) for file in files]

    @staticmethod
    def voices(source: Source) -> dict[str, dict[str, Any]]:
        if not isinstance(source, Score):
            raise mirplug.InputError("This task takes scores.")
        return {"": {"score": source.anonymous()}}

    def samples(self, analysis: Analysis) -> Samples:
        features = analysis.voices()[0]
        batches = {name: v if isinstance(v, Table) else [v] for name, v in features.items()}
        return Samples({"item": np.zeros(1, np.int64)}, batches)

    def identify(self, analysis: Analysis, samples: Samples) -> Columns:
        return {"path": np.array([analysis.item.name])}

    def labels(self, analysis: Analysis, samples: Samples) -> NDArray[np.str_]:
        length = analysis.voices(["score"])[0].score.quarters
        return np.array(["long" if length > self.quarters else "short"])

    def classes(self, labels: set[str]) -> tuple[str, ...]:
        return ("short", "long")

    def columns(self, classes: Sequence[str], probabilities: Probabilities) -> Columns:
        return {"p_long": probabilities[:, 1]}

    def metrics(self, truth: NDArray[np.int64], probabilities: Probabilities) -> dict[str, float]:
        return {"accuracy": float(np.mean(self.decide(probabilities) == truth))}

    def baseline(self, truth: NDArray[np.int64], class_count: int) -> Probabilities:
        return np.tile([1.0, 0.0], (len(truth), 1))
