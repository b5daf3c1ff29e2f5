import pickle
import signal
import socket
import subprocess
import sys
import time

import pytest

from jaxmlp import InputError, Network
from jaxmlp.nets.losses import CROSS_ENTROPY, SQUARED
from jaxmlp.training.store import Shelf


def test_four_devices_all_work_and_agree_with_one(
    run, reference, blobs_file, python, assert_same_run, tmp_path
):
    options = "--hidden 8 --learning-rate .003,.03 --epochs 2,5 --batch-size 64"
    options += " --seeds 4 --metric log_loss --no-report"
    command = "-m", "jaxmlp", "search", blobs_file, "--out", tmp_path, *options.split()
    done = python(*command, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="4")
    assert done.returncode == 0, done.stderr
    result = run(tmp_path)
    assert sorted(result.run["packs_run"]) == ["cpu:0", "cpu:1", "cpu:2", "cpu:3"]
    assert_same_run(result, reference, tolerance=1e-5)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler, and two worker processes that each run in an empty folder of their own."""
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    scheduler = distributed.LocalCluster(
        n_workers=0, scheduler_kwargs={"dashboard": False}, **local
    )
    options = (
        "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
    )
    command = [
        sys.executable,
        "-m",
        "distributed.cli.dask_worker",
        scheduler.scheduler_address,
        *options.split(),
    ]
    workers = []
    try:
        for name in ("first", "second"):
            (tmp_path / name).mkdir()
            workers.append(
                subprocess.Popen(command, cwd=tmp_path / name, stderr=subprocess.DEVNULL)
            )
        with distributed.Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
        scheduler.close()


def test_a_cluster_agrees_with_this_machine_though_a_worker_dies(
    run, reference, cluster, assert_same_run, monkeypatch, tmp_path
):
    client, workers = cluster
    result = run(tmp_path / "whole", scheduler=client.scheduler.address)
    assert len(result.run["packs_run"]) == 2
    assert_same_run(result, reference, tolerance=1e-5)

    # Frozen, the worker holds its pack; it dies when the other worker's first result arrives.
    submit, save = client.submit, Shelf.save

    def freeze_and_submit(*arguments, **options):
        workers[0].send_signal(signal.SIGSTOP)
        return submit(*arguments, **options)

    def kill_and_save(*arguments):
        workers[0].kill()
        while len(client.nthreads()) > 1:
            time.sleep(0.01)
        save(*arguments)

    monkeypatch.setattr(client, "submit", freeze_and_submit)
    monkeypatch.setattr(Shelf, "save", kill_and_save)
    result = run(tmp_path / "killed", scheduler=client)
    assert len(result.run["packs_run"]) == 1
    assert_same_run(result, reference, tolerance=1e-5)

    # What Dask does when the one worker that still holds the data dies.
    scatter, sendings = client.scatter, []

    def scatter_and_remember(*arguments, **options):
        sendings.append(scatter(*arguments, **options))
        return sendings[-1]

    def submit_and_lose_the_data(*arguments, **options):
        if len(sendings) == 1:
            client.cancel(sendings[0])
        return submit(*arguments, **options)

    monkeypatch.setattr(client, "scatter", scatter_and_remember)
    monkeypatch.setattr(client, "submit", submit_and_lose_the_data)
    assert_same_run(run(tmp_path / "lost", scheduler=client), reference, tolerance=1e-5)
    assert len(sendings) == 3  # twice for the search, and once for the refit


def test_a_programs_functions_reach_a_worker_as_themselves():
    """Copies would be new keys to its cache, and it would compile every pack anew."""
    functions = Network(), CROSS_ENTROPY, SQUARED
    assert pickle.loads(pickle.dumps(functions)) == functions


def test_an_unreachable_scheduler_is_a_clear_error(run, monkeypatch, tmp_path):
    pytest.importorskip("distributed")
    monkeypatch.setattr("jaxmlp.training.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as taken:  # bound, so that nothing else is there, but not listening
        taken.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            run(tmp_path, scheduler=address)
