"""Least-squares systems that are built around their answer, in every form that `lstsq` takes.

x solves min ‖Ax − b‖² + λ²‖x‖² if b = Ax + r with Aᵀr = λ²x, and is the shortest if x = Aᵀy.
"""

import numpy as np
import scipy.linalg
import scipy.sparse
import thalweg
from scipy.sparse.linalg import LinearOperator

from .harness import Trial, powers_of_ten

COUNT = 2500

DENSE = [np.ascontiguousarray, np.asfortranarray]
SPARSE = [scipy.sparse.csr_array, scipy.sparse.csc_array]


def functions(a):
    return LinearOperator(a.shape, a.__matmul__, a.T.__matmul__, dtype=float)


def solve(random, a, b, x, method=None, damp=0):
    stored = SPARSE if scipy.sparse.issparse(a) else DENSE + SPARSE[:1]
    forms = stored + [functions] * (a.shape[1] <= 500)
    form = forms[random.integers(len(forms))]
    options = {"method": method, "l2": damp**2 / len(b)}
    if random.random() < 0.15:
        b, x = np.outer(b, [1, -2, 0.5]), np.outer(x, [1, -2, 0.5])
    if random.random() < 0.15:
        options["x0"] = x * random.normal(size=x.shape)
    result = thalweg.lstsq(form(a), b, **options)
    error = np.linalg.norm(result.x - x) / np.linalg.norm(x)
    story = f"{a.shape} as {form.__name__}, damp {damp:.0e}, error {error:.1e} by `{result.method}`."
    return Trial(result.outcome, error <= 2e-6, story=f"{story} {result.message}")


def some_method(random):
    return "cg" if random.random() < 0.3 else None


def some_size(random, method):
    return int(
        random.integers(40, 130) if method is None and random.random() < 0.2 else random.integers(2, 25)
    )


def some_units(random, size, decades):
    """Powers of two, which scale without rounding."""
    spread = random.choice([0, decades / 2, decades])
    return 2.0 ** np.round(np.log2(powers_of_ten(random, -spread, spread, size)))


def frame(random, rows, columns):
    return np.linalg.qr(random.normal(size=(rows, columns)))[0]


def turned(random, rows, columns, rank, decades):
    """A matrix with singular values over so many decades, and its two frames."""
    left, right = frame(random, rows, rank), frame(random, columns, rank)
    spread_out, one_small = np.linspace(0, 1, rank), np.arange(rank) == max(1, rank - 1)
    values = 10.0 ** (-decades * (spread_out if random.random() < 0.6 else one_small))
    return left * values @ right.T, left, right


def with_residual(random, image, left, share):
    """Adds a part that no combination of the columns of `left` can fit."""
    noise = random.normal(size=len(image))
    for _ in range(2):
        noise -= left @ (left.T @ noise)
    return image + random.choice([0, share]) * np.abs(image).max() * noise


def full_rank(random, method, decades, unit_decades, residual):
    size = some_size(random, method)
    a, left, _ = turned(random, int(size * random.choice([1, 1.2, 3, 10])), size, size, decades)
    units, x = some_units(random, size, unit_decades), random.normal(size=size)
    height = 2.0 ** random.choice([0, 0, -200, 200])
    b = with_residual(random, a @ x, left, residual)
    return solve(random, height * a * units, height * b, x / units, method)


def rescaled(random):
    """Without preconditioning, the units add to the condition number."""
    method = some_method(random)
    return full_rank(random, method, random.uniform(0, 2), 1 if method else 8, 1)


def ill_conditioned(random):
    method = some_method(random)
    decades = random.uniform(3, 6 if method else 8)
    return full_rank(random, method, decades, 0 if method else 3, 10 ** (6 - 2 * decades))


def wide(random):
    method = some_method(random)
    rows = some_size(random, method)
    size = rows + int(random.choice([1, rows, 5 * rows]))
    a, _, right = turned(random, rows, size, rows, random.uniform(0, 3 if method else 5))
    units = some_units(random, size, 1)
    x = units * (right @ random.normal(size=rows))
    return solve(random, a * units, a @ (units * x), x, method)


