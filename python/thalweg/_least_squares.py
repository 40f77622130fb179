"""Linear least squares."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from . import _core
from ._arrays import NOTHING, Array, Floats, SparseRows, as_matrix, as_names, as_real, as_vector, is_sparse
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


class Sides(NamedTuple):
    """The library's `Solutions`. Each array has a row or an entry for each column of b."""

    worst: int
    x: Array
    start_losses: Array
    losses: Array
    residual_norms: Array
    reports: list[dict[str, Any]]
    report_of: list[int]

    def fields(self, k: int) -> dict[str, Any]:
        return self.reports[self.report_of[k]] | {
            "x": self.x[k],
            "start_loss": self.start_losses.item(k),
            "fun": self.losses.item(k),
            "residual_norm": self.residual_norms.item(k),
        }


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
    """Where the method or the check found it, and there is no penalty."""
    qr_difference: float | None
    """With `check`, the relative distance from the answer of QR."""
    _sides: Sides | None = None

    @cached_property
    def columns(self) -> tuple[LeastSquares, ...]:
        """The result for each column of b, if it has columns."""
        if self._sides is None:
            return ()
        return tuple(self.of(self._sides.fields(k), names=self.names) for k in range(len(self._sides.x)))

    def __iter__(self) -> Iterator[Any]:
        norms = self.residual_norm if self._sides is None else self._sides.residual_norms
        return iter((self.x, np.square(norms), self.rank, None))

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def _solutions(self) -> dict[str, Array]:
        return {"x": self.x} if self.x.ndim == 1 else {f"column {k}": x for k, x in enumerate(self.x.T[:6])}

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
        b: A vector, or a matrix with a column for each right side.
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
    if settings or cond is not None or rcond is not None:
        cuts = {name: cut for name, cut in (("cond", cond), ("rcond", rcond)) if cut is not None}
        refuse_unsupported({**settings, **cuts})
    matrix = _as_map(a) if hasattr(a, "rmatvec") else as_matrix(a, "a", allow_repeats=True)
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
    if targets.ndim != 1 and (targets.ndim != 2 or targets.shape[1] == 0):
        raise Error(f"b must be a vector, or a matrix with columns, but its shape is {targets.shape}.")
    start = None if x0 is None else _start_from(x0, (columns, *targets.shape[1:]))
    options: dict[str, Any] = {**settings} if method is None else {**settings, "method": method}
    names = None
    if "names" in settings:
        names = options["names"] = as_names(settings["names"])
    if names is not None and len(names) != columns:
        raise Error(f"names must have one name for each of the {columns} columns, but it has {len(names)}.")

    if targets.ndim == 1:
        found = _core.solve(matrix, as_vector(targets, "b"), start, float(l2), bool(check), options)
    else:
        doubles = as_matrix(targets.astype(np.float64, copy=False), "b")
        found = _joined(Sides(*_core.solve_each(matrix, doubles, start, float(l2), bool(check), options)))
    found["names"] = names
    result = LeastSquares.of(found)
    warn_if_failed(result)
    return result


def _as_map(operator: Any) -> Floats | SparseRows | Products:
    """`aslinearoperator` only wraps a matrix, and a pass over that is quicker than two products.

    SciPy does not promise these names. Under others, and for a subclass, the products serve.
    """
    kind = type(operator)
    wraps = kind.__name__ == "MatrixLinearOperator" and kind.__module__.startswith("scipy.")
    inside = getattr(operator, "A", None) if wraps else None
    if isinstance(inside, np.ndarray) or is_sparse(inside):
        return as_matrix(inside, "a", allow_repeats=True)
    return Products(operator.shape, operator.matvec, operator.rmatvec)


def _start_from(x0: ArrayLike, shape: tuple[int, ...]) -> Array:
    starts = as_real(x0, "x0")
    if starts.shape != shape:
        raise Error(f"x0 must have the shape {shape}, but it has {starts.shape}.")
    return as_vector(starts.ravel(), "x0")


def _joined(sides: Sides) -> dict[str, Any]:
    fields = sides.fields(sides.worst)
    if len(sides.x) > 1:
        fields["message"] = f"Column {sides.worst} of b: {fields['message']}"
    return fields | {"x": sides.x.T, "_sides": sides}
