"""The Python package beside SciPy: small functions, and the import."""

from harness import BUILD, Row, main, seconds_each  # isort: skip

import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import optimize

sys.path.insert(0, str(BUILD / "python"))

import thalweg

# With less, L-BFGS-B stops short of our accuracy.
TIGHT = {"ftol": 1e-15, "gtol": 1e-8}


def valley(x: Any) -> Any:
    return 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2


def valley_gradient(x: Any) -> Any:
    return np.array([-400 * x[0] * (x[1] - x[0] ** 2) - 2 * (1 - x[0]), 200 * (x[1] - x[0] ** 2)])


def function_row(work: str, fun: Any, jac: Any, start: Any, answer: Any, target: float | None = 3) -> Row:
    def peer(options: dict[str, float]) -> Any:
        return optimize.minimize(fun, start, jac=jac, method="L-BFGS-B", options=options)

    ours = thalweg.minimize(fun, start, jac)
    if not ours.success:
        raise RuntimeError(ours.message)
    errors = [f"{np.abs(result.x - answer).max():.0e}" for result in (ours, peer({}), peer(TIGHT))]
    peers = {"L-BFGS-B": seconds_each(lambda: peer({})), "tightened": seconds_each(lambda: peer(TIGHT))}
    note = f"errors {', '.join(errors)}; {ours.nfev} evaluations, against {peer({}).nfev}"
    return Row(work, seconds_each(lambda: thalweg.minimize(fun, start, jac)), peers, target, note=note)


def functions() -> Iterator[Row]:
    yield function_row("`minimize`: Rosenbrock, 2 parameters", valley, valley_gradient, [-1.2, 1], 1)
    yield function_row("`minimize`: the same without a gradient", valley, None, [-1.2, 1], 1)
    yield function_row(
        "`minimize`: SciPy's `rosen`, 10 parameters", optimize.rosen, optimize.rosen_der, np.zeros(10), 1
    )
    random = np.random.default_rng(1)
    a, b = random.normal(size=(50, 5)), random.normal(size=50)

    def squares(x: Any) -> Any:
        misses = a @ x - b
        return misses @ misses, 2 * misses @ a

    yield function_row(
        "`minimize`: squares, 5 parameters", squares, True, np.zeros(5), np.linalg.lstsq(a, b)[0]
    )


def many_valleys(x: Any) -> Any:
    across, along = x[1::2] - x[::2] ** 2, 1 - x[::2]
    walls = (100 + np.arange(len(along)) % 50) * across
    gradient = np.column_stack([-4 * walls * x[::2] - 2 * along, 2 * walls])
    return walls @ across + along @ along, gradient.ravel()


def larger_functions() -> Iterator[Row]:
    for size in (30, 20_000):
        start = np.tile([-1.2, 1], size // 2)
        yield function_row(f"`minimize`: valleys, {size:,} parameters", many_valleys, True, start, 1, None)
    random = np.random.default_rng(2)
    signed = random.normal(size=(300, 100)) + random.normal(0.1, 0.5, size=(300, 1))

    def logistic(w: Any) -> Any:
        margins = signed @ w
        return np.logaddexp(0, -margins).sum() + w @ w / 2, w - 1 / (1 + np.exp(margins)) @ signed

    answer = optimize.root(lambda w: logistic(w)[1], np.zeros(100), tol=1e-14).x
    work = "`minimize`: a logistic loss of 300 rows, 100 parameters"
    yield function_row(work, logistic, True, np.zeros(100), answer, None)


def importing() -> Iterator[Row]:
    code = "import numpy, time; t = time.perf_counter(); import thalweg; print(time.perf_counter() - t)"
    runs = [subprocess.check_output([sys.executable, "-c", code], cwd=BUILD / "python") for _ in range(7)]
    yield Row("`import thalweg`, after NumPy", min(map(float, runs)), {"the limit": 0.05}, 1)


if __name__ == "__main__":
    main(__file__, functions, larger_functions, importing)
