"""One invocation's settings, and the file that its runs are added to."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.process import Finished, run_python
from jaxmlp.files import write_json

RESULTS = "results.json"


def read_runs(folder: Path) -> list[dict]:
    path = folder / RESULTS
    return json.loads(path.read_text())["runs"] if path.exists() else []


def identity(run: dict) -> tuple[str, str, str, str]:
    """What a run's repeats have in common."""
    return run["device"], run["suite"], run["case"], run["contender"]


@dataclass
class Bench:
    out: Path
    scratch: Path
    device: str = "cpu"
    repeats: int = 1
    only: list[str] | None = None
    cases: list[str] | None = None
    sample: int = 0
    timeout: float | None = None
    replace: bool = False
    _seen: set[tuple[str, ...]] = field(default_factory=set)

    def contenders(self, known: Iterable[str], usual: Iterable[str]) -> list[str]:
        return [name for name in self.only if name in known] if self.only else list(usual)

    def wants(self, case: str) -> bool:
        return not self.cases or any(word in case for word in self.cases)

    def python(self, *arguments: object, cache: Path | None = None) -> Finished:
        cache = cache or self.scratch / "cache"
        return run_python(list(arguments), self.device, cache, self.timeout)

    def record(self, suite: str, case: str, contender: str, result: dict) -> None:
        """Save a run at once, beside those of earlier invocations."""
        run = {"device": self.device, "suite": suite, "case": case, "contender": contender} | result
        runs = read_runs(self.out)
        if self.replace and suite != "machine" and identity(run) not in self._seen:
            runs = [earlier for earlier in runs if identity(earlier) != identity(run)]
        self._seen.add(identity(run))
        write_json(self.out / RESULTS, {"runs": [*runs, run]})
        shown = (f"{k} {v:.4g}" if type(v) is float else f"{k} {v}" for k, v in result.items())
        print(f"{suite}, {case}, {contender}: {', '.join(shown)}", file=sys.stderr, flush=True)

    def measure_machine(self) -> float | None:
        """Record the matrix-product rate, and return it in operations a second."""
        finished = self.python("-m", "benchmarks.machine")
        result = finished.measured() if finished.failure else finished.printed()[0]
        self.record("machine", "matrix product", "best", result)
        return result.get("rate")
