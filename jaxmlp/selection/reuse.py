"""What a run leaves for later ones, and what `--reuse` takes from it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from jaxmlp.errors import InputError
from jaxmlp.selection.folder import IDENTITY, MEMBERS, PACKS
from jaxmlp.selection.results import RESULTS, read_results
from jaxmlp.training.members import Outcome
from jaxmlp.training.store import Store, read_outcomes, write_outcomes

KEPT_WEIGHT_BYTES = 2**27  # past this, networks whose weights are wanted again are trained again


class Inheritance(NamedTuple):
    outcomes: dict[str, Outcome]
    looks: int  # at these test rows, by the reused run and those that it built on


def inherit(folder: Path, identity: dict[str, Any]) -> Inheritance:
    """From the run in `folder`, finished or not, for the run that `identity` describes."""
    try:
        theirs = dict(json.loads((folder / IDENTITY).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reuse {folder}: it is not a run folder.") from error
    if "test" not in theirs:
        raise InputError(f"Cannot reuse {folder}: jaxmlp 0.1 kept no predictions in a run folder.")
    if theirs["data"] != identity["data"] or theirs["seed"] != identity["seed"]:
        raise InputError(f"Cannot reuse {folder}: it has other training rows, or another seed.")
    if not (folder / RESULTS).exists():
        return Inheritance(Store(folder / PACKS).finished(), 0)
    if (outcomes := read_outcomes(folder / MEMBERS)) is None:
        raise InputError(f"Cannot reuse {folder}: its {MEMBERS} is missing or damaged.")
    results = read_results(folder)
    looks = results.run["earlier_looks"] + (results.test is not None)
    return Inheritance(outcomes, looks if theirs["test"] == identity["test"] else 0)


def bequeath(folder: Path, outcomes: dict[str, Outcome]) -> None:
    size = sum(array.nbytes for outcome in outcomes.values() for array in outcome.weights or ())
    if size > KEPT_WEIGHT_BYTES:
        outcomes = {k: msgspec.structs.replace(o, weights=None) for k, o in outcomes.items()}
    write_outcomes(folder / MEMBERS, outcomes)
