import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, special
from scipy.optimize import rosen, rosen_der, rosen_hess, rosen_hess_prod
from thalweg import ConvergenceWarning, Error, analyze, gradient_descent, minimize, scipy_method

pytestmark = pytest.mark.filterwarnings("error")
CURVATURES = np.array([2.0, 10.0])


def bowl(x):
    return CURVATURES @ x**2 / 2


def bowl_gradient(x):
    return CURVATURES * x


def test_the_path_of_gradient_descent_is_the_closed_form():
    start = np.array([3.0, -1.0])
    path = gradient_descent(bowl_gradient, start, 0.15, 12)
    assert_allclose(path, start * (1 - 0.15 * CURVATURES) ** np.arange(13)[:, None], rtol=1e-13)
    assert start.tolist() == [3, -1]


@pytest.mark.parametrize(("start", "steps"), [([0, 0], 5), ([1, 1], 0), ([1, 1], 2000)])
def test_the_path_always_has_a_row_for_each_step(start, steps):
    path = gradient_descent(bowl_gradient, start, 0.1, steps)
    assert path.shape == (steps + 1, 2)
    assert np.isfinite(path).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_noisy_gradient_at_a_safe_rate_is_not_called_diverged(seed):
    random = np.random.default_rng(seed)
    path = gradient_descent(lambda x: 2 * x + random.normal(size=1), [1], 0.1, 200)
    assert abs(path[50:].mean()) < 0.2


def test_a_start_that_is_a_column_stays_one():
    path = gradient_descent(
        lambda theta: np.diag(CURVATURES) @ theta - np.ones((2, 1)), np.zeros((2, 1)), 0.1, 1
    )
    assert path.tolist() == [[[0], [0]], [[0.1], [0.1]]]


def test_bounds_may_be_an_iterator_and_the_hessian_sparse():
    bounds = zip([1, -5], [5, 5], strict=True)
    result = minimize(bowl, [4, 4], bowl_gradient, bounds, hess=lambda x: sparse.diags(CURVATURES))
    assert_allclose(result.x, [1, 0], atol=1e-9)


def test_a_gradient_alone_is_enough_to_converge_and_to_draw():
    result = minimize(None, [4, 4], bowl_gradient)
    assert_allclose(result.x, 0, atol=1e-6)
    assert "<table>" in result._repr_html_()


def test_a_path_that_overflows_warns_with_the_limit_and_keeps_its_shape():
    with pytest.warns(ConvergenceWarning, match=r"limit 0\.2\b") as caught:
        path = gradient_descent(bowl_gradient, [1, 1], 1.0, 1000)
    assert caught[0].filename == __file__
    assert path.shape == (1001, 2)
    assert path[2].tolist() == [1, 81]
    assert np.isnan(path[-1]).all()


@pytest.mark.parametrize(
    "derivatives",
    [
        {},
        {"jac": "2-point"},
        {"jac": rosen_der},
        {"jac": rosen_der, "method": "L-BFGS-B"},
        {"jac": rosen_der, "hess": rosen_hess, "method": "Newton-CG"},
        {"jac": rosen_der, "hessp": rosen_hess_prod},
    ],
)
def test_rosenbrock(derivatives):
    result = minimize(rosen, [-1.2, 1, 0.5], **derivatives)
    assert (result.success, result.outcome, result.status, result.diagnosis) == (True, "converged", 0, None)
    assert_allclose(result["x"], 1, atol=1e-6)
    assert_allclose(result.jac, rosen_der(result.x), atol=1e-6)
    assert result.path.shape == (result.nit + 1, 3)


@pytest.mark.parametrize("args", [(3.0,), 3.0])
def test_args_reach_a_function_that_returns_its_gradient_too(args):
    calls = []

    def both(x, centre):
        calls.append(x)
        return np.sum((x - centre) ** 2), list(2 * (x - centre))

    result = minimize(both, [0, 1], jac=True, args=args)
    assert_allclose(result.x, 3)
    assert result.nfev == len(calls)
    assert calls[0].tolist() == [0, 1]


def test_a_function_may_change_its_argument_and_return_an_array_of_one():
    def careless(x):
        x -= 2
        return x**2

    assert_allclose(minimize(careless, 0).x, [2], atol=1e-7)


@pytest.mark.parametrize("bounds", [[(1, None), (None, 5)], optimize.Bounds([1, -np.inf], 5), {"a": (1, 5)}])
def test_the_function_is_never_called_outside_the_bounds(bounds):
    def guarded(x):
        assert x[0] >= 1
        return bowl(x)

    assert_allclose(minimize(guarded, [-4, 4], bounds=bounds, names=["a", "b"]).x, [1, 0], atol=1e-7)


