"""`thalweg.curve_fit` beside SciPy's, each with its defaults."""

from harness import BUILD, Row, main, seconds_each  # isort: skip

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import optimize, special

sys.path.insert(0, str(BUILD / "python"))

import thalweg


def decay(t: Any, a: float, b: float, c: float) -> Any:
    return a * np.exp(-b * t) + c


def decay_slopes(t: Any, a: float, b: float, c: float) -> Any:
    fall = np.exp(-b * t)
    return np.column_stack([fall, -a * t * fall, np.ones_like(t)])


def delayed_decay(t: Any, a: float, b: float, c: float) -> Any:
    """The same curve for t ≥ 0, but `where` keeps it from being read as a formula."""
    return np.where(t >= 0, a * np.exp(-b * t), 0) + c


def voigt(x: Any, area: float, centre: float, sigma: float, gamma: float, base: float) -> Any:
    return area * special.voigt_profile(x - centre, sigma, gamma) + base


def row(work: str, f: Any, x: Any, y: Any, formula: str = "", **settings: Any) -> Row:
    ours = thalweg.curve_fit(formula or f, x, y, **settings)
    if not ours.success:
        raise RuntimeError(ours.message)
    theirs, _, counts, *_ = optimize.curve_fit(f, x, y, full_output=True, **settings)
    note = f"the answers differ by {np.abs(ours.x / theirs - 1).max():.0e}"
    if work.endswith("called"):
        note += f"; {ours.nfev} calls with the check, against {counts['nfev']}"
    return Row(
        f"`curve_fit`, {len(y):,} rows: {work}",
        seconds_each(lambda: thalweg.curve_fit(formula or f, x, y, **settings)),
        {"SciPy": seconds_each(lambda: optimize.curve_fit(f, x, y, **settings))},
        2,
        note=note,
    )


def decays() -> Iterator[Row]:
    for size in (100, 100_000):
        t = np.linspace(0, 4, size)
        y = decay(t, 2.5, 1.3, 0.5) + np.random.default_rng(1).normal(0, 0.05, size)
        yield row("a formula", decay, t, y, "a*exp(-b*x) + c")
        yield row("a function of plain arithmetic", decay, t, y)
        yield row("a function that must be called", delayed_decay, t, y)
        yield row("a function with `jac`", decay, t, y, jac=decay_slopes)


def costly() -> Iterator[Row]:
    x = np.linspace(-10, 10, 2000)
    y = voigt(x, 5, 0.4, 0.8, 0.6, 0.2) + np.random.default_rng(1).normal(0, 0.02, len(x))
    yield row("a Voigt profile, which must be called", voigt, x, y, p0=[3, 0.1, 1, 1, 0.1])


if __name__ == "__main__":
    main(__file__, decays, costly)
