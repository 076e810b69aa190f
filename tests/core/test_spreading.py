"""Work that is shared among a command's workers after the fits."""

import json
import os
import pickle
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

import mirplug
from mirplug import InputError, ReportSection, Section, Text, Workspace, runner, spread
from mirplug.testing import write_scores
from mirplug_composer.patterns.ridge import KernelRidge


def process(_):
    return os.getpid()


def test_work_goes_to_the_workers_only_while_a_command_has_them(desk):
    with Workspace(jobs=2, quiet=True):
        assert os.getpid() not in spread(process, range(4), "Asking")
        assert spread(lambda n: n * n, range(300), "Squaring") == [n * n for n in range(300)]
    assert spread(process, range(4), "Asking") == [os.getpid()] * 4


def test_a_job_does_its_own_spreading_itself(desk):
    def alone(_):
        return spread(lambda _: os.getpid(), range(2), "Inner") == [os.getpid()] * 2

    with Workspace(jobs=2, quiet=True):
        assert spread(alone, range(1), "In this process") == [True]


@pytest.mark.parametrize("jobs", [1, 2])
def test_imports_are_brought_forward_only_if_there_are_workers_to_wait_for(desk, monkeypatch, jobs):
    name = f"slow_import_{jobs}"
    Path(f"{name}.py").touch()
    monkeypatch.syspath_prepend(desk.folder)
    with Workspace(jobs=jobs, quiet=True) as workspace:
        workspace.import_while_waiting(name)
        workspace.map(abs, range(2), "Waiting")
    assert (sys.modules.pop(name, None) is not None) == (jobs > 1)


def once_released(number):
    deadline = time.monotonic() + 60
    while number == 299 and not Path("released").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return -number


def test_early_results_can_be_had_while_a_later_job_runs(desk):
    with Workspace(jobs=2, quiet=True) as work, work.begun(once_released, range(300)) as results:
        assert results(slice(1, 290), "Early") == [-n for n in range(1, 290)]
        Path("released").touch()
        assert results(slice(-1, None), "Late") == [-299]


@pytest.mark.parametrize("jobs", [1, 2])
def test_callers_and_their_sections_get_the_final_model_as_plain_data(desk, jobs):
    @dataclass(frozen=True, kw_only=True)
    class Dump(ReportSection):
        def __call__(self, outcome):
            copied = pickle.loads(pickle.dumps(outcome.model.state))
            summary = json.dumps(outcome.metrics["training"]["final"])
            return Section("Dump", [Text(f"final fit: {' '.join(copied)} {summary}")])

    data = write_scores(desk.folder / "data")
    for sections in ([], [Dump()]):
        recipe = {"extends": "composer_best", "sections": sections, "evaluation": {"folds": 2}}
        outcome = mirplug.run(recipe, data=data, jobs=jobs, quiet=True)
        assert type(outcome.model.state) is dict
        assert json.loads(json.dumps(outcome.metrics["training"]))["final"] == {}
        report = (outcome.folder / "report.html").read_text("utf-8")
        assert ("final fit: transforms classifier {}" in report) == bool(sections)


@pytest.mark.parametrize("long_seconds", [0, 600])
def test_a_final_fit_that_fails_leaves_no_run_folder(desk, monkeypatch, long_seconds):
    @dataclass(frozen=True, kw_only=True)
    class Choosy(KernelRidge):
        def fit(self, samples, training):
            if len(samples) == 12:
                raise InputError("Too many.")
            return super().fit(samples, training)

    monkeypatch.setattr(runner, "_LONG_SECONDS", long_seconds)
    recipe = {"extends": "composer_best", "classifier": Choosy(), "evaluation": {"folds": 2}}
    with pytest.raises(InputError, match="Too many"):
        mirplug.run(recipe, data=write_scores(desk.folder / "data"), out="runs/a", jobs=2)
    assert not list(Path("runs").glob("*"))


def test_waiting_for_the_final_fit_first_gives_the_same_run(desk, monkeypatch):
    data, folders = write_scores(desk.folder / "data"), []
    for long_seconds in (0, 600):
        monkeypatch.setattr(runner, "_LONG_SECONDS", long_seconds)
        folders.append(mirplug.run("composer_best", data=data, jobs=2, quiet=True).folder)
    for name in ("metrics.json", "model/arrays.safetensors", "report.html"):
        assert len({(folder / name).read_bytes() for folder in folders}) == 1
