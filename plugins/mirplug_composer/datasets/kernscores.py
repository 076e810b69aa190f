"""The corpus of Verma and Thickstun's poster. We ship its manifest; users download the scores."""

import csv
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from mirplug import Dataset, PinnedFile, Workspace

MANIFEST = Path(__file__).with_suffix(".csv")

_POSTER = ("jthickstun/ismir2019coupled", "259b4af7ee80de5dcbd8cb988bd9eb1c2dc3d002")
_OWN_REPOSITORIES = {
    "corelli": ("harshshredding/corelli", "0e179012c90106d4eb54f4e6971eaffde39a2bd5"),
    "vivaldi": ("harshshredding/vivaldi", "d004a64255122d0b6caa7712aee5b91df5a0c008"),
}


@dataclass(frozen=True, kw_only=True)
class Kernscores(Dataset):
    """2,438 kern scores by 19 composers, with works, folds and Josquin's attribution levels."""

    host: str = "https://github.com"
    """Where to download from: GitHub, or a mirror that lays archives out as GitHub does."""

    notice: ClassVar = (
        "The scores were encoded by Craig Stuart Sapp, the Center for Computer Assisted Research "
        "in the Humanities, the Josquin Research Project and others. Each file states its terms, "
        "and many reserve rights: read them before you pass a file on."
    )

    def prepare(self, workspace: Workspace) -> Path:
        manifest = MANIFEST.read_bytes()
        rows = csv.DictReader(manifest.decode().splitlines())
        folder = workspace.fetch(
            f"kernscores-{hashlib.sha256(manifest).hexdigest()[:12]}",
            [_pinned(row["path"], row["sha256"]) for row in rows],
            host=self.host,
        )
        if not (folder / "manifest.csv").exists():
            unfinished = folder / f".manifest-{os.getpid()}"
            unfinished.write_bytes(manifest)
            unfinished.replace(folder / "manifest.csv")
        return folder


def _pinned(path: str, sha256: str) -> PinnedFile:
    collection, _, below = path.partition("/")
    if collection in _OWN_REPOSITORIES:
        return PinnedFile(*_OWN_REPOSITORIES[collection], below, path, sha256)
    return PinnedFile(*_POSTER, f"data/kernscores/{path}", path, sha256)
