"""From a file to a fit, and from a file to predictions, beside polars and scikit-learn."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from harness import BUILD, THREADS, Row, best_seconds, main, run_json, scratch, shown

# isort: split
import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss

ROWS, COLUMNS = 500_000, 50
SAME_LOSS = 1e-8

Columns = dict[str, Any]


def numbered(columns: Any) -> Columns:
    return {f"x{j}": column for j, column in enumerate(columns)}


def numbers_file() -> Path:
    """250 MB. Neighbouring columns are correlated 0.5."""
    path = scratch() / "numbers.csv"
    if not path.exists():
        random = np.random.default_rng(0)
        x = random.normal(size=(COLUMNS, ROWS))
        for j in range(1, COLUMNS):
            x[j] = 0.5 * x[j - 1] + 0.75**0.5 * x[j]
        y = random.random(ROWS) < 1 / (1 + np.exp(-random.normal(size=COLUMNS) @ x / 5))
        table = pl.DataFrame({f"x{j}": 10 * x[j] for j in range(COLUMNS)} | {"y": y.astype(int)})
        table.write_csv(path, float_precision=6)
    return path


def mixed_file() -> Path:
    """A million rows of ten columns of numbers, two of levels, and a class."""
    path = scratch() / "mixed.csv"
    if not path.exists():
        random = np.random.default_rng(1)
        rows = 1_000_000
        x = random.normal(size=(10, rows))
        towns = np.array([f"Town {i}, North" for i in range(12)])
        table = {f"x{j}": x[j] for j in range(5)} | {f"n{j}": (100 * x[j]).astype(int) for j in range(5, 10)}
        table["town"] = towns[random.integers(12, size=rows)]
        table["plan"] = np.array(["basic", "plus", "top"])[random.integers(3, size=rows)]
        table["y"] = np.where(x.sum(axis=0) + 3 * random.normal(size=rows) > 0, "yes", "no")
        pl.DataFrame(table).write_csv(path, float_precision=4)
    return path


def whole_command(*words: object) -> tuple[float, float, Any]:
    """The best of three wall times, the peak memory in MB, and the report."""
    command = ["/usr/bin/time", "-f", "%M", str(BUILD / "thalweg"), *map(str, words), "--json"]
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run(
            [*command, "--threads", str(THREADS)], capture_output=True, text=True, check=True
        )
        runs.append((time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6))
    return min(run[0] for run in runs), max(run[1] for run in runs), json.loads(done.stdout)


def reading() -> Iterator[Row]:
    for work, path in (("500,000 × 50 numbers", numbers_file()), ("1,000,000 × 13 with text", mixed_file())):
        ours = min(run_json("tables_benchmark", path, THREADS)["seconds"] for _ in range(3))
        polars = best_seconds(lambda: pl.read_csv(path))  # noqa: B023
        yield Row(
            f"Read a CSV, {work}", ours, {"polars": polars}, 1, note=f"{path.stat().st_size / 1e6:.0f} MB"
        )


def peer_fit_seconds(path: Path, solver: str, best_loss: float) -> float:
    """At the loosest tolerance that reaches the same loss."""

    def fit(tolerance: float) -> tuple[Any, Any, Any]:
        table = pl.read_csv(path)
        x, y = table.drop("y").to_numpy(), table["y"].to_numpy()
        return LogisticRegression(C=np.inf, solver=solver, tol=tolerance, max_iter=1000).fit(x, y), x, y

    for tolerance in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6):
        model, x, y = fit(tolerance)
        if log_loss(y, model.predict_proba(x)) < best_loss + SAME_LOSS:
            break
    return best_seconds(lambda: fit(tolerance), repeats=2)


def fitting() -> Iterator[Row]:
    path = numbers_file()
    seconds, megabytes, report = whole_command("fit", path, "--target", "y")
    peers = {
        f"polars + scikit-learn {solver}": peer_fit_seconds(path, solver, report["loss"])
        for solver in ("lbfgs", "newton-cholesky")
    }
    note = (
        f"Peers to within {SAME_LOSS:g} of the loss, without imports or standard errors. "
        f"Peak memory {megabytes:.0f} MB, {megabytes / (ROWS * COLUMNS * 8e-6):.2f}× the matrix"
    )
    yield Row("That 250 MB CSV to a logistic fit, whole command", seconds, peers, 2, note=note)


def tiny_table(random: np.random.Generator) -> Columns:
    x = random.normal(size=(5, 100))
    return numbered(x) | {"y": x.sum(axis=0) + random.normal(size=100)}


def wide_table(random: np.random.Generator) -> Columns:
    x = random.normal(size=(20_000, 1000))
    return numbered(x) | {"y": x[:20].sum(axis=0) + random.normal(size=1000)}


def tall_table(random: np.random.Generator) -> Columns:
    x = random.normal(size=(3, 10_000_000))
    return numbered(x) | {"y": x.sum(axis=0) + random.normal(size=x.shape[1])}


def levels_table(random: np.random.Generator) -> Columns:
    x, shop = random.normal(size=(5, 500_000)), random.integers(5000, size=500_000)
    score = x.sum(axis=0) / 2 + random.normal(size=5000)[shop] + random.logistic(size=len(shop))
    return numbered(x) | {"shop": np.char.add("shop ", shop.astype(str)), "y": (score > 0).astype(int)}


def rare_table(random: np.random.Generator) -> Columns:
    x = random.normal(size=(20, 500_000))
    x = x[:, np.argsort(x.sum(axis=0) / 4 + random.logistic(size=x.shape[1]))]
    return numbered(x) | {"y": np.repeat(["genuine", "fraud"], [499_500, 500])}


def shape_file(make: Callable[[np.random.Generator], Columns]) -> Path:
    path = scratch() / f"{make.__name__}.csv"
    if not path.exists():
        pl.DataFrame(make(np.random.default_rng(2))).write_csv(path, float_precision=4)
    return path


def peer_arrays(path: Path) -> tuple[Any, Any]:
    """The text `shop` becomes sparse columns, for all levels but the first."""
    table = pl.read_csv(path, schema_overrides={"shop": pl.Categorical} if "levels" in path.name else None)
    y = table.drop_in_place("y")
    if y.dtype == pl.String:
        y = y == y[0]
    if "shop" not in table.columns:
        return table.to_numpy(), y.to_numpy()
    shop = table.drop_in_place("shop")
    codes, coded = shop.to_physical().to_numpy(), (shop != "shop 0").to_numpy()
    levels = sparse.csr_array((coded.astype(float), codes, np.arange(len(codes) + 1)))
    return sparse.hstack([sparse.csr_array(table.to_numpy()), levels], format="csr"), y.to_numpy()


def tiny() -> Iterator[Row]:
    path = shape_file(tiny_table)
    seconds, _, _ = whole_command("fit", path, "--target", "y")
    script = (
        "import polars, sklearn.linear_model as models; "
        f"x = polars.read_csv({str(path)!r}); y = x.drop_in_place('y'); models.Ridge(0).fit(x, y)"
    )
    whole = best_seconds(lambda: subprocess.run([sys.executable, "-c", script], check=True), 2)
    inside = best_seconds(lambda: Ridge(0).fit(*peer_arrays(path)))
    note = (
        f"Both with their start-up. In a Python that is already running the peer takes {shown(inside, 's')}"
    )
    yield Row("Whole `fit`: linear, 100 × 5", seconds, {"polars + scikit-learn": whole}, 2, note=note)


def shapes() -> Iterator[Row]:
    ridge = partial(Ridge, solver="cholesky", copy_X=False)
    many_levels = LogisticRegression(C=1, solver="newton-cg", tol=1e-6)
    rare = LogisticRegression(C=np.inf, solver="lbfgs", tol=1e-6)
    for work, make, l2, peer in (
        ("ridge, 1,000 × 20,000", wide_table, 1, ridge(alpha=1000)),
        ("linear, 1e7 × 3", tall_table, 0, ridge(alpha=0)),
        ("logistic, 500,000 rows, 5 columns and 5,000 levels", levels_table, 1e-6, many_levels),
        ("logistic, 500,000 × 20, 0.1% in one class, sorted", rare_table, 0, rare),
    ):
        path = shape_file(make)
        words = ["fit", path, "--target", "y", "--l2", l2, "--save", scratch() / "model.json"]
        seconds, megabytes, report = whole_command(*words)
        peers = {"polars + scikit-learn": best_seconds(lambda: peer.fit(*peer_arrays(path)), 2)}  # noqa: B023
        x, y = peer_arrays(path)
        peer.fit(x, y)  # Each read numbers the levels anew.
        fit = log_loss(y, peer.predict_proba(x)) if is_classifier(peer) else np.var(y - peer.predict(x))
        excess = fit + l2 * np.sum(peer.coef_**2) - report["loss"]
        note = (
            f"With `--save`; the peer without start-up or imports, its loss within {abs(excess):.0e}. "
            f"{path.stat().st_size / 1e6:.3g} MB; peak memory {megabytes:.0f} MB"
        )
        yield Row(f"Whole `fit`: {work}", seconds, peers, 2, note=note)


def predicting() -> Iterator[Row]:
    path, model, out = mixed_file(), scratch() / "model.json", scratch() / "predictions.csv"
    coefficients = run_json("thalweg", "fit", path, "--target", "y", "--save", model, "--json")["parameters"]
    seconds, megabytes, _ = whole_command("predict", model, path, "--out", out)
    ours = pl.read_csv(out)["probability"].to_numpy()

    # The model as one streamed polars expression, which is faster than handing a matrix to scikit-learn.
    score = pl.lit(coefficients.pop("intercept"))
    for name, value in coefficients.items():
        column, _, level = name.partition("=")
        score = score + value * (pl.col(column) == level if level else pl.col(column))
    label = pl.when(score > 0).then(pl.lit("yes")).otherwise(pl.lit("no"))
    query = pl.scan_csv(path).select(prediction=label, probability=1 / (1 + (-score).exp()))
    polars = best_seconds(lambda: query.sink_csv(out))
    difference = np.abs(ours - pl.read_csv(out)["probability"].to_numpy()).max()
    note = f"Probabilities agree to {difference:.0e}. Peak memory {megabytes:.0f} MB"
    yield Row("`predict`, 1,000,000 × 13 with text, CSV to CSV", seconds, {"polars": polars}, note=note)


if __name__ == "__main__":
    main(__file__, reading, fitting, tiny, shapes, predicting)
