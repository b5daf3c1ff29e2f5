"""The saved runs as Markdown tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median

from benchmarks.peers import PEERS, SHARING
from benchmarks.shapes import SHAPES

LEGEND = (
    "Each time is a median, followed by the fastest and slowest of its runs. A ratio above 1 means "
    "that jaxmlp is faster. ≈ marks an estimate: that peer trained a sample of the members, its "
    "training time is scaled to all of them, and its accuracy is the sample's."
)


@dataclass(frozen=True)
class Timing:
    """The repeats of one contender on one case. Full runs, if there are any, outrank estimates."""

    runs: list[dict]

    @property
    def values(self) -> list[float]:
        return [run.get("microseconds") or run["seconds"] for run in self.runs]

    @property
    def median(self) -> float:
        return median(self.values)

    @property
    def mark(self) -> str:
        return "≈" if self.runs[0].get("estimated") else ""

    @property
    def megabytes(self) -> str:
        return f"{max(run['peak_bytes'] for run in self.runs) / 1e6:,.0f}"

    def __str__(self) -> str:
        spread = f" ({number(min(self.values))}–{number(max(self.values))})"
        return self.mark + number(self.median) + spread * (len(self.runs) > 1)


Cases = dict[str, dict[str, Timing]]  # by case, then by contender


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def timings(runs: list[dict], device: str, suite: str) -> Cases:
    found: dict[str, dict[str, list[dict]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if (run["device"], run["suite"]) == (device, suite) and "failure" not in run:
            found[run["case"]][run["contender"]].append(run)
    return {
        case: {
            name: Timing([run for run in own if not run.get("estimated")] or own)
            for name, own in contenders.items()
        }
        for case, contenders in found.items()
    }


def markdown(runs: list[dict]) -> str:
    devices = dict.fromkeys(run["device"] for run in runs)
    parts = [part for device in devices for part in _device(runs, device)]
    return "\n\n".join([*parts, LEGEND]) + "\n"


def _device(runs: list[dict], device: str) -> Iterator[str]:
    own = [run for run in runs if run["device"] == device]
    machines = [run for run in own if "rate" in run]
    rate = median(run["rate"] for run in machines) if machines else float("nan")
    yield f"## {machines[-1]['hardware'] if machines else device}"
    if machines:
        versions = ", ".join(map(" ".join, sorted(machines[-1]["versions"].items())))
        yield f"A large matrix product reaches {rate / 1e9:,.0f} GFLOP/s. Versions: {versions}."
    if steps := timings(runs, device, "steps"):
        yield "### Microseconds per member per Adam step"
        yield _table(_step_row(case, steps, rate) for case in SHAPES if case in steps)
    for case, contenders in timings(runs, device, "search").items():
        yield f"### The whole search: {case}"
        yield _table(_search_rows(contenders))
    if interfaces := timings(runs, device, "interfaces"):
        yield "### Interfaces, as whole processes"
        yield _table(
            {"": case}
            | {f"{name}, s": str(timing) for name, timing in found.items()}
            | {f"{name}, MB": timing.megabytes for name, timing in found.items()}
            for case, found in interfaces.items()
        )
    if failed := [run for run in own if "failure" in run]:
        yield "### Failures"
        last_lines = (f"{run['failure']}".strip().splitlines()[-1] for run in failed)
        yield "\n".join(
            f"- {run['contender']} on {run['case']}: {line}"
            for run, line in zip(failed, last_lines, strict=True)
        )


def _step_row(case: str, steps: Cases, rate: float) -> dict[str, str]:
    shape, found = SHAPES[case], steps[case]
    row = {"Network": case} | {name: str(timing) for name, timing in found.items()}
    if ours := found.get("jaxmlp"):
        peers = [name for name in found if name in PEERS]
        others = [name for name in peers if name != "plain-jax"]
        row["Fastest non-JAX peer"] = _ratio((found[name] for name in others), ours)
        row["Fastest peer"] = _ratio((found[name] for name in peers), ours)
        row["Share of the rate"] = f"{shape.operations / (ours.median * 1e-6) / rate:.0%}"
        if shape != shape.plain and (plain := steps.get(shape.plain.name, {}).get("jaxmlp")):
            row["Cost of the option"] = f"{ours.median / plain.median - 1:+.0%}"
    return row


def _search_rows(found: dict[str, Timing]) -> Iterator[dict[str, str]]:
    ours = {name: timing for name, timing in found.items() if name not in PEERS}
    for name in sorted(found, key=lambda n: (n in PEERS, n.endswith(SHARING), found[n].median)):
        timing = found[name]
        yield {
            "Contender": name,
            "Seconds": str(timing),
            "Runs": str(len(timing.runs)),
            "Peak MB": timing.megabytes,
            "Test accuracy": f"{timing.mark}{median(run['accuracy'] for run in timing.runs):.2%}",
        } | {f"÷ {own}": _ratio([timing], ours[own]) for own in ours if name in PEERS}


def _ratio(peers: Iterable[Timing], ours: Timing) -> str:
    fastest = min(peers, key=lambda timing: timing.median, default=None)
    return f"{fastest.mark}{fastest.median / ours.median:.2f}×" if fastest else ""


def _table(rows: Iterable[dict[str, str]]) -> str:
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
