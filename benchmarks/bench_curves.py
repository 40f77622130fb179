"""Curve fits beside Ceres and SciPy's curve_fit, with the peers' tolerances tightened for six digits."""

import json
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import harness
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import curve_fit

Array = NDArray[np.float64]
Results = dict[str, list[dict[str, Any]]]

PEAKS = "b1*exp(-b2*x)+b3*exp(-((x-b4)/b5)^2)+b6*exp(-((x-b7)/b8)^2)"
NUMPY = {"exp": np.exp, "sin": np.sin, "cos": np.cos, "atan": np.arctan, "pi": np.pi}


@dataclass
class Job:
    name: str
    model: str
    columns: dict[str, Array]  # The observed values come first, as y.
    start: list[float]
    tolerance: float
    repeats: int
    jacobian: Callable[..., Array] | None = None

    def names(self) -> list[str]:
        return [f"b{j + 1}" for j in range(len(self.start))]

    def function(self) -> Any:
        arguments = ", ".join(["x", *self.names()])
        code = self.model.replace("^", "**").replace("x1", "x[0]").replace("x2", "x[1]")
        return eval(f"lambda {arguments}: {code}", dict(NUMPY))

    def for_cpp(self) -> dict[str, object]:
        file = harness.scratch() / f"curve-{self.name}.bin"
        np.concatenate(list(self.columns.values())).tofile(file)
        return {
            "name": self.name,
            "formula": f"y = {self.model}",
            "file": str(file),
            "rows": len(self.columns["y"]),
            "columns": list(self.columns),
            "names": self.names(),
            "start": self.start,
            "tolerance": self.tolerance,
            "repeats": self.repeats,
        }


def by_scipy(job: Job) -> dict[str, Any]:
    y, *inputs = job.columns.values()
    x, function, found = np.squeeze(inputs), job.function(), list(job.start)
    settings = {"xtol": job.tolerance, "ftol": max(job.tolerance**2, 1e-15), "maxfev": 100_000}

    def fit() -> None:
        found[:] = curve_fit(function, x, y, job.start, jac=job.jacobian, col_deriv=True, **settings)[0]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {"seconds": harness.best_seconds(fit, job.repeats), "parameters": found}


def run(jobs: list[Job]) -> Results:
    file = harness.scratch() / "curve-jobs.json"
    file.write_text(json.dumps([job.for_cpp() for job in jobs]))
    results: Results = harness.run_json("curves_benchmark", file)
    return results | {"SciPy": [by_scipy(job) for job in jobs]}


def error_of(result: dict[str, Any], wanted: list[float]) -> float:
    return float(np.max(np.abs(np.array(result["parameters"], dtype=float) / wanted - 1)))


def row(work: str, results: Results, note: str) -> harness.Row:
    seconds = {name: sum(one["seconds"] for one in runs) for name, runs in results.items()}
    return harness.Row(work, seconds.pop("Thalweg"), seconds, target=2, note=note)


def peaks_jacobian(x: Array, *b: float) -> Array:
    decay = np.exp(-b[1] * x)
    rows = [decay, -b[0] * x * decay]
    for height, centre, width in (b[2:5], b[5:8]):
        z = (x - centre) / width
        peak = np.exp(-z * z)
        by_centre = (2 * height / width) * z * peak
        rows += [peak, by_centre, by_centre * z]
    return np.array(rows)


def peaks() -> Iterator[harness.Row]:
    for rows, repeats in ((1_000_000, 2), (10_000, 30)):
        random = np.random.default_rng(0)
        x = random.uniform(0, 250, rows)
        job = Job(
            "Gauss-drawn", PEAKS, {}, [80, 0.008, 70, 95, 25, 60, 165, 25], 1e-7, repeats, peaks_jacobian
        )
        y = job.function()(x, 100, 0.01, 90, 105, 20, 75, 155, 18) + random.normal(0, 2.5, rows)
        job.columns = {"y": y, "x": x}
        results = run([job])
        worst = max(error_of(runs[0], results["Thalweg"][0]["parameters"]) for runs in results.values())
        note = f"All agree to {worst:.0e}. Each has exact derivatives."
        yield row(f"A decay and two peaks, {rows:,} rows, 8 parameters", results, note)


def nist() -> Iterator[harness.Row]:
    shared = harness.shared_data()
    if shared is None:
        print("Skipped NIST: the public data in ../shared is absent.")
        return
    jobs, certified = [], []
    for case in json.loads((shared / "cases/nist/cases.json").read_text()):
        if "--formula" not in case["args"]:
            continue
        _, file, _, formula, _, start = case["args"]
        table = np.genfromtxt(shared / "cases/nist" / file, delimiter=",", names=True)
        left, model = formula.split(" = ")
        columns = {"y": np.log(table["y"]) if left == "log(y)" else table["y"]}
        columns |= {name: table[name] for name in table.dtype.names or () if name != "y"}
        values = [float(item.split("=")[1]) for item in start.split(",")]
        jobs.append(Job(case["id"], model, columns, values, 1e-9, repeats=5))
        certified.append(list(case["expect"]["parameters"].values()))
    results = run(jobs)
    solved = {
        name: sum(error_of(one, wanted) <= 1e-6 for one, wanted in zip(runs, certified, strict=True))
        for name, runs in results.items()
    }
    counts = ", ".join(f"{name} {count}" for name, count in solved.items())
    yield row(f"NIST's {len(jobs)} nonlinear runs, in all", results, f"Runs right to six digits: {counts}.")


if __name__ == "__main__":
    harness.main(__file__, peaks, nist)
