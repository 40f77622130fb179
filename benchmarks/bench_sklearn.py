"""thalweg.sklearn beside scikit-learn: the whole of `fit`, on the same arrays.

Both run at their defaults, unless a row gives scikit-learn a `tol` that brings it nearer to Thalweg's
accuracy. It gets the better of one thread and two. In `large`, each of its
solvers runs at the loosest tolerance that brings it within 1e-10 of Thalweg's loss.
"""

from harness import BUILD, Row, main, seconds_each  # isort: skip

import importlib
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import scipy.special
from sklearn import linear_model, neural_network
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(BUILD / "python"))
ours = importlib.import_module("thalweg.sklearn")
warnings.simplefilter("ignore")


def table(rows: int, columns: int) -> tuple[Any, dict[str, Any]]:
    """Columns that are correlated, and a target of each kind."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    x[:, 1:] += 0.7 * x[:, :-1]
    return x, targets_of(x @ random.normal(size=columns) / np.sqrt(columns), random)


def sparse_table(rows: int, columns: int, entries: int) -> tuple[Any, dict[str, Any]]:
    random = np.random.default_rng(0)
    x = scipy.sparse.random_array((rows, columns), density=entries / columns, format="csr", rng=random)
    return x, targets_of(x @ random.normal(size=columns) * np.sqrt(3 / entries), random)


def one_hot_table(rows: int, levels: tuple[int, ...]) -> tuple[Any, dict[str, Any]]:
    """With every level of each factor, so that the columns depend on each other."""
    random = np.random.default_rng(0)
    parts = [scipy.sparse.eye_array(count, format="csr")[random.integers(0, count, rows)] for count in levels]
    x = scipy.sparse.hstack(parts, "csr")
    return x, targets_of(x @ random.normal(size=sum(levels)) / np.sqrt(len(levels)), random)


def targets_of(score: Any, random: np.random.Generator) -> dict[str, Any]:
    return {
        "quantity": score + random.normal(size=len(score)),
        "class": (random.random(len(score)) < scipy.special.expit(2 * score)).astype(int),
        "count": random.poisson(np.exp(score / 2)).astype(float),
    }


def seconds(model: Any, x: Any, y: Any) -> float:
    return seconds_each(lambda: model.fit(x, y))


def peer_seconds(work: Callable[[], object]) -> float:
    with threadpool_limits(1):
        alone = seconds_each(work)
    return min(alone, seconds_each(work))


def compare(name: str, work: str, x: Any, y: Any, target: float, tight: float = 0, **parameters: Any) -> Row:
    home = neural_network if name.startswith("MLP") else linear_model
    mine, theirs = getattr(ours, name)(**parameters), getattr(home, name)(**parameters)
    if tight:
        theirs.set_params(tol=tight, max_iter=10_000)
    row = Row(f"`{name}`, {work}", seconds(mine, x, y), {}, target)
    peer = f"scikit-learn at `tol={tight:g}`" if tight else "scikit-learn"
    row.peers[peer] = peer_seconds(lambda: theirs.fit(x, y))
    row.note = f"training score {mine.score(x, y):.4f} against {theirs.score(x, y):.4f}"
    if tight:
        row.note += f"; coefficients {abs(mine.coef_ - theirs.coef_).max() / abs(mine.coef_).max():.0e} apart"
    return row


def small() -> Iterator[Row]:
    x, y = table(100, 5)
    yield compare("LinearRegression", "100 × 5", x, y["quantity"], 5)
    yield compare("Ridge", "100 × 5", x, y["quantity"], 5)
    yield compare("Lasso", "100 × 5", x, y["quantity"], 5, alpha=0.05)
    yield compare("LogisticRegression", "100 × 5", x, y["class"], 5)
    yield compare("PoissonRegressor", "100 × 5", x, y["count"], 5)
    yield compare("MLPRegressor", "100 × 5", x, y["quantity"], 5, random_state=0)
    yield compare("MLPClassifier", "100 × 5", x, y["class"], 5, random_state=0)


def large() -> Iterator[Row]:
    x, targets = table(500_000, 100)
    y = targets["class"]

    def loss(model: Any) -> float:
        score = model.decision_function(x)
        return float((np.logaddexp(0, score) - y * score).mean() + (model.coef_**2).sum() / 2 / len(y))

    mine = ours.LogisticRegression()
    row = Row("`LogisticRegression`, 500,000 × 100", seconds(mine, x, y), {}, 2, note="same loss to 1e-10")
    for solver in ("lbfgs", "newton-cholesky"):
        for tolerance in (1e-4, 1e-5, 1e-6, 1e-8):
            peer = linear_model.LogisticRegression(solver=solver, tol=tolerance, max_iter=1000)
            row.peers[f"scikit-learn {solver}"] = seconds(peer, x, y)
            if loss(peer) <= loss(mine) + 1e-10:
                break
    yield row


def shapes() -> Iterator[Row]:
    x, y = table(200, 10_000)
    yield compare("Ridge", "200 × 10,000", x, y["quantity"], 2)
    x, y = table(1000, 20_000)
    yield compare("Ridge", "1,000 × 20,000", x, y["quantity"], 2)
    yield compare("LogisticRegression", "1,000 × 20,000", x, y["class"], 2, tight=1e-7)
    for rows, columns in ((200, 2000), (1000, 5000)):
        x, y = table(rows, columns)
        yield compare("Ridge", f"{rows:,} × {columns:,}, `positive`", x, y["quantity"], 2, positive=True)
    x, y = table(20_000, 100)
    many = np.random.default_rng(1).normal(size=(20_000, 100)) + y["quantity"][:, None]
    yield compare("Ridge", "20,000 × 100, 100 targets", x, many, 2)
    yield compare("LinearRegression", "20,000 × 100, `positive`", x, y["quantity"], 2, positive=True)
    yield compare("Lasso", "20,000 × 100, `positive`", x, y["quantity"], 2, alpha=0.01, positive=True)
    yield compare("MLPClassifier", "20,000 × 100, 10 epochs", x, y["class"], 2, random_state=0, max_iter=10)
    x, y = table(5000, 500)
    yield compare("Ridge", "5,000 × 500, single precision", x.astype(np.float32), y["quantity"], 2)
    x, y = table(10_000_000, 3)
    yield compare("Ridge", "1e7 × 3", x, y["quantity"], 2)


def layouts() -> Iterator[Row]:
    x, y = table(100_000, 50)
    rare = (y["quantity"] > np.quantile(y["quantity"], 0.998)).astype(int)
    order = np.argsort(y["class"])
    for kind, inputs, targets in (
        ("single precision", x.astype(np.float32), y["class"]),
        ("column-major", np.asfortranarray(x), y["class"]),
        ("sorted by class", x[order], y["class"][order]),
        ("0.2% positive", x, rare),
    ):
        yield compare("LogisticRegression", f"100,000 × 50, {kind}", inputs, targets, 2, tight=1e-6)


def sparse() -> Iterator[Row]:
    x, y = sparse_table(20_000, 1000, 10)
    yield compare("LinearRegression", "sparse, 20,000 × 1,000", x, y["quantity"], 2)
    yield compare("Ridge", "sparse, 20,000 × 1,000", x, y["quantity"], 2, tight=1e-6)
    yield compare("Lasso", "sparse, 20,000 × 1,000", x, y["quantity"], 2, alpha=1e-4)
    x, y = one_hot_table(50_000, (300, 200, 100, 20))
    yield compare("LinearRegression", "50,000 rows, four one-hot factors", x, y["quantity"], 2)
    groups = scipy.sparse.eye_array(30, format="csr")[np.arange(300) // 10]
    x = scipy.sparse.hstack([x, x[:, :300] @ groups], "csr")
    yield compare("LinearRegression", "50,000 rows, nested one-hot factors", x, y["quantity"], 2)
    x, y = sparse_table(4000, 50_000, 60)
    yield compare("Ridge", "sparse, 4,000 × 50,000", x, y["quantity"], 2, tight=1e-6)
    yield compare("LogisticRegression", "sparse, 4,000 × 50,000", x, y["class"], 2, tight=1e-7)
    lasso = {"l1_ratio": 1, "solver": "liblinear"}
    yield compare("LogisticRegression", "sparse, 4,000 × 50,000, L1", x, y["class"], 2, 1e-6, **lasso)
    x, y = table(100_000, 5)
    levels = scipy.sparse.eye_array(5000, format="csr")[np.random.default_rng(1).integers(0, 5000, len(x))]
    x = scipy.sparse.hstack([x, levels], "csr")
    yield compare("LogisticRegression", "100,000 rows, 5,000 levels", x, y["class"], 2, tight=1e-7)


def predictions() -> Iterator[Row]:
    x, y = table(1_000_000, 20)
    for name, target, method in (
        ("Ridge", "quantity", "predict"),
        ("LogisticRegression", "class", "predict_proba"),
    ):
        mine, theirs = (
            partial(getattr(getattr(home, name)().fit(x[:1000], y[target][:1000]), method), x)
            for home in (ours, linear_model)
        )
        yield Row(
            f"`{name}.{method}`, 1e6 × 20",
            seconds_each(mine),
            {"scikit-learn": peer_seconds(theirs)},
            2,
        )


if __name__ == "__main__":
    main(__file__, small, large, shapes, layouts, sparse, predictions)
