"""Output folders, which appear whole and never take the place of anything but our own files."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import strftime

from mirplug.errors import InputError
from mirplug.files.atomic import PARTIAL, staging

INVENTORY = ".mirplug.json"


@dataclass(frozen=True)
class Output:
    """A folder to be written. Making one refuses an unusable place before any work starts."""

    path: Path
    replace: bool = False

    def __post_init__(self) -> None:
        self._check()
        existing = next(p for p in [self._real, *self._real.parents] if p.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise InputError(f"{self.path}: cannot write in {existing}. Choose another --out.")

    @classmethod
    def named_by_time(cls, parent: str, name: str) -> "Output":
        safe = re.sub(r"[^\w-]", "_", name)  # the name may come from somebody's recipe
        return _Fresh(Path(parent, f"{safe}-{strftime('%Y%m%d-%H%M%S')}"))

    @property
    def _real(self) -> Path:
        return self.path.resolve()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a folder to fill, and put it in place only if all goes well."""
        target = self._real
        # An empty folder that exists is kept, since it may be a mount or a shell's directory.
        keep = target.is_dir() and not _files(target)
        with staging(target / "new" if keep else target) as folder:
            yield folder
            (folder / INVENTORY).write_text(json.dumps(_digests(folder), indent=1))
            self._check()
            if keep:
                for path in sorted(folder.iterdir(), key=lambda path: path.name != INVENTORY):
                    path.rename(target / path.name)
            elif self.replace and target.exists():
                aside = Path(tempfile.mkdtemp(prefix=f"{target.name}-old-", dir=target.parent))
                target.rename(aside / target.name)
                folder.rename(target)
                shutil.rmtree(aside)
            else:
                folder.rename(target)

    def _check(self) -> None:
        if self._real.is_file():
            raise InputError(f"{self.path}: --out names a folder, but this is a file.")
        if not (present := _files(self._real)):
            return
        try:
            written = dict(json.loads((self._real / INVENTORY).read_text()))
        except (OSError, ValueError, TypeError):
            written = {}
        for name, path in present.items():
            if name != INVENTORY and (name not in written or written[name] != _digest(path)):
                raise InputError(
                    f"{self.path}: it holds {name}, which mirplug did not write or which has "
                    "been edited since. Choose a new or empty folder for --out."
                )
        if not self.replace:
            raise InputError(
                f"{self.path}: it holds earlier results. Choose another --out, or add --replace."
            )


class _Fresh(Output):
    """A folder that nobody named, which steps aside for another run of the same second."""

    def __post_init__(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        wanted, attempt = self.path, 1
        while True:
            try:
                self.path.mkdir()
                break
            except FileExistsError:
                attempt += 1
                object.__setattr__(self, "path", Path(f"{wanted}-{attempt}"))
        with super().writing() as folder:
            yield folder


def _files(folder: Path) -> dict[str, Path]:
    found = {}
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(PARTIAL)]
        links = [name for name in subfolders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in names + links if name != ".DS_Store"):
            found[path.relative_to(folder).as_posix()] = path
    return found


def _digest(path: Path) -> str:
    if path.is_symlink():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digests(folder: Path) -> dict[str, str]:
    return {name: _digest(path) for name, path in _files(folder).items()}
