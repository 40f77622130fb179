"""`thalweg.curve_fit` beside SciPy's."""

from harness import BUILD, Row, main  # isort: skip

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from bench_python import seconds_each
from scipy import optimize

sys.path.insert(0, str(BUILD / "python"))

import thalweg


def decay(t: Any, a: float, b: float, c: float) -> Any:
    return a * np.exp(-b * t) + c


def curve_rows(size: int) -> Iterator[Row]:
    t = np.linspace(0, 4, size)
    y = decay(t, 2.5, 1.3, 0.5) + np.random.default_rng(1).normal(0, 0.05, size)
    peer = {"SciPy": seconds_each(lambda: optimize.curve_fit(decay, t, y))}
    formula = "a*exp(-b*x) + c"
    gap = thalweg.curve_fit(formula, t, y).x - optimize.curve_fit(decay, t, y)[0]
    note = f"the answers differ by {np.abs(gap).max():.0e}"
    calls = thalweg.curve_fit(decay, t, y).nfev, optimize.curve_fit(decay, t, y, full_output=True)[2]["nfev"]
    yield Row(
        f"`curve_fit`: a formula, {size:,} rows",
        seconds_each(lambda: thalweg.curve_fit(formula, t, y)),
        peer,
        2,
        note=note,
    )
    yield Row(
        f"`curve_fit`: a function, {size:,} rows",
        seconds_each(lambda: thalweg.curve_fit(decay, t, y)),
        peer,
        2,
        note=f"{calls[0]} evaluations, against {calls[1]}: central differences, and the check",
    )


def curves() -> Iterator[Row]:
    yield from curve_rows(100)
    yield from curve_rows(100_000)


if __name__ == "__main__":
    main(__file__, curves)
