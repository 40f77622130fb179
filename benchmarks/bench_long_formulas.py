"""Formulas of 2,000 parameters, minimised and fitted, beside peers that are given written derivatives."""

from harness import BUILD, Row, best_seconds, main, run_json, scratch  # isort: skip

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import optimize

sys.path.insert(0, str(BUILD / "python"))

import thalweg

SIZE = 2000


@dataclass
class Job:
    kind: str
    formula: str
    start: dict[str, float]
    x: list[float] = field(default_factory=list)
    y: list[float] = field(default_factory=list)

    def in_cpp(self, solver: str) -> tuple[float, Any]:
        file = scratch() / f"long-{self.kind}-{len(self.start)}.json"
        file.write_text(
            json.dumps(vars(self) | {"names": list(self.start), "start": list(self.start.values())})
        )
        result = run_json("long_formulas_benchmark", file, solver)
        return result["seconds"], np.array(result["parameters"])

    def as_command(self, *words: object) -> float:
        start = ",".join(f"{name}={value:.6g}" for name, value in self.start.items())
        command = [str(word) for word in (BUILD / "thalweg", *words, "--start", start, "--json")]
        return checked_seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL).returncode == 0)


def checked_seconds(converges: Callable[[], bool]) -> float:
    def work() -> None:
        if not converges():
            raise RuntimeError("The run did not converge.")

    once = best_seconds(work, 1)
    return once if once > 1 else min(once, best_seconds(work, 2))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    found = work().x
    return time.perf_counter() - began, found


def chain(size: int) -> Job:
    terms = [f"100*(x{i + 1}-x{i}^2)^2+(1-x{i})^2" for i in range(size - 1)]
    return Job("chain", "+".join(terms), {f"x{i}": 0 for i in range(size)})


def chain_written(x: Any) -> Any:
    across, along = x[1:] - x[:-1] ** 2, 1 - x[:-1]
    gradient = np.append(-400 * across * x[:-1] - 2 * along, 0)
    gradient[1:] += 200 * across
    return 100 * across @ across + along @ along, gradient


def coupled(size: int) -> Job:
    spread = "+".join(f"exp(x{i})" for i in range(size))
    pairs = "+".join(f"{1 + i % 100}*(x{i}-sin(x{(7 * i + 1) % size})/2-1)^2" for i in range(size))
    return Job("coupled", f"log({spread})+{pairs}", {f"x{i}": 0 for i in range(size)})


OTHERS, WEIGHTS = (7 * np.arange(SIZE) + 1) % SIZE, 1 + np.arange(SIZE) % 100


def coupled_written(x: Any) -> Any:
    grown, misses = np.exp(x), x - np.sin(x[OTHERS]) / 2 - 1
    pulls = WEIGHTS * misses
    gradient = grown / grown.sum() + 2 * pulls - np.bincount(OTHERS, pulls, SIZE) * np.cos(x)
    return np.log(grown.sum()) + pulls @ misses, gradient


def minimised_rows(work: str, job: Job, written: Any) -> Iterator[Row]:
    (ours, answer), (peer, theirs) = job.in_cpp("Thalweg"), job.in_cpp("LBFGS++")
    note = f"the answers differ by {np.abs(theirs - answer).max():.0e}; ours with the parsing and the check"
    yield Row(f"{work}: C++", ours, {"LBFGS++": peer}, 1, note=note)
    options = {"ftol": 0, "gtol": 1e-6, "maxiter": 10**5, "maxfun": 10**5}
    peer, theirs = timed(
        lambda: optimize.minimize(written, np.zeros(SIZE), jac=True, method="L-BFGS-B", options=options)
    )
    ours = checked_seconds(lambda: thalweg.minimize(job.formula, job.start).success)
    note = f"the answers differ by {np.abs(theirs - answer).max():.0e}"
    yield Row(f"{work}: Python", ours, {"SciPy L-BFGS-B": peer}, 1, note=note)
    yield Row(f"{work}: the command", job.as_command("minimize", job.formula), {"SciPy L-BFGS-B": peer}, 1)


def minimised() -> Iterator[Row]:
    yield from minimised_rows("Chained Rosenbrock, 2,000 parameters", chain(SIZE), chain_written)
    yield from minimised_rows("A dense Hessian, 2,000 parameters", coupled(SIZE), coupled_written)


def growth() -> Iterator[Row]:
    for size in (SIZE // 10, SIZE * 10):
        job = coupled(size)
        yield Row(
            f"A dense Hessian, {size:,} parameters: C++",
            job.in_cpp("Thalweg")[0],
            {"LBFGS++": job.in_cpp("LBFGS++")[0]},
        )


def peaks(count: int) -> Job:
    """Lorentz's peaks have long tails, so no entry of the Jacobian is zero."""
    random = np.random.default_rng(0)
    heights, centres, widths = (
        random.uniform(1, 3, count),
        4.0 * np.arange(count),
        random.uniform(0.8, 1.2, count),
    )
    x = np.linspace(-2, 4 * count - 2, 8 * count)
    y = (heights / (1 + ((x[:, None] - centres) / widths) ** 2)).sum(axis=1) + random.normal(0, 0.01, len(x))
    start: dict[str, float] = {}
    for k in range(count):
        start |= {f"a{k}": 2, f"m{k}": round(centres[k] + random.uniform(-0.3, 0.3), 2), f"s{k}": 1}
    formula = "y = " + "+".join(f"a{k}/(1+((x-m{k})/s{k})^2)" for k in range(count))
    return Job("peaks", formula, start, x.tolist(), y.tolist())


def fitted() -> Iterator[Row]:
    job, work = peaks(667), "667 peaks, 2,001 parameters, 5,336 rows"
    (ours, answer), (peer, theirs) = job.in_cpp("Thalweg"), job.in_cpp("Ceres")
    note = (
        f"the answers differ by {np.abs(theirs - answer).max():.0e}; ours with the check and the covariance"
    )
    yield Row(f"{work}: C++", ours, {"Ceres": peer}, 1, note=note)
    ours = checked_seconds(lambda: thalweg.curve_fit(job.formula, job.x, job.y, job.start).success)
    yield Row(f"{work}: Python", ours, {"Ceres, in C++": peer}, 1)
    table = scratch() / "long-peaks.csv"
    np.savetxt(table, np.column_stack([job.x, job.y]), delimiter=",", header="x,y", comments="")
    ours = job.as_command("fit", table, "--formula", job.formula)
    yield Row(f"{work}: the command", ours, {"Ceres, in C++": peer}, 1, note="with the covariance as JSON")


if __name__ == "__main__":
    main(__file__, minimised, growth, fitted)
