"""The linear models' routes for wide, sparse and bounded problems, and their predictions."""

import warnings

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
import thalweg.sklearn as ours
from numpy.testing import assert_allclose
from sklearn import linear_model
from test_sklearn_linear import NEWTON, TARGETS, TIGHT, WEIGHTS, X, assert_same_fit

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float32, scipy.sparse.csr_array])
@pytest.mark.parametrize(("rows", "columns", "targets"), [(600, 30, 3), (250, 700, 1), (250, 700, 20)])
def test_normal_equations_read_every_layout_and_keep_a_large_mean_apart(rows, columns, targets, form):
    random = np.random.default_rng(0)
    design = (random.normal(size=(rows, columns)) + 1000).astype(np.float32).astype(float)
    y, weights = random.normal(size=(rows, targets)), random.integers(0, 3, rows)
    found = ours.Ridge(3).fit(form(design), y + 1e6, weights)
    expected = linear_model.Ridge(3, solver="svd").fit(design, y, weights)
    assert "one factorisation" in found.message_
    assert_allclose(found.coef_, expected.coef_, atol=1e-8)
    assert_allclose(found.intercept_, expected.intercept_ + 1e6, rtol=1e-7)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("columns", [40, 300])
def test_a_total_of_parts_of_many_sizes_is_seen_to_depend_on_them(columns, seed):
    """No pivot of the Hessian is small here, though it is singular."""
    random = np.random.default_rng(seed)
    design = random.normal(size=(700, columns))
    design[:, 0] = design[:, 1:8] @ 0.1 ** np.arange(7)
    exact = design @ random.normal(size=columns)
    for y in (exact, np.column_stack([exact, exact + random.normal(size=700)])):
        shortest = np.linalg.lstsq(design - design.mean(axis=0), y - y.mean(axis=0), rcond=1e-12)[0]
        assert_allclose(ours.LinearRegression().fit(design, y).coef_, shortest.T, atol=1e-7)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_large_sparse_wide_ridge_is_solved_by_conjugate_gradients(intercept):
    design = scipy.sparse.random_array((120, 9000), density=0.01, format="csr", rng=0)
    data = (TARGETS["several"], np.floor(WEIGHTS))
    found = ours.Ridge(fit_intercept=intercept).fit(design, *data)
    assert found.solver_ == "cg"
    assert_same_fit(found, linear_model.Ridge(fit_intercept=intercept).fit(design.toarray(), *data), 1e-7)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("name", "target"),
    [("LogisticRegression", "two"), ("LogisticRegression", "three"), ("PoissonRegressor", "counts")],
)
def test_a_wide_fit_starts_from_the_best_sum_of_its_rows(name, target, intercept):
    design = np.random.default_rng(0).normal(size=(30, 180)) + 2
    design[1] = design[0]
    data = (design, TARGETS[target][:30], WEIGHTS[:30])
    found = getattr(ours, name)(fit_intercept=intercept).fit(*data)
    assert np.max(found.n_iter_) <= 3
    assert_same_fit(found, getattr(linear_model, name)(fit_intercept=intercept, **NEWTON).fit(*data), 1e-8)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize(("rows", "columns"), [(3000, 400), (500, 1900), (900, 6000)])
def test_a_sparse_lasso_with_hundreds_in_use_reaches_the_minimum(rows, columns, positive):
    design = scipy.sparse.random_array((rows, columns), density=20 / columns, format="csc", rng=0)
    y = design @ np.sin(np.arange(columns))
    found = ours.Lasso(0.2 / rows, positive=positive).fit(design, y)
    assert np.count_nonzero(found.coef_) > 200
    pulls, used = design.T @ (y - found.predict(design)), found.coef_ != 0
    assert_allclose(pulls[used], 0.2 * (1 if positive else np.sign(found.coef_[used])), atol=1e-5)
    assert (pulls if positive else abs(pulls)).max() < 0.2 + 1e-5


def test_a_wide_design_can_fit_exactly_with_no_negative_coefficient():
    design = np.random.default_rng(0).normal(size=(20, 500))
    found = ours.LinearRegression(positive=True).fit(design, TARGETS["one"][:20])
    assert found.coef_.min() == 0
    assert_allclose(found.predict(design), TARGETS["one"][:20], atol=1e-9)