def low_rank(random):
    method = some_method(random)
    size = some_size(random, method)
    rows = max(2, int(size * random.choice([0.5, 1, 4])))
    rank = int(random.integers(1, min(rows, size)))
    a, left, right = turned(random, rows, size, rank, random.uniform(0, 2))
    units = some_units(random, size, 1)
    x = units * (right @ random.normal(size=rank))
    return solve(random, a * units, with_residual(random, a @ (units * x), left, 0.1), x, method)


def with_copies(random, basis, copies, decades):
    """Repeats some columns in other units. The shortest x shares a weight out in proportion to those."""
    rank = basis.shape[1]
    sources = random.permutation(np.r_[np.arange(rank), random.integers(rank, size=copies)])
    units = 2.0 ** np.round(np.log2(powers_of_ten(random, -decades, decades, rank + copies)))
    weights = random.normal(size=rank)
    x = units * (weights / np.bincount(sources, units**2))[sources]
    return basis[:, sources] * units, basis @ weights, x


def repeated_columns(random):
    method = some_method(random)
    rank = some_size(random, method)
    basis, left, _ = turned(random, 3 * rank + int(random.choice([0, 200])), rank, rank, 1)
    a, image, x = with_copies(random, basis, int(random.choice([1, 3, 30, 60])), 1 if method else 3)
    return solve(random, a, with_residual(random, image, left, 0.1), x, method)


def scattered(random, size):
    rows = np.repeat(np.arange(4 * size), 4)
    columns = np.where(np.arange(len(rows)) % 4 == 0, rows % size, random.integers(size, size=len(rows)))
    return scipy.sparse.csr_array((random.normal(size=len(rows)), (rows, columns)))


def sparse_with_many_null_directions(random):
    """The largest are past any factorisation."""
    size = 6000 if random.random() < 0.05 else int(random.integers(100, 400))
    a, b, x = with_copies(
        random, scattered(random, size), int(random.integers(25, 50)), random.uniform(1.5, 3)
    )
    return solve(random, scipy.sparse.csr_array(a), b, x)


def chains(random):
    """Differences along up to 40 separate chains. The shortest x has a mean of zero on each."""
    method = some_method(random)
    size = int(random.integers(50, 200 if method else 2000))
    chain = np.sort(random.integers(random.choice([1, 5, 40]), size=size))
    steps = scipy.sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(size - 1, size)).tocsr()
    a = steps[np.flatnonzero(np.diff(chain) == 0)]
    x = random.normal(size=size).cumsum()
    x -= (np.bincount(chain, x) / np.maximum(np.bincount(chain), 1))[chain]
    return solve(random, a, a @ x, x, method)


def penalised(random):
    method = some_method(random)
    size = some_size(random, method)
    rows = max(1, int(size * random.choice([0.2, 1, 4])))
    rank = min(rows, size) if random.random() < 0.6 else int(random.integers(1, min(rows, size) + 1))
    a = turned(random, rows, size, rank, random.uniform(0, 6))[0] * some_units(random, size, 2)
    damp = np.linalg.norm(a, 2) * powers_of_ten(random, -4, 2)
    residual = random.normal(size=rows)
    x = a.T @ residual / damp**2
    return solve(random, a, a @ x + residual, x, method, damp)


def at_the_limit_of_precision(random):
    """Held exactly, with condition numbers up to 1e13. A run may stall, so only its claim is judged."""
    rows, size = random.choice([8, 16, 64]), random.choice([4, 8, 16])
    rank = min(rows, size) - random.choice([0, 0, 1, 3])
    left, right = scipy.linalg.hadamard(rows), scipy.linalg.hadamard(size)[:, :rank]
    values = 2.0 ** -random.integers(random.choice([20, 28, 34]), size=rank)
    units = some_units(random, size, 1.5)
    a = left[:, :rank] * values @ right.T * units
    x = units * (right @ random.integers(1, 8, rank))
    b = a @ x + (rank < rows) * random.choice([0, 2.0**-20]) * left[:, -1]
    trial = solve(random, a, b, x, some_method(random))
    trial.has_answer = trial.outcome == "converged"
    return trial


FAMILIES = [
    rescaled,
    ill_conditioned,
    wide,
    low_rank,
    repeated_columns,
    sparse_with_many_null_directions,
    chains,
    penalised,
    at_the_limit_of_precision,
]
