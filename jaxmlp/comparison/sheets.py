"""A run's test rows, and any table of predictions matched to them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jaxmlp.errors import InputError
from jaxmlp.metrics import Metric
from jaxmlp.models.predictions import PROBABILITY
from jaxmlp.stats import Sample

ROUNDING = 0.02  # by which a row's probabilities may miss 1
NUMBERING = "a file's rows count from 1, header included, and an array's from 0"


class Sheet:
    """The rows of a run's test_predictions.csv. Its second column holds the true values."""

    def __init__(self, table: pd.DataFrame, classes: Sequence[Any] | None):
        self.rows, self.target = table["row"].astype(str).to_numpy(), table.columns[1]
        self.classes, self.labels = len(classes or ()), None
        if classes is not None:  # labels that training never saw come last
            self.labels = list(dict.fromkeys([*map(str, classes), *table[self.target].astype(str)]))
        weights = _numbers(table, "weight") if "weight" in table else None
        clusters = table["cluster"].to_numpy(int) if "cluster" in table else None
        self.sample = Sample(self._values(table, self.target), weights, clusters)

    def predictions(self, table: pd.DataFrame, metric: Metric, target: str) -> np.ndarray:
        """What `metric` should score, from a table whose true values may be under `target`."""
        table = self._aligned(table.rename(columns=lambda name: _usual_name(name, target)))
        if target in table:
            self._require_same_truth(table, target)
        others = table.columns.difference(["row", target])
        if len(others) == 1 and not others[0].startswith(PROBABILITY):
            table = table.rename(columns={others[0]: "prediction"})
        if self.labels is None:
            return self._values(table, "prediction")
        if "prediction" in table and metric.judges_labels:
            return self._values(table, "prediction")[:, None] == np.arange(len(self.labels))
        return self._probabilities(table, metric)

    def renumbered(self, table: pd.DataFrame) -> pd.DataFrame:
        """Another run's table in this one's numbering: one may have read a file, and one its frame.

        The true values in it still have to match.
        """
        shift = self._shift(table["row"])
        return table.assign(row=pd.to_numeric(table["row"]) + shift) if shift else table

    def _aligned(self, table: pd.DataFrame) -> pd.DataFrame:
        """In the run's order: by the column `row`, or as it stands without one."""
        if len(table) != len(self.rows):
            raise InputError(f"it has {len(table):,} rows, and the run's test {len(self.rows):,}")
        if "row" not in table:  # an index, or a column of any name, may be the rows
            found = [name for name in table if self._holds_the_rows(table[name])]
            if self._holds_the_rows(table.index):
                table = table.assign(row=list(table.index))
            elif found and len(table.columns) > 1:
                table = table.rename(columns={found[0]: "row"})
        if "row" not in table or (table["row"].astype(str).to_numpy() == self.rows).all():
            return table
        rows = pd.Index(table["row"].astype(str).map(_plain))
        wanted = pd.Index(self.rows).map(_plain)
        if strange := rows.difference(wanted).tolist():
            message = f"{len(strange):,} of its rows are not among the run's test rows"
            if shift := self._shift(table["row"]):
                message += f". They would be with {shift:+} added to each: {NUMBERING}"
            raise InputError(message)
        if not rows.is_unique or not wanted.is_unique:
            raise InputError("its column `row` repeats, so the rows must be in the run's order")
        return table.iloc[rows.get_indexer(wanted)]

    def _holds_the_rows(self, values: pd.Series | pd.Index) -> bool:
        return str(values.array[0]) in self.rows and set(values.map(str)) == set(self.rows)

    def _shift(self, rows: pd.Series) -> int:
        """What to add to every one of `rows` to get the run's, or 0 if no one number does."""
        ours, theirs = (
            np.sort(pd.to_numeric(np.asarray(side, str), errors="coerce"))
            for side in (self.rows, rows)
        )
        if ours.shape != theirs.shape or not np.isfinite([ours, theirs]).all():
            return 0
        shifts = np.unique(ours - theirs)
        return int(shifts[0]) if len(shifts) == 1 else 0

    def _require_same_truth(self, table: pd.DataFrame, column: str) -> None:
        theirs, ours = self._values(table, column), self.sample.truth
        tolerance = 0 if self.labels else 1e-5 * np.abs(ours).max()
        if different := np.count_nonzero(np.abs(theirs - ours) > tolerance):
            raise InputError(f"its true values differ from the run's in {different:,} rows")

    def _values(self, table: pd.DataFrame, column: str) -> np.ndarray:
        if column not in table:
            raise InputError(f"it has no column named {column}")
        if self.labels is None:
            return _numbers(table, column)
        places, texts = pd.factorize(table[column].astype(str), use_na_sentinel=False)
        return self._codes(texts)[places]

    def _codes(self, texts: Any) -> np.ndarray:
        exact = {label: code for code, label in enumerate(self.labels or ())}
        loose = {_plain(label): code for label, code in exact.items()}
        codes = [exact.get(text, loose.get(_plain(text), -1)) for text in map(str, texts)]
        if -1 in codes:
            raise InputError(f"the run knows no label {texts[codes.index(-1)]!r}")
        return np.array(codes, int)

    def _probabilities(self, table: pd.DataFrame, metric: Metric) -> np.ndarray:
        columns = [name for name in table if name.startswith(PROBABILITY)]
        if not columns:
            raise InputError(
                f"it has no column named prediction or {PROBABILITY}LABEL"
                if metric.judges_labels
                else f"{metric.label} needs columns named {PROBABILITY}LABEL. Labels alone can be "
                "compared by accuracy, balanced_accuracy or f1"
            )
        codes = self._codes([name.removeprefix(PROBABILITY) for name in columns])
        probabilities = np.zeros((len(table), len(self.labels or ())))
        probabilities[:, codes] = np.transpose([_numbers(table, name) for name in columns])
        if len(columns) == 1 and self.classes == 2:
            probabilities[:, 1 - codes[0]] = 1 - probabilities[:, codes[0]]
        if (probabilities < 0).any() or (np.abs(probabilities.sum(axis=1) - 1) > ROUNDING).any():
            raise InputError("its probabilities must lie between 0 and 1, and sum to 1 in each row")
        return probabilities[:, : self.classes]


def _numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    cells = table[column].astype(str).fillna("")
    commas = cells[cells.str.contains(",")]
    if len(commas) and commas.str.fullmatch(r" *-?[1-9]\d{0,2},\d{3} *").all():
        raise InputError(
            f"the comma in {commas.iloc[0]!r}, in its column {column}, may mark decimals or "
            "thousands. Save the numbers without commas"
        )
    texts = cells.str.replace(",", ".").to_numpy(str)
    if (wrong := ~np.isfinite(pd.to_numeric(texts, errors="coerce"))).any():
        found = table[column].iloc[wrong.argmax()]
        raise InputError(f"its column {column} must hold finite numbers, and has {found!r}")
    return texts.astype(float)  # exact, where pandas may be off in the last digit


def _usual_name(name: str, target: str) -> str:
    """`Prediction` as `prediction`. The target's name and a label keep their case."""
    word, line, label = name.strip().partition("_")
    usual = word.lower() + line + label
    known = usual in ("row", "prediction") or usual.startswith(PROBABILITY)
    return usual if known and name != target else name


def _plain(text: str) -> str:
    """Without what other programs change in passing: TRUE for True, and 1.0 for 1."""
    return text.strip().casefold().removesuffix(".0")
