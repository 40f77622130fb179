"""Linear least squares."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from . import _core
from ._arrays import NOTHING, Array, as_matrix, as_names, as_real, as_vector
from ._core import Error
from ._display import Panel, Series, Table, parameter_table, shown
from ._options import Options
from ._result import Result, warn_if_failed
from ._scipy_habits import refuse_unsupported

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Products(NamedTuple):
    """A matrix that is known only by its products."""

    shape: tuple[int, int]
    matvec: Callable[[Array], object]
    rmatvec: Callable[[Array], object]


@dataclass(kw_only=True, eq=False, repr=False)
class LeastSquares(Result):
    """The answer of `lstsq`. It also unpacks as SciPy's does: `x, residues, rank, _ = lstsq(A, b)`.

    If b has columns, so has `x`, and the other fields are those of the column that fared worst.
    """

    residual_norm: float
    """‖Ax − b‖"""
    condition_number: float
    """An estimate of the largest singular value over the least that is not zero."""
    error: float
    """The estimated relative error in `x`, or NaN."""
    rank: int | None
    """Where the method or the check found it."""
    qr_difference: float | None
    """With `check`, the relative distance from the answer of QR."""
    columns: tuple[LeastSquares, ...] = ()
    """The result for each column of b, if it has columns."""

    def __iter__(self) -> Iterator[Any]:
        norms = [column.residual_norm for column in self.columns] or self.residual_norm
        return iter((self.x, np.square(norms), self.rank, None))

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def _solutions(self) -> dict[str, Array]:
        return {f"column {k}": column.x for k, column in enumerate(self.columns[:6])} or {"x": self.x}

    def _table(self) -> Table:
        cells = {heading: (shown(value, 8) for value in x) for heading, x in self._solutions().items()}
        figures = [[name, shown(getattr(self, name), 3)] for name in ("residual_norm", "condition_number")]
        return parameter_table(self.names, cells, len(self.x)) + figures

    def _picture(self) -> str | None:
        series = [Series(heading, NOTHING, x, points=True) for heading, x in self._solutions().items()]
        return super()._picture() or _core.draw("", [Panel("Solution", "index", "value", series)])


def lstsq(
    a: Any,
    b: ArrayLike,
    *,
    l2: float = 0,
    damp: float = 0,
    x0: ArrayLike | None = None,
    check: bool = False,
    method: str | None = None,
    cond: None = None,
    rcond: None = None,
    **settings: Unpack[Options],
) -> LeastSquares:
    """Minimises ‖Ax − b‖ and, of several solutions, finds the shortest.

    It converges when the estimated relative error in x is under 1e-6, and warns if it cannot.

    Args:
        a: An array, a SciPy sparse matrix, or a linear operator with `shape`, `matvec` and `rmatvec`.
        b: A vector, or a matrix whose columns are solved one by one.
        l2: The loss is ‖Ax − b‖²/m + l2 ‖x‖², for m rows.
        damp: The same penalty as SciPy's lsqr writes it: ‖Ax − b‖² + damp² ‖x‖².
        x0: The start, zero by default. Unlike that of lsqr, it does not change the answer.
        check: Whether to solve by QR as well, and compare.
        method: By default it is chosen. Otherwise cg, lsmr, or a method of `minimize`.
        cond, rcond: Only None, which is the default of SciPy and NumPy.

    >>> line = lstsq([[1, 0], [1, 1], [1, 2]], [1, 3, 5])
    >>> line.outcome, line.x.round(9)
    ('converged', array([1., 2.]))
    """
    cuts = {name: cut for name, cut in (("cond", cond), ("rcond", rcond)) if cut is not None}
    refuse_unsupported({**settings, **cuts})
    is_operator = hasattr(a, "rmatvec")
    matrix = Products(a.shape, a.matvec, a.rmatvec) if is_operator else as_matrix(a, "a", allow_repeats=True)
    rows, columns = matrix.shape
    if damp:
        if l2:
            raise Error("l2 and damp are the same penalty, so give only one.")
        if x0 is not None:
            raise Error(
                "With x0, lsqr damps towards x0, but lstsq towards zero. For the first, solve for b - A @ x0 "
                "and add x0. For the second, leave out x0, or give l2 = damp**2 / rows."
            )
        l2 = damp**2 / max(rows, 1)
    targets = as_real(b, "b")
    if targets.ndim not in (1, 2) or targets.shape[1:] == (0,):
        raise Error(f"b must be a vector, or a matrix with columns, but its shape is {targets.shape}.")
    starts = None if x0 is None else as_real(x0, "x0")
    if starts is not None and starts.shape != (columns, *targets.shape[1:]):
        raise Error(f"x0 must have the shape {(columns, *targets.shape[1:])}, but it has {starts.shape}.")
    names = as_names(settings.get("names"))
    if names is not None and len(names) != columns:
        raise Error(f"names must have one name for each of the {columns} columns, but it has {len(names)}.")

    def solve(column: Any) -> LeastSquares:
        start = NOTHING if starts is None else as_vector(starts[column], "x0")
        options = {**settings, "names": names, "method": method}
        found = _core.solve(matrix, as_vector(targets[column], "b"), start, float(l2), bool(check), options)
        return LeastSquares.of(found, names=names)

    result = solve(...) if targets.ndim == 1 else _joined([solve((..., k)) for k in range(targets.shape[1])])
    warn_if_failed(result)
    return result


def _joined(columns: list[LeastSquares]) -> LeastSquares:
    worst = max(columns, key=lambda column: (column.status, column.error))
    return replace(
        worst,
        x=np.column_stack([column.x for column in columns]),
        columns=tuple(columns),
        message=f"Column {columns.index(worst)} of b: {worst.message}" if len(columns) > 1 else worst.message,
    )
