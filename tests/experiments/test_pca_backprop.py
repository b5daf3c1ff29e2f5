import json
import re
import shutil
import struct

import numpy as np
import pytest
from pypdf import PdfReader
from scipy.special import expit

from experiments.pca_backprop import __main__ as command
from experiments.pca_backprop import experiment, networks, writeup
from experiments.pca_backprop.comparison import compare
from experiments.pca_backprop.figures import first_shown, squared_loss, zero_one_loss
from experiments.pca_backprop.projection import FILES, normalise, project
from jaxmlp import Config, DivergedError, backpropagate

ROWS, EPOCHS = 1200, 6


def sgd(rate):
    return Config(learning_rate=rate, epochs=99, batch_size=10, optimizer="sgd", input_noise=0.1)


def trained(early=0.09, **changes):
    """A made-up network of results.json, whose training error is `early` after one epoch."""
    return {
        "hidden": 30,
        "output_activation": "sigmoid",
        "config": vars(sgd(0.3)),
        "diverged": 0,
        "mean_slope": 0.1,
        "train_error": [0.01],
        "test_error": [0.02, 0.03, 0.04],
        "test_loss": [0.01],
        "curves": {"epochs": [0, 0.5, 1], "train_error": {"mean": [0.9, 0.2, early]}},
    } | changes


@pytest.fixture(scope="module")
def run(tmp_path_factory, status):
    """A small run's folder, and a function that gives the same command again."""
    out = tmp_path_factory.mktemp("pca_backprop")

    def again():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                networks, "SIGMOID_CANDIDATES", {3: [sgd(0.3)], 30: [sgd(1e-5), sgd(0.3)]}
            )
            patch.setattr(
                networks, "RELU_CANDIDATES", {"sigmoid": [sgd(1e-5)], "relu": [sgd(0.01)]}
            )
            options = "--rows", ROWS, "--epochs", EPOCHS, "--seeds", 2, "--out", out
            return status(command.run, *options)

    assert again() == 0
    return out, again


@pytest.fixture
def results(run):
    return json.loads((run[0] / "results.json").read_text())


def test_validation_chooses_the_rate_the_width_and_the_output(results):
    assert results["selection"]["rows"] == {"train": 1000, "validation": 200}
    assert [
        (n["hidden"], n["activation"], n["output_activation"], n["config"]["learning_rate"])
        for n in results["networks"]
    ] == [
        (3, "sigmoid", "sigmoid", 0.3),
        (30, "sigmoid", "sigmoid", 0.3),
        (30, "relu", "relu", 0.01),
    ]
    assert max(results["networks"][1]["test_error"] + results["networks"][2]["test_error"]) < 0.2


def test_curves_run_by_half_epochs_from_the_initial_loss_to_the_final_one(results):
    for network in results["networks"]:
        curves = network["curves"]
        assert curves["epochs"] == [half / 2 for half in range(2 * EPOCHS + 1)]
        assert curves["train_loss"]["mean"][0] == pytest.approx((0.9**2 + 9 * 0.1**2) / 2, abs=0.05)
        for key in ("train_loss", "test_loss", "train_error", "test_error"):
            assert len(network[key]) == 2
            assert curves[key]["mean"][-1] == pytest.approx(np.mean(network[key]), abs=1e-6)
        for key, rows in (("train_error", ROWS), ("test_error", 10_000)):  # whole sets, no samples
            mistakes = rows * np.array(network[key])
            np.testing.assert_allclose(mistakes, mistakes.round(), atol=0.01)


def test_the_files_have_the_courses_format(run):
    for name, rows in zip(FILES, (ROWS, 10_000), strict=True):
        content = (run[0] / name).read_bytes()
        assert struct.unpack_from(">III", content) == (2050, rows, 50)
        assert len(content) == 12 + 8 * rows * 50


def test_the_same_command_makes_the_report_again_without_training(run, monkeypatch):
    folder, again = run
    shutil.rmtree(folder / "figures")
    monkeypatch.delattr(experiment, "fit")
    assert again() == 0
    assert len(list((folder / "figures").glob("*.svg"))) == 2


