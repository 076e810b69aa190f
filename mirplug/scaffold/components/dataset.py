from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from mirplug import Dataset, Workspace


@dataclass(frozen=True, kw_only=True)
class Example(Dataset):
    """Random melodies in two scales, as a folder of kern scores."""

    each: int = 20
    """Melodies in each scale."""

    notice: ClassVar = "These melodies are synthetic."

    def prepare(self, workspace: Workspace) -> Path:
        return workspace.built(f"example-1-{self.each}", self._write)

    def _write(self, folder: Path) -> None:
        random = np.random.default_rng(0)
        for label, scale in {"diatonic": "cdefgab", "pentatonic": "cdega"}.items():
            (folder / label).mkdir()
            for number in range(self.each):
                notes = [f"4{letter}" for letter in random.choice(list(scale), 64)]
                (folder / label / f"{number}.krn").write_text("\n".join(["**kern", *notes, "*-"]))