def test_a_warm_start_is_brought_within_the_bounds():
    model = ours.Lasso(0.01, warm_start=True).fit(X, TARGETS["one"])
    assert model.coef_.min() < 0
    model.set_params(positive=True).fit(X, TARGETS["one"])
    assert_same_fit(model, linear_model.Lasso(0.01, positive=True, **TIGHT).fit(X, TARGETS["one"]))


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, np.float32, np.int64, scipy.sparse.csr_array]
)
@pytest.mark.parametrize(
    ("name", "target"),
    [
        *(("LinearRegression", target) for target in ("one", "column", "several")),
        *(("LogisticRegression", target) for target in ("two", "three")),
        ("PoissonRegressor", "counts"),
    ],
)
def test_predictions_are_those_of_scikit_learn_for_the_same_coefficients(name, target, form):
    found, expected = (getattr(home, name)().fit(form(X), TARGETS[target]) for home in (ours, linear_model))
    found.coef_, found.intercept_ = expected.coef_, expected.intercept_
    rows = form(np.tile(3 * X, (5, 1)))
    for method in ("predict_proba", "decision_function") if name == "LogisticRegression" else ("predict",):
        values = getattr(expected, method)(rows)
        assert_allclose(getattr(found, method)(rows), values, rtol=1e-5, atol=1e-5, strict=True)


@pytest.mark.parametrize(("value", "words"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_prediction_refuses_a_value_that_is_not_finite_even_in_an_idle_column(value, words):
    model = ours.LogisticRegression(C=1e-3, l1_ratio=1).fit(X, TARGETS["two"])
    assert not model.coef_.any()
    with pytest.raises(ValueError, match=words):
        model.predict_proba(np.vstack([X, [0, 0, 0, value, 0]]))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("apart", "order"), [(1, "C"), (1, "F"), (1e-3, "C"), (0, "C")])
def test_hundreds_of_columns_get_the_shortest_fit_however_alike_two_are(apart, order, intercept):
    random = np.random.default_rng(0)
    design, y = random.normal(size=(400, 260)), random.normal(size=400)
    design[:, 9] = design[:, 5] + apart * design[:, 9]
    data = (np.asarray(design, order=order), y, random.uniform(0, 3, 400))
    found = ours.LinearRegression(fit_intercept=intercept).fit(*data)
    assert apart == 0 or "one factorisation" in found.message_
    assert_same_fit(found, linear_model.LinearRegression(fit_intercept=intercept).fit(*data), 1e-8)
    assert len(found.summary().names) == 260 + intercept


def test_a_wide_logistic_fit_makes_good_a_start_in_single_precision():
    random = np.random.default_rng(0)
    design, y = random.normal(size=(600, 1400)), random.integers(0, 2, 600)
    found = ours.LogisticRegression().fit(design, y)
    misses = y - found.predict_proba(design)[:, 1]
    assert_allclose(found.coef_[0], design.T @ misses, atol=1e-8)
    assert misses.sum() == pytest.approx(0, abs=1e-8)


def test_a_single_precision_column_far_from_zero_is_not_taken_for_collinear():
    design = (X[:, :4] + np.array([0, 1e6, 0, 0])).astype(np.float32)
    found = ours.LinearRegression().fit(design, X[:, 1])
    assert_allclose(found.coef_, ours.LinearRegression().fit(design.astype(float), X[:, 1]).coef_, atol=1e-6)


def test_positive_coefficients_of_columns_with_a_large_common_mean_do_not_crawl():
    random = np.random.default_rng(15)
    design, y = random.normal(size=(8, 270)) + 40_000, random.normal(size=8) + 100
    found = ours.Ridge(1e-3, positive=True, fit_intercept=False).fit(design, y)
    expected = scipy.optimize.nnls(np.vstack([design, 1e-3**0.5 * np.eye(270)]), np.r_[y, np.zeros(270)])[0]
    assert_allclose(found.coef_, expected, atol=1e-9)
    assert found.n_iter_ < 470


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float32, scipy.sparse.csr_array])
@pytest.mark.parametrize(("columns", "alpha"), [(190, 1e-2), (400, 1)])
def test_a_wide_positive_ridge_starts_at_its_minimum(columns, alpha, form, intercept):
    random = np.random.default_rng(0)
    design = random.normal(size=(40, columns)).astype(np.float32).astype(float)
    y, weights = random.normal(size=40), random.integers(0, 3, 40)
    found = ours.Ridge(alpha, positive=True, fit_intercept=intercept).fit(form(design), y, weights)
    table = np.column_stack([design, y])
    table = (table - intercept * np.average(table, 0, weights)) * np.sqrt(weights)[:, None]
    table = np.vstack([table, alpha**0.5 * np.eye(columns, columns + 1)])
    assert_allclose(found.coef_, scipy.optimize.nnls(table[:, :-1], table[:, -1])[0], atol=1e-7)
    assert found.n_iter_ <= 3


