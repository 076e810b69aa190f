"""Wheels and a git URL, installed and used outside the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from mirplug.testing import write_excerpts

ROOT = Path(__file__).parents[2]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]
QUICK = ["--jobs", "1", "--set", "evaluation.folds=2"]


def call(*command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(*requirements):
    """Return the scripts of a new environment that borrows our libraries, but not our mirplug."""
    home = Path("environment").absolute()
    venv.create(home)
    paths = sysconfig.get_paths(vars={"base": home, "platbase": home})
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = Path(paths["scripts"], "python")
    call(
        python,
        "-m",
        "pip",
        "install",
        "--ignore-installed",
        "--no-compile",
        *OFFLINE,
        *requirements,
    )
    assert str(home) in call(python, "-c", "import mirplug; print(mirplug.__file__)")
    return Path(paths["scripts"])


def run_both_systems(command):
    write_excerpts(Path("excerpts"))
    call(command, "run", "blend_svm", "--data", "excerpts", "--out", "blend", *QUICK)
    call(
        command,
        "run",
        "composer_hybrid",
        "--data",
        "scores",
        "--out",
        "composer",
        *QUICK,
        "--set",
        "classifier.epochs=2",
    )
    for run in ("blend", "composer"):
        assert json.loads(Path(run, "metrics.json").read_text())["folds"] == 2


def test_a_scaffold_works_beside_the_wheel(desk):
    desk.mirplug("new-plugin", "mirplug-steps")
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", "wheels", ROOT, "./mirplug-steps")
    Path("mirplug-steps").rename("source")
    scripts = installed(*Path("wheels").iterdir())
    command = scripts / "mirplug"
    assert "Share of each melodic interval" in call(command, "list", "featurizer")
    call(command, "run", "steps", "--data", "scores", "--out", "run", *QUICK)
    call(command, "predict", "run", "scores/Stepper/stepper1.krn", "--out", "answer")
    assert "stepper1.krn,Stepper," in Path("answer/predictions.csv").read_text()
    assert "1 passed" in call(scripts / "python", "-m", "pytest", "source")
    run_both_systems(command)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_git_url_runs_both_systems(desk):
    run_both_systems(installed(f"git+{ROOT.as_uri()}") / "mirplug")
