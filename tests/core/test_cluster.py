"""A real Dask scheduler and two workers, all on loopback."""

import os
import signal
import socket
from pathlib import Path

import pytest

from mirplug import InputError, Workspace

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(desk, monkeypatch):
    desk.run(out="local")
    Path("toy.log").write_text("")
    monkeypatch.setenv("MIRPLUG_CACHE", "cluster-cache")
    monkeypatch.setenv("TOY_PAUSE_FEATURIZE", "0.3")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        process = desk.start("--cluster", cluster.scheduler_address, "--out", "remote")
        desk.wait_for("featurize", 3)
        os.kill(desk.logged("featurize")[-1], signal.SIGKILL)
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert process.pid not in desk.logged("featurize") + desk.logged("fit")
    assert Path("remote/predictions.csv").read_text() == Path("local/predictions.csv").read_text()


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_job_that_holds_a_large_model_goes_to_the_cluster_without_a_warning(desk):
    model = bytes(12_000_000)
    with (
        distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as local,
        Workspace(cluster=local.scheduler_address, quiet=True) as workspace,
    ):
        assert workspace.map(model.count, [0, 1], "Counting") == [len(model), 0]


def test_no_scheduler(desk):
    with socket.socket() as reserved, dask.config.set({"distributed.comm.timeouts.connect": 1}):
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            desk.run(cluster=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
