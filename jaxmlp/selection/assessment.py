"""The one look at the test rows."""

from collections.abc import Mapping
from dataclasses import replace

from jaxmlp.data import Splits
from jaxmlp.models.baselines import Baseline
from jaxmlp.selection.results import Results
from jaxmlp.selection.search import Found
from jaxmlp.selection.spec import SearchSpec


def assess(
    found: Found, spec: SearchSpec, splits: Splits, baselines: Mapping[str, Baseline]
) -> Results:
    results = found.results
    data = results.data | {
        "name": splits.name,
        "rows": results.data["rows"] | {"test": len(splits.test)},
        "dropped": splits.dropped | results.data["dropped"],
        "notes": list(splits.notes),
    }
    if results.model is None:
        return replace(results, data=data)
    test = results.model.evaluate(splits.test, spec.metric)
    scores = {name: own.scores(splits.test, spec.metric) for name, own in baselines.items()}
    return replace(results, data=data, test=test, baselines=scores)
