"""One peer on one table, as a process: NAME TASK DATA.csv TEST.csv PREDICTIONS.csv.

It imports nothing of jaxmlp, whose start-up would count in the peer's time.
"""

import sys
from collections.abc import Callable
from typing import Any

import pandas as pd

SEED = 0
MOST_LEVELS = 255  # that HistGradientBoosting takes in a column


def catboost(x: pd.DataFrame, classifies: bool, cores: int) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    return (CatBoostClassifier if classifies else CatBoostRegressor)(
        cat_features=list(x.select_dtypes("category")),
        thread_count=cores,
        random_seed=SEED,
        verbose=False,
        allow_writing_files=False,
    )


def hist_gradient_boosting(x: pd.DataFrame, classifies: bool, cores: int) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import TargetEncoder

    kind = HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor
    model = kind(categorical_features="from_dtype", random_state=SEED)
    crowded = [name for name in x.select_dtypes("category") if x[name].nunique() > MOST_LEVELS]
    if not crowded:
        return model
    encoder = TargetEncoder(target_type="auto" if classifies else "continuous")
    prepare = make_column_transformer((encoder, crowded), remainder="passthrough")
    return make_pipeline(prepare.set_output(transform="pandas"), model)


def realmlp(x: pd.DataFrame, classifies: bool, cores: int) -> Any:
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    settings = {"device": "cpu", "n_threads": cores, "random_state": SEED}
    if not classifies:
        return _with_imputation(RealMLP_TD_Regressor(**settings), x)
    for_log_loss = {"val_metric_name": "cross_entropy", "use_ls": False}
    return _with_imputation(RealMLP_TD_Classifier(**settings, **for_log_loss), x)


def tabm(x: pd.DataFrame, classifies: bool, cores: int) -> Any:
    from pytabkit import TabM_D_Classifier, TabM_D_Regressor

    # Its authors advise piecewise-linear embeddings, which pytabkit leaves off by default.
    settings = {"device": "cpu", "n_threads": cores, "random_state": SEED, "num_emb_type": "pwl"}
    if not classifies:
        return _with_imputation(TabM_D_Regressor(**settings), x)
    return _with_imputation(TabM_D_Classifier(**settings, val_metric_name="cross_entropy"), x)


def _with_imputation(model: Any, x: pd.DataFrame) -> Any:
    """pytabkit takes no missing numbers, so give it their median and a flag."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    imputer = SimpleImputer(strategy="median", add_indicator=True)
    numbers = list(x.select_dtypes("number"))
    prepare = make_column_transformer((imputer, numbers), remainder="passthrough")
    return make_pipeline(prepare.set_output(transform="pandas"), model)


PEERS: dict[str, Callable[[pd.DataFrame, bool, int], Any]] = {
    "CatBoost": catboost,
    "HistGradientBoosting": hist_gradient_boosting,
    "RealMLP": realmlp,
    "TabM": tabm,
}


def main(name: str, task: str, data_path: str, test_path: str, out: str) -> None:
    import joblib

    data, test = (
        pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
        for path in (data_path, test_path)
    )
    x = pd.concat([data, test], ignore_index=True).iloc[:, :-1]
    for column in x.select_dtypes(exclude="number"):
        x[column] = x[column].fillna("missing").astype(str).astype("category")
    x, test_x, y = x[: len(data)], x[len(data) :], data.iloc[:, -1].to_numpy()

    classifies = task == "classification"
    model = PEERS[name](x, classifies, joblib.cpu_count())
    model.fit(x, y if classifies else y.astype(float))
    if classifies:
        columns = [f"probability_{label}" for label in model.classes_]
        predictions = pd.DataFrame(model.predict_proba(test_x), columns=columns)
    else:
        predictions = pd.DataFrame({"prediction": model.predict(test_x)})
    predictions.to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