def test_an_array_gives_the_variables_of_a_formula_in_sorted_order():
    result = minimize("(x10 - 10)^2 + (x2 - 2)^2", [0, 0])
    assert list(result.parameters) == ["x2", "x10"]
    assert_allclose(result.x, [2, 10])


def test_both_kinds_of_callback_see_each_step_and_can_stop_the_run():
    points = []
    result = minimize(rosen, [-1.2, 1], rosen_der, callback=points.append)
    assert_allclose(points, result.path[1:])

    def impatient(intermediate_result):
        if intermediate_result.nit == 3:
            raise StopIteration

    result = minimize(rosen, [-1.2, 1], rosen_der, callback=impatient)
    assert (result.outcome, result.nit, result.success) == ("stopped", 3, False)


def test_a_run_that_was_cut_short_claims_no_success():
    result = minimize(rosen, [-1.2, 1], rosen_der, options={"maxiter": 2})
    assert (result.success, result.stopped_by, result.nit) == (False, "steps", 2)


def test_a_tolerance_that_is_met_is_a_success_in_a_bowl_but_not_on_a_saddle():
    loose, full = (minimize(rosen, [-1.2, 1], rosen_der, tol=tol) for tol in (1e-2, None))
    assert (loose.outcome, loose.success, loose.status) == ("stopped", True, 0)
    assert loose.nit < full.nit
    assert not minimize("x^2 - y^2 + y^4", [1, 0], tol=1e-6).success


@pytest.mark.parametrize(
    ("arguments", "outcome", "words"),
    [
        ({"fun": bowl, "jac": bowl_gradient, "rate": 0.21}, "diverged", "limit 0.2"),
        ({"fun": lambda x: x[0] + x[1] ** 2}, "unbounded", "x.0."),
        ({"fun": lambda x: np.log(-x[0])}, "invalid_start", "start"),
        ({"fun": bowl, "jac": lambda x: x}, "stalled", "does not match"),
    ],
)
def test_a_run_that_fails_warns_with_its_diagnosis(arguments, outcome, words):
    with pytest.warns(ConvergenceWarning, match=words):
        result = minimize(x0=[1, 1], **arguments)
    assert (result.outcome, result.success) == (outcome, False)
    assert result.diagnosis.message
    assert "<table>" in result._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"x0": [[1, 2]]}, Error, "one dimension"),
        ({"x0": [1j, 2]}, Error, "real numbers"),
        ({"x0": []}, Error, "no parameters"),
        ({"fun": lambda x: x}, Error, "fun must return 1 number, but it returned 2"),
        ({"fun": lambda x: None}, Error, "is None"),
        ({"fun": "5(x-1)+y"}, Error, r"5\*\(x-1\)"),
        ({"fun": "x^2"}, Error, "one value for each of x"),
        ({"jac": lambda x: [1, 2, 3]}, Error, "2 numbers"),
        ({"jac": True}, Error, r"\(loss, gradient\)"),
        ({"jac": (1, 2)}, TypeError, "args="),
        ({"bounds": [(0, 1)] * 3}, Error, "for 3 parameters"),
        ({"bounds": (0, 1)}, Error, "a pair"),
        ({"constraints": [{"type": "eq"}]}, Error, "Constraints"),
        ({"method": "Nelder-Mead"}, Error, "The methods are"),
        ({"method": "bfgs", "rate": 0.1}, Error, "takes no rate"),
        ({"steps": -1}, Error, "whole number"),
        ({"steps": 3, "options": {"maxiter": 4}}, Error, "set already"),
        ({"tol": 1e-3, "gradient_tolerance": 1e-4}, Error, "set already"),
        ({"step": 3}, TypeError, "Did you mean 'steps'"),
    ],
)
def test_bad_input_is_named(arguments, kind, words):
    with pytest.raises(kind, match=words):
        minimize(**{"fun": bowl, "x0": [1, 2], **arguments})


def test_as_a_method_of_scipy():
    seen = []
    result = optimize.minimize(
        lambda x, k: (k * rosen(x), k * rosen_der(x)),
        [-1.2, 1],
        args=(3,),
        jac=True,
        method=scipy_method,
        bounds=[(None, 0.5), (None, None)],
        callback=lambda intermediate_result: seen.append(intermediate_result),
        options={"maxiter": 500, "disp": False},
    )
    assert isinstance(result, optimize.OptimizeResult)
    assert result.success
    assert_allclose(result.x, [0.5, 0.25], atol=1e-8)
    assert (len(seen), seen[-1]["fun"]) == (result.nit, result.fun)


