import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from thalweg import ConvergenceWarning, Error, curve_fit, lstsq

pytestmark = pytest.mark.filterwarnings("error")
RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(60, 5)), RANDOM.normal(size=60)
T = np.linspace(0, 4, 30)
Y = 3 * np.exp(-0.7 * T) + RANDOM.normal(0, 0.02, 30)


def decay(t, a, b):
    return a * np.exp(-b * t)


def decay_slopes(t, a, b):
    return np.column_stack([np.exp(-b * t), -a * t * np.exp(-b * t)])


def with_repeats(a):
    rows, columns = a.shape
    starts, indices = np.arange(rows + 1) * 2 * columns, np.tile(np.arange(columns), 2 * rows)
    return sparse.csr_array((np.hstack([a, a]).ravel() / 2, indices, starts), a.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        sparse.csr_array,
        sparse.coo_matrix,
        with_repeats,
        aslinearoperator,
        lambda a: aslinearoperator(sparse.csc_array(a)),
        lambda a: aslinearoperator(a.T).T,
        lambda a: LinearOperator(a.shape, a.__matmul__, a.T.__matmul__),
        lambda a: a.astype(">f8"),
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: np.repeat(a, 2, axis=0)[::2],
    ],
)
def test_lstsq_takes_any_form_of_matrix(form):
    result = lstsq(form(A), B)
    assert result.success
    assert_allclose(result.x, np.linalg.lstsq(A, B)[0], rtol=1e-6)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_arrays_are_read_in_place(order, kind):
    a = np.array(RANDOM.normal(size=(4000, 40)), dtype=kind, order=order)
    a.flags.writeable = False
    b = a @ np.arange(40.0)
    tracemalloc.start()
    x = lstsq(a, b).x
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 10
    assert_allclose(x, np.arange(40), atol=1e-6)


def test_lstsq_unpacks_as_scipy_does_and_takes_several_columns():
    b = np.column_stack([B, A[:, 0] + B**2])
    x, residues, _, _ = lstsq(A, b)
    expected = np.linalg.lstsq(A, b)
    assert_allclose(x, expected[0])
    assert_allclose(residues, expected[1])
    assert_allclose(lstsq(A, B)[0], x[:, 0])
    assert "column 1" in repr(lstsq(A, b))


def test_lstsq_gives_the_shortest_solution():
    assert_allclose(lstsq(A.T, B[:5]).x, np.linalg.pinv(A.T) @ B[:5], atol=1e-9)


def test_both_ways_to_write_the_penalty():
    expected = np.linalg.solve(A.T @ A + 9 * np.eye(5), A.T @ B)
    assert_allclose(lstsq(A, B, damp=3).x, expected)
    assert_allclose(lstsq(A, B, l2=9 / 60).x, expected)


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (A, B[1:], "59"),
        (B, B, "two dimensions"),
        (A * 1j, B, "real numbers"),
        (np.where(A > 2, np.nan, A), B, "finite|nan|NaN"),
        (np.ma.masked_greater(A, 2), B, "masked"),
    ],
)
def test_lstsq_names_bad_input(a, b, words):
    with pytest.raises(Error, match=words):
        lstsq(a, b)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"p0": [2, 1], "jac": decay_slopes},
        {"sigma": 0.01 + T / 100},
        {"sigma": 0.01 + T / 100, "absolute_sigma": True, "maxfev": 10000},
        {"bounds": (0, [10, np.inf]), "method": "trf"},
    ],
)
def test_curve_fit_agrees_with_scipy(arguments):
    popt, pcov = curve_fit(decay, T, Y, **arguments)
    expected = optimize.curve_fit(decay, T, Y, **arguments)
    assert_allclose(popt, expected[0], rtol=1e-6)
    assert_allclose(pcov, expected[1], rtol=1e-4)


@pytest.mark.parametrize(
    "arguments",
    [
        ("a*exp(-b*x)", T, Y),
        ("a*exp(-b*t)", list(T), Y, {"a": 1, "b": 1}),
        ("level = a*exp(-b*t)", pd.DataFrame({"t": T, "level": Y, "note": "text"})),
        ("y = a*exp(-b*t)", np.rec.fromarrays([T, Y], names="t,y")),
        ("a*exp(-b*y)", {"y": T}, Y, [1, 1]),
        (decay, pd.Series(T), pd.Series(Y), {"b": 1, "a": 2}),
        (lambda t, *p: decay(t, *p), T, Y, [1, 1]),
        (lambda t, a, b: decay(t[0] - t[1], a, b), (2 * T, T), Y),
        (lambda t, a, b: decay(T, a, b), T, Y),
    ],
)
def test_each_way_to_give_a_curve(arguments):
    fit = curve_fit(*arguments)
    assert_allclose(fit.x, optimize.curve_fit(decay, T, Y)[0], rtol=1e-6)
    assert_allclose(fit.standard_errors, np.sqrt(np.diag(fit[1])))
    assert "Residuals" in fit.svg()
    assert "std. error" in repr(pickle.loads(pickle.dumps(fit)))


