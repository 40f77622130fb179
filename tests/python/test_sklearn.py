"""The estimators as members of scikit-learn's family."""

import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import thalweg.sklearn as ours
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn import linear_model, neural_network
from sklearn.datasets import load_iris
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

LINEAR = [ours.LinearRegression, ours.Ridge, ours.Lasso, ours.LogisticRegression, ours.PoissonRegressor]
ALL = [*LINEAR, ours.MLPRegressor, ours.MLPClassifier]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ALL)
def test_passes_the_checks_of_scikit_learn(kind):
    results = check_estimator(kind(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50
    check_dataframe_column_names_consistency(kind.__name__, kind())


@pytest.mark.parametrize("kind", ALL)
def test_has_the_parameters_and_defaults_of_its_namesake(kind):
    theirs = getattr(linear_model if kind in LINEAR else neural_network, kind.__name__)
    assert inspect.signature(kind) == inspect.signature(theirs)
    assert list(inspect.signature(kind.fit).parameters) == list(inspect.signature(theirs.fit).parameters)


def test_the_example_in_the_docstring():
    assert doctest.testmod(ours) == (0, 3)


def test_a_grid_search_over_a_pipeline_in_worker_processes():
    X, y = load_iris(return_X_y=True, as_frame=True)

    def search(model, jobs):
        grid = {"logisticregression__C": [0.01, 1, 100]}
        pipeline = make_pipeline(StandardScaler(), model)
        return GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss", n_jobs=jobs).fit(X, y)

    with parallel_config("multiprocessing"):  # Forked workers need not import scikit-learn again.
        found = search(ours.LogisticRegression(), 2)
    expected = search(linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12), None)
    assert_allclose(found.cv_results_["mean_test_score"], expected.cv_results_["mean_test_score"], rtol=1e-6)


def test_bagging_survives_a_draw_that_misses_a_class():
    X, y = load_iris(return_X_y=True)
    bag = BaggingClassifier(ours.LogisticRegression(), n_estimators=8, random_state=0).fit(X[:101], y[:101])
    assert any(100 not in rows for rows in bag.estimators_samples_)
    assert bag.score(X[:100], y[:100]) == 1


@pytest.mark.parametrize("kind", LINEAR)
def test_every_form_of_input_gives_the_same_fit(kind):
    random = np.random.default_rng(0)
    X = random.integers(-3, 4, (60, 4)).astype(float)
    y = (X[:, 0] + 2 * random.normal(size=60) > 0).astype(float)
    model = kind(alpha=0.01) if kind is ours.Lasso else kind()
    expected = model.fit(X, y).coef_
    frame = pd.DataFrame(X, columns=list("abcd"))
    forms = [
        np.asfortranarray(X),
        X.astype(np.float32),
        X.astype(int),
        X.tolist(),
        np.repeat(X, 2, axis=1)[:, ::2],
    ]
    forms += [scipy.sparse.csr_array(X), scipy.sparse.csc_matrix(X), scipy.sparse.coo_array(X)]
    for form in [*forms, frame, frame.astype({"a": "Int64", "b": "int8"})]:
        assert_allclose(model.fit(form, pd.Series(y)).coef_, expected, rtol=1e-6)
    assert list(model.feature_names_in_) == list("abcd")
    assert not hasattr(model.fit(X, y), "feature_names_in_")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arrays_are_read_in_place(order, dtype):
    X = np.random.default_rng(0).normal(size=(50, 3)).astype(dtype, order=order)
    model = ours.LinearRegression().fit(X, X[:, 0] ** 2)
    assert model._rows[0].inputs is X
    assert model.coef_.dtype == dtype


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (ours.Lasso(precompute=np.eye(4)), "Gram matrix"),
        (ours.LogisticRegression(dual=True), "dual=True needs"),
        (ours.LogisticRegression(intercept_scaling=5), "intercept_scaling needs"),
        (ours.LogisticRegression(solver="liblinear"), "Only binary"),
        (ours.LogisticRegression(C=-1), "'C' parameter"),
        (ours.Ridge(alpha=[1, 2]), "alpha has 2 values"),
        (ours.MLPClassifier(solver="rmsprop"), "'solver' parameter"),
    ],
)
def test_what_is_not_supported_is_refused(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(*load_iris(return_X_y=True))


def test_a_remembered_parameter_does_not_excuse_an_equal_one_of_another_type():
    X, y = load_iris(return_X_y=True)
    ours.Lasso(max_iter=50).fit(X, y)
    with pytest.raises(ValueError, match="'max_iter' parameter"):
        ours.Lasso(max_iter=50.0).fit(X, y)


@pytest.mark.parametrize("model", [*(kind() for kind in LINEAR), ours.Ridge(positive=True)])
@pytest.mark.parametrize("shape", [(30, 3), (6, 9)])
def test_a_missing_value_is_refused_even_in_a_row_with_no_weight(model, shape):
    X, rows = np.random.default_rng(0).normal(size=shape), np.arange(shape[0])
    X[0, 1] = np.nan
    with pytest.raises(ValueError, match="contains NaN"):
        model.fit(X, rows % 2, sample_weight=rows)


def test_the_example_of_the_manual_runs(capsys):
    page = Path(__file__).resolve().parents[2] / "docs/sklearn.md"
    exec(re.search(r"```python\n(.*?)```", page.read_text(), re.DOTALL)[1], {})
    printed = capsys.readouterr().out
    assert printed.startswith("Converged") and "bmi" in printed
