"""One invocation's settings, and the file that its runs are saved in."""

import compileall
import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.process import ROOT, Finished, run_python
from jaxmlp.files import write_json

RESULTS = "results.json"
OURS, OTHER = "jaxmlp", "other"  # this checkout, and the one that --against names
WARM = "-warm"

Contender = Callable[[Path], dict]  # given a cache folder, runs once and says how it went


def read_runs(folder: Path) -> list[dict]:
    path = folder / RESULTS
    return json.loads(path.read_text())["runs"] if path.exists() else []


@dataclass
class Bench:
    out: Path
    scratch: Path
    device: str = "cpu"
    repeats: int | None = None
    only: list[str] | None = None
    cases: list[str] | None = None
    against: Path | None = None
    sample: int = 0
    timeout: float | None = None
    tiny: bool = False
    _begun: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def checkouts(self) -> dict[str, Path | None]:
        return {OURS: None} | ({OTHER: self.against} if self.against else {})

    def rounds(self, usual: int) -> range:
        return range(self.repeats or (1 if self.tiny else usual))

    def wants(self, case: str) -> bool:
        return not self.cases or any(word in case for word in self.cases)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def python(
        self, *arguments: object, cache: Path | None = None, checkout: Path | None = None
    ) -> Finished:
        """Run Python away from any checkout, with the jaxmlp of `checkout` or of this one."""
        folder = self.new_folder()
        if checkout:
            (folder / "jaxmlp").symlink_to(checkout.resolve() / "jaxmlp")
        return run_python(list(arguments), self.device, cache or folder, folder, self.timeout)

    def alternate(
        self,
        part: str,
        case: str,
        contenders: Mapping[str, Contender],
        names: Iterable[str],
        rounds: int,
    ) -> None:
        """Run the named contenders in turn, round after round, so that drift slows all alike.

        NAME starts with an empty cache folder, and NAME-warm with one that NAME has filled.
        """
        if not self.wants(case):
            return
        names = [name for name in self.only or names if name.removesuffix(WARM) in contenders]
        filled: dict[str, Path] = {}
        for _ in self.rounds(rounds):
            for name in names:
                cold = name.removesuffix(WARM)
                if name == cold or cold not in filled:
                    filled[cold] = self.new_folder()
                    result = contenders[cold](filled[cold])
                if name != cold:
                    result = contenders[cold](filled[cold])
                self.record(part, case, name, result)

    def record(self, part: str, case: str, contender: str, result: dict) -> None:
        """Save a run at once. Earlier invocations' runs of its case go, so no ratio mixes two."""
        runs, key = read_runs(self.out), (self.device, part, case)
        if key not in self._begun:
            runs = [run for run in runs if (run["device"], run["part"], run["case"]) != key]
            self._begun.add(key)
        run = {"device": self.device, "part": part, "case": case, "contender": contender} | result
        write_json(self.out / RESULTS, {"runs": [*runs, run]})
        shown = (f"{k} {v:.4g}" if type(v) is float else f"{k} {v}" for k, v in result.items())
        print(f"{part}, {case}, {contender}: {', '.join(shown)}", file=sys.stderr, flush=True)

    def compile_sources(self) -> None:
        """pip does this for users and for the peers' libraries, but not for a checkout."""
        compileall.compile_dir(ROOT / "benchmarks", quiet=1)
        for checkout in self.checkouts.values():
            compileall.compile_dir((checkout or ROOT) / "jaxmlp", quiet=1)

    def measure_machine(self) -> float | None:
        """Record the matrix-product rate, and return it in operations a second."""
        finished = self.python("-m", "benchmarks.machine")
        result = finished.measured() if finished.failure else finished.printed()[0]
        self.record("machine", "matrix product", "best", result)
        return result.get("rate")
