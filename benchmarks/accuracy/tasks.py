"""The tables of a folder, each cut once into data and test rows, and how predictions score."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmlp.errors import InputError

DATA_SHARE = 0.8
MOST_CLASSES = 20  # distinct whole numbers in a target whose task index.csv does not give
LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Task:
    name: str
    data: pd.DataFrame  # the target is last; classes are named class0, class1, ...
    test: pd.DataFrame
    classifies: bool

    def score(self, predictions: pd.DataFrame) -> dict[str, float]:
        """Log loss and error rate of the columns `probability_CLASS`, or RMSE of `prediction`."""
        truth = self.test.iloc[:, -1].to_numpy()
        if not self.classifies:
            errors = predictions["prediction"].to_numpy() - truth
            return {"loss": float(np.sqrt(np.mean(errors**2)))}
        probabilities = predictions.filter(regex="^probability_")
        classes = probabilities.columns.str.removeprefix("probability_").to_numpy()
        given = (probabilities.to_numpy() * (truth[:, None] == classes[None])).sum(axis=1)
        return {
            "loss": float(-np.log(np.maximum(given, LEAST_PROBABILITY)).mean()),
            "error_rate": float(np.mean(classes[probabilities.to_numpy().argmax(axis=1)] != truth)),
        }


def find_tables(folder: Path) -> dict[str, Path]:
    paths = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    tables = {path.name.removesuffix(".gz").removesuffix(".csv"): path for path in paths}
    tables.pop("index", None)
    if not tables:
        raise InputError(f"{folder} holds no .csv or .csv.gz table.")
    return tables


def read_task(name: str, path: Path) -> Task:
    table = read_table(path)
    target = table.iloc[:, -1]
    if stated := _stated_tasks(path.parent).get(name):
        classifies = stated != "regression"
    else:
        classifies = target.dtype.kind != "f" and (
            target.dtype.kind != "i" or target.nunique() <= MOST_CLASSES
        )
    if classifies:  # plain names, which every method writes back as it read them
        table[target.name] = [f"class{code}" for code in pd.factorize(target, sort=True)[0]]
    cut = int(DATA_SHARE * len(table))
    return Task(name, table[:cut], table[cut:], classifies)


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=["", "NA"], low_memory=False)


def _stated_tasks(folder: Path) -> dict[str, str]:
    index = folder / "index.csv"
    return dict(pd.read_csv(index, dtype=str)[["name", "task"]].values) if index.exists() else {}