@pytest.mark.parametrize(("mean", "alpha"), [(1e4, 1e-3), (1e6, 1e-4)])
def test_a_large_common_mean_does_not_hide_the_minimum_of_a_wide_positive_ridge(mean, alpha):
    random = np.random.default_rng(0)
    design = random.normal(size=(60, 2500)) + mean
    y = 3 * random.normal(size=60) + 4.6 * mean
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Ridge has not converged")
        found = ours.Ridge(alpha, positive=True, fit_intercept=False, max_iter=1000).fit(design, y)
    least = scipy.optimize.nnls(design, y)[1]
    arrived = np.linalg.norm(found.predict(design) - y) < 1.001 * least
    assert arrived or found.outcome_ != "converged"
    assert alpha < 1e-3 or (arrived and found.n_iter_ <= 3)


def test_a_large_sparse_positive_ridge_starts_at_its_minimum():
    design = scipy.sparse.random_array((120, 9000), density=0.01, format="csr", rng=0)
    found = ours.Ridge(positive=True).fit(design, TARGETS["one"])
    assert_allclose(
        found.coef_, np.maximum(design.T @ (TARGETS["one"] - found.predict(design)), 0), atol=1e-9
    )
    assert found.n_iter_ <= 3


def factors(random, rows, *levels):
    return [np.eye(count)[random.integers(0, count, rows)] for count in levels]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("extra", "route"),
    [
        ("numbers", "conjugate gradients"),
        ("empty", "conjugate gradients"),
        ("no first level", "conjugate gradients"),
        ("nested", "conjugate gradients"),
        ("nested twice", "conjugate gradients"),
        ("copy", "one factorisation"),
    ],
)
def test_one_hot_factors_get_the_shortest_fit_whatever_else_they_depend_on(extra, route, intercept):
    random = np.random.default_rng(0)
    first, second, third, other = factors(random, 2000, 150, 120, 5, 9)
    middle = {
        "numbers": random.normal(size=(2000, 2)) * [1, 100] + [1, 0],
        "empty": np.zeros((2000, 2)),
        "no first level": other[:, 1:],
        "nested": first.reshape(2000, 3, 50).sum(axis=2),
        "nested twice": np.hstack([first.reshape(2000, count, -1).sum(axis=2) for count in (1, 30, 75)]),
        "copy": first[:, :1],
    }[extra]
    design, weights = np.hstack([first, middle, second, third]), random.integers(0, 4, 2000)
    y = design @ random.normal(size=design.shape[1]) / 50 + random.normal(size=2000)
    found = ours.LinearRegression(fit_intercept=intercept).fit(scipy.sparse.csr_array(design), y, weights)
    assert route in found.message_
    assert_same_fit(
        found, linear_model.LinearRegression(fit_intercept=intercept).fit(design, y, weights), 1e-6
    )


@pytest.mark.parametrize("apart", [1, 1e-2, 1e-4])
def test_a_weak_direction_that_the_gradient_hides_is_found_by_the_probe(apart):
    """A fit that treats the two columns alike leaves a gradient of only apart²."""
    design = scipy.sparse.random_array((3000, 700), density=0.01, rng=0).toarray()
    design[:, 1] = design[:, 0] + apart * design[:, 1] * (design[:, 1] > 0.5)
    truth = np.r_[2, 0, np.sin(np.arange(698))]
    found = ours.LinearRegression().fit(scipy.sparse.csr_array(design), design @ truth)
    assert_allclose(found.coef_, truth, atol=1e-6)
    assert apart < 1 or "conjugate gradients" in found.message_


