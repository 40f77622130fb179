"""The two kinds of model that `curve_fit` takes, each with its data: a function, and a formula."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, as_matrix, as_real, as_returned, as_vector, check_layout, column_names
from ._core import Error
from ._loss import Function, in_order, quiet_probes
from ._scipy_habits import positional_names
from ._tracing import formula_of


class FunctionModel:
    """`f(xdata, *parameters)`"""

    def __init__(self, f: Function, jac: Function | None, xdata: Any, ydata: Any, names: list[str] | None):
        self.f, self.jac, self.inputs = f, jac, self._converted(xdata)
        self.observed = as_returned(as_real(ydata, "ydata"), "ydata")
        arguments = positional_names(f)
        self.names = names or arguments[1:]
        self.title, self.y_label = getattr(f, "__name__", "").replace("<lambda>", ""), "y"
        self.x_label = arguments[0] if arguments else "x"

    @staticmethod
    def _converted(xdata: Any) -> Any:
        # As in SciPy, anything else is the function's own business.
        if isinstance(xdata, (np.ndarray, list, tuple)) or getattr(xdata, "ndim", None) == 1:
            return np.asarray(as_real(xdata, "xdata"), dtype=np.float64)
        return xdata

    def sole_input(self) -> Array | None:
        alike = isinstance(self.inputs, np.ndarray) and self.inputs.shape == self.observed.shape
        return self.inputs.ravel() if alike else None

    def gaps(self) -> Any:
        if not isinstance(self.inputs, np.ndarray) or self.inputs.shape[-1:] != self.observed.shape:
            raise Error("To omit NaN, ydata must be a vector, and xdata an array whose last axis is as long.")
        return np.isnan(self.observed) | np.isnan(self.inputs).reshape(-1, len(self.observed)).any(axis=0)

    def keep(self, rows: Any) -> None:
        self.inputs, self.observed = self.inputs[..., rows], self.observed[rows]

    def values(self, parameters: Array, xdata: Any = None) -> Array:
        inputs = self.inputs if xdata is None else self._converted(xdata)
        return np.asarray(as_real(self.f(inputs, *parameters), "The value of f"), dtype=np.float64)

    def fit(self, start: Array, weights: Array, absolute: bool, options: dict[str, Any]) -> dict[str, Any]:
        f, jac, inputs, rows, shape = self.f, self.jac, self.inputs, self.observed.size, self.observed.shape
        if isinstance(inputs, np.ndarray) and np.count_nonzero(np.isfinite(inputs)) < inputs.size:
            place = np.argwhere(~np.isfinite(inputs))[0].tolist()
            raise Error(f"xdata{place} is {inputs[tuple(place)]}. To leave out NaN, pass nan_policy='omit'.")

        def values(parameters: Array) -> object:
            curve = f(inputs, *parameters)
            if type(curve) is np.ndarray and curve.itemsize == 8 and curve.shape == shape:
                return curve
            if jac is None and _is_coarse(curve):
                raise Error(
                    f"f returns {curve.dtype}, which is too coarse for finite differences. "
                    "Work in float64, or give jac."
                )
            return np.full(rows, curve) if isinstance(curve, float) else check_layout(curve, shape, "f")

        def slopes_at(parameters: Array) -> object:
            assert jac is not None
            slopes = jac(inputs, *parameters)
            if type(slopes) is not np.ndarray or slopes.dtype != np.float64:
                slopes = as_returned(slopes, "jac")
            if slopes.shape != (rows, len(start)) and (slopes.shape, len(start)) != ((rows,), 1):
                raise Error(
                    f"jac must return the shape {(rows, len(start))}, but it returned {slopes.shape}."
                )
            return as_matrix(slopes.reshape(rows, len(start)), "jac")

        columns = self._columns()
        given = self.observed.ravel(), start, weights, absolute, options
        # Whoever has NumPy raise or report its faults expects to hear of them from every call.
        unwatched = {"ignore", "warn"}.issuperset(np.geterr().values())
        with np.errstate(all="ignore") if unwatched else quiet_probes():
            if columns and unwatched and jac is None:
                text = formula_of(f, None if inputs.shape == shape else len(columns), len(start))
                if text and (found := _core.fit_traced(text, columns, values, *given)):
                    return found
            return _core.fit_function(values, slopes_at if jac else None, columns, *given)

    def _columns(self) -> dict[str, Array]:
        """xdata as x0, or its rows as x0, x1, …, if each has the shape of ydata."""
        inputs, shape = self.inputs, self.observed.shape
        if (
            type(inputs) is not np.ndarray
            or inputs.size == 0
            or shape not in (inputs.shape, inputs.shape[1:])
        ):
            return {}
        rows = as_vector(inputs.ravel(), "xdata").reshape(-1, self.observed.size)
        return {f"x{k}": rows[k] for k in range(len(rows))}


class FormulaModel:
    """`a*exp(-b*t)` or `log(y) = a - b*t`, over one array or over named columns."""

    def __init__(self, text: str, xdata: Any, ydata: Any, names: list[str] | None):
        left, self.right = _core.sides(text) if "=" in text else ("", text)
        used = _core.variables(self.right)
        if names is None:
            known = column_names(xdata) or (["x"] if "x" in used else None)
            if known is None:
                raise Error("Name the parameters, as in p0={'a': 1, 'b': 1}, or call the formula's input x.")
            names = in_order([name for name in used if name not in known])
        parameters = set(names)
        self.names, self.input_names = names, [name for name in used if name not in parameters]
        if not left:
            if ydata is None:
                raise Error("Give ydata, or a formula with a left side, as in 'y = a*exp(-b*t)'.")
            left = "observed" if "y" in used else "y"
            text = f"{left} = {text}"
        self.title, self.left, self.y_label = text, left, left
        self.x_label = self.input_names[0] if self.input_names else ""
        self.columns = _columns_of(xdata, self.input_names, "xdata")
        self.columns |= _columns_of(xdata if ydata is None else ydata, _core.variables(left), "ydata")
        if ydata is None and column_names(xdata) is None:
            raise Error("Give ydata, or a table as xdata.")

    @property
    def observed(self) -> Array:
        return _core.formula_values(self.left, self.columns, [], np.empty(0))

    def sole_input(self) -> Array | None:
        return self.columns[self.x_label] if len(self.input_names) == 1 else None

    def gaps(self) -> Any:
        lengths = {name: len(column) for name, column in self.columns.items()}
        if len(set(lengths.values())) > 1:
            raise Error(f"The columns differ in length: {lengths}.")
        return np.isnan(list(self.columns.values())).any(axis=0)

    def keep(self, rows: Any) -> None:
        self.columns = {name: column[rows] for name, column in self.columns.items()}

    def values(self, parameters: Array, xdata: Any = None) -> Array:
        columns = self.columns if xdata is None else _columns_of(xdata, self.input_names, "xdata")
        return _core.formula_values(self.right, columns, self.names, parameters)

    def fit(self, start: Array, weights: Array, absolute: bool, options: dict[str, Any]) -> dict[str, Any]:
        return _core.fit_equation(self.title, self.columns, start, weights, absolute, options)


def _is_coarse(values: Any) -> bool:
    """Whether an array of NumPy, JAX or PyTorch holds floats that are shorter than doubles."""
    return getattr(values, "itemsize", 8) < 8 and "float" in str(getattr(values, "dtype", ""))


def _columns_of(data: Any, names: Sequence[str], argument: str) -> dict[str, Array]:
    known = column_names(data)
    if known is None:
        if len(names) > 1:
            raise Error(
                f"{argument} is one array, but the formula needs {', '.join(names)}. Give a start for each "
                "parameter, and several columns as a dictionary or a data frame."
            )
        return {name: as_vector(data, argument) for name in names}
    if missing := [name for name in names if name not in known]:
        raise Error(
            f"{missing[0]} has no start and is not a column. The columns are {', '.join(map(str, known))}."
        )
    return {name: as_vector(data[name], name) for name in names}
