import pytest

import mirplug
from tests.blendtask import quartet


@pytest.fixture(scope="package")
def data(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("excerpts"), []
    for shift, name in enumerate(["first", "second", "third"]):
        quartet.write_stems(folder / name, quartet.parts(shift))
        rows += quartet.groups(name)
    quartet.write_workbook(folder / "annotations.xlsx", {"Blend": [quartet.HEADER, *rows]})
    return folder


@pytest.fixture(scope="package")
def run(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "run"
    return mirplug.run(quartet.RECIPE, data=data, out=out, **quartet.QUIET)
