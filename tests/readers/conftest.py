import pytest

import mirplug


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Save text or bytes under a name, and read that file."""
    folder = tmp_path_factory.mktemp("scores")

    def save_and_read(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return mirplug.read(folder / name)

    return save_and_read
