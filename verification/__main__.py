"""`python -m verification`: prove and check the derivations, and typeset them as part1.pdf."""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jaxmlp.errors import InputError
from verification.backprop import SHAPES, check_backprop
from verification.checks import check_derivation
from verification.derivations import DERIVATIONS
from verification.document import write_document
from verification.results import show, tabulate


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m verification", description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("runs/part1"), metavar="DIR", help="default: %(default)s"
    )
    pdf = parser.parse_args(arguments).out / "part1.pdf"

    with ThreadPoolExecutor(1) as pool:  # XLA compiles these during the proofs
        backprop = pool.map(check_backprop, SHAPES)
        outcomes = [
            outcome for derivation in DERIVATIONS for outcome in check_derivation(derivation)
        ]
        results = tabulate(outcomes, [comparison for shape in backprop for comparison in shape])
    show(results)
    try:
        write_document(results, pdf)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    print(f"Wrote {pdf}")
    return 1 if results["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
