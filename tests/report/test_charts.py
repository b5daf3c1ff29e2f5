from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from sklearn import metrics

from jaxmlp import InputError
from jaxmlp.data import Dataset
from jaxmlp.models.calibration import Calibration
from jaxmlp.models.diagnostics import diagnose
from jaxmlp.report.document import chart_makers
from jaxmlp.report.labels import distinct, legible
from jaxmlp.report.style import Chart, log_scale, plot_style, seed_band


def marked(axes):
    return {line.get_label(): line.get_xydata() for line in axes.get_lines()}


@pytest.mark.filterwarnings("error")
def test_every_chart_is_labelled_and_nothing_is_clipped(any_result):
    for name in chart_makers(any_result):
        chart = any_result.plot(name)
        with plot_style():
            drawn = chart.get_tightbbox()
        assert (drawn.min >= -0.01).all(), name
        assert (drawn.max <= chart.get_size_inches() + 0.01).all(), name
        assert chart.axes[0].get_xlabel() and chart.axes[0].get_ylabel(), name
        labels = [axes.xaxis.label.get_window_extent() for axes in chart.axes if axes.get_xlabel()]
        assert not any(axes.bbox.count_overlaps(labels) for axes in chart.axes), name


def test_the_ranking_shows_means_intervals_and_ties(make_result):
    result = make_result({"hidden": [1, 2, 3, 4]}, seeds=10, means=[0.8, 0.9, 0.7, 0.9])
    axes, (first, second, *others) = result.plot().axes[0], result.ranked
    points = marked(axes)
    np.testing.assert_allclose(points["best"], [[first.mean, 1]])
    np.testing.assert_allclose(points["tied with the best"], [[second.mean, 2]])
    np.testing.assert_allclose(points["others"][:, 0], [trial.mean for trial in others])
    np.testing.assert_allclose(axes.collections[0].get_segments()[0][:, 0], first.interval)
    assert [text.get_text() for text in axes.texts][2:] == ["1", "3"]


def test_a_hopeless_configuration_does_not_set_the_scale(make_result):
    result = make_result({"hidden": range(1, 7)}, means=[0.9, 0.91, 0.92, 0.93, 0.94, 0.1])
    axes = result.plot().axes[0]
    assert axes.get_xlim()[0] > 0.85
    assert marked(axes)["off the scale"][:, 1].tolist() == [6]
    effects = marked(result.plot("effects").axes[0])
    assert effects["off the scale"][:, 0].tolist() == [5]
    assert effects["their median"][5, 1] < 0.2  # it leaves the plot, and is not drawn at the edge


def test_an_axis_shows_the_median_at_each_value(make_result):
    result = make_result({"hidden": [128, 16], "dropout": [0, 0.1, 0.2]})
    means = np.reshape([trial.mean for trial in result.configurations], (2, 3))
    hidden, dropout = result.plot("effects").axes
    assert [label.get_text() for label in hidden.get_xticklabels()] == ["16", "128"]
    np.testing.assert_allclose(marked(hidden)["their median"][:, 1], np.median(means, 1)[::-1])
    np.testing.assert_allclose(marked(dropout)["their median"][:, 1], np.median(means, 0))


def test_a_sampled_axis_is_summed_up_in_ranges(make_result):
    result = make_result({"trials": 12, "dropout": "0..0.5", "learning_rate": "1e-4..0.1"})
    axes = result.plot("effects").axes[0]
    means = [t.mean for t in sorted(result.configurations, key=lambda t: t.config.learning_rate)]
    expected = np.median(np.reshape(means, (4, 3)), axis=1)
    np.testing.assert_allclose(marked(axes)["their median"][:, 1], expected)


def test_the_confusion_matrix_has_true_classes_as_rows(make_result):
    result = make_result({}, classes=list("abc"))
    counts = result.test.detail["confusion"]["counts"]
    cells = {t.get_position(): int(t.get_text()) for t in result.plot("confusion").axes[0].texts}
    assert cells == {(x, y): counts[y][x] for x in range(3) for y in range(3)}


def test_plot_shows_in_a_notebook_and_leaves_matplotlib_alone(make_result):
    with matplotlib.rc_context({"font.size": 31}):
        before = dict(dict.items(matplotlib.rcParams))  # as stored: reading picks a backend
        assert make_result({}).plot()._repr_png_().startswith(b"\x89PNG")
        assert dict(dict.items(matplotlib.rcParams)) == before


def test_plot_names_the_figures_there_are(shaped):
    with pytest.raises(InputError, match=r"no 'ranking' figure\. It has: curves"):
        shaped("diverged").plot()


def test_a_seed_band_spans_the_seeds_on_a_plainly_labelled_log_axis():
    with plot_style():
        axes = Chart().subplots()
        seed_band(axes, [0, 1], np.array([[1, 0.001], [3, 0.003]]))
        log_scale(axes)
        assert "0.01" in [label.get_text() for label in axes.get_yticklabels()]
    np.testing.assert_allclose(axes.get_lines()[0].get_ydata(), [2, 0.002])
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {1, 3, 0.001, 0.003}


def test_curves_are_scikit_learns_and_the_dot_is_the_models_decision(make_result):
    y = np.arange(200) % 2
    chance = np.round(np.clip(np.random.default_rng(0).normal(0.3 + 0.3 * y, 0.2), 0, 1), 1)
    rows, result = Dataset(y[:, None], y, ("a", "b")), make_result({})
    detail = diagnose(np.column_stack([1 - chance, chance]), rows, Calibration(), 1)
    chart = replace(result, test=replace(result.test, detail=detail)).plot("probabilities")
    (roc, dot, _), (precision, *_), (reliable, _) = (axes.get_lines() for axes in chart.axes)
    expected = metrics.roc_curve(y, chance, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc.get_data(), expected, atol=1e-4)
    assert dot.get_xydata()[0] == pytest.approx([np.mean(chance[y == c] > 0.5) for c in (0, 1)])
    area = np.diff(precision.get_xdata()) @ precision.get_ydata()[1:]
    assert area == pytest.approx(metrics.average_precision_score(y, chance), abs=1e-3)
    assert set(np.round([y[chance == p].mean() for p in (0.4, 0.5)], 4)) < set(reliable.get_ydata())


def test_residuals_are_true_less_predicted(shaped):
    result = shaped("regression")
    scatter = result.test.detail["scatter"]
    drawn = result.plot("predictions").axes[1].get_lines()[1].get_ydata()
    np.testing.assert_allclose(drawn, np.subtract(scatter["true"], scatter["predicted"]))


def test_labels_stay_apart():
    assert legible("Привет $x$") == "Привет $x$"
    assert legible("\u0378\n") == r"\u0378\n"
    assert distinct(["start 1 end", "start 2 end"], 8) == ["1: start…nd", "2: start…nd"]
