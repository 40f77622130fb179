"""Linear, logistic, Poisson and lasso fits, beside scikit-learn, glum and liblinear.

All get the same arrays. Each peer runs at the loosest tolerance that brings it within 1e-10 of the best
loss; Thalweg runs at its defaults, its check included. A peer that would take much longer than the best so
far is ended, and shown with the time at which it was.
"""

from harness import BUILD, THREADS, Row, best_seconds, main, shared_data  # isort: skip

import ctypes
import multiprocessing
import re
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import glum
import numpy as np
import scipy.sparse
import scipy.special
from sklearn import datasets, linear_model

GAP = 1e-10
Peer = Callable[[float], Any]  # From a tolerance to an estimator.


class Request(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("values", "starts", "indices", "targets")),
        *((name, ctypes.c_size_t) for name in ("rows", "columns", "row_stride", "column_stride", "bytes")),
        *((name, ctypes.c_size_t) for name in ("family", "classes", "threads")),
        *((name, ctypes.c_double) for name in ("l1", "l2")),
    )


@dataclass
class Problem:
    family: str
    x: Any
    y: Any
    l1: float = 0
    l2: float = 0
    tolerances: tuple[float, ...] = (1e-4, 1e-6, 1e-8, 1e-10)  # That the peers try in turn.

    def loss(self, slopes: Any, intercepts: Any) -> float:
        """In double precision, and for Poisson without its constant."""
        slopes = np.atleast_2d(slopes).astype(float)
        scores = self.x @ slopes.T + intercepts
        first = scores[:, 0]
        if self.family == "linear":
            rows = (first - self.y) ** 2
        elif self.family == "poisson":
            rows = np.exp(first) - self.y * first
        elif len(slopes) == 1:
            rows = np.logaddexp(0, first) - self.y * first
        else:
            rows = scipy.special.logsumexp(scores, 1) - scores[np.arange(len(scores)), self.y.astype(int)]
        return float(rows.mean() + self.l1 * abs(slopes).sum() + self.l2 * (slopes**2).sum())

    def fit(self) -> tuple[float, float, int]:
        """Thalweg's seconds, loss and passes over the data."""
        x, (rows, columns) = self.x, self.x.shape
        classes = int(self.y.max()) + 1 if self.family == "logistic" else 2
        if scipy.sparse.issparse(x):
            starts, indices = x.indptr.astype(np.int64), x.indices.astype(np.int32, copy=False)
            arrays, layout = (x.data.ctypes.data, starts.ctypes.data, indices.ctypes.data), (0, 0, 8)
        else:
            arrays, layout = (x.ctypes.data, None, None), (*(s // x.itemsize for s in x.strides), x.itemsize)
        model = (("linear", "logistic", "poisson").index(self.family), classes, THREADS, self.l1, self.l2)
        request = Request(*arrays, self.y.ctypes.data, rows, columns, *layout, *model)
        found = np.zeros((classes if classes > 2 else 1, columns + 1))
        report = ctypes.create_string_buffer(1000)
        fit = ctypes.CDLL(str(BUILD / "libglm_benchmark.so")).fit
        arguments = (ctypes.byref(request), found.ctypes, report, ctypes.c_size_t(len(report)))
        seconds = best_seconds(lambda: fit(*arguments), 3 if rows > 1000 else 200 if columns < 100 else 2)
        outcome, passes, *_ = report.value.decode().split()
        if outcome != "converged":
            raise RuntimeError(report.value.decode())
        return seconds, self.loss(found[:, :-1], found[:, -1]), int(passes)


def run_peer(problem: Problem, peer: Peer, tolerance: float, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    times: list[float] = []
    while sum(times) < 0.5 and len(times) < 50:
        estimator = peer(tolerance)
        start = time.perf_counter()
        estimator.fit(problem.x, problem.y)
        times.append(time.perf_counter() - start)
    pipe.send(min(times))
    pipe.send(problem.loss(estimator.coef_, estimator.intercept_))


def time_peer(problem: Problem, peer: Peer, goal: float, limit: float) -> tuple[float, str]:
    """Seconds to reach the goal, and what to add to the peer's name if it did not."""
    context = multiprocessing.get_context("fork")
    for tolerance in problem.tolerances:
        ours, theirs = context.Pipe()
        child = context.Process(target=run_peer, args=(problem, peer, tolerance, theirs))
        child.start()
        if not ours.poll(limit):
            child.kill()
            child.join()
            return limit, " over"
        seconds, loss = ours.recv(), ours.recv()
        child.join()
        if loss <= goal:
            return seconds, ""
    return seconds, f" (short by {loss - goal:.0e})"


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def compare(work: str, problem: Problem, peers: dict[str, Peer], target: float | None = None) -> Row:
    ctypes.CDLL(None).malloc_trim(0)
    seconds, loss, passes = problem.fit()
    times: dict[str, float] = {}
    limit = max(5, 20 * seconds)
    for name, peer in peers.items():
        peer_seconds, remark = time_peer(problem, peer, loss + GAP * max(1, abs(loss)), limit)
        times[name + remark] = peer_seconds
        limit = limit if remark else min(limit, peer_seconds + 0.7)
    return Row(work, seconds, times, target, note=f"{passes} passes")


def table(
    rows: int, columns: int, *, raw: bool, outputs: int = 1, used: int | None = None
) -> tuple[Any, Any]:
    """Columns correlated 0.8 with their neighbours, and scores; `raw` ones have scales and offsets."""
    random = np.random.default_rng(1)
    x = random.standard_normal((columns, rows))
    for j in range(1, columns):
        x[j] *= 0.6
        x[j] += 0.8 * x[j - 1]
    slopes = random.standard_normal((outputs, columns))
    slopes[:, random.permutation(columns)[used or columns :]] = 0
    scores = slopes @ x
    scores /= scores.std()
    if raw:
        x += random.uniform(-3, 3, (columns, 1))
        x *= random.permutation(np.logspace(-2, 3, columns))[:, None]
    return np.ascontiguousarray(x.T), scores.squeeze().T


def outcomes(scores: Any) -> Any:
    return (np.random.default_rng(2).logistic(size=len(scores)) < scores).astype(float)


def noisy(scores: Any) -> Any:
    return scores + np.random.default_rng(2).standard_normal(len(scores))


def logistic_peers(problem: Problem, *solvers: str) -> dict[str, Peer]:
    strength = 1 / (2 * problem.l2 * len(problem.y)) if problem.l2 else np.inf

    def peer(solver: str) -> Peer:
        if solver == "glum":
            return glum_peer("binomial", problem)
        # liblinear penalises its intercept, less so the larger the constant column.
        return lambda tol: linear_model.LogisticRegression(
            C=strength, solver=solver, tol=tol, max_iter=10_000, intercept_scaling=100
        )

    return {solver: peer(solver) for solver in solvers}


def glum_peer(family: str, problem: Problem) -> Peer:
    half = 0.5 if family == "normal" else 1  # Its squared error has a half.
    alpha, ratio = (half * problem.l1, 1) if problem.l1 else (half * 2 * problem.l2, 0)
    return lambda tol: glum.GeneralizedLinearRegressor(
        family=family, alpha=alpha, l1_ratio=ratio, gradient_tol=tol
    )


def linear_peers(problem: Problem) -> dict[str, Peer]:
    alpha = problem.l2 * len(problem.y)
    peers: dict[str, Peer] = {"Ridge (Cholesky)": lambda _: linear_model.Ridge(alpha, solver="cholesky")}
    return peers if alpha else {**peers, "LinearRegression": lambda _: linear_model.LinearRegression()}


def lasso_peers(problem: Problem) -> dict[str, Peer]:
    def lasso(gram: bool) -> Peer:
        return lambda tol: linear_model.Lasso(problem.l1 / 2, precompute=gram, tol=tol, max_iter=100_000)

    tall = {"Lasso (Gram)": lasso(True), "glum": glum_peer("normal", problem)}
    return {**(tall if problem.x.shape[0] > problem.x.shape[1] else {}), "Lasso": lasso(False)}


def extra_memory(problem: Problem) -> str:
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident("VmRSS")
    problem.fit()
    return f"; extra memory {(resident('VmHWM') - before) / problem.x.nbytes:.1%} of the data"


def dense() -> Iterator[Row]:
    x, scores = table(500_000, 100, raw=True)
    problem = Problem("logistic", x, outcomes(2 * scores))
    peers = logistic_peers(problem, "newton-cholesky", "glum", "lbfgs")
    row = compare("Logistic, 500,000 × 100, correlated, mixed units", problem, peers, 10)
    row.note += extra_memory(problem)
    yield row
    problem = Problem("linear", x, noisy(scores))
    yield compare("Linear, the same table", problem, linear_peers(problem), 2)


def families() -> Iterator[Row]:
    x, scores = table(200_000, 100, raw=True)
    problem = Problem("poisson", x, np.random.default_rng(2).poisson(np.exp(0.7 * scores)).astype(float))
    peers: dict[str, Peer] = {
        "newton-cholesky": lambda tol: linear_model.PoissonRegressor(
            alpha=0, solver="newton-cholesky", tol=tol
        ),
        "glum": glum_peer("poisson", problem),
    }
    yield compare("Poisson, 200,000 × 100", problem, peers, 2)
    x, scores = table(200_000, 100, raw=False, outputs=10)
    classes = np.argmax(scores + np.random.default_rng(2).gumbel(size=scores.shape), 1).astype(float)
    problem = Problem("logistic", x, classes)
    yield compare(
        "Ten classes, 200,000 × 100", problem, logistic_peers(problem, "lbfgs", "newton-cholesky"), 2
    )


def lasso() -> Iterator[Row]:
    x, scores = table(100_000, 500, raw=False, used=50)
    for l1, kind in ((0.02, "strong"), (0.001, "light")):
        problem = Problem("linear", x, noisy(scores), l1=l1)
        yield compare(f"Lasso, 100,000 × 500, {kind} penalty", problem, lasso_peers(problem), 2)


def a9a() -> Iterator[Row]:
    if shared := shared_data():
        x, y = datasets.load_svmlight_file(str(shared / "data/tables/a9a"))
        x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
        problem = Problem("logistic", x, (y > 0).astype(float), l2=0.5 / len(y))
        peers = logistic_peers(problem, "newton-cholesky", "liblinear", "newton-cg", "lbfgs")
        yield compare("Sparse logistic, a9a, C = 1", problem, peers, 2)


def sparse() -> Iterator[Row]:
    random = np.random.default_rng(1)
    rows, columns, entries = 1_000_000, 100_000, 30
    indices = np.sort(random.integers(0, columns - entries, (rows, entries), np.int32)) + np.arange(
        entries, dtype=np.int32
    )
    starts = np.arange(rows + 1, dtype=np.int32) * entries
    x = scipy.sparse.csr_matrix((random.random(indices.size), indices.ravel(), starts), (rows, columns))
    problem = Problem("logistic", x, outcomes(x @ random.normal(0, 0.5, columns)), l2=0.5 / rows)
    problem.tolerances = (1e-9, 1e-10)  # Each entry of this gradient is tiny from the start.
    peers = logistic_peers(problem, "lbfgs", "newton-cg", "liblinear")
    liblinear = peers["liblinear"]
    peers["liblinear"] = lambda tolerance: liblinear(1e4 * tolerance)  # Its tolerance is relative.
    yield compare("Sparse logistic, 1e6 × 1e5, 30 entries a row, C = 1", problem, peers, 2)


def shapes() -> Iterator[Row]:
    for rows, columns, name in ((100, 5, "100 × 5"), (10_000_000, 3, "1e7 × 3")):
        x, scores = table(rows, columns, raw=False)
        problem = Problem("logistic", x, outcomes(scores))
        yield compare(f"Logistic, {name}", problem, logistic_peers(problem, "lbfgs", "newton-cholesky"))
    problem = Problem("linear", x, noisy(scores))
    yield compare("Linear, 1e7 × 3", problem, linear_peers(problem))
    x, scores = table(200_000, 100, raw=True)
    y = outcomes(scores - 7)
    order = np.argsort(y, kind="stable")
    problem = Problem("logistic", np.asfortranarray(x[order]), y[order])
    work = "Logistic, 200,000 × 100, column-major, 0.15% positive, sorted"
    yield compare(work, problem, logistic_peers(problem, "newton-cholesky"))


def wide() -> Iterator[Row]:
    x, scores = table(1000, 20_000, raw=False, used=20)
    problem = Problem("linear", x, noisy(3 * scores), l2=1e-3)
    yield compare("Ridge, 1,000 × 20,000", problem, linear_peers(problem), 2)
    problem = Problem("linear", x, noisy(3 * scores), l1=0.1)
    yield compare("Lasso, 1,000 × 20,000", problem, lasso_peers(problem))
    problem = Problem("logistic", x, outcomes(3 * scores), l2=5e-4)
    yield compare(
        "Logistic, 1,000 × 20,000, C = 1", problem, logistic_peers(problem, "lbfgs", "newton-cg"), 2
    )
    random = np.random.default_rng(1)
    x, scores = table(500_000, 5, raw=False)
    level = random.integers(0, 5000, len(x))
    levels = scipy.sparse.csr_matrix((np.ones(len(x)), level, np.arange(len(x) + 1)))[:, 1:]
    y = outcomes(scores + random.normal(0, 0.5, 5000)[level])
    problem = Problem("logistic", scipy.sparse.hstack([x, levels], "csr"), y)
    work = "Logistic, 500,000 rows, 5 columns and 5,000 levels"
    yield compare(work, problem, logistic_peers(problem, "newton-cg", "lbfgs"))


if __name__ == "__main__":
    main(__file__, dense, families, lasso, a9a, sparse, shapes, wide)
