"""Fitting a curve by nonlinear least squares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from . import _core
from ._arrays import NOTHING, Array, as_names, as_real, as_vector
from ._core import Error
from ._curve_models import FormulaModel, FunctionModel
from ._display import Panel, Series, Table, parameter_table, shown
from ._loss import Function, Jac, Start, box_between, box_of, loss_of, quiet_probes, start_of
from ._options import Options
from ._result import Result, warn
from ._scipy_habits import add_options, method_named, positional_names, refuse_unsupported

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

CURVE_POINTS = 400


@dataclass(kw_only=True, eq=False, repr=False)
class CurveFit(Result):
    """The answer of `curve_fit`. It unpacks as SciPy's does: `popt, pcov = curve_fit(...)`."""

    covariance: Array
    """Infinite unless the fit converged, and for a parameter that is undetermined. NaN for one at a bound."""
    standard_errors: Array
    intervals: Array
    """The ends of each parameter's 95% confidence interval."""
    p_values: Array
    undetermined: list[int]
    """The parameters that can change without changing the curve."""
    at_bound: list[int]
    r2: float
    residual_standard_error: float
    _model: FunctionModel | FormulaModel | None
    _more: tuple[Any, ...] = ()

    def predict(self, xdata: Any) -> Array:
        """The fitted curve at other inputs. For a formula, that is its right side."""
        if self._model is None:
            raise Error(
                "A pickled or copied fit does not keep its function. Call that with the parameters in x."
            )
        return self._model.values(self.x, xdata)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.x, self.covariance, *self._more))

    def __len__(self) -> int:
        return 2 + len(self._more)

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def __getstate__(self) -> dict[str, Any]:
        # A lambda would not pickle.
        return vars(self) | ({"_model": None} if isinstance(self._model, FunctionModel) else {})

    def _table(self) -> Table:
        columns = {"estimate": [shown(value) for value in self.x]}
        if self.success:
            spreads = {
                "std. error": self.standard_errors,
                "95% from": self.intervals[:, 0],
                "to": self.intervals[:, 1],
            }
            columns |= {heading: [shown(value, 4) for value in values] for heading, values in spreads.items()}
        return [*parameter_table(self.names, columns, len(self.x)), ["R²", shown(self.r2)]]

    def _picture(self) -> str | None:
        model = self._model
        if model is None or self.outcome == "invalid_start":
            return None
        with quiet_probes():
            observed = model.observed.ravel()
            fitted = np.resize(model.values(self.x), observed.shape)
            x, label = model.sole_input(), model.x_label
            if x is None:
                x, label, curve = (
                    fitted,
                    f"fitted {model.y_label}",
                    Series("fit", np.sort(fitted), np.sort(fitted)),
                )
            else:
                curve = self._curve(x, fitted)
        data, residuals = Series("data", x, observed, True), Series("", x, observed - fitted, True)
        return _core.draw(
            model.title,
            [
                Panel("Data and curve", label, model.y_label, [data, curve]),
                Panel("Residuals", label, "observed − fitted", [residuals]),
            ],
        )

    def _curve(self, x: Array, fitted: Array) -> Series:
        grid = np.linspace(x.min(), x.max(), CURVE_POINTS)
        try:
            return Series("fit", grid, np.ascontiguousarray(np.broadcast_to(self.predict(grid), grid.shape)))
        except (ValueError, IndexError):  # The function is tied to the length of its data.
            order = np.argsort(x)
            return Series("fit", x[order], fitted[order])


