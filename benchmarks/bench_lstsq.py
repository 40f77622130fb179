"""`thalweg.lstsq` beside NumPy and SciPy, over many shapes and layouts."""

from harness import BUILD, Row, main, seconds_each  # isort: skip

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.linalg
from bench_solve import generated
from scipy.sparse.linalg import LinearOperator, aslinearoperator, lsmr, lsqr

sys.path.insert(0, str(BUILD / "python"))

import thalweg


def distance(x: Any, answer: Any) -> float:
    return float(np.linalg.norm(x - answer) / np.linalg.norm(answer))


def solved(a: Any, b: Any) -> Any:
    result = thalweg.lstsq(a, b)
    if not result.success:
        raise RuntimeError(result.message)
    return result


def dense_row(a: Any, sides: int = 0, remark: str = "") -> Row:
    b = np.random.default_rng(2).normal(size=(len(a), sides) if sides else len(a)).astype(a.dtype)
    cut = max(a.shape) * np.finfo(a.dtype).eps if a.dtype == float else None

    def gelsy() -> Any:
        return scipy.linalg.lstsq(a, b, cut, lapack_driver="gelsy", check_finite=False)[0]

    ours = seconds_each(lambda: thalweg.lstsq(a, b))
    peers = {"NumPy": seconds_each(lambda: np.linalg.lstsq(a, b)), "SciPy gelsy": seconds_each(gelsy)}
    result = solved(a, b)
    note = f"by `{result.method}`; the answers differ by {distance(result.x, gelsy()):.0e}"
    work = f"Dense, {len(a):,} × {a.shape[1]:,}{remark}" + (f", {sides:,} right sides" if sides else "")
    return Row(work, ours, peers, 2, note=note)


def normal(rows: int, columns: int) -> Any:
    return np.random.default_rng(1).normal(size=(rows, columns))


def small() -> Iterator[Row]:
    for shape in ((100, 5), (10, 10), (1000, 20), (100, 100), (30, 200)):
        yield dense_row(normal(*shape))


def tall() -> Iterator[Row]:
    yield dense_row(normal(20_000, 100))
    yield dense_row(normal(100, 20_000).T, remark=", column-major")
    yield dense_row(normal(20_000, 100).astype(np.float32), remark=", single precision")
    yield dense_row(normal(200_000, 100))
    yield dense_row(normal(2000, 500))
    yield dense_row(normal(10_000_000, 3))


def square() -> Iterator[Row]:
    yield dense_row(normal(1000, 1000))


def sides() -> Iterator[Row]:
    yield dense_row(normal(100, 5), 50)
    yield dense_row(normal(5000, 100), 200)
    yield dense_row(normal(200, 1000), 100)


def hard() -> Iterator[Row]:
    yield dense_row(normal(3000, 150) @ normal(150, 300), remark=" of rank 150")
    yield dense_row(normal(500, 200) @ normal(200, 500), remark=" of rank 200")
    turn = np.linalg.qr(normal(200, 200))[0]
    yield dense_row(normal(5000, 200) * np.logspace(0, -7, 200) @ turn, remark=", condition number 1e7")
    left, right = np.linalg.qr(normal(1000, 500).reshape(2, 500, 500))[0]
    yield dense_row(left * np.logspace(0, -8, 500) @ right, remark=", condition number 1e8")


def iterative_row(work: str, a: Any, b: Any, x: Any, scales: Any = None) -> Row:
    """SciPy gets the fewest steps that reach our error, and the columns scaled if there are `scales`."""
    result = solved(a, b)
    error = distance(result.x, x)
    operator = a
    if scales is None:
        scales = 1
    else:
        transposed = a.T
        operator = LinearOperator(
            a.shape, lambda v: a @ (scales * v), lambda u: scales * (transposed @ u), dtype=float
        )

    def by_lsmr(steps: int) -> Any:
        return scales * lsmr(operator, b, atol=0, btol=0, conlim=0, maxiter=steps)[0]

    def by_lsqr(steps: int) -> Any:
        return scales * lsqr(operator, b, atol=0, btol=0, conlim=0, iter_lim=steps)[0]

    def fewest_steps(solve: Callable[[int], Any], guess: int) -> int:
        def enough(steps: int) -> bool:
            return distance(solve(steps), x) <= max(error, 1e-14)

        if not enough(guess):
            return next(steps for steps in range(guess + 1, 200) if enough(steps))
        return next(steps for steps in range(guess, 0, -1) if not enough(steps - 1))

    of_lsmr = fewest_steps(by_lsmr, 20)
    of_lsqr = fewest_steps(by_lsqr, of_lsmr)
    peers = {
        "SciPy lsmr": seconds_each(lambda: by_lsmr(of_lsmr)),
        "lsqr": seconds_each(lambda: by_lsqr(of_lsqr)),
    }
    note = f"error {error:.0e} by `{result.method}` in {result.nfev} passes; SciPy's {of_lsmr} and {of_lsqr}"
    return Row(work, seconds_each(lambda: thalweg.lstsq(a, b)), peers, 2, note=note)


def wide() -> Iterator[Row]:
    """The direct solvers take seconds here."""
    for remark, a in (("", normal(1000, 20_000)), (", column-major", normal(20_000, 1000).T)):
        x = a.T @ normal(1000, 1)[:, 0]
        yield iterative_row(f"Dense, 1,000 × 20,000{remark}", a, a @ x, x)


def sparse_row(rows: int, form: Callable[[Any], Any] = lambda a: a, remark: str = "") -> Row:
    a, x = generated(banded=False, scaled=False, rows=rows)
    scales = 1 / np.sqrt(np.bincount(a.indices, a.data**2))
    return iterative_row(f"{rows:,} × {len(x):,}, 10 entries a row{remark}", form(a), a @ x, x, scales)


def sparse() -> Iterator[Row]:
    yield sparse_row(1000)
    yield sparse_row(20_000)
    yield sparse_row(100_000, lambda a: a.tocsc(), ", CSC")
    yield sparse_row(100_000, lambda a: a.tocoo(), ", COO")
    a, x = generated(banded=False, scaled=False, rows=100_000)
    yield iterative_row("The same through `aslinearoperator`", aslinearoperator(a), a @ x, x)
    functions = LinearOperator(a.shape, a.__matmul__, a.T.__matmul__, dtype=float)
    yield iterative_row("The same as a `LinearOperator` of two functions", functions, a @ x, x)
    shortest = a @ x
    yield iterative_row("Its transpose, 5,000 × 100,000", a.T.tocsr(), a.T @ shortest, shortest)


def large_sparse() -> Iterator[Row]:
    yield sparse_row(500_000)
    yield sparse_row(2_000_000)


if __name__ == "__main__":
    main(__file__, small, tall, square, sides, hard, wide, sparse, large_sparse)