def test_a_result_pickles_whatever_its_function():
    result = minimize(lambda x: bowl(x), [1, 1])
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result)
    assert copy.svg().startswith("<svg")


@pytest.mark.parametrize(
    "given",
    [
        {"fun": bowl},
        {"fun": None, "jac": bowl_gradient},
        {"fun": None, "hvp": lambda x, v: CURVATURES * v},
        {"fun": bowl, "hvp": lambda v: CURVATURES * v},
        {"fun": "x^2 + 5*y^2"},
    ],
)
def test_the_analysis_of_a_bowl(given):
    analysis = analyze(x=[3, 1], rate=0.15, **given)
    figures = [analysis.curvature_min, analysis.curvature_max, analysis.rate_limit, analysis.best_rate]
    assert_allclose(figures, [2, 10, 0.2, 1 / 6], rtol=1e-5)
    assert_allclose(analysis.factors, [0.7, -0.5], rtol=1e-5)
    assert analysis.regime == "zigzagging"


def test_momentum_widens_the_limit():
    assert analyze("x^2 + 5*y^2", [3, 1], momentum=0.5).rate_limit == pytest.approx(0.3)
    assert analyze("x^2 + 5*y^2", [3, 1], momentum=0).rate_limit == pytest.approx(0.2)


@pytest.mark.parametrize(
    "groups", [{"soft": 9000, "hard": 1000}, {"soft": slice(9000), "hard": range(9000, 10000)}]
)
def test_the_stiffest_group_of_many_parameters_takes_few_calls(groups):
    curvatures = np.r_[np.linspace(1, 2, 9999), 80]
    calls = []
    analysis = analyze(
        lambda x: calls.append(1) or 7, np.ones(10000), hvp=lambda x, v: curvatures * v, groups=groups
    )
    assert analysis.rate_limit == pytest.approx(2 / 80)
    assert (next(iter(analysis.stiffest)), analysis.loss, len(calls)) == ("hard", 7, 1)


@pytest.mark.parametrize(
    "hvp", [np.diag(CURVATURES).dot, lambda v, h=CURVATURES: h * v, lambda x, v, h=CURVATURES: h * v]
)
def test_an_optional_parameter_of_hvp_is_not_taken_for_the_vector(hvp):
    assert analyze(None, [1, 1], hvp=hvp).rate_limit == pytest.approx(0.2)


def test_a_transposed_gradient_is_refused():
    with pytest.raises(Error, match=r"shape \(2, 3\), but it returned \(3, 2\)"):
        gradient_descent(np.transpose, np.ones((2, 3)), 0.1, 3)


def test_a_result_reads_as_a_dictionary():
    result = minimize(bowl, [1, 1])
    assert "x" in result
    assert "hess_inv" not in result
    assert dict(result)["nit"] == result.nit


def test_a_loss_tolerance_is_a_success_at_the_bottom_but_not_in_a_crawl():
    result = minimize(rosen, [-1.2, 1], method="L-BFGS-B", options={"ftol": 1e-9})
    assert result.success
    assert result.message.endswith("1e-9. Every direction curves up there.")
    crawl = minimize(bowl, [1, 1], bowl_gradient, rate=1e-6, loss_tolerance=1e-3)
    assert (crawl.stopped_by, crawl.success) == ("loss_change", False)


def test_weight_decay_in_the_gradient_alone_is_named():
    for seed in range(40):
        random = np.random.default_rng(seed)
        centre, depths = 2 * random.normal(size=45), 10 ** random.uniform(-1, 1, 45)

        def slipped(x, centre=centre, depths=depths):
            return depths @ (x - centre) ** 2 / 2, depths * (x - centre) + 1e-3 * x

        with pytest.warns(ConvergenceWarning, match="does not match the loss"):
            minimize(slipped, np.zeros(45), jac=True)


def test_a_right_gradient_is_not_blamed_where_the_loss_underflows():
    random = np.random.default_rng(0)
    rows = random.normal(size=(8, 4))
    rows *= np.sign(rows @ random.normal(size=4))[:, None]

    def separable(x):
        return np.logaddexp(0, -rows @ x).sum(), -special.expit(-rows @ x) @ rows

    with pytest.warns(ConvergenceWarning, match="tail|levels off"):
        minimize(separable, np.zeros(4), jac=True)