def curve_fit(
    f: Function | str,
    xdata: Any,
    ydata: ArrayLike | None = None,
    p0: Start | None = None,
    sigma: ArrayLike | None = None,
    absolute_sigma: bool = False,
    check_finite: bool | None = None,
    bounds: Any = None,
    method: str | None = None,
    jac: Jac = None,
    *,
    nan_policy: Literal["raise", "omit"] | None = None,
    maxfev: int | None = None,
    max_nfev: int | None = None,
    full_output: bool = False,
    **settings: Unpack[Options],
) -> CurveFit:
    """Fits `ydata = f(xdata, *parameters)`, and tries other starts if the first leads nowhere.

    A fit that fails, or leaves a parameter undetermined, gives a `ConvergenceWarning` that says why.

    Args:
        f: A function, or a formula such as "a*exp(-b*t)" or "log(y) = a - b*t". A function that is plain
            arithmetic, and has no `jac`, is read as a formula, which is much faster than calling it.
        xdata: For a formula, the array of its one input, or a dictionary or data frame of columns.
        ydata: It may be left out if xdata has the columns of the formula's left side.
        p0: The start, as an array or by name. It is 1 for each parameter by default.
        sigma: The standard deviation of each value of ydata.
        absolute_sigma: Whether sigma is in true units, so that the covariance is not scaled to the residuals.
        check_finite: The data are always checked, so False is refused.
        bounds: (lower, upper), each a number or an array; a `scipy.optimize.Bounds`; or pairs by name.
        method: lm makes one descent only; trf and dogbox mean the same. Or a method of `minimize`.
        jac: `jac(xdata, *parameters)`, with a row for each value and a column for each parameter.
        nan_policy: With "omit", rows that have a NaN are left out. Otherwise they are refused.
        maxfev: Here it limits the steps, each of which takes a few evaluations.
        max_nfev: The same as maxfev.
        full_output: Whether the result unpacks to SciPy's five values, with nfev and fvec in the third.

    >>> t = np.arange(6.0)
    >>> popt, pcov = curve_fit(lambda t, a, b: a * np.exp(-b * t), t, 3 * np.exp(-0.5 * t))
    >>> popt.round(6)
    array([3. , 0.5])
    >>> curve_fit("a*exp(-b*t)", t, 3 * np.exp(-0.5 * t), p0={"a": 1, "b": 1}).predict([0]).round(6)
    array([3.])
    """
    if check_finite is False and nan_policy is None:
        raise Error("The data are always checked. To leave out NaN, pass nan_policy='omit'.")
    if settings:
        refuse_unsupported(settings)
    start, names = _named_start(f, p0, settings.get("names"))
    slopes = None if jac is None and callable(f) else loss_of(f, jac).jac
    if slopes is True:
        raise TypeError("jac must be a function.")
    model = (
        FormulaModel(f, xdata, ydata, names)
        if isinstance(f, str)
        else FunctionModel(f, slopes, xdata, ydata, names)
    )
    size = len(model.names if start is None else start)
    if size == 0:
        raise Error("The number of parameters is not clear from f, so give p0.")
    names = model.names[:size] if len(model.names) >= size else None
    if isinstance(f, str) and len(model.names) != size:
        raise Error(f"p0 needs one value for each of {', '.join(model.names)}, but it has {size}.")
    box = _box_of(bounds, names, size)
    weights = _weights_of(sigma, model)
    if nan_policy == "omit":
        rows = ~model.gaps()
        model.keep(rows)
        weights = weights if sigma is None else weights[rows]
    elif nan_policy not in (None, "raise"):
        raise Error(f"nan_policy must be 'raise' or 'omit', but it is {nan_policy!r}.")
    options = {
        **settings,
        **box,
        "names": names,
        "method": "lm" if method in ("trf", "dogbox") else method_named(method),
    }
    add_options(options, {"maxiter": maxfev or None, "max_nfev": max_nfev})
    found = model.fit(
        _start_within(box, size) if start is None else start, weights, bool(absolute_sigma), options
    )
    fit = CurveFit.of(_with_uncertainty(found), names=names, _model=model)
    if full_output:
        misses = (model.values(fit.x) - model.observed).ravel() * (1 if sigma is None else np.sqrt(weights))
        fit._more = ({"nfev": fit.nfev, "fvec": misses}, fit.message, 1 if fit.success else 5)
    _warn_if_incomplete(fit)
    return fit


def _warn_if_incomplete(fit: CurveFit) -> None:
    """Whoever unpacks the result sees no outcome, so must hear of any fit that is not complete."""
    if not fit.success or fit.undetermined:
        warn(fit.message)
    elif np.inf in fit.covariance.diagonal().tolist():
        warn(f"{fit.message} The covariance cannot be estimated from these data.")


def _named_start(
    f: object, p0: Start | None, names: Sequence[str] | None
) -> tuple[Array | None, list[str] | None]:
    if p0 is None:
        return None, as_names(names) or None
    if isinstance(p0, Mapping) and callable(f):
        # The function takes its parameters by position, whatever order they are named in.
        order = positional_names(f)[1 : len(p0) + 1]
        if len(order) == len(p0):
            if set(order) != set(p0):
                raise Error(f"p0 names {', '.join(p0)}, but the parameters of f are {', '.join(order)}.")
            p0 = {name: p0[name] for name in order}
    return start_of(p0, names, None, "p0")


def _box_of(bounds: Any, names: list[str] | None, size: int) -> dict[str, Array]:
    if bounds is None or isinstance(bounds, Mapping) or hasattr(bounds, "lb"):
        return box_of(bounds, names, size)
    if len(bounds) != 2:
        raise Error("bounds must be (lower, upper), each a number or an array, or pairs by name.")
    return box_between(bounds[0], bounds[1], size)


def _start_within(box: dict[str, Array], size: int) -> Array:
    """SciPy's default: 1, or the middle of the bounds, or 1 inside the only bound."""
    start = [1.0] * size
    for i, (low, high) in enumerate(zip(*box.values(), strict=True)):
        inside = [end + side for end, side in ((low, 1), (high, -1)) if np.isfinite(end)]
        start[i] = (low + high) / 2 if len(inside) == 2 else next(iter(inside), 1)
    return np.array(start)


def _weights_of(sigma: ArrayLike | None, model: FunctionModel | FormulaModel) -> Array:
    if sigma is None:
        return NOTHING
    spread, shape = as_real(sigma, "sigma"), model.observed.shape
    if spread.size != 1 and spread.shape != shape:
        raise Error(
            f"sigma must have the shape {shape} of ydata, but it has {spread.shape}. "
            "Correlated errors are not supported."
        )
    spread = as_vector(np.broadcast_to(spread, shape).ravel(), "sigma")
    if (spread <= 0).any():
        raise Error(
            f"sigma must be positive, but sigma[{np.argmax(spread <= 0)}] is {spread[spread <= 0][0]}."
        )
    return spread**-2


def _with_uncertainty(found: dict[str, Any]) -> dict[str, Any]:
    size = len(found["x"])
    inference = found.pop("inference")
    errors, lower, upper, p_values = [
        np.full(size, np.nan) if inference[name] is None else inference[name]
        for name in ("standard_errors", "lower", "upper", "p_values")
    ]
    covariance = found["covariance"] if found["covariance"].size else np.full((size, size), np.inf)
    if found["undetermined"]:
        covariance[found["undetermined"], :] = covariance[:, found["undetermined"]] = np.inf
    return found | {
        "covariance": covariance,
        "standard_errors": errors,
        "intervals": np.array((lower, upper)).T,
        "p_values": p_values,
    }
