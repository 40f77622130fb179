"""What users pass, as the arrays that the library reads in place. Only another type or layout is copied."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ._core import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Array: TypeAlias = "np.ndarray[Any, np.dtype[np.float64]]"
Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.floating[Any]]]"

NOTHING: Array = np.empty(0)
DOUBLE = np.dtype(np.float64)


class SparseRows(NamedTuple):
    """Compressed sparse rows."""

    shape: tuple[int, int]
    starts: np.ndarray[Any, np.dtype[np.int64]]
    indices: np.ndarray[Any, np.dtype[np.int32]]
    values: Array


def as_real(values: object, name: str) -> Floats:
    """An array of float32 or float64, of any shape."""
    if type(values) is np.ndarray and values.dtype is DOUBLE:
        return values
    if type(values) is not np.ndarray:
        if hasattr(values, "detach"):  # A PyTorch tensor, which may be on a graph or on a GPU.
            values = values.detach().cpu()
        elif hasattr(values, "mask") and isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
            raise Error(f"{name} has masked entries. Drop or fill them first.")
    try:
        array = np.asarray(values)
        if array.dtype in (np.float64, np.float32):
            return array
        if array.dtype.kind in "biufO" and values is not None:
            return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise Error(f"{name} must hold real numbers: {error}") from error
    found = "is None" if values is None else f"holds {array.dtype.name}"
    raise Error(f"{name} must hold real numbers, but it {found}.")


def as_vector(values: ArrayLike, name: str) -> Array:
    """Contiguous doubles. A lone number is a vector of one."""
    array = as_real(values, name)
    if array.ndim > 1:
        raise Error(f"{name} must have one dimension, but its shape is {array.shape}.")
    vector = np.ascontiguousarray(array, DOUBLE)
    return vector if vector.flags.aligned else vector.copy()


def as_returned(values: Any, source: str) -> Array:
    """What a user's function returned, as contiguous doubles."""
    if is_sparse(values):
        values = values.toarray()
    return np.array(as_real(values, f"The value of {source}"), dtype=np.float64, order="C", ndmin=1)


def check_layout(returned: Any, shape: tuple[int, ...], source: str) -> Any:
    """The library only counts the numbers that it gets, so it would not notice a transposed matrix."""
    if len(shape) > 1:
        found, wanted = ([length for length in axes if length != 1] for axes in (np.shape(returned), shape))
        if len(found) > 1 and len(wanted) > 1 and found != wanted:
            raise Error(
                f"{source} must return the shape {shape}, but it returned {tuple(np.shape(returned))}."
            )
    return returned


def as_names(names: Iterable[object] | None) -> list[str] | None:
    """From any sequence, such as the columns of a data frame."""
    return None if names is None else [str(name) for name in names]


def column_names(table: Any) -> list[str] | None:
    """Of a dictionary, a data frame or a structured array; None for anything else."""
    if isinstance(table, np.ndarray):
        return list(table.dtype.names or ()) or None
    return list(table) if isinstance(table, Mapping) else list(getattr(table, "columns", ())) or None


def is_sparse(matrix: object) -> bool:
    # Whoever has a sparse matrix has imported SciPy, so nobody else need wait for it.
    sparse = None if type(matrix) is np.ndarray else sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(matrix))


def as_matrix(matrix: Any, name: str, *, allow_repeats: bool = False) -> Floats | SparseRows:
    """A dense matrix of float32 or float64 whose rows or columns are contiguous, or sparse rows.

    Entries that a sparse matrix repeats are added up, unless the job can take them as they are.
    """
    array = matrix if is_sparse(matrix) else as_real(matrix, name)
    if array.ndim != 2:
        raise Error(f"{name} must have two dimensions, but its shape is {array.shape}.")
    if not isinstance(array, np.ndarray):
        return _as_sparse_rows(array, name, allow_repeats)
    down, across = strides = array.strides
    in_place = array.flags.aligned and array.itemsize in strides and down > 0 and across > 0
    return array if in_place else array.copy(order="C")


def _as_sparse_rows(matrix: Any, name: str, allow_repeats: bool) -> SparseRows:
    if matrix.shape[1] >= 2**31:
        raise Error(f"{name} has {matrix.shape[1]:,} columns, and the most is {2**31 - 1:,}.")
    rows = matrix.tocsr()
    if not allow_repeats and not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return SparseRows(
        rows.shape,
        np.ascontiguousarray(rows.indptr, dtype=np.int64),
        np.ascontiguousarray(rows.indices[: rows.nnz], dtype=np.int32),
        as_vector(rows.data[: rows.nnz], name),
    )
