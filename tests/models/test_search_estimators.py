import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import jaxmlp
from jaxmlp.sklearn import SearchClassifier, SearchRegressor

pytestmark = pytest.mark.usefixtures("small_portfolio")


@pytest.fixture
def table(plots):
    return plots.drop(columns=["farm", "day", "crop"])[:240].copy(), plots["crop"][:240]


def test_the_regressor_is_the_search_on_a_raw_frame_and_is_silent(table, capsys):
    x, y = table
    x["id"] = np.arange(len(x))
    model = SearchRegressor().fit(x, y)
    strange = x.assign(soil="peat", rain=1e3)
    assert np.isfinite(model.predict(strange)).all()
    assert capsys.readouterr() == ("", "")
    assert (list(model.feature_names_in_), model.n_features_in_) == (list(x), 4)
    assert list(model.result_.data["dropped"]) == ["id"]
    assert model.score(x, y) > 0.8
    expected = jaxmlp.search((x, y), progress=False).ensemble.predict(x)
    for same in (model, pickle.loads(pickle.dumps(model)), clone(model).fit(x, y)):
        np.testing.assert_array_equal(same.predict(x), expected)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(x.drop(columns="soil"))
    with pytest.raises(NotFittedError):
        clone(model).predict(x)


def test_the_classifier_keeps_labels_as_they_are_and_follows_weights(table):
    x, crop = table
    x = x.rename(columns={"sun": "y"})  # which is no target
    y = np.where(crop > crop.median(), "NA", "1.0")  # in a file, a gap and a number
    plain, tilted = (SearchClassifier().fit(x, y, w) for w in (None, np.where(y == "NA", 20, 1)))
    assert plain.classes_.tolist() == ["1.0", "NA"]
    assert plain.score(x, y) > 0.85
    assert (plain.classes_[plain.predict_proba(x).argmax(axis=1)] == plain.predict(x)).all()
    assert (tilted.predict(x) == "NA").mean() > (plain.predict(x) == "NA").mean() + 0.05


def test_a_pipeline_is_cross_validated(plots):
    pipeline = make_pipeline(
        FunctionTransformer(lambda x: x[["rain", "sun", "soil"]]), SearchRegressor(trials=2)
    )
    first_split = [(np.arange(240), np.arange(240, 300))]
    assert cross_val_score(pipeline, plots, plots["crop"], cv=first_split) > 0.8


def test_groups_stay_whole_whether_given_or_named(plots, table, monkeypatch):
    def check(rows, *arguments, **options):
        assert len({*zip(rows.groups, farms, strict=True)}) == len({*rows.groups}) == 30
        raise StopIteration

    monkeypatch.setattr("jaxmlp.sklearn.search.search", check)
    (x, y), farms = table, plots["farm"][:240]
    with pytest.raises(StopIteration):
        SearchRegressor().fit(x, y, groups=farms)
    with pytest.raises(StopIteration):
        SearchRegressor(group="farm").fit(x.assign(farm=farms), y)
