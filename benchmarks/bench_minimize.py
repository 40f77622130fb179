"""L-BFGS by the step, the 35 Moré-Garbow-Hillstrom problems, and the time of a small command."""

import ctypes
import subprocess
import time
import warnings
from collections.abc import Iterator

from harness import BUILD, Row, best_seconds, main, run_json

# isort: split
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Array = NDArray[np.float64]


def steps() -> Iterator[Row]:
    for size, target in ((2, 1), (1000, 1), (1_000_000, 2)):
        seconds = run_json("minimize_benchmark", "steps", size)
        work = f"One L-BFGS step, 10 pairs, {size:,} parameters"
        yield Row(work, seconds.pop("Thalweg"), seconds, target, note="With the objective and the set-up")


def scipy_score(method: str, options: dict[str, float], spread: float = 1) -> dict[str, float]:
    problems = ctypes.CDLL(str(BUILD / "benchmarks/libstandard_problems.so"))
    problems.evaluate.restype = ctypes.c_double
    problems.is_minimum.restype = ctypes.c_bool
    point, gradient = np.zeros(16), np.zeros(16)
    addresses = [ctypes.c_void_p(array.ctypes.data) for array in (point, gradient)]

    def objective(x: Array, units: Array) -> tuple[float, Array]:
        point[: len(x)] = x / units
        return problems.evaluate(*addresses), gradient[: len(x)] / units

    score = {"solved": 0.0, "evaluations": 0.0, "seconds": 0.0}
    for index in range(35):
        units = np.resize([spread, 1 / spread], problems.choose(ctypes.c_size_t(index), addresses[0]))
        start, began = point[: len(units)] * units, time.perf_counter()
        result = minimize(objective, start, args=(units,), jac=True, method=method, options=options)
        score["seconds"] += time.perf_counter() - began
        score["solved"] += problems.is_minimum(ctypes.c_double(result.fun))
        score["evaluations"] += result.nfev
    return score


def standard() -> Iterator[Row]:
    warnings.simplefilter("ignore")
    scores = run_json("minimize_benchmark", "standard")
    for method, options in (("BFGS", {"gtol": 1e-10}), ("L-BFGS-B", {"gtol": 1e-10, "ftol": 0})):
        mixed = scipy_score(method, options, 1e6)["solved"]
        scores[f"SciPy {method}"] = scipy_score(method, options) | {"solved_in_mixed_units": mixed}
    ours = scores.pop("Thalweg")

    def of_peers(key: str) -> dict[str, float]:
        return {name: score[key] for name, score in scores.items()}

    def solved(key: str) -> str:
        return f"Thalweg {ours[key]}, " + ", ".join(
            f"{name} {count:g}" for name, count in of_peers(key).items()
        )

    note = f"Solved: {solved('solved')}. In units of 1e6 and 1e-6: {solved('solved_in_mixed_units')}"
    yield Row("The 35 standard problems, with the check", ours["seconds"], of_peers("seconds"), 2, note=note)
    yield Row("The same, in evaluations", ours["evaluations"], of_peers("evaluations"), unit="")


def small_command() -> Iterator[Row]:
    words = [str(BUILD / "thalweg"), "minimize", "(x-2)^2+5*(y-1)^2", "--start", "x=-2,y=3"]
    seconds = best_seconds(lambda: subprocess.run(words, capture_output=True, check=True), 20)
    yield Row("A small `thalweg minimize`, whole command", seconds, {}, note="The target is under 30 ms")


if __name__ == "__main__":
    main(__file__, steps, standard, small_command)
