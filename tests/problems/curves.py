"""Curves through data that are made so that the true parameters are exactly a minimum of the squares."""

from types import SimpleNamespace

import numpy as np
import thalweg

from .harness import Trial, powers_of_ten

COUNT = 1000
FUNCTIONS = {"exp": np.exp, "log": np.log, "sin": np.sin, "tanh": np.tanh, "sqrt": np.sqrt}


def slopes_of(function, x, point):
    """By complex steps, which are right to rounding."""
    steps = 1e-30 * np.where(point == 0, 1, np.abs(point))
    return np.column_stack([function(x, *(point + 1j * move)).imag for move in np.diag(steps)]) / steps


def fit_in_some_form(random, case, start, settings):
    form = random.choice(["formula", "plain function", "opaque function", "function with jac"])
    if form == "formula":
        return form, thalweg.curve_fit(
            case.model, case.x, case.y, dict(zip(case.names, start, strict=True)), **settings
        )
    if form == "function with jac":
        settings = settings | {"jac": lambda x, *point: slopes_of(case.function, x, np.array(point))}
    function = case.function if form == "plain function" else lambda *given: case.function(*given)
    return form, thalweg.curve_fit(function, case.x, case.y, start, **settings)


def is_local_minimum(case, point):
    """No Gauss-Newton step promises a fall, the free columns are as independent as at the truth, and no
    curvature of the loss is negative."""

    def linear_model(point):
        misses = (case.function(case.x, *point) - case.y) / case.sigma
        return slopes_of(case.function, case.x, point) / case.sigma[:, None], misses

    slopes, misses = linear_model(point)
    gradient = misses @ slopes
    free = ~(((point <= case.lower) & (gradient > 0)) | ((point >= case.upper) & (gradient < 0)))
    lengths = np.linalg.norm(slopes[:, free], axis=0)
    if not (lengths > 0).all():
        return False
    left, values, right = np.linalg.svd(slopes[:, free] / lengths, full_matrices=False)
    rank, size = free.sum() - case.redundant, np.linalg.norm(misses)
    if values[rank - 1] < 1e-9 or np.linalg.norm(misses @ left[:, :rank]) > 1e-5 * size:
        return False
    axes = np.zeros((rank, len(point)))
    axes[:, free] = right[:rank] / values[:rank, None] / lengths
    beside = (linear_model(point + 1e-6 * size * axis) for axis in axes)
    hessian = np.array([axes @ (r @ jacobian - gradient) for jacobian, r in beside]) / (1e-6 * size)
    return np.linalg.eigvalsh(hessian + hessian.T)[0] > -1e-2


def solve(random, model, x, truth, spreads=None, redundant=0, held=None, afar=False):
    """`truth` is by name. A start is within a factor of two, or within its `spreads` of the truth. The
    parameter `held` ends on a bound. From `afar` a fit may fail, but a minimum that it claims must be one."""
    names, answer = list(truth), np.array(list(truth.values()), dtype=float)
    function = eval(f"lambda x, {', '.join(names)}: {model}", dict(FUNCTIONS))
    curve = function(x, *answer)
    sigma = powers_of_ten(random, -0.5, 0.5, len(x)) if random.random() < 0.3 else np.ones(len(x))
    level = random.choice([0, 1e-6, 1e-3, 1e-2, 3e-2][held is not None :])
    misses = level * curve.std() * random.normal(size=len(x))
    slopes = slopes_of(function, x, answer) / sigma[:, None]
    free = np.array([name != held for name in names])
    span = np.linalg.svd((slopes / np.linalg.norm(slopes, axis=0))[:, free], full_matrices=False)[0]
    span = span[:, : free.sum() - redundant]
    misses -= span @ (misses @ span)

    start = answer * 2 ** random.uniform(-1, 1, len(names))
    for name, spread in (spreads or {}).items():
        start[names.index(name)] = truth[name] + spread * random.uniform(-1, 1)
    if afar:
        start *= powers_of_ten(random, -1.5, 1.5, len(names)) * random.choice([1, 1, 1, -1], len(names))
    lower, upper = np.full(len(names), -np.inf), np.full(len(names), np.inf)
    if held:
        lower, upper = np.where(answer > 0, 0, lower), np.where(answer < 0, 0, upper)
        (lower if misses @ slopes[:, names.index(held)] > 0 else upper)[names.index(held)] = truth[held]
    case = SimpleNamespace(
        model=model,
        names=names,
        function=function,
        x=x,
        y=curve - sigma * misses,
        sigma=sigma,
        lower=lower,
        upper=upper,
        redundant=redundant,
    )
    form, fit = fit_in_some_form(
        random,
        case,
        np.clip(start, lower, upper),
        {"sigma": sigma, "bounds": (lower, upper), "method": "lm" if afar else None},
    )

    # Curves are compared, as terms may have changed places and signs may not matter.
    error = np.linalg.norm((function(x, *fit.x) - curve) / sigma)
    at_answer = error <= 1e-5 * np.linalg.norm(misses) + 1e-9 * np.linalg.norm(curve / sigma)
    story = f"{model} as a {form}, noise {level}, R² {fit.r2:.4f}, error {error:.1e}. {fit.message}"
    if afar:
        return Trial(
            fit.outcome, fit.success and (at_answer or is_local_minimum(case, fit.x)), fit.success, story
        )
    if fit.success and not at_answer and is_local_minimum(case, fit.x):
        lower_still = fit.fun < np.sum(misses**2) / np.sum(sigma**-2)
        return Trial("converged" if lower_still else "at another minimum", lower_still, story=story)
    return Trial(fit.outcome, at_answer and bool(fit.undetermined) == bool(redundant), story=story)