def test_a_large_sparse_lasso_still_names_a_column_that_another_can_stand_in_for():
    design = scipy.sparse.random_array((3000, 700), density=0.01, format="csc", rng=0)
    y = design @ np.cos(np.arange(700))
    assert "stand in" not in ours.Lasso(1e-5).fit(design, y).message_
    assert "stand in" in ours.Lasso(1e-5).fit(design[:, [*range(700), 0]], y).message_


@pytest.mark.parametrize("family", ["linear", "logistic"])
@pytest.mark.parametrize("seed", range(3))
def test_a_zero_takes_over_from_its_near_twin_after_a_warm_start(seed, family):
    """The twin is a little longer, so it gives the same scores for less penalty."""
    random = np.random.default_rng(seed)
    design = scipy.sparse.random_array((6000, 900), density=0.012, format="csc", rng=random)
    y = design @ np.r_[4, random.normal(size=899)] + random.normal(size=6000)
    model = ours.Lasso(3e-4, warm_start=True)
    if family == "logistic":
        model, y = ours.LogisticRegression(l1_ratio=1, warm_start=True), y + 3 * random.normal(size=6000) > 0
    for factor in (0, 1 + 1e-8):
        model.fit(scipy.sparse.hstack([design, factor * design[:, [0]]], "csr"), y)
    assert model.outcome_ == "converged"
    assert model.coef_.ravel()[0] == 0 < model.coef_.ravel()[-1]


@pytest.mark.parametrize("apart", [1e-3, 1e-7])
def test_nearly_collinear_columns_among_thousands_get_their_coefficients(apart):
    random = np.random.default_rng(7)
    design = scipy.sparse.random_array((30_000, 2500), density=0.002, format="csc", rng=random)
    y = design @ random.normal(size=2500) + random.normal(size=30_000)
    extra = design[:, [0]]
    extra.data *= random.normal(size=extra.nnz)
    plain, near = (
        ours.LinearRegression().fit(scipy.sparse.hstack([design, last], "csr"), y)
        for last in (extra, design[:, [0]] + apart * extra)
    )
    assert "random probe" in plain.message_
    assert near.outcome_ == "converged"
    assert_allclose(near.coef_[-1] * apart, plain.coef_[-1], atol=1e-6)


def test_thousands_of_empty_levels_get_zero_and_cost_no_factor_of_their_own():
    random = np.random.default_rng(0)
    level, y = np.arange(40_000) % 10_000, random.normal(size=40_000)
    found = ours.LinearRegression().fit(scipy.sparse.eye_array(20_000, format="csr")[2 * level], y)
    means = np.bincount(level, y) / 4
    assert_allclose(found.coef_[::2], means - means.mean(), atol=1e-9)
    assert not found.coef_[1::2].any()


def test_a_warm_start_drops_the_coefficient_of_a_column_that_has_become_empty():
    design = scipy.sparse.random_array((900, 6000), density=20 / 6000, format="csr", rng=0)
    y = design @ np.sin(np.arange(6000))
    model = ours.Lasso(0.2 / 900, warm_start=True).fit(design, y)
    largest = abs(model.coef_).argmax()
    design.data[design.indices == largest] = 0
    assert model.fit(design, y).coef_[largest] == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_positive_ridge_whose_penalty_is_lost_in_the_hessian_finds_its_one_minimum(seed):
    design, y = np.random.default_rng(seed).normal(size=(7, 120)) + 40_000, np.full(7, 5.0)
    found = ours.Ridge(1e-3, positive=True, fit_intercept=False).fit(design, y)
    expected = scipy.optimize.nnls(np.vstack([design, 1e-3**0.5 * np.eye(120)]), np.r_[y, np.zeros(120)])[0]
    assert_allclose(found.coef_, expected, atol=1e-10)
    assert "stand in" not in found.message_


@pytest.mark.parametrize("alpha", [1e-8, 1e-13])
def test_a_faint_positive_ridge_shares_a_coefficient_between_equal_columns(alpha):
    found = ours.Ridge(alpha, positive=True).fit(X[:, [0, 1, 0]], 2 * X[:, 0] + X[:, 1] + X[:, 2] / 100)
    assert found.coef_[0] == pytest.approx(found.coef_[2], rel=1e-5)
