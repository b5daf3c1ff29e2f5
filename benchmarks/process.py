"""Running one contender as a process of its own, with its time and peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
LONGEST_PAUSE = 0.25  # seconds between two looks at the memory


@dataclass(frozen=True)
class Finished:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # resident, summed over the process and its children
    output: str
    failure: str | None

    def printed(self) -> list[dict]:
        """The lines of JSON in the output."""
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]

    def measured(self) -> dict:
        if self.failure:
            return {"failure": self.failure}
        return {
            "seconds": self.seconds,
            "cpu_seconds": self.cpu_seconds,
            "peak_bytes": self.peak_bytes,
        }


def run_python(
    arguments: list, device: str, cache: Path, folder: Path, timeout: float | None = None
) -> Finished:
    """Run Python in `folder` with these arguments, and with `cache` as the user's cache folder."""
    environment = os.environ | {
        "JAX_PLATFORMS": device,
        "XDG_CACHE_HOME": str(cache),
        "TORCHINDUCTOR_CACHE_DIR": str(cache / "inductor"),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.getenv("PYTHONPATH")])),
    }
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    command, ended, peak = [sys.executable, *map(str, arguments)], threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        pause = 0.01
        while not ended.wait(pause):
            pause = min(1.2 * pause, LONGEST_PAUSE)
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [*parent.children(recursive=True), parent]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                if timeout and time.perf_counter() - started > timeout:
                    for member in family:
                        member.kill()

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, cpu_before = time.perf_counter(), _children_cpu_seconds()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=errors
        )
        threading.Thread(target=watch, daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        output.seek(0)
        errors.seek(0)
        failure = f"Exit status {status} after {seconds:.0f} s. {errors.read()[-3000:]}"
        cpu_seconds = _children_cpu_seconds() - cpu_before
        return Finished(seconds, cpu_seconds, peak, output.read(), failure if status else None)


def _children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system
