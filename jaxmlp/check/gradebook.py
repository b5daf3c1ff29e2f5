"""Checking a class's files, and the gradebook: a row for each file, a column for each weight."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from jaxmlp.check.catalogue import find_network
from jaxmlp.check.describe import one_line, summary
from jaxmlp.check.judge import check_file
from jaxmlp.check.network import Network
from jaxmlp.check.results import FileVerdict
from jaxmlp.check.sample import many_points
from jaxmlp.collector import relaxed_collector
from jaxmlp.errors import InputError
from jaxmlp.files import user_path, write_atomically
from jaxmlp.formulas import protect
from jaxmlp.progress import progress_bar

MANY_FILES = 50
FIRST, LAST = ["file", "verdict"], ["first_mistake", "summary"]  # the weights stand between


@relaxed_collector()
def check_rules(
    *files: str | Path,
    network: str | Path | Network,
    sizes: Sequence[int] | None = None,
    marks: str | Path | None = None,
) -> list[FileVerdict]:
    """The verdict on each rule file, as `jaxmlp check` gives it.

    `network` is a ready network's name or a network file. `marks` is a CSV file for the gradebook.
    """
    if not isinstance(network, Network):
        network = find_network(network, None if sizes is None else tuple(sizes))
    try:
        many_points(network)
    except InputError as error:
        raise InputError(f"{network.name}: {error}") from error
    if marks is not None:
        _require_replaceable(user_path(marks), network)
    results = []
    with progress_bar("Checking", len(files), shown=len(files) >= MANY_FILES) as report:
        for file in files:
            results.append(check_file(Path(file), network))
            report(1)
    if marks is not None:
        write_atomically(user_path(marks), _gradebook(results, network))
    return results


def _gradebook(results: Sequence[FileVerdict], network: Network) -> bytes:
    weights = network.roles["weight"]
    rows = [FIRST + weights + LAST]
    for result in results:
        marks = [_mark(result, weight) for weight in weights]
        rows.append(
            [result.file, result.verdict, *marks, _first_mistake(result), summary(result, network)]
        )
    text = io.StringIO()
    csv.writer(text).writerows([protect(one_line(cell)) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # the mark makes Excel read σ′ as it is


def _mark(result: FileVerdict, weight: str) -> str:
    if result.verdict == "unusable":
        return "unusable"
    rules = [rule for rule in result.rules if rule.weights[0].partition("[")[0] == weight]
    if any(rule.verdict == "wrong" for rule in rules):
        return "wrong"
    return "missing" if any(w.partition("[")[0] == weight for w in result.missing) else "right"


def _first_mistake(result: FileVerdict) -> str:
    lines = [mistake.line for mistake in result.mistakes[:1]]
    lines += [r.line for r in result.rules if r.verdict == "wrong" and not r.follows_from]
    lines += [remark.line for remark in result.remarks if remark.kind == "unequal"]
    return str(min(lines, default=""))


def _require_replaceable(path: Path, network: Network) -> None:
    """Only a gradebook as it was written may be replaced: a teacher may have added to one."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"The gradebook is a CSV file, so its name must end in .csv; got {path}.")
    if not path.exists():
        return
    header = ",".join(FIRST + network.roles["weight"] + LAST).encode()
    if path.is_file():
        with path.open("rb") as file:
            if file.readline(len(header) + 8).removeprefix(b"\xef\xbb\xbf").rstrip() == header:
                return
    raise InputError(
        f"{path} exists, and is not an earlier gradebook for this network with just its own "
        "columns. Choose another name for --marks, or delete the file."
    )
