"""However a command ends, it says so in plain words and with the right status."""

import errno
import fcntl
import os
import shutil
from pathlib import Path

import pytest

from jaxmlp.cli import run_app
from jaxmlp.cli.report import report
from jaxmlp.errors import InputError
from jaxmlp.locks import lock_folder
from jaxmlp.progress import announce, progress_bar, say

FIXTURES = Path(__file__).parent / "fixtures" / "format-1"

FULL_DISK = """
import os, resource, sys, typer
from jaxmlp.cli import run_app
os.dup2(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT), 1)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
run_app(lambda: typer.echo(bytes(int(sys.argv[2])), nl=False))
"""


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("size", [300, 300_000])
def test_output_that_is_cut_short_is_an_error(python, tmp_path, unbuffered, size):
    done = python("-c", FULL_DISK, tmp_path / "out", size, PYTHONUNBUFFERED=unbuffered)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: ") and done.stderr.count("\n") == 1


PRESS = "signal.raise_signal(signal.SIGINT); time.sleep(0.01)"
AWKWARD_MOMENTS = {
    "a compiled module's import": f"try: {PRESS}\nexcept BaseException: raise ImportError",
    "a finaliser": f"class Thing:\n def __del__(self): {PRESS}",
}


@pytest.mark.parametrize("moment", AWKWARD_MOMENTS)
def test_ctrl_c_at_an_awkward_moment_ends_quietly(python, tmp_path, moment):
    (tmp_path / "module.py").write_text(f"import signal, time\n{AWKWARD_MOMENTS[moment]}")
    script = f"""
import sys, time
from jaxmlp.cli import run_app
assert "typer" not in sys.modules
sys.path.append({str(tmp_path)!r})
def command():
    import module
    getattr(module, "Thing", object)()
    for _ in range(2000):
        time.sleep(0.01)
run_app(command)
"""
    done = python("-c", script)
    assert (done.returncode, done.stderr) == (130, "")


FORKS = """
import os, signal, sys, jaxmlp
model = jaxmlp.load(sys.argv[1])
def in_a_child():
    if not os.fork():
        signal.alarm(100)
        try:
            print(len(model.predict_table(sys.argv[2])), flush=True)
        except jaxmlp.InputError as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()
in_a_child()
model.predict_table(sys.argv[2])
in_a_child()
"""


def test_a_child_predicts_if_forked_before_jax_starts_and_is_refused_after(python):
    done = python("-c", FORKS, FIXTURES / "run", FIXTURES / "new.csv")
    before, after = done.stdout.splitlines()
    assert before == "12" and "get_context('spawn')" in after


def test_the_command_takes_gpu_memory_as_needed_unless_told_otherwise(monkeypatch):
    name, seen = "XLA_PYTHON_CLIENT_PREALLOCATE", []
    monkeypatch.delenv(name)
    run_app(lambda: seen.append(os.environ[name]))
    monkeypatch.setenv(name, "true")
    run_app(lambda: seen.append(os.environ[name]))
    assert seen == ["false", "true"]


def test_no_message_passes_on_an_escape(capsys):
    text = "猫\x1b[2J\x9b31m\r\u202e"

    def command():
        announce(text)
        say(text)
        with progress_bar(text, 1):
            raise InputError(text)

    with pytest.raises(SystemExit):
        run_app(command)
    assert "".join(capsys.readouterr()).count(r"猫\x1b[2J\x9b31m\r\u202e") == 4


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_folder_is_locked_where_there_is_no_flock(tmp_path, monkeypatch, code):
    def flock(file, operation):
        raise OSError(code, os.strerror(code))

    lock_folder(tmp_path).release()  # its file may stay behind
    monkeypatch.setattr(fcntl, "flock", flock)
    held = lock_folder(tmp_path)
    with pytest.raises(InputError, match="Another process"):
        lock_folder(tmp_path)
    held.release()
    lock_folder(tmp_path).release()


def test_a_killed_process_does_not_keep_a_folder_without_flock(python, tmp_path, monkeypatch):
    script = f"""
import os, pathlib, jaxmlp.locks as locks
locks._has_native_locks = lambda folder: False
held = locks.lock_folder(pathlib.Path({str(tmp_path)!r}))
os._exit(0)
"""
    assert python("-c", script).returncode == 0 and (tmp_path / ".owner").exists()
    monkeypatch.setattr("jaxmlp.locks._has_native_locks", lambda folder: False)
    lock_folder(tmp_path).release()


def test_an_experiments_report_is_replaced_only_by_force(tmp_path):
    run, elsewhere = shutil.copytree(FIXTURES / "run", tmp_path / "run"), tmp_path / "elsewhere"
    (run / "evidence.json").write_text("{}")
    for folder in (run, elsewhere):
        folder.mkdir(exist_ok=True)
        (folder / "report.pdf").write_text("six pages")
        with pytest.raises(InputError, match="--force"):
            report(run, out=folder)
        assert (folder / "report.pdf").read_text() == "six pages"
    report(run, out=elsewhere, force=True)
    assert (elsewhere / "report.pdf").read_bytes().startswith(b"%PDF")
    assert (run / "report.pdf").read_text() == "six pages"
