"""How `curve_fit` treats a function: read as a formula where nobody can tell, and else called sparingly."""

import math
import warnings

import numpy as np
import pytest
from numpy import exp
from numpy.testing import assert_allclose
from scipy import special
from thalweg import ConvergenceWarning, _core, curve_fit
from thalweg._tracing import formula_of

pytestmark = pytest.mark.filterwarnings("error")
T = np.linspace(0.1, 4, 60)
Y = 2.5 * np.exp(-1.3 * T) + 0.5 + np.random.default_rng(1).normal(0, 0.05, 60)
EXACT = curve_fit("a*exp(-b*x) + c", T, Y)
SCALE, VERBOSE, CALLS = np.float64(2), False, 0


def decay(t, a, b, c):
    return a * np.exp(-b * t) + c


def decay_slopes(t, a, b, c):
    return np.column_stack([np.exp(-b * t), -a * t * np.exp(-b * t), np.ones_like(t)])


class Called:
    """A function that cannot be read, and that notes where it is called."""

    def __init__(self, function):
        self.function, self.points = function, []

    def __call__(self, t, *point):
        self.points.append(point)
        return self.function(t, *point)


def in_a_loop(t, *parameters, power=2):
    if VERBOSE:
        print(parameters)
    total = np.zeros_like(t)
    alias = total
    for k in range(len(parameters)):
        total += parameters[k] * t**k / power
    return alias


def rebinds_a_number(t, a, b, c):
    before = a
    a *= b
    return a * t + before - c


@pytest.mark.parametrize(
    "f",
    [
        decay,
        in_a_loop,
        rebinds_a_number,
        lambda t, a, b, c: SCALE * a * exp(-((t - b) ** 2) / c) / np.sqrt(2 * math.pi),
        lambda t, a, b, c: decay(t, a, b, 0) - -decay(np.asarray(t), -1e-3, 2**-b, c),
        lambda t, *p: sum(a * np.cos(k * t) for k, a in enumerate(p)),
        lambda t, a, b, c: np.maximum(t - a, 0) + abs(b - t) ** c + np.log2(t) * np.arctan(np.square(t)),
        lambda t, a, b, c: (-2) ** 3 * a - (b - c) / (t / a) + np.power(t, -c) * np.log10(b),
    ],
)
def test_plain_arithmetic_is_read_as_a_formula(f):
    point = np.array([1.5, 0.7, 2.2])
    values = _core.formula_values(formula_of(f, None, 3), {"x0": T}, ["p0", "p1", "p2"], point)
    assert_allclose(values, f(T, *point), rtol=1e-12)


def counts(t, a, b, c):
    global CALLS
    CALLS += 1
    return decay(t, a, b, c)


def forgives(t, a, b, c):
    try:
        return special.expit(a * t)
    except Exception:
        return b * t + c


def shifts_its_input(t, a, b, c):
    t -= c
    return a * t + b


def counter():
    calls = 0

    def f(t, a, b, c):
        nonlocal calls
        calls += 1
        return decay(t, a, b, c)

    return f


@pytest.mark.parametrize(
    "f",
    [
        counts,
        counter(),
        forgives,
        shifts_its_input,
        lambda t, a, b, c: print(a) or decay(t, a, b, c),
        lambda t, a, b, c, seen=[]: seen.append(a) or decay(t, a, b, c),
        lambda t, a, b, c: a * t if b > 0 else c * t,
        lambda t, a, b, c: a * t if b != 0 else c * t,
        lambda t, a, b, c: a * t if b else c * t,
        lambda t, a, b, c: max(a, b) * t + c,
        lambda t, a, b, c: math.exp(a) * t + b + c,
        lambda t, a, b, c: a * (t - t[0]) + b * t.mean() + c,
        lambda t, a, b, c: a * T + b + c,
        lambda t, a, b, c: a * np.exp(b * t, t) + c,
        lambda t, a, b, c: a * t + b + c + np.random.rand(),
        lambda t, a, b, c: a * t + b + c * 1j,
    ],
)
def test_anything_else_is_left_alone(f, capsys):
    assert formula_of(f, None, 3) is None
    assert (capsys.readouterr().out, CALLS) == ("", 0)


