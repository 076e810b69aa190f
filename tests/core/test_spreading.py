"""Work that is shared among a command's workers after the fits."""

import os
import sys
from pathlib import Path

import pytest

from mirplug import Workspace, spread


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
