import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep tests out of the user's cache."""
    os.environ["MIRPLUG_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The corpora that lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "kernscores").is_dir():
        assert not os.environ.get("CI"), "CI needs the corpora in ../shared"
        pytest.skip("needs the corpora in ../shared")
    return folder
