"""Time to a given accuracy on differential equations. Needs the problems and references in ../shared.

THALWEG_TORCH names a Python that has PyTorch, and THALWEG_TORCH_SECONDS limits its training (default 300).
"""

import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from harness import THREADS, Row, main, run_json, shared_data

SEEDS = (0, 1, 2)
RECIPE_ERROR = 1.3e-3

# The work, its file, the tolerance on the residual, and the target: an error within so many seconds.
FORWARD = (
    ("Burgers", "burgers", 1.5e-5, 1e-5, 20),
    ("Burgers", "burgers", 2e-6, 1e-6, 90),
    ("Allen-Cahn", "allen_cahn", 1.2e-5, 1e-4, 90),
    ("Poisson", "poisson", 3e-8, 1e-8, 5),
    ("Helmholtz", "helmholtz", 1.5e-7, 1e-6, 60),
)


def folder() -> Path:
    shared = shared_data()
    if shared is None:
        sys.exit("Skipped: the problems in ../shared are absent.")
    return shared


def reference_of(name: str) -> Path:
    return folder() / ("data/pde/burgers.csv" if name.startswith("burgers") else f"cases/pde/{name}.csv")


def runs_of(name: str, tolerance: float, seconds: float) -> list[Any]:
    words = ["pde", folder() / f"cases/pde/{name}.toml", "--reference", reference_of(name), "--json"]
    limits = ["--tolerance", tolerance, "--time", seconds, "--threads", THREADS]
    return [run_json("thalweg", *words, *limits, "--seed", seed) for seed in SEEDS]


def errors_of(runs: list[Any]) -> str:
    return ", ".join(f"{error:.1e}" for error in sorted(run["relative_error"] for run in runs))


def forward() -> Iterator[Row]:
    for work, name, tolerance, error, seconds in FORWARD:
        runs = runs_of(name, tolerance, seconds)
        met = median(run["relative_error"] for run in runs) <= error
        note = f"`--tolerance {tolerance:g}`; errors {errors_of(runs)}; target {seconds} s"
        note += "" if met else ", **missed**"
        yield Row(
            f"{work} to a relative error of {error:g}", median(run["seconds"] for run in runs), {}, note=note
        )


def inverse() -> Iterator[Row]:
    runs = runs_of("burgers_inverse", 1e-4, 60)
    misses = sorted(abs(run["parameters"]["nu"] * math.pi / 0.01 - 1) for run in runs)
    note = f"off by {', '.join(f'{miss:.2%}' for miss in misses)}; target 2% in 60 s"
    note += "" if median(misses) <= 0.02 else ", **missed**"
    yield Row(
        "Burgers, viscosity from 2,000 noisy values", median(run["seconds"] for run in runs), {}, note=note
    )


def recipe() -> Iterator[Row]:
    runs = runs_of("burgers", 1.5e-3, 20)
    python = os.environ.get("THALWEG_TORCH", sys.executable)
    limit = os.environ.get("THALWEG_TORCH_SECONDS", "300")
    words = [
        python,
        Path(__file__).with_name("torch_burgers.py"),
        reference_of("burgers"),
        THREADS,
        limit,
        RECIPE_ERROR,
    ]
    peer = json.loads(
        subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True).stdout
    )
    note = f"`--tolerance 0.0015`; errors {errors_of(runs)}; PyTorch, one seed, {peer['error']:.1e}"
    note += "" if peer["error"] <= RECIPE_ERROR else " when its time ran out, so the ratio is a lower bound"
    ours = median(run["seconds"] for run in runs)
    work = f"Burgers to a relative error of {RECIPE_ERROR:g}"
    yield Row(work, ours, {"PyTorch Adam and L-BFGS": peer["seconds"]}, target=40, note=note)


if __name__ == "__main__":
    main(__file__, recipe, forward, inverse)