@pytest.mark.parametrize("model", [decay, "a*exp(-b*x)"])
def test_gaps_are_refused_unless_they_are_to_be_omitted(model):
    t, y = np.r_[T, np.nan, 1], np.r_[Y, 1, np.nan]
    with pytest.raises(Error, match=r"3[01]"):
        curve_fit(model, t, y)
    assert_allclose(curve_fit(model, t, y, sigma=2, nan_policy="omit").x, curve_fit(model, T, Y).x)


def test_a_constant_model_and_the_full_output():
    popt, _, info, _, flag = curve_fit(lambda t, level: level, T, Y, full_output=True)
    assert_allclose(popt, [Y.mean()])
    assert_allclose(info["fvec"], Y.mean() - Y, atol=1e-9)
    assert flag == 1


def test_parameters_that_the_data_cannot_tell_apart_warn():
    with pytest.warns(ConvergenceWarning, match="a and c"):
        _, pcov = curve_fit(lambda t, a, b, c: decay(t, a * c, b), T, Y)
    assert np.isinf(np.diag(pcov)).tolist() == [True, False, True]


def test_a_fit_that_was_cut_short_warns():
    with pytest.warns(ConvergenceWarning, match="1 step"):
        _, pcov = curve_fit(decay, T, Y, maxfev=1)
    assert np.isinf(pcov).all()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"f": lambda t, *p: t}, "give p0"),
        ({"f": "a*exp(-b*t)"}, "Name the parameters"),
        ({"f": "a*exp(-b*t)", "p0": {"a": 1}}, "needs b, t"),
        ({"p0": {"a": 1, "c": 1}}, "parameters of f are a, b"),
        ({"ydata": Y[1:]}, "29 numbers"),
        ({"ydata": None}, "ydata"),
        ({"sigma": np.eye(30)}, "Correlated"),
        ({"sigma": T}, r"sigma\[0\] is 0"),
        ({"jac": lambda *given: decay_slopes(*given).T}, r"\(30, 2\)"),
    ],
)
def test_curve_fit_names_bad_input(arguments, words):
    with pytest.raises(Error, match=words):
        curve_fit(**{"f": decay, "xdata": T, "ydata": Y, **arguments})


def test_a_transposed_curve_is_refused_but_a_flat_one_is_not():
    t, y = T.reshape(5, 6), Y.reshape(5, 6)
    with pytest.raises(Error, match=r"shape \(5, 6\), but it returned \(6, 5\)"):
        curve_fit(lambda t, a, b: decay(t, a, b).T, t, y)
    assert_allclose(curve_fit(lambda t, a, b: decay(t, a, b).ravel(), t, y).x, curve_fit(decay, T, Y).x)


def test_the_columns_of_a_frame_serve_as_names():
    names = pd.Index(list("vwxyz"))
    assert list(lstsq(A, B, names=names).parameters) == list("vwxyz")
    assert list(curve_fit(decay, T, Y, names=names[:2]).parameters) == ["v", "w"]


def test_a_start_never_changes_the_answer_of_lstsq():
    assert_allclose(lstsq(A.T, B[:5], x0=np.ones(60), rcond=None).x, np.linalg.pinv(A.T) @ B[:5], atol=1e-9)
    with pytest.raises(Error, match="towards x0"):
        lstsq(A, B, damp=2, x0=np.ones(5))


def test_keywords_of_scipy_are_honoured_or_refused_with_advice():
    with pytest.warns(ConvergenceWarning, match="1 step"):
        curve_fit(decay, T, Y, max_nfev=1)
    with pytest.raises(TypeError, match="robust loss"):
        curve_fit(decay, T, Y, loss="soft_l1")
    with pytest.raises(TypeError, match="give damp"):
        lstsq(A, B, rcond=1e-3)


def test_a_fit_with_no_rows_to_spare_warns_of_its_covariance():
    with pytest.warns(ConvergenceWarning, match="covariance"):
        curve_fit(decay, T[:2], Y[:2])


def test_a_curve_in_single_precision_needs_its_slopes():
    with pytest.raises(Error, match="f returns float32"):
        curve_fit(lambda t, a, b: decay(t, a, b).astype(np.float32), T, Y)


def test_single_precision_is_noticed_even_when_cast_back():
    def coarse(t, a, b):
        return (a * np.exp(-b * t)).astype(np.float32).astype(np.float64)

    t = np.linspace(0.1, 4, 30)
    with pytest.raises(ValueError, match="single precision"):
        curve_fit(coarse, t, 2.5 * np.exp(-1.3 * t), p0=[1, 1])
