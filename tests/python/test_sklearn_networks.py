"""Without shuffling, the perceptrons must retrace scikit-learn's run from the same seed."""

import pickle

import numpy as np
import pytest
import scipy.sparse
import thalweg.sklearn as ours
from numpy.testing import assert_allclose
from sklearn import neural_network
from sklearn.exceptions import ConvergenceWarning

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

random = np.random.default_rng(2)
X = random.normal(size=(330, 6)) * (random.random((330, 6)) < 0.7)
SCORES = np.tanh(X @ random.normal(size=(6, 3)))
WEIGHTS = random.uniform(0.5, 2, 330)
TASKS = {
    "one target": ("MLPRegressor", SCORES[:, 0], {}),
    "three targets": ("MLPRegressor", SCORES, {}),
    "counts": ("MLPRegressor", random.poisson(np.exp(SCORES[:, 0])), {"loss": "poisson"}),
    "two classes": ("MLPClassifier", SCORES[:, 0] > 0, {}),
    "three classes": ("MLPClassifier", np.array(["a", "b", "c"])[SCORES.argmax(axis=1)], {}),
    "three labels": ("MLPClassifier", (SCORES > 0).astype(int), {}),
}
SMALL = {"hidden_layer_sizes": (9, 5), "alpha": 0.1, "batch_size": 50, "max_iter": 12, "shuffle": False}
QUICK = {"learning_rate_init": 0.02, "tol": 0.01, "n_iter_no_change": 1, "max_iter": 40}


def pair(task, **parameters):
    name, y, own = TASKS[task]
    parameters = SMALL | own | parameters
    return *(getattr(home, name)(random_state=3, **parameters) for home in (ours, neural_network)), y


def assert_same_run(found, expected, tolerance=1e-8):
    assert found.outcome_ == "stopped"
    assert (found.n_iter_, found.t_) == (expected.n_iter_, expected.t_)
    assert_allclose(found.loss_curve_, expected.loss_curve_, rtol=tolerance)
    for mine, theirs in zip(
        found.coefs_ + found.intercepts_, expected.coefs_ + expected.intercepts_, strict=True
    ):
        assert mine.dtype == theirs.dtype
        assert_allclose(mine, theirs, atol=tolerance)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("parameters", [{}, {"early_stopping": True, **QUICK}], ids=["plain", "early"])
def test_each_loss_follows_scikit_learn(task, parameters):
    found, expected, y = pair(task, **parameters)
    assert_same_run(found.fit(X, y, WEIGHTS), expected.fit(X, y, WEIGHTS))
    assert found.validation_scores_ == pytest.approx(expected.validation_scores_)


@pytest.mark.parametrize(
    "parameters",
    [
        {"beta_1": 0.5, "beta_2": 0.9, "epsilon": 1e-3, "activation": "tanh"},
        {"solver": "sgd", "activation": "logistic"},
        {"solver": "sgd", "nesterovs_momentum": False, "momentum": 0.5, "activation": "identity"},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.1},
        {"solver": "sgd", "learning_rate": "adaptive", **QUICK},
        {"hidden_layer_sizes": (), **QUICK},
        {"hidden_layer_sizes": (150, 60), "batch_size": 330, "max_iter": 3},
    ],
)
@pytest.mark.parametrize("form", [np.asfortranarray, scipy.sparse.csc_array])
def test_each_setting_follows_scikit_learn(parameters, form):
    found, expected, y = pair("three targets", **parameters)
    assert_same_run(found.fit(form(X), y), expected.fit(X, y))


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray])
def test_wide_inputs_that_threads_share_out_follow_scikit_learn(form):
    wide = np.random.default_rng(0).normal(size=(330, 299))
    found, expected, y = pair("three classes", hidden_layer_sizes=(40, 5), batch_size=64, max_iter=2)
    assert_same_run(found.fit(form(wide), y, WEIGHTS), expected.fit(wide, y, WEIGHTS))


def test_single_precision_stays_single():
    found, expected, y = pair("three classes", activation="tanh")
    assert_same_run(found.fit(X.astype(np.float32), y), expected.fit(X.astype(np.float32), y), 1e-4)


def test_partial_fit_goes_on_across_a_pickle_and_warm_start_goes_on_too():
    found, expected, y = pair("three classes")
    for rows in np.split(np.arange(330), 3):
        found = pickle.loads(pickle.dumps(found.partial_fit(X[rows], y[rows], classes=["a", "b", "c"])))
        expected.partial_fit(X[rows], y[rows], classes=["a", "b", "c"])
    assert_same_run(found, expected)
    assert_same_run(*(model.set_params(warm_start=True).fit(X, y) for model in (found, expected)))


@pytest.mark.parametrize("task", ["one target", "three classes"])
def test_lbfgs_reaches_the_same_minimum(task):
    found, expected, y = pair(
        task, solver="lbfgs", hidden_layer_sizes=3, activation="identity", max_iter=500, tol=1e-7
    )
    assert found.fit(X, y).loss_ == pytest.approx(expected.fit(X, y).loss_, rel=1e-4)
    assert found.n_iter_ < 500


def test_shuffling_copes_with_sorted_classes_and_follows_the_seed():
    y = TASKS["three classes"][1]
    order = y.argsort()
    first, again, other = (
        ours.MLPClassifier(random_state=seed, batch_size=20, max_iter=40).fit(X[order], y[order])
        for seed in (0, 0, 1)
    )
    assert first.score(X, y) > 0.9
    assert first.loss_curve_ == again.loss_curve_ != other.loss_curve_


def test_running_out_of_epochs_warns(capsys):
    with pytest.warns(ConvergenceWarning, match="raise max_iter. Stopped after 3 epochs"):
        model = ours.MLPRegressor(max_iter=3, verbose=True).fit(X, SCORES)
    assert capsys.readouterr().out.endswith(f"Iteration 3, loss = {model.loss_:.8f}\n")


def test_a_divergence_warns_with_the_rate_limit():
    # With no hidden layer, the top curvature is the largest eigenvalue of the inputs' second moments.
    inputs = 100 * X[:60]
    design = np.column_stack([inputs, np.ones(60)])
    limit = 2 / np.linalg.eigvalsh(design.T @ design / 60)[-1]
    model = ours.MLPRegressor(hidden_layer_sizes=(), solver="sgd", momentum=0, random_state=0)
    with pytest.warns(ConvergenceWarning, match="diverged.*limits the rate to"):
        model.fit(inputs, SCORES[:60, 0])
    assert model.diagnosis_.rate_limit == pytest.approx(limit, rel=1e-3)
    assert np.isfinite(model.predict(inputs)).all()
