"""Least squares beside Eigen and SciPy, reading beside SciPy, and two ranks beside one.

The peers get their columns scaled and the fewest steps that reach our error. Our time includes the check.
"""

from harness import BUILD, Row, best_seconds, main, run_json, scratch, shared_data  # isort: skip

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.ndimage
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, lsmr, lsqr

ROWS, PER_ROW = 2_000_000, 10
# SciPy's steps all cost the same, so on the large systems a few are timed and the rest counted.
TIMED_STEPS = 8


def generated(banded: bool, scaled: bool, rows: int = ROWS) -> tuple[Any, Any]:
    random = np.random.default_rng(1)
    columns = rows // (4 if banded else 20)
    if banded:
        indices = (np.arange(rows) * (columns - PER_ROW + 1) // rows)[:, None] + np.arange(PER_ROW)
    else:
        indices = np.sort(random.integers(0, columns, (rows, PER_ROW)))
    scales = 10 ** random.uniform(-3, 3, columns) if scaled else np.ones(columns)
    values = random.normal(size=indices.shape) * scales[indices]
    starts = np.arange(rows + 1, dtype=np.int32) * PER_ROW
    a = scipy.sparse.csr_array((values.ravel(), indices.ravel().astype(np.int32), starts), (rows, columns))
    return a, random.normal(size=columns) / scales


def stored(name: str, a: Any, b: Any, x: Any) -> Path:
    folder = scratch() / name
    folder.mkdir(exist_ok=True)
    arrays = {"starts": a.indptr.astype(np.int64), "indices": a.indices.astype(np.int32), "values": a.data}
    for file, array in {**arrays, "b": b, "x": x}.items():
        array.tofile(folder / file)
    return folder


def scipy_seconds(a: Any, b: Any, steps: int, damp: float = 0) -> dict[str, float]:
    timed = steps if len(b) < 100_000 else TIMED_STEPS
    rules = {"damp": damp, "atol": 0, "btol": 0, "conlim": 0}
    # Starting takes half a step.
    share = (steps + 0.5) / (timed + 0.5)
    return {
        "SciPy lsqr": share * best_seconds(lambda: lsqr(a, b, iter_lim=timed, **rules), 1),
        "SciPy lsmr": share * best_seconds(lambda: lsmr(a, b, maxiter=timed, **rules), 1),
    }


def row_of(work: str, race: Any, scipy_times: dict[str, float]) -> Row:
    if race["outcome"] != "converged":
        raise RuntimeError(f"{work}: {race}")
    note = (
        f"error {race['error']:.0e} by `{race['method']}` in {race['passes']} passes; Eigen "
        f"{race['eigen_error']:.0e} in {race['eigen_steps']} steps, and 1e-6 in {race['eigen_steps_to_1e-6']}"
    )
    return Row(work, race["seconds"], {"Eigen": race["eigen_seconds"], **scipy_times}, 2, note=note)


def sparse_row(work: str, a: Any, b: Any, x: Any, most_steps: int) -> Row:
    race = run_json("solve_benchmark", "sparse", stored("system", a, b, x), most_steps)
    a.data /= np.sqrt(np.bincount(a.indices, a.data**2))[a.indices]
    transposed = a.T
    operator = LinearOperator(a.shape, a.__matmul__, transposed.__matmul__, dtype=float)
    return row_of(work, race, scipy_seconds(operator, b, race["eigen_steps"]))


def large(work: str, banded: bool, most_steps: int) -> Iterator[Row]:
    for scaled in (False, True):
        a, x = generated(banded, scaled)
        yield sparse_row(
            work + (", columns scaled from 1e-3 to 1e3" if scaled else ""), a, a @ x, x, most_steps
        )


def scattered() -> Iterator[Row]:
    yield from large("2e6 × 1e5, 10 random entries a row", False, 30)


def banded() -> Iterator[Row]:
    yield from large("2e6 × 5e5, banded", True, 90)


def surveys() -> Iterator[Row]:
    shared = shared_data()
    for name in ("illc1033", "illc1850") if shared else ():
        a = scipy.sparse.csr_array(scipy.io.mmread(f"{shared}/data/matrices/{name}.mtx"))
        b = scipy.io.mmread(f"{shared}/data/matrices/{name}_rhs1.mtx").ravel()
        yield sparse_row(name, a, b, np.linalg.lstsq(a.toarray(), b)[0], 6000)


def deblur() -> Iterator[Row]:
    side, weights = 1024, np.array([1, 4, 6, 4, 1]) / 16

    def blur(picture: Any) -> Any:
        down = scipy.ndimage.correlate1d(picture.reshape(side, side), weights, 0, mode="constant")
        return scipy.ndimage.correlate1d(down, weights, 1, mode="constant").ravel()

    race = run_json("solve_benchmark", "deblur", side, 520)
    operator = LinearOperator((side * side, side * side), blur, blur, dtype=float)
    b = blur(np.random.default_rng(1).random(side * side))
    times = scipy_seconds(operator, b, race["eigen_steps"], 1e-3**0.5)
    yield row_of("Deblurring 1024 × 1024 through functions", race, times)


def files() -> tuple[Path, Path]:
    """About 500 MB, column by column as most such files are, which is the slow order for us."""
    a_path, b_path = scratch() / "large.mtx", scratch() / "large_b.mtx"
    if not b_path.exists():
        a, x = generated(False, False, 1_450_000)
        scipy.io.mmwrite(a_path, a.tocsc())
        scipy.io.mmwrite(b_path, (a @ x)[:, None])
    return a_path, b_path


def reading() -> Iterator[Row]:
    a_path, _ = files()
    ours = best_seconds(lambda: run_json("solve_benchmark", "read", a_path))
    to_rows = best_seconds(lambda: scipy.io.mmread(a_path).tocsr(), 2)
    peer = {"scipy.io.mmread": best_seconds(lambda: scipy.io.mmread(a_path))}
    note = f"ours ends in compressed rows; SciPy needs {to_rows:.2g} s to get there"
    yield Row(f"Reading {a_path.stat().st_size / 1e6:.0f} MB of Matrix Market", ours, peer, 1, note=note)


def under_mpi(ranks: int, *words: object) -> tuple[float, float, float]:
    """Seconds in all, seconds of the solve, and the peak megabytes of the largest rank."""
    launcher = ["mpirun", "-n", str(ranks), "/usr/bin/time", "-f", "peak %M KB", str(BUILD / "thalweg")]
    command = [*launcher, *map(str, words), "--mpi", "--threads", "1", "--json"]
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | allowed, capture_output=True, text=True, check=True)
    peak = max(map(int, re.findall(r"peak (\d+) KB", done.stderr)))
    return time.perf_counter() - start, json.loads(done.stdout)["seconds"], peak / 1000


def two_ranks() -> Iterator[Row]:
    words = ("solve", *files(), "--out", os.devnull)
    one, two = (tuple(map(min, zip(*(under_mpi(n, *words) for _ in range(2)), strict=True))) for n in (1, 2))
    yield Row("2 ranks of one thread: the solve", two[1], {"1 rank": one[1]}, 1.7)
    yield Row("2 ranks: the whole command, with start-up and reading", two[0], {"1 rank": one[0]}, 1.7)
    yield Row("2 ranks: peak memory of each", two[2], {"1 rank": one[2]}, 1.67, unit="MB")


if __name__ == "__main__":
    main(__file__, scattered, banded, surveys, deblur, reading, two_ranks)
