import csv
import runpy
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import MagicMock

import numpy as np
import openpyxl
import pytest

from mirplug import InputError, Item, Workspace, read
from mirplug_blend.datasets.symphonies import COMMIT, PIECES, REPOSITORY, Symphonies
from mirplug_blend.stems.segmenter import Click


@pytest.fixture
def github(shared, tmp_path, monkeypatch):
    """A loopback server with the pinned commit's archive; yields its address and the archive."""
    monkeypatch.setenv("MIRPLUG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    archive = tmp_path / "site" / REPOSITORY / "archive" / f"{COMMIT}.tar.gz"
    archive.parent.mkdir(parents=True)
    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        tar.add(shared / "symphonies/dataset", f"{REPOSITORY.split('/')[1]}-{COMMIT}/dataset")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", archive
        server.shutdown()


def prepared(**parameters):
    with Workspace(jobs=1, quiet=True) as workspace:
        return Symphonies(**parameters).prepare(workspace)


def rows(path):
    if path.suffix == ".xlsx":
        return list(openpyxl.load_workbook(path).active.values)
    return list(csv.reader(path.read_text().splitlines()))


def test_the_benchmark_is_downloaded_once_and_rendered_as_ordinary_stems(github):
    host, archive = github
    folder = prepared(host=host, excerpts_per_piece=1, measures=2)
    index = rows(folder / "excerpts.csv")[1:]
    assert len(index) == 12
    for name, _, first, last in index:
        stems, span = read(folder / name), (int(first), int(last))
        assert stems.notices == ()
        assert all(stem.read().any() for stem in stems.voices.values())
        assert len(Click()(stems, [], Item(name=name, path=folder / name, span=span))) == 2
    archive.unlink()
    assert prepared(host=host, excerpts_per_piece=1, measures=1, hall=True) != folder


def test_tables_and_notes_agree_with_the_reference_script(github, shared, tmp_path, monkeypatch):
    assert rows(PIECES) == rows(shared / "symphonies/pieces.csv")
    ours, theirs = [], []
    monkeypatch.setattr(
        "mirplug_blend.datasets.symphonies.render_excerpt",
        lambda _, parts, *args, **options: ours.extend(part.notes for part in parts.values()),
    )
    folder = prepared(host=github[0])

    for module in ("tinysoundfont", "soundfile", "scipy.signal"):
        monkeypatch.setitem(sys.modules, module, MagicMock())
    monkeypatch.setattr(sys, "argv", ["make_excerpts.py", "font", str(tmp_path / "reference")])
    main = runpy.run_path(str(shared / "symphonies/make_excerpts.py"))["main"]
    main.__globals__["render"] = lambda _, notes, length: theirs.append(notes) or np.zeros(0)
    main()

    for table in ("annotations.xlsx", "excerpts.csv", "key.csv"):
        assert rows(folder / table) == rows(tmp_path / "reference" / table)
    assert len(rows(folder / "key.csv")) == 1 + 41_145
    lead = np.array([0.25, 0.25, 0, 0])
    np.testing.assert_allclose(np.concatenate(ours) + lead, np.concatenate(theirs), atol=1e-9)


def test_an_archive_with_another_file_builds_nothing(github, shared, tmp_path):
    host, archive = github
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(PIECES, "repository/dataset/scores_midi/k504-1.mid")
    with pytest.raises(InputError, match=r"k504-1.mid does not have its pinned SHA-256"):
        prepared(host=host)
    assert not list((tmp_path / "cache").rglob("*.mid"))


def test_a_missing_font_is_refused_before_any_download(github, tmp_path):
    with pytest.raises(InputError, match="no such sound font"):
        prepared(host=github[0], font=tmp_path / "absent.sf2")
    assert not list(tmp_path.glob("cache/**/*.mid"))
