"""The linear models' answers, against scikit-learn's at its tightest and against closed forms."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats
import thalweg.sklearn as ours
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

pytestmark = pytest.mark.filterwarnings("error")

random = np.random.default_rng(1)
X = random.normal(size=(120, 5)) * [1, 2, 0.5, 1, 1] + 0.3
SCORES = X @ random.normal(size=(5, 3)) / 2
WEIGHTS = random.uniform(0, 3, 120)
TARGETS = {
    "one": SCORES[:, 0] + random.normal(size=120),
    "column": SCORES[:, :1] + random.normal(size=(120, 1)),
    "several": SCORES + random.normal(size=(120, 3)),
    "counts": random.poisson(np.exp(SCORES[:, 0] / 2)),
    "two": np.where(SCORES[:, 0] + random.logistic(size=120) > 0, "yes", "no"),
    "three": (SCORES + random.gumbel(size=(120, 3))).argmax(axis=1),
}
NEWTON = {"solver": "newton-cholesky", "tol": 1e-12}
TIGHT = {"tol": 1e-12, "max_iter": 100_000}
SAGA = {"solver": "saga", "random_state": 0, **TIGHT}
CASES = [
    *(("LinearRegression", target, {}, {}) for target in ("one", "column", "several")),
    *(("Ridge", target, {"alpha": 30}, {}) for target in ("one", "column", "several")),
    *(("Lasso", target, {"alpha": 0.2}, TIGHT) for target in ("one", "column", "several")),
    ("LinearRegression", "several", {"positive": True}, {}),
    ("Ridge", "several", {"alpha": [1, 10, 100]}, {}),
    ("Ridge", "one", {"alpha": 30, "positive": True}, TIGHT),
    ("Lasso", "several", {"alpha": 0.1, "positive": True}, TIGHT),
    ("PoissonRegressor", "counts", {}, NEWTON),
    ("PoissonRegressor", "counts", {"alpha": 0}, NEWTON),
    *(("LogisticRegression", target, {"C": C}, NEWTON) for target in ("two", "three") for C in (0.1, np.inf)),
    ("LogisticRegression", "three", {"class_weight": "balanced"}, NEWTON),
    ("LogisticRegression", "two", {"class_weight": {"yes": 3}}, NEWTON),
    ("LogisticRegression", "two", {"C": 0.1, "l1_ratio": 1}, SAGA),
    ("LogisticRegression", "three", {"C": 0.1, "l1_ratio": 0.5}, SAGA),
    ("LogisticRegression", "two", {"C": 0.1, "solver": "liblinear"}, TIGHT),
]


def assert_same_fit(found, expected, tolerance=2e-6):
    for name in ("coef_", "intercept_"):
        assert np.shape(getattr(found, name)) == np.shape(getattr(expected, name))
        assert_allclose(getattr(found, name), getattr(expected, name), atol=tolerance)


@pytest.mark.parametrize(
    ("intercept", "weights"), [(True, None), (True, WEIGHTS), (False, WEIGHTS)], ids="abc"
)
@pytest.mark.parametrize(("name", "target", "parameters", "tight"), CASES)
def test_minimises_the_objective_of_scikit_learn(name, target, parameters, tight, intercept, weights):
    y, parameters = TARGETS[target], {"fit_intercept": intercept, **parameters}
    found = getattr(ours, name)(**parameters).fit(X, y, weights)
    expected = getattr(linear_model, name)(**parameters, **tight).fit(X, y, weights)
    assert found.outcome_ == "converged"
    assert_same_fit(found, expected)
    assert found.score(X, y) == pytest.approx(expected.score(X, y), abs=1e-6)


def test_liblinear_scales_the_intercept_that_it_penalises():
    parameters = {"C": 0.01, "solver": "liblinear", "intercept_scaling": 4, **TIGHT}
    found = ours.LogisticRegression(**parameters).fit(scipy.sparse.csr_array(X), TARGETS["two"])
    assert_same_fit(found, linear_model.LogisticRegression(**parameters).fit(X, TARGETS["two"]))
    assert found.summary().coefficients[-1] == pytest.approx(found.intercept_[0])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("rows", [120, 8])
def test_collinear_columns_get_the_shortest_coefficients(rows, form, intercept):
    design = np.column_stack([X, np.eye(3)[TARGETS["three"]], 10 * X[:, 0] + 1, np.full(120, 7)])[:rows]
    data = (TARGETS["one"][:rows], WEIGHTS[:rows])
    found = ours.LinearRegression(fit_intercept=intercept).fit(form(design), *data)
    assert_same_fit(found, linear_model.LinearRegression(fit_intercept=intercept).fit(design, *data), 1e-9)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("name", ["LinearRegression", "Ridge"])
@pytest.mark.parametrize("columns", [10, 400])
def test_many_targets_share_one_factorisation(name, columns, intercept):
    random = np.random.default_rng(0)
    data = (random.normal(size=(120, columns)).cumsum(axis=1) + 5, random.normal(size=(120, 6)) + 3, WEIGHTS)
    found = getattr(ours, name)(fit_intercept=intercept).fit(*data)
    assert "one factorisation" in found.message_
    assert_same_fit(found, getattr(linear_model, name)(fit_intercept=intercept).fit(*data), 1e-8)
    assert len(found.summary().names) == 6 * (columns + intercept)


def test_many_targets_with_collinear_columns_are_fitted_one_by_one():
    design, y = np.column_stack([X, X[:, 0] - X[:, 1]]), np.tile(TARGETS["several"], 2)
    assert_same_fit(
        ours.LinearRegression().fit(design, y), linear_model.LinearRegression().fit(design, y), 1e-9
    )


def test_the_default_max_iter_does_not_cut_a_fit_short():
    random = np.random.default_rng(0)
    spectra = random.normal(size=(100, 2500)).cumsum(axis=1)
    assert ours.LogisticRegression().fit(spectra, random.random(100) < 0.5).outcome_ == "converged"


def test_a_large_sparse_wide_fit_is_the_shortest():
    design = scipy.sparse.random_array((200, 6000), density=0.01, format="csr", rng=0)
    y = np.sin(np.arange(200))
    expected = linear_model.LinearRegression(tol=1e-14).fit(design, y)
    assert_same_fit(ours.LinearRegression().fit(design, y), expected)


def test_separable_classes_warn_with_the_column_and_still_predict():
    frame = pd.DataFrame({"noise": X[:, 1], "leak": (TARGETS["three"] == 0) & (X[:, 0] > 0)}).astype(float)
    with pytest.warns(ConvergenceWarning, match="separable.*leak") as caught:
        model = ours.LogisticRegression(C=np.inf).fit(frame, TARGETS["three"] == 0)
    assert caught[0].filename == __file__
    assert np.isfinite(model.coef_).all()
    assert model.predict_proba(frame[frame.leak == 1])[:, 1].min() > 0.999
    assert "separable" in model.summary().note


def test_max_iter_ends_the_fit_with_a_warning_and_warm_start_goes_on(capsys):
    model = ours.PoissonRegressor(max_iter=2, warm_start=True, verbose=1)
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        model.fit(X, TARGETS["counts"])
    assert (model.n_iter_, model.outcome_) == (2, "stopped")
    last = capsys.readouterr().out.split()[-1]
    model.set_params(max_iter=100).fit(X, TARGETS["counts"])
    assert capsys.readouterr().out.startswith(f"Iteration 0, loss = {last}")
    assert model.outcome_ == "converged"


def test_the_summary_of_least_squares_is_the_closed_form():
    frame, y = pd.DataFrame(X, columns=["a", "b", "c", "d", "<e>"]), TARGETS["several"]
    summary = ours.LinearRegression().fit(frame, y, WEIGHTS).summary(confidence=0.9)
    design = np.column_stack([X, np.ones(120)])
    inverse = np.linalg.inv(design.T * WEIGHTS @ design)
    coefficients = inverse @ (design.T * WEIGHTS @ y)
    errors = np.sqrt(np.outer(WEIGHTS @ (y - design @ coefficients) ** 2 / 114, np.diag(inverse))).ravel()
    assert_allclose(summary.standard_errors, errors)
    assert_allclose(summary.upper, coefficients.T.ravel() + scipy.stats.t.ppf(0.95, 114) * errors)
    assert_allclose(summary.p_values, 2 * scipy.stats.t.sf(abs(coefficients.T.ravel() / errors), 114))
    assert summary.to_frame().loc["y[2]: intercept", "standard error"] == pytest.approx(errors[-1])
    assert "y[0]: <e>" in str(summary)
    assert "&lt;e&gt;" in summary._repr_html_()


def test_the_summary_of_a_two_by_two_table_has_woolfs_error():
    model = ours.LogisticRegression(C=np.inf).fit([[0], [0], [1], [1]], [0, 1, 0, 1], [10, 20, 30, 15])
    summary = model.summary()
    assert summary.names == ["x[0]", "intercept"]
    assert summary.coefficients[0] == pytest.approx(np.log(1 / 4))
    assert summary.standard_errors[0] == pytest.approx(np.sqrt(1 / 10 + 1 / 20 + 1 / 30 + 1 / 15))


def test_the_summary_of_three_classes_compares_each_with_the_first():
    model = ours.LogisticRegression(C=np.inf).fit(X, TARGETS["three"])
    table = model.summary().to_frame()
    assert table.loc["2: x[1]", "coefficient"] == pytest.approx(model.coef_[2, 1] - model.coef_[0, 1])
    assert table["standard error"].isna().tolist() == [True] * 6 + [False] * 12


def test_a_penalised_fit_keeps_no_rows_and_says_why_it_has_no_errors():
    model = ours.LogisticRegression().fit(X, TARGETS["two"])
    assert model._rows is None
    assert np.isnan(model.summary().standard_errors).all()
    assert "C=numpy.inf" in str(model.summary())


def test_a_pickle_holds_the_summary_and_not_the_rows(monkeypatch):
    model = ours.LinearRegression().fit(X, TARGETS["one"])
    small = pickle.dumps(model)
    monkeypatch.setattr(ours._glm, "_CHEAP_SUMMARY", 0)
    large = pickle.loads(pickle.dumps(model))
    assert X[7].tobytes() not in small
    assert str(pickle.loads(small).summary()) == str(model.summary())
    with pytest.raises(ValueError, match=r"Call summary\(X, y\)"):
        large.summary()
    assert str(large.summary(X, TARGETS["one"])) == str(model.summary())


def test_a_summary_is_refused_once_the_rows_have_changed_in_place():
    design = X.copy()
    model = ours.LinearRegression().fit(design, TARGETS["one"])
    design *= 2
    with pytest.raises(ValueError, match="not the rows"):
        model.summary()


def test_a_summary_is_refused_without_the_weights_of_the_fit():
    model = ours.LogisticRegression(C=np.inf).fit(X, TARGETS["two"], np.full(120, 9))
    with pytest.raises(ValueError, match="sample_weight"):
        model.summary(X, TARGETS["two"])


def test_without_a_penalty_the_scaling_of_the_intercept_changes_nothing():
    plain = ours.LogisticRegression(C=np.inf).fit(X, TARGETS["two"])
    scaled = ours.LogisticRegression(C=np.inf, solver="liblinear", intercept_scaling=5).fit(X, TARGETS["two"])
    assert_same_fit(scaled, plain)
    assert_allclose(scaled.summary().standard_errors, plain.summary().standard_errors)
