"""What `compare` found, and its table in four formats."""

import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from jaxmlp.escapes import printable
from jaxmlp.files import plain
from jaxmlp.metrics import Metric
from jaxmlp.stats import LEVEL, Interval

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "²": "$^2$", "–": "--"}
LATEX |= {char: "\\" + char for char in "&%$#_{}"}


@dataclass(frozen=True)
class Comparison:
    other: str
    score: float  # the other's
    difference: float  # the run's score less the other's
    interval: Interval | None
    p_value: float

    def verdict(self, metric: Metric) -> str:
        """How the run stands against the other."""
        if self.p_value >= 1 - LEVEL:
            return "no clear difference"
        return "better" if metric.sign * self.difference > 0 else "worse"


@dataclass(frozen=True, repr=False)
class Comparisons:
    """Intervals and p-values are corrected for the number of comparisons. `print` shows a table."""

    run: str
    scoring: Metric
    score: float
    rows: int
    comparisons: Sequence[Comparison]
    one_seed: bool = False  # whether any run has too few seeds to show their luck

    @property
    def metric(self) -> str:
        return self.scoring.name

    def to_json(self) -> str:
        record = {name: getattr(self, name) for name in ("run", "metric", "score", "rows")}
        record["comparisons"] = [asdict(comparison) for comparison in self.comparisons]
        return json.dumps(plain(record), indent=2)

    def to_markdown(self) -> str:
        header, *rows = (
            [re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row] for row in self._table()
        )
        rule = [":--", *["--:"] * (len(header) - 2), ":--"]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def to_latex(self) -> str:
        header, *rows = (
            " & ".join(cell.translate(str.maketrans(LATEX)) for cell in row) + r" \\"
            for row in self._table()
        )
        lines = r"\begin{tabular}{lrrrrl}", r"\hline", header, r"\hline", *rows, r"\hline"
        return "\n".join([*lines, r"\end{tabular}"])

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:-1], widths[1:]), row[-1]])
            for row in table
        ]
        note = (
            f"A difference is the run's score less the other's, paired on {self.rows:,} test rows. "
            "Its interval counts the luck of those rows and of each run's seeds."
        )
        if self.one_seed:
            note += " A run with one seed cannot show that luck: another seed might differ."
        if len(self.comparisons) > 1:
            note += f" Intervals and p-values allow for {len(self.comparisons)} comparisons."
        return "\n".join([*map(str.rstrip, lines), "", *textwrap.wrap(note, 100)])

    _repr_markdown_ = to_markdown

    def _table(self) -> list[list[str]]:
        metric = self.scoring

        def signed(value: float) -> str:
            return "+" * (value > 0) + metric.show(value)

        rows = [
            ["Model", metric.label, "Difference", "95% interval", "p", "The run is"],
            [self.run, metric.show(self.score), "", "", "", ""],
        ]
        for each in self.comparisons:
            interval = " to ".join(map(signed, each.interval)) if each.interval else "–"
            p_value = "<0.001" if each.p_value < 0.001 else f"{each.p_value:.3f}"
            numbers = metric.show(each.score), signed(each.difference), interval, p_value
            rows.append([each.other, *numbers, each.verdict(metric)])
        return [[printable(cell).replace("\n", r"\n") for cell in row] for row in rows]