def test_six_networks_fit_four_pages_made_from_results_alone(results, tmp_path):
    narrow, *rest = results["networks"]
    results["networks"] = [narrow | {"hidden": width} for width in (3, 4, 5, 6)] + rest
    results["selection"]["candidates"] += results["selection"]["candidates"][:1] * 3
    (tmp_path / "results.json").write_text(json.dumps(results))
    writeup.write_report(tmp_path)
    pages = PdfReader(tmp_path / "report.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert len(pages) <= 4
    for heading in (
        "1.1 Design",
        "1.2 Sq",
        "1.3 0/1",
        "1.4 Final",
        "1.5 ReLU",
        "2.1 The",
        "2.2 With",
    ):
        assert heading in text
    assert "best sigmoid width was 30," in text and "its output layer is ReLU" in text
    assert "narrowed by a wider search" in text
    assert f"{np.mean(rest[-1]['test_error']):.2%}" in text


def test_every_panel_is_labelled_and_starts_where_it_should(results):
    finals = results["networks"]
    for chart, start in ((squared_loss(finals), 0), (zero_one_loss(finals), EPOCHS * 2 / 3)):
        assert len(chart.axes) == len(finals)
        for axes in chart.axes:
            assert axes.get_title() and axes.get_xlabel() and axes.get_ylabel()
            assert [line.get_xdata()[0] for line in axes.get_lines()] == [start, start]


@pytest.mark.parametrize(
    ("test", "first"),
    [([90, 9, 7, 6, 5, 8, 5], 3), ([90, 9, 9, 9, 9, 6, 5], 4), ([90] + [1] * 6, 1)],
)
def test_the_0_1_plot_starts_below_7_percent_or_two_thirds_in(test, first):
    curves = {
        "train_error": {"mean": [0.9] + [0.01] * 6},
        "test_error": {"mean": np.divide(test, 100)},
    }
    assert first_shown(curves | {"epochs": np.arange(7) / 2}) == first


@pytest.mark.parametrize(
    ("errors", "verdict"),
    [
        ([0.010, 0.021, 0.030], "ReLU is clearly"),
        ([0.030, 0.041, 0.050], "the sigmoid is clearly"),
        ([0.021, 0.028, 0.040], "neither is clearly"),
    ],
)
def test_the_comparison_follows_the_numbers(errors, verdict):
    assert verdict in compare(trained(test_error=errors), trained())["accuracy"]


def test_a_quick_start_is_told_apart_from_a_close_fit():
    quick, close = trained(early=0.04, train_error=[0.003]), trained(train_error=[0.001])
    assert re.search("starts faster.* 4.00%.* a looser fit", compare(quick, close)["pace"])
    assert re.search("starts no faster.* a closer fit", compare(close, quick)["pace"])
    assert "fits its quicker start" in compare(quick | {"mean_slope": 0.2}, close)["slopes"]
    assert "no quicker start" in compare(close | {"mean_slope": 0.2}, quick)["slopes"]
    assert "generalisation" in compare(quick, close)["limit"]
    assert "generalisation" not in compare(quick, trained(train_error=[0.02]))["limit"]


def test_the_comparison_names_what_else_differs():
    assert "nothing but" in compare(trained(), trained())["differences"]
    other = trained(output_activation="relu", config=vars(sgd(0.01)))
    assert compare(other, trained())["differences"].endswith("ReLU outputs; rate 0.01 against 0.3.")


def test_a_width_whose_candidates_all_diverge_is_an_answer_not_a_winner(monkeypatch):
    def diverge(*_, **__):
        raise DivergedError

    monkeypatch.setattr(experiment, "fit", diverge)
    data = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 3
    with pytest.raises(DivergedError, match="Every candidate with 10 sigmoid"):
        experiment.choose(data, seeds=1, epochs=1)


def test_the_projection_is_the_uncentred_svd_of_the_training_images():
    train, test = np.split(
        np.random.default_rng(0).integers(256, size=(90, 4, 5), dtype="u1"), [70]
    )
    directions = np.linalg.svd(train.reshape(70, -1).astype(float)).Vh[:6].T
    for ours, images in zip(project(train, test, 6), (train, test), strict=True):
        expected = images.reshape(len(images), -1) @ directions
        np.testing.assert_allclose(ours * np.sign(ours[0] * expected[0]), expected, atol=1e-8)


def test_normalising_keeps_proportions_and_learns_from_training_rows_alone():
    train = np.array([[9.0, 0], [11, 14]])
    scaled, other = normalise(train, np.array([[10.0, 57]]))
    np.testing.assert_allclose(scaled, [[-0.2, -1.4], [0.2, 1.4]])
    np.testing.assert_allclose(other, [[0, 10]])


@pytest.mark.parametrize(("output", "unit"), [("sigmoid", expit), ("relu", lambda s: s)])
def test_networks_use_hand_written_gradients_and_start_at_a_classs_share(output, unit):
    network = networks.network(output)
    params = network.initialise(np.random.default_rng(0), (50, 400, 10))
    assert network.gradient is backpropagate
    np.testing.assert_allclose(unit(params["bias_1"]), 0.1, rtol=1e-6)
    assert params["weight_0"].std() == pytest.approx(networks.HIDDEN_GAIN / 50**0.5, rel=0.02)
    assert params["weight_1"].std() == pytest.approx(networks.OUTPUT_GAIN / 400**0.5, rel=0.05)
