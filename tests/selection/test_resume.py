import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time

import filelock
import jax
import numpy as np
import pytest

import jaxmlp
from jaxmlp import InputError
from jaxmlp.training import driver, executors, packing
from jaxmlp.training.members import Curves, Outcome
from jaxmlp.training.store import Store, read_outcomes, write_outcomes


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def fill_disk_after(monkeypatch):
    """Checkpoints after every leg, on a disk that takes only so many files."""
    monkeypatch.setattr(driver, "CHECKPOINT_SECONDS", 0)
    fsync = os.fsync

    def limit(files):
        room = iter(range(files))

        def failing(descriptor):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            fsync(descriptor)

        monkeypatch.setattr(os, "fsync", failing)

    return limit


def test_a_full_disk_loses_no_work(run, reference, assert_same_run, fill_disk_after, tmp_path):
    """With room for five files at a time, the run only ends if each attempt builds on the last."""
    failures = []
    for _ in range(20):
        fill_disk_after(5)
        try:
            result = run(tmp_path)
            break
        except InputError as error:
            failures.append(str(error))
    assert len(failures) > 1
    assert all("No space left on device" in message for message in failures)
    assert_same_run(result, reference)
    assert not list(tmp_path.rglob("*.partial"))


def test_zeros_anywhere_in_a_stored_file_show_it_damaged(tmp_path):
    ones = np.full((9, 2), 1.1, np.float32)
    write_outcomes(path := tmp_path / "file", {"key": Outcome(False, ones, Curves(ones, ones))})
    whole = path.read_bytes()
    np.testing.assert_array_equal(read_outcomes(path)["key"].curves.loss, ones)
    for start in range(len(whole) - 8):
        path.write_bytes(whole[:start] + bytes(8) + whole[start + 8 :])
        assert read_outcomes(path) is None


def test_truncated_files_are_recomputed(run, reference, assert_same_run, fill_disk_after, tmp_path):
    fill_disk_after(5)
    with pytest.raises(InputError):
        run(tmp_path)
    saved = contents(tmp_path / "packs")
    assert len(saved) > 1
    for path, data in saved.items():
        path.write_bytes(data[:-9])
    fill_disk_after(1000)
    assert_same_run(run(tmp_path), reference)


def test_finished_packs_are_kept_even_on_other_hardware(
    run, reference, assert_same_run, monkeypatch, tmp_path
):
    with monkeypatch.context() as patch:
        patch.setattr(jaxmlp.Ensemble, "save", lambda *_: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            run(tmp_path)
    monkeypatch.setattr("jaxmlp.training.hardware.usable_cores", lambda: 7)
    result = run(tmp_path)
    assert result.run["packs_run"] == {}
    assert_same_run(result, reference)


def test_ctrl_c_twice_leaves_a_run_that_continues(
    run, reference, assert_same_run, monkeypatch, tmp_path
):
    train_pack, first = executors.train_pack, threading.Lock()

    def compile_slowly(pack, corpus, device, supervision):
        if first.acquire(blocking=False):
            time.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            while not supervision.should_stop():
                time.sleep(0.01)
            time.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.1)
        return train_pack(pack, corpus, device, supervision)

    with monkeypatch.context() as patch:
        patch.setattr(executors.LocalExecutor, "_seats", lambda *_: jax.local_devices()[:1])
        patch.setattr(executors, "train_pack", compile_slowly)
        with pytest.raises(KeyboardInterrupt):
            run(tmp_path)
    assert (tmp_path / "run.json").exists()
    assert list(tmp_path.glob("packs/*.checkpoint"))
    assert_same_run(run(tmp_path), reference)


def test_a_finished_run_is_reloaded_untouched(run, reference, assert_same_run, monkeypatch):
    monkeypatch.setattr(Store, "finished", None)
    before = contents(reference.folder)
    again = run(reference.folder)
    assert_same_run(again, reference)
    assert (again.test, again.configurations) == (reference.test, reference.configurations)
    assert contents(reference.folder) == before


def test_other_data_or_settings_never_enter_a_run(run, axes, reference, make_blobs):
    before = contents(reference.folder)
    x, y = make_blobs(1500)
    x[7, 0] += 0.001
    changes = {"data": (x, y), "grid": axes | {"dropout": 0.1}, "seeds": 5, "metric": "accuracy"}
    for name, value in changes.items():
        with pytest.raises(InputError, match=f"a different run: it differs in {name}"):
            run(reference.folder, **{name: value})
    assert contents(reference.folder) == before


def test_somebody_elses_files_are_not_overwritten(run, tmp_path):
    (tmp_path / "grid.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already holds grid\.csv"):
        run(tmp_path)
    assert contents(tmp_path) == {tmp_path / "grid.csv": b"mine"}


def test_a_folder_in_use_is_refused(run, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="Another process"):
        run(tmp_path)


EAGER_COMMAND = """
from jaxmlp.cli import main
from jaxmlp.training import driver, packing
driver.CHECKPOINT_SECONDS, packing.MOST_CHUNK_STEPS = 0, 8
main()
"""


def test_killed_and_interrupted_it_ends_as_if_left_alone(
    run, blobs_file, assert_same_run, monkeypatch, tmp_path
):
    axes = {"hidden": "8", "epochs": "60,120", "dropout": "0,0.1", "patience": "500"}
    monkeypatch.setattr(packing, "MOST_CHUNK_STEPS", 8)
    expected = run(tmp_path / "alone", grid=axes)
    out, rng = tmp_path / "killed", np.random.default_rng(0)
    options = [
        f"--{k}={v}" for k, v in (axes | {"seeds": 4, "metric": "log_loss", "out": out}).items()
    ]

    def checkpoints():
        return (
            {entry.name: entry.inode() for entry in os.scandir(out / "packs")}
            if (out / "packs").exists()
            else {}
        )

    for stop in (signal.SIGKILL, signal.SIGKILL, signal.SIGINT):
        command = [sys.executable, "-c", EAGER_COMMAND, "search", blobs_file, *options]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            seen = set()
            while len(seen) < 6 and process.poll() is None:
                seen.add(json.dumps(checkpoints(), sort_keys=True))
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.05))
            process.send_signal(stop)
            message = process.stderr.read().decode()
        assert list(out.glob("packs/*.checkpoint")), message
    assert process.returncode == 130
    assert "run the same command again to continue" in message
    assert_same_run(run(out, grid=axes), expected)