@pytest.mark.parametrize("f", [decay, Called(decay)])
def test_either_way_gives_the_fit_of_the_formula(f):
    fit = curve_fit(f, T, Y, [1, 1, 1])
    assert_allclose(fit.x, EXACT.x, rtol=1e-9)
    assert_allclose(fit.covariance, EXACT.covariance, rtol=2e-4)
    assert fit.nfev <= (EXACT.nfev if f is decay else 22)


def test_several_inputs_and_changed_globals_are_read_afresh(monkeypatch):
    def plane(x, a, b):
        u, _ = x
        return SCALE * a * u + b * x[-1]

    for scale in (2.0, 4.0):
        monkeypatch.setitem(globals(), "SCALE", scale)
        assert formula_of(plane, 2, 2)
        assert_allclose(curve_fit(plane, (T, T**2), 8 * T - T**2).x, [8 / scale, -1])


def test_a_formula_that_does_not_match_its_function_is_dropped():
    def f(t, a, b, c):
        return decay(t, a, b, c) if t.__class__.__name__ == "ndarray" else a * t + b + c

    assert formula_of(f, None, 3)
    assert_allclose(curve_fit(f, T, Y).x, EXACT.x, rtol=1e-8)


def test_a_function_too_deep_for_a_formula_is_called():
    def f(t, a):
        return sum(a * t for _ in range(300))

    assert_allclose(curve_fit(f, T, 600 * T).x, [2])


def test_faults_that_numpy_is_told_to_raise_come_through():
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        curve_fit(lambda t, a: np.sqrt(a) * t, T, -T)


@pytest.mark.parametrize("given_slopes", [False, True])
def test_a_saddle_that_only_two_parameters_together_leave(given_slopes):
    # At the start the slope is zero, and the loss rises along each parameter alone.
    u, v, w = np.linalg.qr(np.column_stack([T, T**2, T**3]))[0].T

    def f(t, a, b):
        return a * u + b * v + (a - 1) * (b - 1) * w

    def jac(t, a, b):
        return np.column_stack([u + (b - 1) * w, v + (a - 1) * w])

    fit = curve_fit(f, T, u + v + 3 * w, [1, 1], method="lm", jac=jac if given_slopes else None)
    assert fit.success
    assert_allclose(np.abs(fit.x - 1), np.sqrt(2), rtol=1e-6)


@pytest.mark.parametrize("given_slopes", [False, True])
def test_a_saddle_between_factors_and_a_curved_parameter(given_slopes):
    # Symmetry leads to (1, 1, 0). There the two mixed derivatives lie outside the span of J, and cancel.
    u, v, w, z = np.linalg.qr(np.vander(T, 4))[0].T * [[1], [1], [0.01], [1]]

    def jac(t, a, b, c):
        return np.column_stack([u + c * (w + z), v + c * (w - z), (a + b) * w + (a - b) * z])

    def f(t, a, b, c):
        return jac(t, a, b, c)[:, :2] @ [a, b]

    fit = curve_fit(f, T, u + v + 9 * z, [2, 2, 0], method="lm", jac=jac if given_slopes else None)
    assert fit.success
    assert fit.fun < 0.1 * np.mean((9 * z) ** 2)


X = np.linspace(-5, 5, 120)
SHAPES = {
    "a*x^2 + b*x + c": ([0.3, -1, 2], [1, 1, 1], 14),
    "a*exp(-((x - b)/c)^2) + d": ([2, 0.5, 1.3, 1], [1, 0, 1, 0], 34),
    "a/(1 + (x - b)^2) + c/(1 + (x - d)^2) + e*x": ([2, -2, 1, 1.5, 0.1], [1, -1.7, 2, 1.2, 0], 50),
    "a*sin(x) + b*exp(c*x)": ([2, 1, -0.2], [1, 1.5, 0], 30),  # At the start b looks like an offset.
    "max(a*x, b)": ([1, 0.5], [2, -1], 30),  # Its values are always the sum of its terms.
    "abs(a)*x + b*sin(x)": ([2, 1], [-1, 3], 14),
    "(a + b*x)/(1 + c*x^2)": ([1, 2, 0.3], [1, 1, 0.5], 42),
}


