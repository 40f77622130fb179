"""Each route that `lstsq` may take, at a size that leads to it, against NumPy's singular values."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from thalweg import ConvergenceWarning, Error, lstsq

pytestmark = pytest.mark.filterwarnings("error")


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def damped_answer(a, b, damp):
    left, values, right = np.linalg.svd(a, full_matrices=False)
    gains = np.where(values > 1e-10 * values[0], values / (values**2 + damp**2), 0)
    return right.T * gains @ left.T @ b


@pytest.mark.parametrize("damp", [0, 3])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(700, 70, 70), (70, 70, 70), (40, 150, 40), (300, 90, 50), (60, 200, 30)])
def test_many_sides_share_one_factorisation(shape, form, damp):
    rows, columns, rank = shape
    a, b = normal(rows, rank) @ (np.eye(rank, columns) + 0.03 * normal(rank, columns)), normal(rows, 45)
    result = lstsq(form(a), b, damp=damp)
    x = damped_answer(a, b, damp)
    assert result.success
    assert result.rank == (None if damp else rank)
    assert_allclose(result.x, x, atol=1e-9)
    assert len({column.seconds for column in result.columns}) == 1
    squares = np.square(a @ x - b).sum(axis=0)
    assert_allclose(result[1], squares, atol=1e-9)
    assert_allclose([c.fun * rows for c in result.columns], squares + damp**2 * (x**2).sum(axis=0), atol=1e-9)
    assert_allclose([c.start_loss for c in result.columns], np.mean(b**2, axis=0))


def test_each_side_has_its_own_verdict():
    a = np.array([[1, 1], [1, 1 + 2.0**-24], [1, 1]])
    with pytest.warns(ConvergenceWarning, match="Column 1 of b"):
        result = lstsq(a, np.column_stack([a @ [1, 2], [3, 2, 1], np.zeros(3)]))
    columns = pickle.loads(pickle.dumps(result)).columns
    assert [column.outcome for column in columns] == ["converged", "stalled", "converged"]
    assert columns[1].diagnosis.loss == pytest.approx(2 / 3)
    assert_allclose(columns[0].x, [1, 2], rtol=1e-6)


def test_rules_and_starts_hold_for_each_side():
    start = normal(4, 3)
    result = lstsq(normal(9, 4), normal(9, 3), x0=start, steps=0)
    assert result.outcome == "stopped"
    assert_allclose(result.x, start)


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
def test_a_bad_value_in_a_later_side_is_refused(shape):
    b = normal(shape[0], 3)
    b[1, 2] = np.inf
    with pytest.raises(Error, match=r"b\[1, 2\] is inf"):
        lstsq(normal(*shape), b)


@pytest.mark.parametrize("options", [{}, {"damp": 5}, {"x0": np.ones(1501)}, {"method": "lsmr"}])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_wide_matrix_is_iterated_by_columns(kind, options):
    a, b = np.asfortranarray(normal(203, 1501), kind), normal(203)
    result = lstsq(a, b, **{"method": "cg", **options})
    assert result.success
    assert_allclose(result.x, damped_answer(a.astype(float), b, options.get("damp", 0)), atol=1e-13)


def test_a_light_row_keeps_its_digits_though_it_comes_first():
    a = np.array([[1e-11, 2e-11, 0], [1, 1, 1]])
    assert_allclose(lstsq(a, [3e-11, 3]).x, [1, 1, 1], rtol=1e-12)


def test_slight_damping_shares_a_weight_equally_between_copies():
    column = 1e5 * normal(7)
    assert_allclose(lstsq(np.column_stack([column, column]), 2 * column, damp=3e-7).x, [1, 1], rtol=1e-8)


@pytest.mark.parametrize("rows", [160, 800])
def test_corrections_measure_the_error_of_qr(rows):
    left, right = np.linalg.qr(normal(rows, 160))[0], np.linalg.qr(normal(160, 160))[0]
    a, x = left * np.logspace(0, -8, 160) @ right, normal(160)
    result = lstsq(a, a @ x)
    assert (result.outcome, result.method) == ("converged", "qr")
    assert 0.1 < result.error / (np.linalg.norm(result.x - x) / np.linalg.norm(x)) < 10


@pytest.mark.parametrize("decades", [0.3, 3])
def test_a_few_null_directions_are_taken_out_in_any_units(decades):
    units = np.logspace(0, decades, 150)
    a = normal(160, 130) @ normal(130, 150) * units
    x = a.T @ normal(160)
    result = lstsq(a, a @ x)
    assert (result.outcome, result.rank) == ("converged", 130)
    assert np.linalg.norm(result.x - x) < 1e-9 * np.linalg.norm(x)


def test_the_condition_number_of_a_well_conditioned_matrix_is_close():
    a = normal(3000, 100)
    assert 0.85 < lstsq(a, normal(3000)).condition_number / np.linalg.cond(a) < 1.01


def test_functions_are_never_asked_for_the_product_of_zero():
    a, seen = sparse.eye_array(3000) + sparse.eye_array(3000, k=1) / 4, []
    operator = LinearOperator(a.shape, lambda v: seen.append(v.any()) or a @ v, a.T.__matmul__, dtype=float)
    result = lstsq(operator, a @ normal(3000))
    assert (result.outcome, result.rank, all(seen)) == ("converged", 3000, True)
    assert_allclose(result.x, normal(3000), atol=1e-12)


@pytest.mark.parametrize(("unit", "samples"), [(1, 3), (1e-9, 40)])
def test_functions_are_sampled_further_only_if_a_column_is_in_other_units(unit, samples):
    units, calls = np.r_[unit, np.ones(299)], []
    a = normal(3000, 300) * units
    operator = LinearOperator(a.shape, a.dot, lambda u: calls.append(1) or a.T @ u, dtype=float)
    result = lstsq(operator, a @ (1 / units))
    assert result.success
    assert_allclose(result.x * units, 1, rtol=1e-9)
    assert len(calls) == result.nfev + samples


def test_functions_with_a_faint_direction_under_a_residual_do_not_converge():
    left, right = np.linalg.qr(normal(60, 60))[0], np.linalg.qr(normal(400, 59))[0]
    a = left[:, :59] * np.r_[np.linspace(1, 0.5, 58), 1e-9] @ right.T
    b = a @ right.sum(axis=1) + 0.01 * left[:, 59]
    with pytest.warns(ConvergenceWarning):
        assert lstsq(LinearOperator(a.shape, a.dot, a.T.dot), b).outcome == "stalled"


def test_a_subclass_of_a_wrapped_matrix_keeps_its_own_products():
    class Doubled(type(aslinearoperator(np.eye(1)))):
        def _matvec(self, v):
            return 2 * self.A @ v

        def _rmatvec(self, u):
            return 2 * self.A.T @ u

    a = normal(30, 4)
    assert_allclose(lstsq(Doubled(a), a @ np.ones(4)).x, 0.5)


def test_a_pass_close_to_the_limit_is_borne_out_by_many_trials():
    left, right = np.linalg.qr(normal(60, 20))[0], np.linalg.qr(normal(20, 20))[0]
    systems = [left * np.logspace(0, -decades, 20) @ right for decades in np.linspace(9, 11, 30)]
    with pytest.warns(ConvergenceWarning):
        results = [lstsq(a, a @ normal(20)) for a in systems]
    passes = [result.nfev for result in results if result.success and result.error > 4e-7]
    assert min(passes) > 16