def units(random):
    """Of x and of y."""
    spread = random.choice([0, 3, 9])
    return powers_of_ten(random, -spread, spread, 2)


def grid(random, first, last):
    rows = random.integers(25, 200)
    return np.linspace(first, last, rows) if random.random() < 0.5 else random.uniform(first, last, 2 * rows)


def signed(random, low, high):
    return random.choice([-1, 1]) * random.uniform(low, high)


def decay(random, **more):
    across, up = units(random)
    truth = {
        "a": up * signed(random, 1, 5),
        "b": random.uniform(1, 8) / across,
        "c": up * signed(random, 0.01, 9),
    }
    return solve(random, "a*exp(-b*x) + c", grid(random, 0, across), truth, **more)


def two_decays(random, **more):
    across, up = units(random)
    slow = random.uniform(1, 3) / across
    truth = {
        "a": up * random.uniform(1, 3),
        "b": slow,
        "c": up * random.uniform(1, 3),
        "d": slow * random.uniform(4, 10),
    }
    return solve(random, "a*exp(-b*x) + c*exp(-d*x)", grid(random, 0, across), truth, **more)


def ringing(random):
    across, up = units(random)
    truth = {
        "a": up,
        "b": random.uniform(1, 3) / across,
        "w": random.uniform(8, 25) / across,
        "p": signed(random, 0, 3),
    }
    return solve(
        random, "a*exp(-b*x)*sin(w*x + p)", grid(random, 0, across), truth, {"w": 2 / across, "p": 1}
    )


def peak(random, **more):
    across, up = units(random)
    origin, width = across * random.choice([0, -0.5, 30, 2000]), across * random.uniform(0.05, 0.15)
    truth = {
        "a": up * signed(random, 1, 5),
        "m": origin + across * random.uniform(0.3, 0.7),
        "s": width,
        "c": up * signed(random, 0.01, 9),
    }
    model = random.choice(["a*exp(-((x - m)/s)**2/2) + c", "a/(1 + ((x - m)/s)**2) + c"])
    return solve(random, str(model), origin + grid(random, 0, across), truth, {"m": width, "c": up}, **more)


def two_peaks(random):
    across, up = units(random)
    widths, heights = across * random.uniform(0.06, 0.12, 2), up * random.uniform(1, 3, 2)
    truth = {
        "a": heights[0],
        "m": 0.35 * across,
        "s": widths[0],
        "b": heights[1],
        "n": 0.65 * across,
        "t": widths[1],
    }
    model = "a*exp(-((x - m)/s)**2) + b*exp(-((x - n)/t)**2)"
    return solve(random, model, grid(random, 0, across), truth, {"m": widths[0] / 2, "n": widths[1] / 2})


def sigmoid(random, **more):
    across, up = units(random)
    truth = {
        "a": up * signed(random, 1, 5),
        "k": random.uniform(6, 25) / across,
        "m": across * random.uniform(0.3, 0.7),
        "c": up * signed(random, 0.01, 2),
    }
    model = random.choice(
        ["a/(1 + exp(-k*(x - m))) + c", "a*exp(-exp(-k*(x - m))) + c", "a*tanh(k*(x - m)/2) + c"]
    )
    return solve(random, str(model), grid(random, 0, across), truth, {"m": 0.2 * across}, **more)


def dose_response(random):
    across, up = units(random)
    truth = {
        "a": up * random.uniform(1, 5),
        "h": across * random.uniform(0.3, 3),
        "n": random.uniform(0.7, 3),
        "c": up * random.uniform(0.01, 1),
    }
    return solve(random, "c + a/(1 + (x/h)**n)", across * 10 ** grid(random, -2, 2), truth)


def power_law(random):
    across, up = powers_of_ten(random, -1, 1), units(random)[1]
    power = signed(random, 0.4, 2.5)
    truth = {"a": up / across**power, "b": power, "c": up * signed(random, 0.1, 3)}
    return solve(random, "a*x**b + c", across * 10 ** grid(random, -1, 1), truth, {"b": 0.3})


def redundant_parameters(random):
    across, up = units(random)
    model, a, d = [
        ("a*exp(d - b*x) + c", up, signed(random, 0.1, 1)),
        ("(a + d)*exp(-b*x) + c", up, up * random.uniform(0.1, 3)),
        ("a*d*exp(-b*x) + c", up, random.uniform(0.5, 3)),
        ("a/(d + b*x) + c", up, random.uniform(0.5, 1)),
    ][random.integers(4)]
    truth = {"a": a, "b": random.uniform(2, 8) / across, "c": up * signed(random, 0.1, 2), "d": d}
    return solve(random, model, grid(random, 0, across), truth, redundant=1)


def from_afar(random):
    return [decay, two_decays, peak, sigmoid][random.integers(4)](random, afar=True)


def held_by_a_bound(random):
    family, names = [(decay, "abc"), (peak, "asc"), (sigmoid, "akm")][random.integers(3)]
    return family(random, held=names[random.integers(3)])


FAMILIES = [
    decay,
    two_decays,
    ringing,
    peak,
    two_peaks,
    sigmoid,
    dose_response,
    power_law,
    redundant_parameters,
    held_by_a_bound,
    from_afar,
]