@pytest.mark.parametrize("formula", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
def test_linear_terms_save_calls_and_change_no_answer(formula, weighted):
    truth, start, most_calls = SHAPES[formula]
    names = list("abcde"[: len(truth)])
    f = Called(lambda t, *point: _core.formula_values(formula, {"x": t}, names, np.array(point, float)))
    y = f.function(X, *truth) + np.random.default_rng(3).normal(0, 0.05, len(X))
    sigma = np.r_[np.inf, np.linspace(1, 3, len(X) - 1)] if weighted else None
    fit, exact = curve_fit(f, X, y, start, sigma), curve_fit(formula, X, y, start, sigma)
    assert_allclose(fit.x, exact.x, rtol=1e-8)
    assert_allclose(fit.standard_errors, exact.standard_errors, rtol=1e-4)
    assert len(f.points) == fit.nfev <= most_calls


@pytest.mark.parametrize("upper", [[2.6, 9, 0.51], [9, 1.2, 9], [2, 9, 9]])
def test_linear_terms_are_probed_within_the_bounds(upper):
    f, bounds = Called(decay), (0, upper)
    fit = curve_fit(f, T, Y, [1, 1, 0.1], bounds=bounds)
    assert_allclose(fit.x, curve_fit(decay, T, Y, [1, 1, 0.1], bounds=bounds).x, rtol=1e-8)
    assert (np.clip(f.points, *bounds) == f.points).all()


def test_large_residuals_do_not_make_a_called_function_crawl():
    fit = curve_fit(Called(lambda t, k: np.exp(k * t)), [1, 2, 3], [2, 4, -1], [1], method="lm")
    t = np.arange(1, 4)
    assert abs((np.exp(fit.x * t) - [2, 4, -1]) @ (t * np.exp(fit.x * t))) < 1e-7
    assert fit.nfev <= 30


@pytest.mark.parametrize("hidden", [False, True])
def test_a_peak_that_starts_off_the_data_is_no_minimum(hidden):
    x = np.linspace(2000, 2001, 50)
    peak = Called(lambda t, a, m, s, c: a * np.exp(-(((x - m) / s) ** 2)) + c)
    y = peak(x, 3, 2000.4, 0.1, 1)
    with pytest.warns(ConvergenceWarning, match="flat tail"):
        curve_fit(peak, None if hidden else x, y, [1, -70, 0.01, 1], method="lm")
    if not hidden:
        assert_allclose(np.abs(curve_fit(peak, x, y, [1, -70, 0.01, 1]).x), [3, 2000.4, 0.1, 1])


def test_a_called_function_settles_on_a_kink_and_on_a_fold():
    x = np.arange(11.0)
    y = np.where(x == 5, 0, 1 + 2 * np.maximum(x - 5, 0))
    fit = curve_fit(Called(lambda t, a, b, c: a + b * np.maximum(t - c, 0)), x, y, [0, 1, 3.3])
    assert_allclose(fit.x, [325 / 380, 775 / 380, 5], rtol=1e-6)
    fit = curve_fit(Called(lambda t, a, b: a + b**2 * t), x, 10 - x, [0, 1])
    assert_allclose(fit.x, [5, 0], atol=1e-5)


@pytest.mark.parametrize("called", [False, True])
def test_a_fit_follows_a_kink_that_several_parameters_share(called):
    def two_lines(t, a, b, c, d):
        return np.maximum(a * t + b, c * t + d)

    x, random, kinks = np.linspace(0, 1, 15), np.random.default_rng(0), 0
    for _ in range(60):
        y = two_lines(x, 5, -1, -2, 2) + 0.2 * random.normal(size=len(x))
        fit = curve_fit(Called(two_lines) if called else two_lines, x, y, [4, -1, -3, 2])
        if "kink" not in fit.message:
            continue
        kinks += 1
        # With the knee on a row, the curve is linear in the other three.
        a, b, c, d = fit.x
        knee = x[np.argmin(abs(x - (d - b) / (a - c)))]
        basis = np.column_stack([np.ones_like(x), x, abs(x - knee)])
        assert_allclose(two_lines(x, *fit.x), basis @ np.linalg.lstsq(basis, y)[0], atol=1e-5)
    assert kinks >= 3


def test_a_parameter_that_is_linear_only_near_the_start_gets_its_true_errors():
    def bent(t, a, b, c):
        return a * np.exp(-b * t) + c + max(c - 0.1, 0) ** 2 * t

    y = bent(T, 3, 1, 0.6) + 0.01 * np.random.default_rng(0).normal(size=len(T))
    fit = curve_fit(Called(bent), T, y, [1, 2, 0.01])
    exact = curve_fit("a*exp(-b*x) + c + (c - 0.1)^2*x", T, y, {"a": 3, "b": 1, "c": 0.6})
    assert_allclose(fit.x, exact.x, rtol=1e-6)
    assert_allclose(fit.standard_errors, exact.standard_errors, rtol=1e-3)


def in_single_precision(t, a, b, c):
    return decay(t.astype(np.float32), *np.float32([a, b, c]))


def partly_in_single_precision(t, a, b, c):
    return a * np.exp(-b * t).astype(np.float32) + c


@pytest.mark.parametrize("f", [in_single_precision, partly_in_single_precision])
def test_a_curve_in_single_precision_converges_with_its_slopes(f):
    random = np.random.default_rng(2)
    for noise in [0, 1e-4, 1e-2, 0.1] * 5:
        y = decay(T, *random.uniform(0.5, 3, 3)) + noise * random.normal(size=len(T))
        fit = curve_fit(f, T, y, jac=lambda *given: decay_slopes(*given).astype(np.float32))
        assert_allclose(fit.x, curve_fit(decay, T, y).x, rtol=2e-5)
    with pytest.warns(ConvergenceWarning, match="column of b"):
        curve_fit(f, T, Y, jac=lambda *given: decay_slopes(*given) * [1, 1.5, 1])


def test_hundreds_of_peaks_are_fitted_and_a_saddle_among_them_is_left():
    count = 210
    x = np.linspace(-3, 6 * count, 12 * count)
    centres = 6.0 * np.arange(count)
    y = 2 * np.exp(-((x[:, None] - centres[1:]) ** 2)).sum(axis=1)
    # Two bumps far from the rest, and a peak that starts midway between them.
    lone = np.linspace(-56, -44, 49)
    x, y = np.r_[x, lone], np.r_[y, np.exp(-((lone + 48) ** 2)) + np.exp(-((lone + 52) ** 2))]
    centres[0] = -50
    start = {f"m{k}": centres[k] for k in range(count)} | {f"a{k}": 2 for k in range(count)}
    fit = curve_fit("+".join(f"a{k}*exp(-(x - m{k})^2)" for k in range(count)), x, y, start, method="lm")
    assert "curvature in the 40" in fit.message
    assert_allclose(abs(fit.x[0] + 50), 2, atol=0.01)
    assert_allclose(fit.x[1:count], centres[1:], atol=1e-8)


@pytest.mark.parametrize("pin", [1e-6, 1e-8, 1e-10])
def test_a_row_of_great_weight_does_not_make_parameters_seem_to_do_one_job(pin):
    data = (T - T[0], Y, [1, 2, 0.5], np.r_[pin, np.ones(len(T) - 1)])
    assert_allclose(curve_fit(Called(decay), *data).x, curve_fit(decay, *data).x, rtol=1e-4)


def test_a_valley_too_narrow_for_differences_is_no_minimum():
    data = (T, Y, [1, 2, 0.5], np.r_[1e-10, np.ones(len(T) - 1)])
    with warnings.catch_warnings(action="ignore"):
        found = curve_fit(Called(decay), *data)
    assert found.fun < 1.001 * curve_fit(decay, *data).fun or "differences cannot find" in found.message


@pytest.mark.parametrize("degree", [3, 4, 5])
@pytest.mark.parametrize("called", [False, True])
def test_a_polynomial_in_years_reaches_its_least_loss(degree, called):
    years, y = 1990 + 9 * T, np.sin(T) + Y
    formula = " + ".join(f"p{k}*x^{degree - k}" for k in range(degree + 1))
    found = curve_fit((lambda t, *p: np.polyval(p, t)) if called else formula, years, y, np.ones(degree + 1))
    best = np.polynomial.Polynomial.fit(years, y, degree)(years)
    assert (found.success, found.undetermined) == (True, [])
    assert_allclose(np.polyval(found.x, years), best, atol=10.0 ** (2 * degree - 13))


@pytest.mark.parametrize(
    "model", [lambda t, a, b, c, d: decay(t, a * d, b, c), lambda t, a, b, c, d: decay(t, a, b, c) + d]
)
def test_parameters_that_do_one_job_are_still_undetermined_by_differences(model):
    with pytest.warns(ConvergenceWarning, match="do not determine"):
        found = curve_fit(Called(model), T, Y, [1, 1, 1, 1])
    assert found.success
    assert found.fun == pytest.approx(EXACT.fun)


def test_a_function_that_changes_its_input_is_not_fitted():
    def shifting(t, a, b):
        t -= 1
        return a * np.exp(-b * t)

    with pytest.warns(ConvergenceWarning, match="must not change its inputs"):
        assert curve_fit(shifting, T.copy(), Y).outcome == "stalled"


def test_rounding_on_the_way_to_infinity_is_no_kink():
    t = np.linspace(0, 5, 41)
    with pytest.warns(ConvergenceWarning):
        found = curve_fit(Called(lambda t, size, tau: size * (1 - np.exp(-t / tau))), t, 2 * t, [1, 1])
    assert found.outcome == "stalled"


@pytest.mark.parametrize("degree", [6, 7])
@pytest.mark.parametrize("called", [False, True])
def test_a_power_of_years_that_is_lost_in_rounding_is_not_taken_for_redundant(degree, called):
    years, y = 1990 + 9 * T, np.sin(2 * T) + Y
    formula = " + ".join(f"p{k}*x^{k}" for k in range(degree + 1))
    model = (lambda t, *p: np.polyval(p, t)) if called else formula
    start = np.ones(degree + 1) if called else None
    with pytest.warns(ConvergenceWarning, match="subtract an origin"):
        assert curve_fit(model, years, y, start).outcome == "stalled"


@pytest.mark.parametrize("model", ["a*b*x", "a*exp(b + c*x)", "(a + b)*x^2 + c*x + d"])
@pytest.mark.parametrize("origin", [0, 100])
def test_a_redundant_formula_converges_and_names_its_parameters(model, origin):
    with pytest.warns(ConvergenceWarning, match="do not determine a and b"):
        assert curve_fit(model, origin + 9 * T, Y).success


@pytest.mark.parametrize("slope", [1e-3, 2, 70])
def test_a_chance_of_rounding_on_the_way_to_infinity_is_no_exact_fit(slope):
    t = np.linspace(0, 5, 41)
    with pytest.warns(ConvergenceWarning, match="at infinity"):
        found = curve_fit(lambda t, size, tau: size * (1 - np.exp(-t / tau)), t, slope * t)
    assert found.outcome == "stalled"


def test_an_exact_fit_on_columns_that_are_nearly_alike_still_converges():
    years = 1990 + 9 * T
    y = np.polyval([1e-4, 1e-3, 0.1, 2], years - 2000)
    assert "an exact fit" in curve_fit("a*x^3 + b*x^2 + c*x + d^3", years, y).message


@pytest.mark.parametrize("model", [lambda t, a, b: a * np.exp(-b * t), lambda t, a, b: a * np.cos(t) + b * t])
def test_an_easy_fit_does_not_call_its_function_far_from_the_path(model):
    def f(t, share, b):
        assert 0 <= share <= 1
        return model(t, share, b)

    y = f(T, 0.85, 0.1) + np.random.default_rng(4).normal(0, 0.01, len(T))
    assert_allclose(curve_fit(f, T, y, [0.7, 0.2]).x, [0.85, 0.1], atol=0.01)
