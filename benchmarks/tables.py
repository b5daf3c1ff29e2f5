"""The saved runs as Markdown tables."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from benchmarks.bench import OTHER, OURS, WARM
from benchmarks.headlines import HEADLINES, Headline
from benchmarks.peers import PEERS
from benchmarks.shapes import SHAPES

LEGEND = (
    "Each time is a median, followed by the fastest and slowest of its runs. A contender starts "
    "with an empty cache unless it is marked warm. ≈ marks an estimate: that peer trained a sample "
    "of the members, its training time is scaled to all of them, and its accuracy is the sample's."
)
TITLES = {
    "search": "Whole searches",
    "estimators": "Estimators",
    "api": "Python beside the command",
    "race": "Racing",
    "features": "Features",
}


@dataclass(frozen=True)
class Timing:
    """The repeats of one contender on one case."""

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
    def megabytes(self) -> float:
        return max(run["peak_bytes"] for run in self.runs) / 1e6

    @property
    def cpu_seconds(self) -> float:
        return median(run["cpu_seconds"] for run in self.runs)

    def __str__(self) -> str:
        spread = f" ({number(min(self.values))}–{number(max(self.values))})"
        return self.mark + number(self.median) + spread * (len(self.runs) > 1)


Cases = dict[str, dict[str, Timing]]  # by case, then by contender
Row = dict[str, str]


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def timings(runs: list[dict], device: str, part: str) -> Cases:
    found: dict[str, dict[str, list[dict]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if (run["device"], run["part"]) == (device, part) and "failure" not in run:
            found[run["case"]][run["contender"]].append(run)
    return {
        case: {name: Timing(own) for name, own in contenders.items()}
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
    tables = {
        "Headlines": [
            row for h in HEADLINES for row in _headline_row(h, timings(runs, device, h.part))
        ],
        **{title: list(_run_rows(timings(runs, device, part))) for part, title in TITLES.items()},
        "Growth": list(_growth_rows(timings(runs, device, "growth"))),
        "Microseconds per member per Adam step": list(
            _step_rows(timings(runs, device, "steps"), rate)
        ),
    }
    for title, rows in tables.items():
        if rows:
            yield f"### {title}\n\n{pipe_table(rows)}"
    if failed := [run for run in own if "failure" in run]:
        yield "### Failures"
        last_lines = (f"{run['failure']}".strip().splitlines()[-1] for run in failed)
        yield "\n".join(
            f"- {run['contender']} on {run['case']}: {line}"
            for run, line in zip(failed, last_lines, strict=True)
        )


def _headline_row(headline: Headline, cases: Cases) -> Iterator[Row]:
    found = cases.get(headline.case, {})
    if headline.numerator in found and headline.denominator in found:
        above, below = found[headline.numerator], found[headline.denominator]
        row = {
            "Comparison": headline.title,
            "Times divided": f"{headline.numerator} ÷ {headline.denominator}",
            "Ratio": _ratio(above, below),
        }
        ratio = above.median / below.median
        if least := headline.at_least:
            row |= {"Goal": f"at least {least:g}×", "Met": "yes" if ratio >= least else "no"}
        if most := headline.at_most:
            row |= {"Goal": f"at most {most:g}×", "Met": "yes" if ratio <= most else "no"}
        yield row


def _run_rows(cases: Cases) -> Iterator[Row]:
    for case, found in cases.items():
        for name, timing in found.items():
            row = {"Case": case, "Contender": name, "Seconds": str(timing)}
            row |= {"Runs": str(len(timing.runs)), "Peak MB": f"{timing.megabytes:,.0f}"}
            if "accuracy" in timing.runs[0]:
                accuracy = median(run["accuracy"] for run in timing.runs)
                row["Test accuracy"] = f"{timing.mark}{accuracy:.2%}"
            if ours := found.get(OURS + WARM if name.endswith(WARM) else OURS):
                row["Times jaxmlp's"] = _ratio(timing, ours)
            yield row


def _growth_rows(cases: Cases) -> Iterator[Row]:
    for command, found in cases.items():
        for timing in found.values():
            row = {"Command": command}
            row |= {
                key.title(): f"{timing.runs[0][key]:,}" for key in ("rows", "columns", "classes")
            }
            row |= {"Seconds": str(timing), "Peak MB": f"{timing.megabytes:,.0f}"}
            if usual := found.get("usual"):
                row["Time grows"] = _ratio(timing, usual)
                row["CPU time grows"] = f"{timing.cpu_seconds / usual.cpu_seconds:.2f}×"
                row["Memory grows"] = f"{timing.megabytes / usual.megabytes:.2f}×"
            yield row


def _step_rows(cases: Cases, rate: float) -> Iterator[Row]:
    for case, found in cases.items():
        shape = SHAPES[case]
        row = {"Network": case} | {name: str(timing) for name, timing in found.items()}
        if ours := found.get(OURS):
            if peers := [timing for name, timing in found.items() if name in PEERS]:
                row["Fastest peer ÷ jaxmlp"] = _ratio(min(peers, key=lambda t: t.median), ours)
            if OTHER in found:
                row["Other ÷ jaxmlp"] = _ratio(found[OTHER], ours)
            row["Share of the rate"] = f"{shape.operations / (ours.median * 1e-6) / rate:.0%}"
            if shape != shape.plain and (plain := cases.get(shape.plain.name, {}).get(OURS)):
                row["Cost of the option"] = f"{ours.median / plain.median - 1:+.0%}"
        yield row


def _ratio(above: Timing, below: Timing) -> str:
    return f"{above.mark}{above.median / below.median:.2f}×"


def pipe_table(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
