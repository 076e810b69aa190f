"""The one way in which work is done: jobs mapped over an executor, beside a cache."""

from __future__ import annotations

import importlib
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import cloudpickle

from mirplug.errors import InputError
from mirplug.files.atomic import PARTIAL, staging
from mirplug.plugins.loose import files_in_use, follow
from mirplug.report.terminal import console, printable
from mirplug.work.cache import Cache
from mirplug.work.executors import cluster_workers, core_count, local_workers, one_thread
from mirplug.work.progress import progress

if TYPE_CHECKING:
    from mirplug.work.download import PinnedFile

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_BATCHES = 64
"""Enough to keep workers evenly busy, and few enough that sending them costs nothing."""

_listener: ContextVar[Callable[[float], None]] = ContextVar("listener")
_current: ContextVar[Workspace | None] = ContextVar("workspace", default=None)


def spread(
    job: Callable[[Argument], Result], arguments: Sequence[Argument], description: str
) -> list[Result]:
    """Return `job` of each argument, on the workers of the command in progress if there is one.

    Both must be picklable, as for `Workspace.map`.
    """
    if workspace := _current.get():
        return workspace.map(job, arguments, description)
    return [job(argument) for argument in arguments]


def report_progress(share: float) -> None:
    """Tell the progress bar how much of the current job is done."""
    _listener.get(lambda share: None)(share)


class Workspace:
    """Use it in a `with` block, which ends its workers."""

    def __init__(
        self, *, jobs: int | None = None, cluster: str | None = None, quiet: bool = False
    ) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out for all cores.")
        self.cache = Cache.default()
        _ = self.cache.limit  # refuses a wrong setting now, not when the work is done
        self.console = console(stderr=True, quiet=quiet)
        self._jobs, self._cluster, self._resources = jobs, cluster, ExitStack()
        self._due_imports: list[str] = []

    def __enter__(self) -> Workspace:
        self._outer = _current.get()
        _current.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _current.set(self._outer)
        self.dismiss_workers()

    def dismiss_workers(self) -> None:
        """Free the workers' memory. A later `map` starts new ones."""
        self._resources.close()
        vars(self).pop("_executor", None)

    def start_workers(self, module: str) -> None:
        """Have local workers start and import a module while their first jobs are prepared."""
        if not self._cluster and self.jobs > 1:
            for _ in range(self.jobs):
                self._executor.submit(_import, module)

    def import_while_waiting(self, *modules: str) -> None:
        """Have slow imports done during the next wait for workers, not while they stand idle."""
        self._due_imports += modules

    def say(self, text: str) -> None:
        self.console.print(printable(text))

    def map(
        self, job: Callable[[Argument], Result], arguments: Sequence[Argument], description: str
    ) -> list[Result]:
        """Return `job` of each argument, in order. Both must be picklable."""
        with progress(self.console, description) as advance:
            if not self._cluster and (len(arguments) < 2 or self.jobs == 1):
                return _run_batch(job, arguments, advance)
            try:
                return self._distribute(job, arguments, advance)
            except BrokenExecutor:
                raise ChildProcessError(
                    "A worker was killed, perhaps for want of memory. Run the same command "
                    "again, with fewer --jobs if need be: finished work is kept."
                ) from None

    @cached_property
    def jobs(self) -> int:
        return self._jobs or core_count()

    @cached_property
    def _executor(self) -> Executor:
        workers = cluster_workers(self._cluster) if self._cluster else local_workers(self.jobs)
        return self._resources.enter_context(workers)

    def _distribute(
        self, job: Callable[[Any], Any], arguments: Sequence[Any], advance: Callable[[float], None]
    ) -> list[Any]:
        size = len(arguments) // (_BATCHES * self.jobs) + 1
        batches = [arguments[start : start + size] for start in range(0, len(arguments), size)]
        # Workers note their progress in the cache, the one place that a cluster shares too.
        with staging(self.cache.results / "progress") as notes:
            futures = {}
            for number, batch in enumerate(batches):
                # Pickled here, since it can be opened only after the plugin files have run.
                parcel = cloudpickle.dumps(
                    partial(_run_batch, job, batch, _Note(notes / str(number)))
                )
                futures[self._executor.submit(_run_parcel, files_in_use(), parcel)] = number
            while self._due_imports:
                _import(self._due_imports.pop())
            waiting = set(futures)
            while waiting:
                done, waiting = wait(waiting, timeout=0.5, return_when=FIRST_COMPLETED)
                for future in done:
                    future.result()
                begun = sum(_Note(notes / str(futures[future])).share() for future in waiting)
                advance((len(futures) - len(waiting) + begun) / len(futures))
        return [result for future in futures for result in future.result()]

    def built(self, name: str, build: Callable[[Path], None]) -> Path:
        """Return a data set's folder in the cache, which `build` fills once and for all."""
        folder = self.cache.datasets / name
        if not folder.is_dir():
            with self._alone(name) as scratch:
                if not folder.is_dir():
                    with staging(scratch / name) as unfinished:
                        build(unfinished)
                        unfinished.rename(folder)
        return folder

    def fetch(
        self, name: str, files: Sequence[PinnedFile], host: str = "https://github.com"
    ) -> Path:
        """Return a folder of files from pinned commits, downloading and verifying them once."""
        from mirplug.work.download import download

        archives = self.cache.datasets / f".{name}-archives"
        return self.built(name, partial(download, files, host, archives, self.console))

    @contextmanager
    def _alone(self, name: str) -> Iterator[Path]:
        """Keep other processes from building `name`, and yield a place free of their remains."""
        from filelock import FileLock

        scratch = self.cache.datasets / f"{PARTIAL}{name}"
        scratch.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(scratch.with_name(f".{name}.lock")):
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)


class _Note:
    """A batch's progress, in a file."""

    def __init__(self, path: Path) -> None:
        self._path, self._written = path, 0.0

    def __call__(self, share: float) -> None:
        now = time.monotonic()
        if self._written and now - self._written > 0.5:
            with suppress(OSError):
                self._path.write_text(str(share))
            self._written = now
        self._written = self._written or now

    def share(self) -> float:
        try:
            return float(self._path.read_text())
        except (OSError, ValueError):
            return 0.0


def _import(module: str) -> None:
    importlib.import_module(module)


def _run_parcel(plugin_files: dict[Path, bytes], parcel: bytes) -> Any:
    follow(plugin_files)
    return cloudpickle.loads(parcel)()


def _run_batch(
    job: Callable[[Argument], Result], arguments: Sequence[Argument], tell: Callable[[float], None]
) -> list[Result]:
    results: list[Result] = []
    token = _listener.set(lambda share: tell((len(results) + share) / len(arguments)))
    outer = _current.set(None)  # a job has no workers of its own, wherever it runs
    try:
        with one_thread():
            for argument in arguments:
                results.append(job(argument))
                report_progress(0)
    finally:
        _current.reset(outer)
        _listener.reset(token)
    return results
