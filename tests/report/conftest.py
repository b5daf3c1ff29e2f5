from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader

import jaxmlp
from jaxmlp.data import Dataset
from jaxmlp.metrics import METRICS
from jaxmlp.models.calibration import Calibration
from jaxmlp.models.evaluation import evaluate
from jaxmlp.selection.trials import Trial, ranking

HOSTILE = [
    "$x$",
    '#read("f")',
    "=1+1",
    "[bold]",
    "$a^$",
    "Привет",
    "猫",
    "犬",
    "a\0--<&",
    "W" * 300,
]


def _trial(config, scores, stopped=False):
    band = {"mean": [2.0, 0.5, 0.1], "low": [1.9, 0.4, 0.09], "high": [2.1, 0.6, 0.12]}
    if scores is None:
        band = {name: [values[0], None, None] for name, values in band.items()}
    readings = {"loss": band, "error": band}
    curves = {"epochs": [0, 1, 2], "train": readings, "validation": readings}
    if scores is None:
        reached = {"epochs": 1, "folds": 5, "mean": 0.5} if stopped else None
        return Trial(config, 10, [None] * 3, None, None, None, not stopped, curves, stopped=reached)
    intervals = (jaxmlp.confidence_interval(scores, method=method) for method in ("t", "normal"))
    return Trial(config, 10, scores.tolist(), scores.mean(), *intervals, False, curves)


def _result(axes, classes=("a", "b"), seeds=3, target="y", diverged=0, stopped=0, means=None):
    """A search's result with made-up scores, so that no shape of result needs training."""
    rng, configs = np.random.default_rng(0), jaxmlp.grid(**{"epochs": 2, "batch_size": 8} | axes)
    metric = METRICS["accuracy" if classes else "rmse"]
    means = (
        np.linspace(0.9, 0.8, len(configs)) * (1 if classes else 2e5) if means is None else means
    )
    trials = [
        _trial(config, mean * rng.normal(1, 0.003, seeds))
        if index >= diverged + stopped
        else _trial(config, None, stopped=index < stopped)
        for index, (config, mean) in enumerate(zip(configs, means, strict=True))
    ]
    trials = [
        replace(t, tied_with_best=m == max(means)) for t, m in zip(trials, means, strict=True)
    ]
    best = ranking(trials, metric)[0] if diverged < len(trials) else None
    if classes:
        y = np.arange(200) % len(classes)
        predicted = rng.dirichlet(np.ones(len(classes)), (seeds, 200))
    else:
        y = rng.normal(1e6, 2e5, 200)
        predicted = rng.normal(y, 1e4, (seeds, 200))
    rows = Dataset(np.zeros((200, 1)), y, classes and tuple(classes))
    data = {
        "name": "sample",
        "task": rows.task,
        "target": target,
        "rows": {"train": 800, "validation": 0, "test": 200},
        "folds": 5,
        "features": HOSTILE,
        "dropped": {target: "an identifier"},
        "classes": classes,
        "class_counts": classes and [8] * len(classes),
        "notes": [f"The target is {target}."],
    }
    run = {"seeds": seeds, "seed": 0, "race": bool(stopped), "refits_diverged": 0, "seconds": 1.0}
    run |= {"device": "cpu", "matmul_precision": "float32", "versions": {"jax": "1.2.3"}}
    run |= {"command": "jaxmlp search 'my data.csv'"}
    run |= {"portfolio": False, "refit": True, "untried": 0, "earlier_looks": 0}
    test = evaluate(predicted.mean(axis=0), predicted, rows, metric, Calibration())
    columns = [{"name": name, "rise": 0.2, "interval": (0.1, 0.3)} for name in HOSTILE]
    importance = {"metric": metric.smooth.name, "rows": 200, "columns": columns}
    tested = {} if best is None else {"test": test, "importance": importance}
    return jaxmlp.SearchResult(data, metric.name, trials, best, run, bool(classes), **tested)


RATES = {"learning_rate": [0.001, 0.01, 0.1]}
EVERY_AXIS = {
    "hidden": [8, (1024, 1024, 1024, 1024)],
    "activation": ["relu", "leaky_relu"],
    "optimizer": ["adam", "sgd"],
    "schedule": ["linear", "constant"],
    "weight_decay": [0, 1 / 3],
    "label_smoothing": [0, 0.1],
}
SHAPES = {
    "one": {"axes": {}, "seeds": 1},
    "500": {"axes": {"hidden": range(1, 26), "dropout": np.arange(20) / 40}, "diverged": 9},
    "wide": {"axes": EVERY_AXIS, "classes": [f"species number {n}" for n in range(100)]},
    "regression": {"axes": RATES, "classes": None, "target": "$price$ " * 20, "stopped": 1},
    "hostile": {"axes": RATES, "classes": HOSTILE, "target": '#panic("x")'},
    "sampled": {"axes": {"trials": 12, "dropout": "0..0.5", "learning_rate": "1e-4..0.1"}},
    "diverged": {"axes": RATES, "diverged": 3},
}


@pytest.fixture(scope="session")
def make_result():
    return _result


@pytest.fixture(scope="session")
def shaped():
    return lambda name: _result(**SHAPES[name])


@pytest.fixture(params=SHAPES)
def any_result(request, shaped):
    return shaped(request.param)


@pytest.fixture(scope="session")
def pages():
    """The text of each page of a PDF, without its white space."""
    return lambda pdf: ["".join(page.extract_text().split()) for page in PdfReader(pdf).pages]
