"""thalweg.sklearn beside scikit-learn: the whole of `fit`, on the same arrays.

Both run at their defaults, and scikit-learn gets the better of one thread and two. In `large`, each of its
solvers runs at the loosest tolerance that brings it within 1e-10 of Thalweg's loss.
"""

from harness import BUILD, Row, best_seconds, main  # isort: skip

import importlib
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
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
    score = x @ random.normal(size=columns) / np.sqrt(columns)
    return x, {
        "quantity": score + random.normal(size=rows),
        "class": (random.random(rows) < scipy.special.expit(2 * score)).astype(int),
        "count": random.poisson(np.exp(score / 2)).astype(float),
    }


def seconds(model: Any, x: Any, y: Any, repeats: int) -> float:
    return best_seconds(lambda: model.fit(x, y), repeats)


def compare(
    name: str, work: str, x: Any, y: Any, repeats: int, target: float | None, **parameters: Any
) -> Row:
    home = neural_network if name.startswith("MLP") else linear_model
    mine, theirs = getattr(ours, name)(**parameters), getattr(home, name)(**parameters)
    row = Row(f"`{name}`, {work}", seconds(mine, x, y, repeats), {}, target)
    with threadpool_limits(1):
        alone = seconds(theirs, x, y, repeats)
    row.peers["scikit-learn"] = min(alone, seconds(theirs, x, y, min(repeats, 20)))
    row.note = f"training score {mine.score(x, y):.4f} against {theirs.score(x, y):.4f}"
    return row


def small() -> Iterator[Row]:
    x, y = table(100, 5)
    yield compare("LinearRegression", "100 × 5", x, y["quantity"], 200, 5)
    yield compare("Ridge", "100 × 5", x, y["quantity"], 200, 5)
    yield compare("Lasso", "100 × 5", x, y["quantity"], 200, 5, alpha=0.05)
    yield compare("LogisticRegression", "100 × 5", x, y["class"], 200, 5)
    yield compare("PoissonRegressor", "100 × 5", x, y["count"], 200, 5)
    yield compare("MLPRegressor", "100 × 5", x, y["quantity"], 5, 5, random_state=0)
    yield compare("MLPClassifier", "100 × 5", x, y["class"], 5, 5, random_state=0)


def large() -> Iterator[Row]:
    x, targets = table(500_000, 100)
    y = targets["class"]

    def loss(model: Any) -> float:
        score = model.decision_function(x)
        return float((np.logaddexp(0, score) - y * score).mean() + (model.coef_**2).sum() / 2 / len(y))

    mine = ours.LogisticRegression()
    row = Row("`LogisticRegression`, 500,000 × 100", seconds(mine, x, y, 3), {}, 2, note="same loss to 1e-10")
    for solver in ("lbfgs", "newton-cholesky"):
        for tolerance in (1e-4, 1e-5, 1e-6, 1e-8):
            peer = linear_model.LogisticRegression(solver=solver, tol=tolerance, max_iter=1000)
            row.peers[f"scikit-learn {solver}"] = seconds(peer, x, y, 1)
            if loss(peer) <= loss(mine) + 1e-10:
                break
    yield row


def shapes() -> Iterator[Row]:
    x, y = table(200, 10_000)
    yield compare("Ridge", "200 × 10,000", x, y["quantity"], 5, None)
    x, y = table(20_000, 100)
    many = np.random.default_rng(1).normal(size=(20_000, 100)) + y["quantity"][:, None]
    yield compare("Ridge", "20,000 × 100, 100 targets", x, many, 5, None)
    yield compare(
        "MLPClassifier", "20,000 × 100, 10 epochs", x, y["class"], 2, 2, random_state=0, max_iter=10
    )


if __name__ == "__main__":
    main(__file__, small, large, shapes)
